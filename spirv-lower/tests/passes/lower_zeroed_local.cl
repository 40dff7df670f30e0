// given: zeroed_local
// before: 0 barrier
// after: 1 barrier
// spirv: 1 OpLoopMerge
kernel void k(global int *p, local int *near) { p[get_global_id(0)] = near[get_local_id(0)]; }
