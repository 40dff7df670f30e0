// OpenCL C 3.0: products, and bitwise and logical operations, over a work-group.
#pragma OPENCL EXTENSION cl_khr_work_group_uniform_arithmetic : enable
#include "check.h"

TEST {
    int id = get_local_id(0);
    CHECK(work_group_reduce_mul(id + 1) == 40320);
    CHECK(work_group_scan_inclusive_mul(V(float, 2)) == 2 << id);
    CHECK(work_group_scan_exclusive_mul(V(long, 256)) == 1L << 8 * id);
    CHECK(work_group_reduce_or(1u << id) == 255);
    CHECK(work_group_scan_exclusive_and(~(1 << id)) == -1 << id);
    CHECK(work_group_scan_inclusive_xor(V(ulong, 5)) == (id & 1 ? 0 : 5));
    CHECK(work_group_reduce_logical_and(id + 1) && !work_group_reduce_logical_and(id));
    CHECK(!work_group_scan_exclusive_logical_or(2 * (id == 3)) == (id <= 3));
    CHECK(!work_group_scan_inclusive_logical_xor(id + 1) == (id & 1));
}
