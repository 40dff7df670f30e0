#include "check.h"

int sum_of_group(local int *values, int mine) {
    int id = get_local_id(0);
    values[id] = mine;
    for (int half_size = get_local_size(0) / 2; half_size; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < half_size) values[id] += values[id + half_size];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return *values;
}

TEST {
    int id = get_local_id(0), group = get_group_id(0);
    CHECK(get_work_dim() == 1 && get_global_id(zero) == 8 * group + id && get_num_groups(zero) == 2 && get_global_size(0) == 16);
    CHECK(get_global_id(zero + 1) == 0 && get_local_size(zero + 2) == 1 && get_global_offset(0) == 0);
    local int values[8], counter;
    local union { uchar bytes[8]; ulong whole; } neighbours;
    if (id == 0) counter = 0;
    neighbours.bytes[id] = id + 1;
    CHECK(sum_of_group(values, id + group) == 28 + 8 * group && neighbours.whole == 0x0807060504030201);
    atomic_add(&counter, id);
    scratch[256 * 8 * group + id] = id;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    CHECK(counter == 28 && ((global uint *)(scratch + 256 * 8 * group))[1] == 0x07060504);
}
