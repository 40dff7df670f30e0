// The integer built-ins of GCC and clang.
#include "check.h"

// The result type, the operation, its operands, and what it must give.
#define CHECKED(R, op, x, y, wrapped, overflows) \
    ({ R r; bool o = __builtin_##op##_overflow(x, y, &r); r == (R)(wrapped) && o == overflows; })

// Every pair of these, in each mix of signs, against arithmetic in a wider type.
constant int edges[] = {0, 1, -1, 2, 127, -128, 255, 46341, -46341, 65536, INT_MAX, INT_MIN};
#define AGAINST_LONG(R, A, B, op, sign) ({ \
    bool right = true; \
    for (int i = 0; i < 12 + zero; i++) for (int j = 0; j < 12 + zero; j++) { \
        A x = edges[i]; B y = edges[j]; long exact = (long)x sign (long)y; \
        right &= CHECKED(R, op, x, y, exact, ((R)exact != exact)); \
    } right; })
#define ALL(R, A, B) (AGAINST_LONG(R, A, B, add, +) && AGAINST_LONG(R, A, B, sub, -) && AGAINST_LONG(R, A, B, mul, *))

constant int folded[] = {__builtin_clz(8), __builtin_popcountl(-1), __builtin_ffs(12), __builtin_bswap16(0x1234)};

TEST {
    CHECK(ALL(int, int, int));
    CHECK(ALL(uint, int, uint));
    CHECK(ALL(char, uint, short));
    CHECK(ALL(ushort, uchar, int));
    CHECK(CHECKED(ulong, add, V(ulong, -1), 1ul, 0, true) && CHECKED(ulong, add, V(ulong, -1), -1, -2, false));
    CHECK(CHECKED(long, sub, V(long, LONG_MIN), 1, LONG_MAX, true) && CHECKED(long, sub, V(ulong, 0), 1ul << 63, LONG_MIN, false));
    CHECK(CHECKED(long, mul, V(long, LONG_MIN), -1, LONG_MIN, true) && CHECKED(ulong, mul, V(long, LONG_MIN), -1, 1ul << 63, false));
    CHECK(CHECKED(uint, umul, V(uint, 65536), 65536, 0, true) && CHECKED(long, saddl, V(int, INT_MAX), 1, 1l << 31, false));
    uint carry;
    CHECK(__builtin_addc(V(uint, -1), 0, 1, &carry) == 0 && carry == 1);
    CHECK(__builtin_subc(V(uint, 5), 4, 1, &carry) == 0 && carry == 0);

    CHECK(folded[0] == 28 && folded[1] == 64 && folded[2] == 3 && folded[3] == 0x3412);
    CHECK(__builtin_clzs(V(ushort, 1)) == 15 && __builtin_ctzl(V(ulong, 1ul << 40)) == 40 && __builtin_parity(V(uint, 7)) == 1);
    CHECK(__builtin_ffs(V(int, 0)) == 0 && __builtin_ffsl(V(long, LONG_MIN)) == 64);
    CHECK(__builtin_clrsb(V(int, -2)) == 30 && __builtin_clrsbl(V(long, 0)) == 63);
    CHECK(__builtin_bitreverse8(V(uchar, 0x13)) == 0xc8 && __builtin_bitreverse64(V(ulong, 6)) == 3ul << 61);
    CHECK(__builtin_bswap32(V(uint, 0x11223344)) == 0x44332211 && __builtin_bswap64(V(ulong, 0x81)) == 0x81ul << 56);
    CHECK(__builtin_rotateright8(V(uchar, 3), 1) == 0x81 && __builtin_rotateleft64(V(ulong, 3), 127) == (1ul << 63 | 1));
    CHECK(__builtin_abs(V(int, -3)) == 3 && __builtin_labs(V(long, -3)) == 3);
    CHECK(__builtin_align_up(V(int, 17), 16) == 32 && __builtin_align_down(V(int, 17), 16) == 16 && !__builtin_is_aligned(V(int, 17), 2));

    int4 v = (int4)(V(int, -7), 2, INT_MAX, 4);
    CHECK(SAME(__builtin_elementwise_abs(v), (int4)(7, 2, INT_MAX, 4)) && SAME(__builtin_elementwise_min(v, (int4)3), (int4)(-7, 2, 3, 3)));
    CHECK(__builtin_elementwise_add_sat(v, v).z == INT_MAX && __builtin_elementwise_max(v.x, v.y) == 2);
    CHECK(__builtin_reduce_add(v) == INT_MAX - 1 && __builtin_reduce_min(v) == -7 && __builtin_reduce_mul(v.xyw) == -56);
    CHECK(__builtin_reduce_xor(v.yw) == 6 && __builtin_reduce_and(v.yz) == 2 && __builtin_reduce_max(v) == INT_MAX);

    // An argument is evaluated once, and the program's names do not reach into a built-in.
    int a = 4, T = 1, ctz = 9;
    CHECK(__builtin_ffs(a++) == 3 && a == 5 && __builtin_ffs(T + ctz) == 2);
    CHECK(__builtin_expect_with_probability(a, 1, 0.5) == 5 && __builtin_unpredictable(a) == 5);
}
