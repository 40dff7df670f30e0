// Each kernel has one loop, which waits for another work-item and changes nothing itself. A driver that takes it for
// dead code deletes it.

kernel void on_volatile(global volatile uint *ready, global uint *message) {
    while (!*ready) {}
    read_mem_fence(CLK_GLOBAL_MEM_FENCE);
    message[get_global_id(0) + 1] = message[0];
}

kernel void on_relaxed_load(global atomic_uint *ready, global uint *message) {
    while (!atomic_load_explicit(ready, memory_order_relaxed, memory_scope_device)) {}
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
    message[get_global_id(0) + 1] = message[0];
}

kernel void on_acquire(global atomic_uint *ready, global uint *message) {
    while (!atomic_load_explicit(ready, memory_order_acquire, memory_scope_device)) {}
    message[get_global_id(0) + 1] = message[0];
}

// A barrier for the whole launch: one item of each group signs in, and waits for the other groups.
kernel void on_all_groups(global volatile uint *arrived, global uint *parts, global uint *results) {
    size_t group = get_group_id(0);
    if (get_local_id(0) == 0) {
        parts[group] = group;
        write_mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_add(arrived, 1);
        while (*arrived != get_num_groups(0)) {}
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    results[get_global_id(0)] = parts[group ^ 1];
}

kernel void on_local(global uint *results) {
    local volatile uint ready;
    size_t item = get_local_id(0);
    if (item == 0)
        ready = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == get_local_size(0) - 1)
        ready = 1;
    if (item == 0)
        while (!ready) {}
    results[get_global_id(0)] = item;
}
