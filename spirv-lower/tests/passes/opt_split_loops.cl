// Two loops carry half of the 320 sums each, and the first half waits in memory.
// given: nvidia_tuning
// after: 160 store.private
// spirv: 2 OpLoopMerge
// spirv: 320 Fma
kernel void k(global float *out, global const float *in, int n) {
    float sums[320] = {0};
    for (int round = 0; round < n; round++) {
#pragma unroll
        for (int i = 0; i < 320; i++)
            sums[i] += in[round + i % 16] * in[2 * round + i / 16];
    }
#pragma unroll
    for (int i = 0; i < 320; i++)
        out[i] = sums[i];
}
