#include "check.h"

int3 reversed(int3 v) { return v.zyx; }

TEST {
    int one = V(int, 1);
    int4 a = (int4)(one, 2, 3, 4), braces = {5, 6, 7, 8}, wide = (int4)one;
    int8 b = (int8)(a.hi, 9, a, 0);
    CHECK(SAME(b, (int8)(3, 4, 9, 1, 2, 3, 4, 0)) && SAME(b.odd, (int4)(4, 1, 3, 0)) && b.lo.hi.x == 9);
    CHECK(SAME(a * 2 + braces - wide, (int4)(6, 9, 12, 15)) && SAME(10 / a, (int4)(10, 5, 3, 2)));
    CHECK(SAME(a > 2, (int4)(0, 0, -1, -1)) && SAME(!(a - 2), (int4)(0, -1, 0, 0)) && SAME(a && b.hi, (int4)(-1, -1, -1, 0)));
    CHECK(SAME(a - 3 ? a : braces, (int4)(1, 2, 7, 8)) && SAME(one ? a : braces, a));
    a.wx = a.xy;
    a.yz += (int2)(10, 20);
    b.even.hi = 7;
    b.s1++;
    CHECK(SAME(a, (int4)(2, 12, 23, 1)) && SAME(b, (int8)(3, 5, 9, 1, 7, 3, 7, 0)));
    a[one + 1] = b[one];
    CHECK(SAME(reversed(a.xyz), (int3)(5, 12, 2)) && SAME((int3)(a.x, a.yz).lo, (int2)(2, 12)));
    uchar16 bytes = as_uchar16((uint4)(0x03020100 * one, 0x07060504, 0x0B0A0908, 0xFF0E0D0C));
    CHECK(bytes.sA == 10 && SAME(bytes.sF0 + (uchar)2, (uchar2)(1, 2)) && SAME(bytes.s12 << 9, (uchar2)(2, 4)));
    CHECK(as_ulong(bytes.lo) == 0x0706050403020100 && SAME(as_short2(bytes.sCDEF), (short2)(0x0D0C, -242)));
    float2 f = (float2)(one, -2.5f);
    CHECK(SAME(convert_int2(f * 3), (int2)(3, -7)) && SAME(f < 0, (int2)(0, -1)) && SAME((int2)(one == 1), 1));
    CHECK(SAME((int2)(bool)one, -1) && SAME(shuffle(braces, (uint2)(7, one)), (int2)(8, 6)));

    global short3 *threes = (global short3 *)MINE;
    threes[1] = (short3)(1, 2, 3);
    threes[2].zx = threes[1].xy;
    threes[2][one] = 9;
    CHECK(SAME(vload3(0, (global short *)MINE + 8), (short3)(2, 9, 1)) && ((global short *)MINE)[6] == 3);
}
