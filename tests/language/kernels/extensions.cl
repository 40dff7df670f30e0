// OpenCL C 3.0: bit fields, dot products, float atomics and copies of boxes.
#include "check.h"

TEST {
    local atomic_float sum;
    local uchar box[6];
    CHECK(bitfield_insert(V(ushort, 0xffff), (ushort)5, 4, 8) == 0xf05f);
    CHECK(bitfield_extract_signed(V(long, 0x580000000), 31, 4) == -5);
    CHECK(bit_reverse(V(uchar, 0x13)) == 0xc8);
    CHECK(dot(V(uchar4, 200), (char4)(-1, 2, -3, 1)) == -200);
    CHECK(dot_acc_sat_4x8packed_uu_uint(V(uint, ~0u), ~0u, UINT_MAX - 5) == UINT_MAX);

    global atomic_float *most = (global atomic_float *)MINE;
    CHECK(atomic_fetch_max(most, V(float, 1.5f)) == 0 && atomic_fetch_add(most, 1.0f) == 1.5f && atomic_load(most) == 2.5f);
    atomic_store(&sum, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_sub(&sum, (float)get_local_id(0));
    global uchar *rows = scratch + 2048 * get_group_id(0) + 8;
    rows[256 * get_local_id(0) + 1] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    CHECK(atomic_load(&sum) == -28);

    event_t copied = async_work_group_copy_2D2D(box, 0, rows, 512, 1, 2, 3, 256, 2, 0);
    wait_group_events(1, &copied);
    CHECK(box[0] == 0 && box[1] == 2 && box[5] == 4);
}
