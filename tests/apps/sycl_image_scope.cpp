// A device global that lies in the program itself. It needs a program of its own: where there are specialisation
// constants or several images, DPC++ copies to another instance than the one that the kernel uses.

#include <sycl/sycl.hpp>

#include <cstdio>

namespace oneapi = sycl::ext::oneapi::experimental;

oneapi::device_global<int, decltype(oneapi::properties(oneapi::device_image_scope))> counter;

int main() {
    sycl::queue queue(sycl::property::queue::in_order{});
    int value = 10;
    queue.copy(&value, counter);
    queue.single_task([] { counter.get() *= 3; });
    queue.copy(counter, &value).wait();
    std::printf("a device global of image scope is %d\n", value);
    return value != 30;
}
