// The loop that only waits gets a fence, and so does the volatile store to local memory.
// given: deleted_wait_loops reordered_volatile_locals
// before: 0 fence
// after: 2 fence
kernel void k(volatile global int *flag, global int *out, volatile local int *near) {
    while (flag[0] == 0) {}
    while (flag[1] == 0)
        out[0]++;
    near[0] = 1;
}
