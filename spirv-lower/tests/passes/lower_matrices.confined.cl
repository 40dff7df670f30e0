// A confined kernel tests that the whole of a matrix lies in its buffer, and in local memory.
// given: matrices confined
// after: 1 matrix.load.global
// spirv: 2 OpBranchConditional
typedef float __attribute__((coop_mat(3, 16, 16, 2))) sum_t;

kernel void k(global float *in, local float *out, uint stride) {
    sum_t sum = coop_mat_load(in, 0, stride);
    coop_mat_store(out, sum, 0, stride);
}
