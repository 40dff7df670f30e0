// One test for each wide access, and a clamp for the array.
// given: confined
// before: 0 branch
// after: 2 branch
// after: 2 :i32 = umin
kernel void k(global float4 *out, global float4 *in, int i) {
    float own[64];
    own[i] = 1;
    out[i] = in[i] + own[i + 1];
}
