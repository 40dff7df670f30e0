// What no other kernel of the project's files asks of a driver.

// Items that run in lockstep finish a maximum without barriers, so each load must stay behind the store before it.
kernel void volatile_local(global int *values) {
    local volatile int best[64];
    size_t item = get_local_id(0);
    best[item] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 8) {
        best[item] = max(best[item], best[item + 8]);
        best[item] = max(best[item], best[item + 4]);
        best[item] = max(best[item], best[item + 2]);
        values[get_global_id(0)] = max(best[item], best[item + 1]);
    }
}

kernel void prints(global const float *values) {
    printf("%u: %f\n", (uint)get_global_id(0), values[get_global_id(0)]);
}

kernel void private_array(global uint *values) {
    uint table[256];
    for (int i = 0; i < 256; i++)
        table[i] = values[i];
    table[values[256] & 255]++;
    values[get_global_id(0)] = table[get_global_id(0) & 255];
}

kernel void images(read_only image1d_t line, read_only image1d_buffer_t texels, read_only image1d_array_t lines,
                   read_only image2d_array_t planes, read_only image3d_t volume, sampler_t sampler,
                   write_only image2d_t result) {
    int x = get_global_id(0);
    float4 sum = read_imagef(line, sampler, x * 0.5f) + read_imagef(texels, x);
    sum += read_imagef(lines, (int2)x) + read_imagef(planes, (int4)x) + read_imagef(volume, sampler, sum);
    write_imagef(result, (int2)x, sum);
}

#ifdef __opencl_c_read_write_images
kernel void image_in_place(read_write image2d_t image) {
    int2 at = (int2)get_global_id(0);
    write_imagef(image, at, 2 * read_imagef(image, at));
}
#endif

#ifdef __opencl_c_pipes
kernel void pipes(read_only pipe int from, write_only pipe int to) {
    int packet;
    if (read_pipe(from, &packet) == 0)
        write_pipe(to, &packet);
}
#endif

#ifdef __opencl_c_subgroups
kernel void sub_groups(global float *values) {
    float own = values[get_global_id(0)];
    float sum = sub_group_reduce_add(own) + sub_group_scan_exclusive_max(own);
    values[get_global_id(0)] = sum + sub_group_broadcast(own, 1) + get_sub_group_local_id();
}
#endif

#ifdef cl_khr_int64_base_atomics
kernel void long_atomics(global long *total) {
    local long of_group;
    if (get_local_id(0) == 0)
        of_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(&of_group, get_global_id(0));
    barrier(CLK_LOCAL_MEM_FENCE);
    atom_add(total, of_group);
}
#endif

// The pointer comes from memory, as one that the host stored in shared virtual memory does.
typedef struct Node {
    global struct Node *next;
    int value;
} Node;

kernel void linked_list(global Node *nodes, global int *sums) {
    int sum = 0;
    for (global Node *node = nodes + get_global_id(0); node; node = node->next)
        sum += node->value;
    sums[get_global_id(0)] = sum;
}
