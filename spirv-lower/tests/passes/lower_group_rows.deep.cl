// A group that is too deep for Vulkan becomes a row, with no sub-groups.
// given: one_row
// after: 0 local_id.2
// spirv: 0 BuiltIn LocalInvocationId
// spirv: 0 BuiltIn SubgroupId
kernel void k(global uint *out) { out[get_local_id(2)] = 1; }
