#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#include "check.h"

// Every work-item contends for the same 64-bit values in local memory, and each sum carries into the upper word.
TEST {
    local ulong sum, most, tickets, winner;
    size_t id = get_local_id(0);
    if (id == 0)
        sum = most = tickets = winner = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t round = 0; round <= id; round++)
        atom_add(&sum, V(ulong, 0xffffffff));
    atom_max(&most, id << 40);
    ulong ticket = atom_inc(&tickets);
    bool won = atom_cmpxchg(&winner, 0, (ticket + 1) << 32) == 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(sum == 36 * 0xffffffffUL && most == 7UL << 40 && tickets == 8);
    CHECK(won == (winner == (ticket + 1) << 32));
    global long *mine = (global long *)MINE;
    CHECK(atom_dec(mine) == 0 && atom_xchg(mine, 5) == -1 && atom_min(mine, -7) == 5 && atom_sub(mine, 1) == -7);
}
