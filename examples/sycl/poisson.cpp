// Solves Poisson's equation on a square by conjugate gradients, in SYCL, and checks the answer on the host.
//
//     icpx -fsycl poisson.cpp -o poisson
//     SYCL_DEVICE_ALLOWLIST=BackendName:opencl tuff run -- ./poisson

#include <sycl/sycl.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int SIDE = 64;
constexpr int CELLS = SIDE * SIDE;
constexpr int MAX_STEPS = 500;

// One row of the five-point Laplacian times `v`. Beyond the edges, `v` is 0. Host and device both call it.
float laplacian(const float *v, int cell) {
    int x = cell % SIDE;
    int y = cell / SIDE;
    float sum = 4 * v[cell];
    if (x > 0) sum -= v[cell - 1];
    if (x < SIDE - 1) sum -= v[cell + 1];
    if (y > 0) sum -= v[cell - SIDE];
    if (y < SIDE - 1) sum -= v[cell + SIDE];
    return sum;
}

// `sum` is one float of device memory to work in.
float dot(sycl::queue &queue, const float *a, const float *b, float *sum) {
    auto total = sycl::reduction(sum, sycl::plus<>(), sycl::property::reduction::initialize_to_identity());
    queue.parallel_for(sycl::range(CELLS), total, [=](sycl::id<1> i, auto &part) { part += a[i] * b[i]; });
    float result;
    queue.copy(sum, &result, 1).wait();
    return result;
}

int main() {
    sycl::queue queue(sycl::property::queue::in_order{});
    sycl::device device = queue.get_device();
    std::printf("Running on %s: %s\n", device.get_platform().get_info<sycl::info::platform::name>().c_str(),
                device.get_info<sycl::info::device::name>().c_str());

    // A source and a sink.
    std::vector<float> charge(CELLS);
    charge[16 * SIDE + 16] = 1;
    charge[40 * SIDE + 48] = -1;

    // Device allocations stay in the GPU's own memory, where kernels are fastest.
    float *potential = sycl::malloc_device<float>(CELLS, queue);
    float *residual = sycl::malloc_device<float>(CELLS, queue);
    float *direction = sycl::malloc_device<float>(CELLS, queue);
    float *product = sycl::malloc_device<float>(CELLS, queue);
    float *sum = sycl::malloc_device<float>(1, queue);
    queue.fill(potential, 0.0f, CELLS);
    queue.copy(charge.data(), residual, CELLS);
    queue.copy(residual, direction, CELLS);

    float error = dot(queue, residual, residual, sum);
    int steps = 0;
    for (; steps < MAX_STEPS && error > 1e-10f; steps++) {
        queue.parallel_for(sycl::range(CELLS), [=](sycl::id<1> i) { product[i] = laplacian(direction, i); });
        float stride = error / dot(queue, direction, product, sum);
        queue.parallel_for(sycl::range(CELLS), [=](sycl::id<1> i) {
            potential[i] += stride * direction[i];
            residual[i] -= stride * product[i];
        });
        float next_error = dot(queue, residual, residual, sum);
        float kept = next_error / error;
        queue.parallel_for(sycl::range(CELLS), [=](sycl::id<1> i) { direction[i] = residual[i] + kept * direction[i]; });
        error = next_error;
    }

    std::vector<float> answer(CELLS);
    queue.copy(potential, answer.data(), CELLS).wait();
    for (float *allocation : {potential, residual, direction, product, sum}) sycl::free(allocation, queue);

    int wrong = 0;
    for (int cell = 0; cell < CELLS; cell++) wrong += !(std::fabs(laplacian(answer.data(), cell) - charge[cell]) < 1e-4f);
    std::printf("%d steps; %d of %d cells miss the equation\n", steps, wrong, CELLS);
    return wrong != 0;
}
