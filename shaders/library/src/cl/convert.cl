// Conversions: D __convert_D_S(S x, int mode, int saturate). The last two are constants, and with
// their defaults a conversion folds to the hardware's own.

// The fields of the three formats.
#define F16_SIGN 0x8000u
#define F16_INFINITY 0x7c00u
#define F16_QUIET_NAN 0x7e00u
#define F16_FRACTION 0x3ffu
#define F16_FRACTION_BITS 10
#define F16_BIAS 15
#define F32_SIGN 0x80000000u
#define F32_INFINITY 0x7f800000u
#define F32_QUIET_NAN 0x7fc00000u
#define F32_FRACTION 0x7fffffu
#define F32_FRACTION_BITS 23
#define F32_BIAS 127
#define F64_FIELD 0x7ffu
#define F64_HIGH_FRACTION_BITS 20
#define F64_BIAS 1023

// Half as storage. These need no half arithmetic, and keep denormals everywhere.

float __half_to_f32(ushort x) {
    float wide = __hw_unpack_half(x);
    if (__has_denormals_f16())
        return wide;
    uint denormal = as_uint((float)(int)(x & F16_FRACTION) * 0x1p-24f) | (x & F16_SIGN) << 16;
    return x & F16_INFINITY ? wide : as_float(denormal);
}

ushort __f32_to_half(float x, int mode) {
    if (mode == TO_EVEN && __has_round_to_even_f16() && __has_denormals_f16())
        return as_ushort((half)x);
    const int extra_bits = F32_FRACTION_BITS - F16_FRACTION_BITS;
    uint sign = as_uint(x) >> 16 & F16_SIGN;
    uint magnitude = as_uint(x) & ~F32_SIGN;
    // One short, because the significand's leading bit is added to it. Below 0 the half is denormal.
    int field = (int)(magnitude >> F32_FRACTION_BITS) - F32_BIAS + F16_BIAS - 1;
    uint significand = (magnitude & F32_FRACTION) | (magnitude ? F32_FRACTION + 1 : 0);
    // Dropping 26 bits leaves nothing that could round to nearest, so more need not be.
    uint dropped = extra_bits + clamp(-field, 0, 13);
    uint rest = (1u << dropped) - 1;
    bool away = __rounds_away(mode, sign);
    uint increment = mode == TO_EVEN ? (rest >> 1) + (significand >> dropped & 1) : away ? rest : 0;
    uint bits = (max(field, 0) << F16_FRACTION_BITS) + ((significand + increment) >> dropped);
    bits = min(bits, mode == TO_EVEN || away || magnitude == F32_INFINITY ? F16_INFINITY : F16_INFINITY - 1);
    return sign | (magnitude > F32_INFINITY ? F16_QUIET_NAN | (magnitude >> extra_bits & F16_FRACTION) : bits);
}

// Narrows in integers. With `to_odd`, an inexact result has its last bit set, so that it can be
// rounded again to fewer bits as if it were exact.
static float __narrow_double(double x, int mode, bool to_odd) {
    uint high = as_ulong(x) >> 32;
    uint low = as_ulong(x);
    uint field = high >> F64_HIGH_FRACTION_BITS & F64_FIELD;
    // The fraction's first 30 bits, the last of them set if any later one is.
    const int kept_bits = 30;
    const int from_low = kept_bits - F64_HIGH_FRACTION_BITS;
    const int extra_bits = kept_bits - F32_FRACTION_BITS;
    uint high_fraction = high & ((1u << F64_HIGH_FRACTION_BITS) - 1);
    uint fraction = high_fraction << from_low | low >> (32 - from_low) | (low << from_low != 0);
    bool negative = high >> 31;
    uint bits = as_uint(__round_and_pack_f32(negative, (int)field - F64_BIAS, 1u << kept_bits | fraction, mode));
    bits |= to_odd && ((fraction & ((1u << extra_bits) - 1)) || field <= F64_BIAS - F32_BIAS);
    uint special = high & F32_SIGN;
    special |= field == 0 ? 0 : fraction ? F32_QUIET_NAN | fraction >> extra_bits : F32_INFINITY;
    return as_float(field == F64_FIELD || (field | fraction) == 0 ? special : bits);
}

ushort __f64_to_half(double x, int mode) { return __f32_to_half(__narrow_double(x, TO_ZERO, true), mode); }

// Between floating-point types.

half __convert_f16_f32(float x, int mode, int saturate) {
    return mode == TO_EVEN && __has_round_to_even_f16() ? (half)x : as_half(__f32_to_half(x, mode));
}

half __convert_f16_f64(double x, int mode, int saturate) { return as_half(__f64_to_half(x, mode)); }

float __convert_f32_f64(double x, int mode, int saturate) {
    return mode == TO_EVEN ? (float)x : __narrow_double(x, mode, false);
}

float __convert_f32_f16(half x, int mode, int saturate) { return x; }
double __convert_f64_f16(half x, int mode, int saturate) { return (float)x; }
double __convert_f64_f32(float x, int mode, int saturate) { return x; }

// From integers.

// Rounds a magnitude toward or away from zero: what is left after the low bits go converts exactly.
#define DIRECTED(T, type, Bits, precision, U, source)                                                \
    static T __directed_##type##_##source(U magnitude, bool negative, int mode) {                    \
        int dropped = max(8 * (int)sizeof(U) - (int)clz(magnitude) - precision, 0);                  \
        U kept = magnitude >> dropped << dropped;                                                    \
        T result = as_##T(as_##Bits((T)kept) + (kept != magnitude && __rounds_away(mode, negative))); \
        return negative ? -result : result;                                                          \
    }
DIRECTED(float, f32, uint, 24, uint, u32)
DIRECTED(float, f32, uint, 24, ulong, u64)
DIRECTED(double, f64, ulong, 53, ulong, u64)
#undef DIRECTED

#define EXACT_FROM(T, type, I, source)                                                               \
    T __convert_##type##_##source(I x, int mode, int saturate) { return x; }
#define ROUNDED_FROM(T, type, I, source, magnitude)                                                  \
    T __convert_##type##_##source(I x, int mode, int saturate) {                                     \
        return mode == TO_EVEN ? (T)x : __directed_##type##_##magnitude(abs(x), x < (I)0, mode);     \
    }
EXACT_FROM(float, f32, char, s8) EXACT_FROM(float, f32, uchar, u8)
EXACT_FROM(float, f32, short, s16) EXACT_FROM(float, f32, ushort, u16)
ROUNDED_FROM(float, f32, int, s32, u32) ROUNDED_FROM(float, f32, uint, u32, u32)
ROUNDED_FROM(float, f32, long, s64, u64) ROUNDED_FROM(float, f32, ulong, u64, u64)
EXACT_FROM(double, f64, char, s8) EXACT_FROM(double, f64, uchar, u8)
EXACT_FROM(double, f64, short, s16) EXACT_FROM(double, f64, ushort, u16)
EXACT_FROM(double, f64, int, s32) EXACT_FROM(double, f64, uint, u32)
ROUNDED_FROM(double, f64, long, s64, u64) ROUNDED_FROM(double, f64, ulong, u64, u64)
#undef EXACT_FROM
#undef ROUNDED_FROM

// To integers. `Via` is at least 32 bits wide, and `end` is the power of two just past the range.

#define TO_INTEGER(I, name, Via, lowest, highest, end, T, type)                                      \
    I __convert_##name##_##type(T x, int mode, int saturate) {                                       \
        x = mode == TO_EVEN ? rint(x) : mode == UPWARD ? ceil(x) : mode == DOWNWARD ? floor(x) : x;  \
        if (!saturate)                                                                               \
            return (Via)x;                                                                           \
        if (sizeof(I) < 4)                                                                           \
            return lowest < 0 && isnan(x) ? 0 : (Via)clamp(x, (T)lowest, (T)highest);                \
        return x >= (T)end ? highest : (Via)(isnan(x) ? (T)0 : fmax(x, (T)lowest));                  \
    }

// Integers that float must round are far past the largest half, so the second rounding is safe.
#define INTEGER(I, name, Via, lowest, highest, end)                                                  \
    TO_INTEGER(I, name, Via, lowest, highest, end, float, f32)                                       \
    TO_INTEGER(I, name, Via, lowest, highest, end, double, f64)                                      \
    I __convert_##name##_f16(half x, int mode, int saturate) {                                       \
        return __convert_##name##_f32(x, mode, saturate);                                            \
    }                                                                                                \
    half __convert_f16_##name(I x, int mode, int saturate) { return __convert_f16_f32(x, mode, 0); }
INTEGER(char, s8, int, CHAR_MIN, CHAR_MAX, 0x1p7f)
INTEGER(uchar, u8, int, 0, UCHAR_MAX, 0x1p8f)
INTEGER(short, s16, int, SHRT_MIN, SHRT_MAX, 0x1p15f)
INTEGER(ushort, u16, int, 0, USHRT_MAX, 0x1p16f)
INTEGER(int, s32, int, INT_MIN, INT_MAX, 0x1p31f)
INTEGER(uint, u32, uint, 0, UINT_MAX, 0x1p32f)
INTEGER(long, s64, long, LONG_MIN, LONG_MAX, 0x1p63f)
INTEGER(ulong, u64, ulong, 0, ULONG_MAX, 0x1p64f)
#undef INTEGER
#undef TO_INTEGER
