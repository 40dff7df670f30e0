// Khronos's C++ bindings on Tuff, linked statically by CMakeLists.txt.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>

int main() {
    cl::Program program("kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }", true);
    std::vector<int> numbers(100);
    std::iota(numbers.begin(), numbers.end(), 1);
    cl::Buffer buffer(numbers.begin(), numbers.end(), false);
    cl::KernelFunctor<cl::Buffer>(program, "square")(cl::EnqueueArgs(numbers.size()), buffer);
    cl::copy(buffer, numbers.begin(), numbers.end());

    int sum = std::accumulate(numbers.begin(), numbers.end(), 0);
    std::cout << "On " << cl::Platform::getDefault().getInfo<CL_PLATFORM_NAME>() << " the squares sum to " << sum << "\n";
    return sum != 100 * 101 * 201 / 6;
}
