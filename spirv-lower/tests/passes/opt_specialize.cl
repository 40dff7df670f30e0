// With the length known the loop is unrolled, but the hardware still divides by it.
// given: knows_third_argument
// before: 1 branch
// after: 0 branch
// after: 3 load.global
// spirv: 2 OpFDiv
kernel void k(global float *out, global const float *in, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[i];
    out[0] = sum / n;
    out[1] = 1.0f / n;
}
