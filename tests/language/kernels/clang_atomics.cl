// GCC's two families of atomic built-ins.
#include "check.h"

TEST {
    local uint count;
    global int *p = (global int *)MINE;
    CHECK(__sync_fetch_and_add(p, 5) == 0 && __sync_sub_and_fetch(p, 7) == -2 && __sync_xor_and_fetch(p, 1) == -1);
    CHECK(__sync_nand_and_fetch(p, 6) == ~6 && __sync_lock_test_and_set(p, 3) == ~6);
    CHECK(!__sync_bool_compare_and_swap(p, 4, 9) && __sync_val_compare_and_swap(p, 3, 9) == 3 && *p == 9);
    __sync_lock_release(p);
    __sync_synchronize();
    CHECK(__atomic_load_n(p, __ATOMIC_ACQUIRE) == 0 && __atomic_or_fetch(p, 6, __ATOMIC_RELAXED) == 6);
    int wanted = 5;
    CHECK(!__atomic_compare_exchange_n(p, &wanted, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED) && wanted == 6);
    CHECK(__atomic_compare_exchange_n(p, &wanted, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED) && *p == 1);
    CHECK(__atomic_fetch_min(p, -4, __ATOMIC_ACQ_REL) == 1 && __atomic_exchange_n(p, 2, __ATOMIC_RELAXED) == -4);

    global float *real = (global float *)(p + 1);
    float given = 1.5f, found;
    __atomic_store(real, &given, __ATOMIC_RELAXED);
    __atomic_load(real, &found, __ATOMIC_RELAXED);
    CHECK(found == 1.5f);

    __atomic_store_n(&count, 0, __ATOMIC_RELEASE);
    barrier(CLK_LOCAL_MEM_FENCE);
    __atomic_fetch_add(&count, 2, __ATOMIC_RELAXED);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(count == 16);
}
