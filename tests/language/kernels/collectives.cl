// OpenCL C 3.0: sub-group and work-group functions.
#pragma OPENCL EXTENSION cl_khr_subgroup_shuffle : enable
#include "check.h"

TEST {
    int id = get_local_id(0), lane = get_sub_group_local_id(), lanes = get_sub_group_size();
    CHECK(get_sub_group_id() * get_max_sub_group_size() + lane == id);
    CHECK(work_group_reduce_add(id) == 28);
    CHECK(work_group_reduce_min(V(long, 5) - id * 0x100000000) == 5 - 7 * 0x100000000);
    CHECK(work_group_scan_inclusive_add(V(float, 0.5f)) == 0.5f * (id + 1));
    CHECK(work_group_scan_exclusive_max(id) == (id ? id - 1 : INT_MIN));
    CHECK(work_group_broadcast(id * 3, V(int, 5)) == 15);
    CHECK(work_group_any(id == 6) + 2 * work_group_all(id != 6) == 1);
    CHECK(sub_group_reduce_add(lane) == lanes * (lanes - 1) / 2);
    CHECK(sub_group_scan_exclusive_add((uchar)100) == (uchar)(100 * lane));
    CHECK(sub_group_shuffle((ulong)lane << 40, lanes - 1 - lane) == (ulong)(lanes - 1 - lane) << 40);
    CHECK(sub_group_shuffle_xor((short)-lane, 1) == -(lane ^ 1));
    CHECK(sub_group_ballot_bit_count(sub_group_ballot(lane & 1)) == lanes / 2);
    CHECK(sub_group_clustered_reduce_add(lane, 2) == (lane | 1) * 2 - 1);
    if (lane & 1) {
        CHECK(sub_group_non_uniform_reduce_add(1) == lanes / 2);
        CHECK(sub_group_broadcast_first(lane) == 1);
    }
}
