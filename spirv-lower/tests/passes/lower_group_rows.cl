// The place in the group follows from that in the sub-group, or in the row.
// before: 1 local_id.1
// after: 0 local_id.1
// spirv: 0 BuiltIn LocalInvocationId
kernel void k(global uint *out) { out[get_local_id(1)] = get_sub_group_local_id(); }
