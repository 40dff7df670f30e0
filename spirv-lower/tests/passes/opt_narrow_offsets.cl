// No 64-bit arithmetic is left in the loop but adding the offset, and the constant stays with the access.
// given: costly_addresses
// spirv: 0 OpSConvert
// spirv: 2 OpUConvert
kernel void k(global float *out, global float *in, int step, int n) {
    float sum = 0;
    for (global float *p = in; n--; p += step)
        sum += p[0] * p[5];
    out[get_global_id(0)] = sum;
}
