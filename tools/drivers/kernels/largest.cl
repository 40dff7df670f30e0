// These are launched at their own CL_KERNEL_WORK_GROUP_SIZE. A barrier needs the whole group on one core at once,
// which leaves each item few registers, and little of the stack on which some chips keep divergent branches.

#define LIVE 64

kernel void many_live_values(global float *state, int steps) {
    local float exchange[LIVE];
    global float *own = state + get_global_id(0) * LIVE;
    float values[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        values[i] = own[i];
    while (steps-- > 0) {
        if (get_local_id(0) < LIVE)
            exchange[get_local_id(0)] = values[LIVE - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            values[i] += exchange[i] * values[LIVE - 1 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        own[i] = values[i];
}

#define TRY(slot)                               \
    if (table[key + (slot)] == 0) {             \
        table[key * ((slot) + 3)] = key;        \
        return (slot);                          \
    }
#define TRY_4(slot) TRY(slot) TRY(slot + 1) TRY(slot + 2) TRY(slot + 3)
#define TRY_16(slot) TRY_4(slot) TRY_4(slot + 4) TRY_4(slot + 8) TRY_4(slot + 12)

int first_free_slot(global uint *table, uint key) {
    TRY_16(0) TRY_16(16) TRY_16(32)
    return -1;
}

kernel void many_early_returns(global int *slots, global uint *table) {
    local uint seed;
    if (get_local_id(0) == 0)
        seed = table[get_group_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    slots[get_global_id(0)] = first_free_slot(table, seed ^ get_local_id(0));
}
