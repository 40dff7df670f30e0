// These take the arguments of `reduce` and `scan` in memory.cl.

kernel void reduce_built_in(global float *sums, global const float *in, uint count, local float *unused) {
    float sum = 0;
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        sum += in[i];
    sum = work_group_reduce_add(sum);
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = sum;
}

kernel void scan_built_in(global uint *out, global const uint *in) {
    out[get_global_id(0)] = work_group_scan_inclusive_add(in[get_global_id(0)]);
}
