// The count comes from the argument block.
// before: 1 group_count
// after: 0 group_count
// spirv: 0 NumWorkgroups
kernel void k(global uint *out) { *out = get_num_groups(1); }
