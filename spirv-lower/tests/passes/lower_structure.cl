// A cycle with two entries is one loop, and its barrier is not copied.
// spirv: 1 OpLoopMerge
// spirv: 1 OpControlBarrier
kernel void k(global int *p, int i) {
    if (i) goto middle;
    do {
        barrier(CLK_GLOBAL_MEM_FENCE);
    middle:
        p[1]++;
    } while (*p);
}
