// Four work-items' stores in one invocation.
// given: coarse
// before: 1 store.global
// after: 4 store.global
kernel void k(global int *out, global int *in) { out[get_global_id(0)] = in[get_global_id(0)]; }
