// Counts the bytes of a buffer in HIP, with shared memory and atomics, and checks the counts on the host.
//
//     hipcc histogram.hip -o histogram
//     CHIP_BE=opencl tuff run --device-type gpu -- ./histogram

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int BINS = 256;
constexpr int BLOCKS = 64;
constexpr int BYTES = 1 << 20;

// Each block counts in its own shared memory first, so that few atomics reach the device's.
__global__ void count(const unsigned char *bytes, int length, unsigned *totals) {
    __shared__ unsigned own[BINS];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x)
        atomicAdd(&own[bytes[i]], 1u);
    __syncthreads();
    atomicAdd(&totals[threadIdx.x], own[threadIdx.x]);
}

void check(hipError_t error) {
    if (error != hipSuccess) {
        std::fprintf(stderr, "%s\n", hipGetErrorString(error));
        std::exit(1);
    }
}

int main() {
    hipDeviceProp_t device;
    check(hipGetDeviceProperties(&device, 0));
    std::printf("Running on %s\n", device.name);

    std::vector<unsigned char> bytes(BYTES);
    std::vector<unsigned> expected(BINS), totals(BINS);
    for (unsigned i = 0; i < BYTES; i++) expected[bytes[i] = i * i >> 7]++;

    unsigned char *device_bytes;
    unsigned *device_totals;
    check(hipMalloc(&device_bytes, BYTES));
    check(hipMalloc(&device_totals, BINS * sizeof(unsigned)));
    check(hipMemcpy(device_bytes, bytes.data(), BYTES, hipMemcpyHostToDevice));
    check(hipMemset(device_totals, 0, BINS * sizeof(unsigned)));
    count<<<BLOCKS, BINS>>>(device_bytes, BYTES, device_totals);
    check(hipGetLastError());
    check(hipMemcpy(totals.data(), device_totals, BINS * sizeof(unsigned), hipMemcpyDeviceToHost));
    check(hipFree(device_bytes));
    check(hipFree(device_totals));

    std::printf("The counts %s the CPU's\n", totals == expected ? "match" : "differ from");
    return totals != expected;
}
