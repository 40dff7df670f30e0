// before: 0 ballot
// after: 1 ballot
// spirv: 0 OpGroupNonUniformAll
// spirv: 1 ClusteredReduce
__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global int *p) {
    p += get_global_id(0);
    *p = sub_group_all(*p > 0) + sub_group_reduce_add(*p);
}
