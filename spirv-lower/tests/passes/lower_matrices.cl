// The sums stay in registers round the loop, though they are an array and pass through a function.
// given: matrices
// after: 0 matrix.handle
// after: 0 matrix.of
// after: 0 .private
// spirv: 2 OpCooperativeMatrixMulAddKHR
// spirv: 0 OpVariable Function
// spirv: 1 OpCapability VulkanMemoryModelDeviceScope
typedef half __attribute__((coop_mat(3, 16, 16, 0))) left_t;
typedef half __attribute__((coop_mat(3, 16, 16, 1))) right_t;
typedef float __attribute__((coop_mat(3, 16, 16, 2))) sum_t;

void add(sum_t *sum, left_t a, right_t b) { *sum = coop_mat_mulAdd(a, b, *sum); }

kernel void k(global float *out, global half *in, int steps) {
    sum_t sums[2] = {};
    for (int step = 0; step < steps; step++)
        for (int i = 0; i < 2; i++)
            add(&sums[i], coop_mat_load(in + 256 * step, 0, 16), coop_mat_load(in + 256 * i, 1, 16));
    for (int i = 0; i < 2; i++)
        coop_mat_store(out + 256 * i, sums[i], 0, 16);
}
