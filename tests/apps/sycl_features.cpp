// Uses each of SYCL's main features on every device of the default platform, in its default context, and checks the
// results on the host.

#include <sycl/sycl.hpp>

#include <array>
#include <cstdio>
#include <numeric>
#include <vector>

namespace oneapi = sycl::ext::oneapi::experimental;
using sycl::usm::alloc;

constexpr int N = 1024;
constexpr int GROUP = 64;

static int checks, failures;

template <class Expected> void expect(const char *what, const int *got, int count, Expected expected) {
    checks++;
    for (int i = 0; i < count; i++) {
        if (got[i] != int(expected(i))) {
            std::printf("WRONG: %s: element %d is %d, not %d\n", what, i, got[i], int(expected(i)));
            failures++;
            return;
        }
    }
}

void expect(const char *what, int got, int expected) {
    expect(what, &got, 1, [=](int) { return expected; });
}

std::vector<int> fetch(sycl::queue &queue, const int *from, int count) {
    std::vector<int> values(count);
    queue.copy(from, values.data(), count).wait();
    return values;
}

bool has(sycl::queue &queue, alloc kind) {
    sycl::device device = queue.get_device();
    return kind == alloc::device ||
           device.has(kind == alloc::host ? sycl::aspect::usm_host_allocations : sycl::aspect::usm_shared_allocations);
}

sycl::event add_index(sycl::queue &queue, int *values, int count, sycl::event after = {}) {
    return queue.parallel_for(sycl::range(count), after, [=](sycl::id<1> i) { values[i] += int(i); });
}

void double_all(sycl::queue &queue, sycl::buffer<int> &buffer) {
    queue.submit([&](sycl::handler &handler) {
        sycl::accessor values(buffer, handler);
        handler.parallel_for(buffer.get_range(), [=](sycl::id<1> i) { values[i] *= 2; });
    });
}

void buffers(sycl::queue &queue) {
    std::vector<int> in(N), out(N);
    std::iota(in.begin(), in.end(), 0);
    {
        sycl::buffer source(in);
        sycl::buffer<int, 2> target(out.data(), sycl::range(32, 32));
        double_all(queue, source);
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor from(source, handler, sycl::read_only);
            sycl::accessor to(target, handler, sycl::write_only, sycl::no_init);
            sycl::local_accessor<int, 2> tile(sycl::range(8, 8), handler);
            handler.parallel_for(sycl::nd_range<2>({32, 32}, {8, 8}), [=](sycl::nd_item<2> item) {
                size_t y = item.get_local_id(0), x = item.get_local_id(1);
                tile[y][x] = from[item.get_global_linear_id()];
                sycl::group_barrier(item.get_group());
                to[item.get_group(1) * 8 + y][item.get_group(0) * 8 + x] = tile[x][y];
            });
        });
    }
    expect("a transpose of buffers", out.data(), N, [](int i) { return 2 * (i % 32 * 32 + i / 32); });
}

void allocations(sycl::queue &queue, alloc kind) {
    int *values = sycl::malloc<int>(N, queue, kind);
    expect("the kind of a pointer", int(sycl::get_pointer_type(values + 5, queue.get_context())), int(kind));
    expect("the kind of an ordinary pointer", int(sycl::get_pointer_type(&checks, queue.get_context())), int(alloc::unknown));
    sycl::event filled = queue.fill(values, 7, N);
    sycl::event cleared = queue.memset(values, 0, 3 * sizeof(int), filled);
    add_index(queue, values + 3, N - 3, queue.prefetch(values, N, cleared)).wait();
    auto expected = [](int i) { return i < 3 ? 0 : 4 + i; };
    expect("an allocation, copied", fetch(queue, values, N).data(), N, expected);
    if (kind != alloc::device) {
        expect("an allocation, read in place", values, N, expected);
        std::iota(values, values + N, 0);
        add_index(queue, values, N).wait();
        expect("an allocation, written in place", values, N, [](int i) { return 2 * i; });
    }
    // OpenCL has no pattern of 12 bytes, so the runtime makes this of a host allocation and a copy.
    if (has(queue, alloc::host)) {
        queue.fill(values, std::array{1, 2, 3}, 100).wait();
        expect("a fill of triples", fetch(queue, values, 300).data(), 300, [](int i) { return 1 + i % 3; });
    }
    sycl::free(values, queue);
}

// The kernel is given only the first node.
void linked_list(sycl::queue &queue, alloc kind) {
    struct Node {
        Node *next;
        int value;
    };
    std::vector<Node *> nodes;
    for (int value = 1; value <= 20; value++) {
        Node node{nodes.empty() ? nullptr : nodes.back(), value};
        nodes.push_back(sycl::malloc<Node>(1, queue, kind));
        queue.copy(&node, nodes.back(), 1).wait();
    }
    Node *first = nodes.back();
    sycl::event walked = queue.single_task([=] {
        for (Node *node = first; node->next; node = node->next) node->next->value += node->value;
    });
    Node last;
    queue.copy(nodes[0], &last, 1, walked).wait();
    expect("a linked list", last.value, 210);
    for (Node *node : nodes) sycl::free(node, queue);
}

oneapi::device_global<int[4]> in_allocation;

void device_globals(sycl::queue &queue) {
    int table[4] = {1, 2, 3, 4};
    queue.copy(table, in_allocation).wait();
    queue.parallel_for(sycl::range(4), [](sycl::id<1> i) { in_allocation[i] *= 10; }).wait();
    queue.copy(in_allocation, table).wait();
    expect("a device global", table, 4, [](int i) { return 10 * (i + 1); });
}

void reductions(sycl::queue &queue) {
    int *sum = sycl::malloc_device<int>(1, queue);
    queue.fill(sum, 5, 1).wait();
    queue.parallel_for(sycl::range(10007), sycl::reduction(sum, sycl::plus<>()),
                       [=](sycl::id<1> i, auto &part) { part += int(i); }).wait();
    expect("a sum", fetch(queue, sum, 1)[0], 5 + 10007 * 10006 / 2);
    sycl::free(sum, queue);

    float most = 0;
    int bits = 0;
    {
        sycl::buffer most_buffer(&most, sycl::range(1));
        sycl::buffer bits_buffer(&bits, sycl::range(1));
        queue.submit([&](sycl::handler &handler) {
            handler.parallel_for(sycl::nd_range<1>(N, GROUP), sycl::reduction(most_buffer, handler, sycl::maximum<>()),
                                 sycl::reduction(bits_buffer, handler, sycl::bit_or<>()),
                                 [=](sycl::nd_item<1> item, auto &most, auto &bits) {
                                     int i = item.get_global_id(0);
                                     most.combine(float(i * 37 % 1000));
                                     bits |= 1 << i % 20;
                                 });
        });
    }
    expect("the first of two reductions", int(most), 999);
    expect("the second of two reductions", bits, (1 << 20) - 1);
}

void group_algorithms(sycl::queue &queue) {
    constexpr int ROWS = 10;
    int *out = sycl::malloc_device<int>(ROWS * N, queue);
    queue.parallel_for(sycl::nd_range<1>(N, GROUP), [=](sycl::nd_item<1> item) {
        auto group = item.get_group();
        auto lanes = item.get_sub_group();
        int i = item.get_global_id(0), local = item.get_local_id(0);
        out[i] = sycl::reduce_over_group(group, i, sycl::plus<>());
        out[N + i] = sycl::exclusive_scan_over_group(group, local, sycl::plus<>());
        out[2 * N + i] = sycl::inclusive_scan_over_group(group, local % 16 == 0 ? 2 : 1, sycl::multiplies<>());
        out[3 * N + i] = sycl::group_broadcast(group, i, 5);
        out[4 * N + i] = sycl::any_of_group(group, i == 70) + 2 * sycl::all_of_group(group, i >= 100);
        out[5 * N + i] = lanes.get_local_linear_range();
        out[6 * N + i] = sycl::permute_group_by_xor(lanes, i, 1);
        out[7 * N + i] = sycl::select_from_group(lanes, i, 2);
        out[8 * N + i] = sycl::reduce_over_group(lanes, i, sycl::maximum<>());
        sycl::group_barrier(group);
        int *own = out + 6 * N + i - local;
        out[9 * N + i] = sycl::joint_reduce(group, own, own + 10, sycl::plus<>());
    }).wait();
    std::vector<int> got = fetch(queue, out, ROWS * N);
    int width = got[5 * N];
    auto first = [](int i) { return i - i % GROUP; };
    expect("reduce_over_group", &got[0], N, [=](int i) { return GROUP * first(i) + GROUP * (GROUP - 1) / 2; });
    expect("exclusive_scan_over_group", &got[N], N, [](int i) { return i % GROUP * (i % GROUP - 1) / 2; });
    expect("inclusive_scan_over_group", &got[2 * N], N, [](int i) { return 2 << i % GROUP / 16; });
    expect("group_broadcast", &got[3 * N], N, [=](int i) { return first(i) + 5; });
    expect("any_of_group and all_of_group", &got[4 * N], N, [=](int i) { return (first(i) == 64) + 2 * (first(i) >= 100); });
    expect("permute_group_by_xor", &got[6 * N], N, [](int i) { return i ^ 1; });
    expect("select_from_group", &got[7 * N], N, [=](int i) { return i - i % width + 2; });
    expect("a sub-group's reduction", &got[8 * N], N, [=](int i) { return i - i % width + width - 1; });
    expect("joint_reduce", &got[9 * N], N, [=](int i) { return 10 * first(i) + 45; });
    sycl::free(out, queue);
}

template <class T> using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

void atomics(sycl::queue &queue) {
    struct Totals {
        int bins[8];
        int least;
        int swapped;
        float halves;
    } got{};
    Totals *totals = sycl::malloc_device<Totals>(1, queue);
    queue.parallel_for(sycl::range(N), queue.copy(&got, totals, 1), [=](sycl::id<1> i) {
        Atomic<int>(totals->bins[i % 8]) += int(i % 8);
        Atomic<int>(totals->least).fetch_min(-int(i));
        Atomic<float>(totals->halves) += 0.5f;
        Atomic<int> swapped(totals->swapped);
        for (int seen = swapped.load(); !swapped.compare_exchange_strong(seen, seen + 3);) {}
    }).wait();
    queue.copy(totals, &got, 1).wait();
    expect("fetch_add", got.bins, 8, [](int bin) { return bin * N / 8; });
    expect("fetch_min", got.least, 1 - N);
    expect("fetch_add of floats", int(got.halves), N / 2);
    expect("compare_exchange_strong", got.swapped, 3 * N);
    sycl::free(totals, queue);
}

struct Line {
    int slope;
    float offset;
};
constexpr sycl::specialization_id<int> rounds(1);
constexpr sycl::specialization_id<Line> line(Line{1, 0});

void specialization_constants(sycl::queue &queue) {
    int *out = sycl::malloc_device<int>(N, queue);
    for (int count : {1, 3, 5}) {
        queue.submit([&](sycl::handler &handler) {
            // The first launch has the defaults.
            if (count != 1) {
                handler.set_specialization_constant<rounds>(count);
                handler.set_specialization_constant<line>(Line{count, count - 1.0f});
            }
            handler.parallel_for(sycl::range(N), [=](sycl::id<1> i, sycl::kernel_handler constants) {
                Line own = constants.get_specialization_constant<line>();
                out[i] = int(own.offset);
                for (int round = 0; round < constants.get_specialization_constant<rounds>(); round++) out[i] += own.slope * int(i);
            });
        }).wait();
        expect("specialisation constants", fetch(queue, out, N).data(), N, [=](int i) { return count * count * i + count - 1; });
    }
    sycl::free(out, queue);
}

// Only events order the two queues.
void two_devices(sycl::queue &one, sycl::queue &other) {
    std::vector<int> values(N, 1);
    {
        sycl::buffer buffer(values);
        for (sycl::queue *queue : {&one, &other, &one}) double_all(*queue, buffer);
    }
    expect("a buffer on two devices", values.data(), N, [](int) { return 8; });

    int *here = sycl::malloc_device<int>(N, one);
    int *there = sycl::malloc_device<int>(N, other);
    sycl::event made = add_index(one, here, N, one.fill(here, 1, N));
    add_index(other, there, N, other.copy(here, there, N, made)).wait();
    expect("a copy between devices", fetch(other, there, N).data(), N, [](int i) { return 1 + 2 * i; });
    sycl::free(here, one);
    sycl::free(there, other);

    if (has(one, alloc::host) && has(other, alloc::host)) {
        int *both = sycl::malloc_host<int>(N, one.get_context());
        std::fill_n(both, N, 9);
        add_index(one, both, N, add_index(other, both, N, add_index(one, both, N))).wait();
        expect("a host allocation on two devices", both, N, [](int i) { return 9 + 3 * i; });
        sycl::free(both, one);
    }
}

int main() {
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    auto attempt = [](const char *what, auto test) {
        try {
            test();
        } catch (const sycl::exception &error) {
            std::printf("WRONG: %s: %s\n", what, error.what());
            failures++;
        }
    };
    std::vector<sycl::queue> queues;
    for (sycl::device device : sycl::platform().get_devices()) {
        sycl::queue &queue = queues.emplace_back(device);
        attempt("buffers", [&] { buffers(queue); });
        for (alloc kind : {alloc::device, alloc::host, alloc::shared}) {
            if (!has(queue, kind)) continue;
            attempt("allocations", [&] { allocations(queue, kind); });
            attempt("a linked list", [&] { linked_list(queue, kind); });
        }
        attempt("device globals", [&] { device_globals(queue); });
        attempt("reductions", [&] { reductions(queue); });
        attempt("group algorithms", [&] { group_algorithms(queue); });
        attempt("atomics", [&] { atomics(queue); });
        attempt("specialisation constants", [&] { specialization_constants(queue); });
    }
    if (queues.size() > 1) attempt("two devices", [&] { two_devices(queues[0], queues[1]); });
    std::printf("%d checks on %zu devices, %d wrong\n", checks, queues.size(), failures);
    return failures != 0;
}
