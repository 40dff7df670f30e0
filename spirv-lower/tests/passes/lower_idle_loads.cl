// Only the load that some work-items go round.
// given: idle_loads
// before: 0 sub_group_local_id
// after: 1 = imul
kernel void k(global int *out, global int *in, int i) {
    *out = in[0];
    if (i) out[1] = in[9];
}
