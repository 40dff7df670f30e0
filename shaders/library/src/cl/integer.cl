// The integer functions. Arithmetic that may wrap is unsigned, as signed overflow is undefined.

// What differs with the width comes first: the hardware counts and multiplies in 32 bits only.

uint __clz_i32(uint x) { return 31 - __hw_find_msb_i32(x); }
uint __ctz_i32(uint x) { return __hw_umin_i32(__hw_find_lsb_i32(x), 32); }
uint __popcount_i32(uint x) { return __hw_popcount_i32(x); }
int __s_mul_hi_i32(int a, int b) { return __hw_smulhi_i32(a, b); }
uint __u_mul_hi_i32(uint a, uint b) { return __hw_umulhi_i32(a, b); }

#define NARROW(S, type, width)                                                                       \
    u##S __clz_##type(u##S x) { return __clz_i32(x) - (32 - width); }                                \
    u##S __ctz_##type(u##S x) { return __hw_find_lsb_i32(x | 1u << width); }                         \
    u##S __popcount_##type(u##S x) { return __hw_popcount_i32(x); }                                  \
    S __s_mul_hi_##type(S a, S b) { return a * b >> width; }                                         \
    u##S __u_mul_hi_##type(u##S a, u##S b) { return (uint)a * b >> width; }
NARROW(char, i8, 8)
NARROW(short, i16, 16)
#undef NARROW

ulong __clz_i64(ulong x) {
    uint high = x >> 32;
    return __clz_i32(high ? high : (uint)x) + (high ? 0 : 32);
}

ulong __ctz_i64(ulong x) {
    uint low = x;
    return __ctz_i32(low ? low : (uint)(x >> 32)) + (low ? 0 : 32);
}

ulong __popcount_i64(ulong x) { return __hw_popcount_i32(x) + __hw_popcount_i32(x >> 32); }

ulong __u_mul_hi_i64(ulong a, ulong b) {
    if (__has_wide_products())
        return __hw_umulhi_i64(a, b);
    ulong a0 = (uint)a;
    ulong a1 = a >> 32;
    ulong b0 = (uint)b;
    ulong b1 = b >> 32;
    ulong first = a1 * b0 + __hw_umulhi_i32(a, b);
    ulong second = a0 * b1 + (uint)first;
    return a1 * b1 + (first >> 32) + (second >> 32);
}

long __s_mul_hi_i64(long a, long b) { return __u_mul_hi_i64(a, b) - (a >> 63 & b) - (b >> 63 & a); }

// The high half's sign is shifted out, so signed and unsigned agree.
#define UPSAMPLE(U, type, Wide, width)                                                               \
    Wide __u_upsample_##type(U high, U low) { return (Wide)high << width | low; }                    \
    Wide __s_upsample_##type(U high, U low) { return __u_upsample_##type(high, low); }
UPSAMPLE(uchar, i8, ushort, 8)
UPSAMPLE(ushort, i16, uint, 16)
UPSAMPLE(uint, i32, ulong, 32)
#undef UPSAMPLE

// The result for operands past 24 bits is ours to choose, and a full multiply is the fastest.
uint __u_mul24_i32(uint a, uint b) { return a * b; }
uint __s_mul24_i32(uint a, uint b) { return a * b; }
uint __u_mad24_i32(uint a, uint b, uint c) { return a * b + c; }
uint __s_mad24_i32(uint a, uint b, uint c) { return a * b + c; }

uchar __bit_reverse_i8(uchar x) { return __hw_bit_reverse_i32(x) >> 24; }
ushort __bit_reverse_i16(ushort x) { return __hw_bit_reverse_i32(x) >> 16; }
uint __bit_reverse_i32(uint x) { return __hw_bit_reverse_i32(x); }
ulong __bit_reverse_i64(ulong x) { return upsample(__hw_bit_reverse_i32(x), __hw_bit_reverse_i32(x >> 32)); }

#define DOT(signs, A, B)                                                                             \
    int __##signs##_dot(uint a, uint b) {                                                            \
        if (__has_dot_product())                                                                     \
            return __hw_##signs##dot_i32(a, b);                                                      \
        int4 products = convert_int4(as_##A##4(a)) * convert_int4(as_##B##4(b));                     \
        return products.x + products.y + products.z + products.w;                                    \
    }
DOT(s, char, char)
DOT(u, uchar, uchar)
DOT(su, char, uchar)
#undef DOT

#define TYPE i8
#define S char
#define U uchar
#include "integer/functions.h"

#define TYPE i16
#define S short
#define U ushort
#include "integer/functions.h"

#define TYPE i32
#define S int
#define U uint
#include "integer/functions.h"

#define TYPE i64
#define S long
#define U ulong
#include "integer/functions.h"
