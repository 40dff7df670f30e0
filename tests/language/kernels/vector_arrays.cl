#include "check.h"

// A private array that is nearly always accessed by the vector still has its words, bytes and longs.
TEST {
    uint4 table[64];
#pragma unroll
    for (int i = 0; i < 64; i++)
        table[i] = (uint4)(0, 1, 2, 3) + V(uint, 4 * i);
    ((uint *)table)[V(int, 21)] = 99;
    ((uchar *)table)[V(int, 89)] = 1;
    ((ulong *)table)[V(int, 13)] += 0x100000002;
    CHECK(SAME(table[V(int, 5)], (uint4)(20, 99, 278, 23)));
    CHECK(SAME(table[V(int, 6)], (uint4)(24, 25, 28, 28)));
    CHECK(((uint *)table)[V(int, 255)] == 255 && ((ushort *)table)[V(int, 44)] == 278);
}
