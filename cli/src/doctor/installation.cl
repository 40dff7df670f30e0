kernel void squares(global uint *out) {
    uint i = get_global_id(0);
    out[i] = i * i;
}

kernel void long_loop(global uint *out, uint rounds) {
    uint x = 1;
    for (uint i = 0; i < rounds; i++)
        x = x * 3 + i;
    *out = x;
}

#ifdef cl_khr_fp64
kernel void halve(global double *x) { *x *= 0.5; }
#endif
