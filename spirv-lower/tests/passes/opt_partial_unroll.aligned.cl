// A counter that starts at 0 stays aligned, so the rounds' loads are joined: four at a time, then one, and the rest.
// given: nvidia_tuning
// spirv: 6 Aligned 16
kernel void k(global int *out, global const int *in, uint n) {
    int4 sum = 0;
    for (uint i = 0; i < n; i++)
        sum.x += in[i & 255];
    *(global int4 *)out = sum;
}
