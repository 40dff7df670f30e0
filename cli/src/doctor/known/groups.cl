// Sub-groups of the size that the device has, the last of which may not be full, and whole work-groups.
uint me = get_local_id(0), size = get_local_size(0);
CHECK(({ for (uint round = zero; round <= me / 16; round++) mem_fence(CLK_GLOBAL_MEM_FENCE); true; }));
#ifdef __opencl_c_subgroups
uint lane = get_sub_group_local_id(), lanes = get_sub_group_size(), first = me - lane;
CHECK(first == get_sub_group_id() * get_max_sub_group_size() && lanes == min(get_max_sub_group_size(), size - first));
CHECK(sub_group_reduce_add(zero + 1) == lanes && sub_group_scan_exclusive_add(zero + 2) == 2 * lane);
CHECK(sub_group_reduce_max((ulong)me << 32) == (ulong)(first + lanes - 1) << 32 && sub_group_scan_inclusive_min(-(float)me) == -(float)me);
CHECK(sub_group_broadcast(me, lanes - 1) == first + lanes - 1 && sub_group_all(lane < lanes) && !sub_group_any(zero));
CHECK(sub_group_shuffle(me, (lane + 1) % lanes) == first + (lane + 1) % lanes);
CHECK(sub_group_ballot_bit_count(sub_group_ballot(lane & 1)) == lanes / 2);
CHECK(({ for (uint round = zero; round <= get_sub_group_id(); round++) sub_group_barrier(CLK_LOCAL_MEM_FENCE); true; }));
#endif
#ifdef __opencl_c_work_group_collective_functions
CHECK(work_group_reduce_add(me) == size * (size - 1) / 2);
CHECK(work_group_scan_inclusive_add(zero + 1) == me + 1);
CHECK(work_group_broadcast(me, 70) == 70);
#endif
