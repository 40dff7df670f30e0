// version: 300
kernel void test(global atomic_uint *u, local atomic_float *f, global atomic_flag *flag, memory_order order) {
    atomic_init(f, 1.0f);
    float expected = atomic_load_explicit(f, memory_order_relaxed, memory_scope_work_group);
    bool same = atomic_compare_exchange_weak_explicit(f, &expected, 2.0f, order, order, memory_scope_work_group);
    uint old = atomic_fetch_max_explicit(u, same, memory_order_relaxed, memory_scope_work_group);
    atomic_store_explicit(u, old + get_local_linear_id() + get_enqueued_local_size(0), order, memory_scope_work_group);
    if (atomic_flag_test_and_set_explicit(flag, order, memory_scope_work_group))
        atomic_flag_clear_explicit(flag, order, memory_scope_work_group);
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, order, memory_scope_work_group);
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group);
}
