// The four sums go round the loop with its counter, and are still stored in one wide access. The weight is loaded first.
// given: overlapping
// spirv: 1 OpStore
// spirv: 10 OpPhi
kernel void k(global float4 *out, local float *terms, int n) {
    for (int i = 0; i < n; i++)
        out[get_global_id(0)] += terms[i] * terms[0];
}
