#include "check.h"

// Shapes that drivers recognise as one instruction.
TEST {
    CHECK(min(V(ulong, -5), 0xd784f7082302109ul) - V(ulong, -5) == 0xd784f7082302109ul + 5);
    CHECK((char)((uint)V(char, -128) * 255u) == -128 && min((char)((uint)V(char, -128) * 0xffffu), V(char, 1)) == -128);
    CHECK((V(ulong, 8) - (V(long, 3) == 77 ? 2 : 5) & 1) == 1 && (long)(float)(V(long, 96) >> 5) == 3);
    global ushort *mine = (global ushort *)MINE;
    mine[0] = 0x1234;
    ushort x = mine[zero];
    mine[1] = x << 8 | x >> 8;
    mine[2] = as_ushort(as_uchar2(x).yx);
    mine[3] = rotate(x, (ushort)8) + x;
    CHECK(mine[zero + 1] == 0x3412 && mine[zero + 2] == 0x3412 && mine[zero + 3] == 0x4646);
    ulong wide = V(ulong, 0x0123456789abcdef);
    CHECK(rotate(wide, 4ul) == 0x123456789abcdef0 && rotate(wide, 32ul) == 0x89abcdef01234567);
    CHECK((wide >> 8 ^ wide << 56) == 0xef0123456789abcd && (wide >> 8 | wide << 52) == 0xdef123456789abcd);

    // And shapes that they compute in fewer bits.
    mine[4] = 0x81f3;
    CHECK(popcount(((global uchar *)mine)[zero + 8]) == 6 && popcount((uint)mine[zero + 4]) == 8);
    global ulong2 *pair = (global ulong2 *)MINE + 1;
    *pair = convert_ulong2((float2)(V(float, 0x1p33f), V(float, 0x1.00001p32f)));
    CHECK(pair[zero].x == 0x200000000 && pair[zero].y == 0x100001000);
    CHECK((uint)(ulong)V(float, 0x1.00001p32f) + zero == 0x1000);
    CHECK(((ulong)V(float, 0x1.000002p24f) & 0xff) == 2 && (uint)(ulong)V(float, 0x1.8p63f) == 0);
    CHECK(popcount(zero ? mine[zero + 1] : mine[zero + 4]) == 8);
    CHECK((long)V(int, 5) << 31 == 0x280000000 && (long)V(short, -3) * 0x80000000L == -0x180000000);
    CHECK(max((int)abs(V(int, -9)), V(int, 4)) == 9);
    CHECK((ulong)V(uint, 0x10000) * V(uint, 0x10000) > UINT_MAX && mad_sat(V(uchar, 16), V(uchar, 16), (uchar)0) == 255);
    long rest = V(long, -0x7000000000000001) % V(long, 0x500000000);
    CHECK(rest == -0x200000001 && ((int)clamp(rest, (long)INT_MIN, (long)INT_MAX) & 1) * V(int, 3) == 0);

    // And conversions that they drop together with their inverse.
    CHECK((int)(float)V(int, 0x1000001) == 0x1000000 && (uint)(float)V(uint, 0x1000003) == 0x1000004);
    CHECK(as_uint((float)(int)V(float, -0.4f)) == 0);
    long negative = (V(long, 1) | (long)0x9a7350d7287f2d99) >> 57;
    CHECK((as_uint((float)negative) & 0x7fffffff) >> 23 == 132);
    ushort bits;
    vstore_half(V(float, 2049), 0, (half *)&bits);
    CHECK(vload_half(0, (half *)&bits) == 2048);
}
