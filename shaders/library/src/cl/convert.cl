// Conversions: D __convert_D_S(S x, int mode, int saturate). The last two are constants, and with
// their defaults a conversion folds to the hardware's own.

// Half as storage. These need no half arithmetic, and keep denormals everywhere.

float __half_to_f32(ushort x) {
    float wide = __hw_unpack_half(x);
    if (__has_denormals_f16())
        return wide;
    uint denormal = as_uint((float)(x & 0x3ff) * 0x1p-24f) | (uint)(x & 0x8000) << 16;
    return x & 0x7c00 ? wide : as_float(denormal);
}

ushort __f32_to_half(float x, int mode) {
    if (mode == TO_EVEN && __has_round_to_even_f16() && __has_denormals_f16())
        return as_ushort((half)x);
    uint sign = as_uint(x) >> 16 & 0x8000, magnitude = as_uint(x) & 0x7fffffff;
    int field = (int)(magnitude >> 23) - (127 - 14);
    uint significand = (magnitude & 0x7fffff) | (magnitude ? 0x800000 : 0);
    uint dropped = 13 + clamp(-field, 0, 13), rest = (1u << dropped) - 1;
    bool away = __rounds_away(mode, sign);
    uint increment = mode == TO_EVEN ? (rest >> 1) + (significand >> dropped & 1) : away ? rest : 0;
    uint bits = (max(field, 0) << 10) + ((significand + increment) >> dropped);
    bits = min(bits, mode == TO_EVEN || away || magnitude == 0x7f800000 ? 0x7c00u : 0x7bffu);
    return sign | (magnitude > 0x7f800000 ? 0x7e00 | (magnitude >> 13 & 0x3ff) : bits);
}

// Narrows in integers. With `to_odd`, an inexact result has its last bit set, so that it can be
// rounded again to fewer bits as if it were exact.
static float __narrow_double(double x, int mode, bool to_odd) {
    uint high = as_ulong(x) >> 32, low = as_ulong(x), field = high >> 20 & 0x7ff;
    uint fraction = (high & 0xfffff) << 10 | low >> 22 | (low << 10 != 0);
    bool negative = high >> 31;
    uint bits = as_uint(__round_and_pack_f32(negative, (int)field - 1023, 1u << 30 | fraction, mode));
    bits |= to_odd && ((fraction & 0x7f) || field < 1023 - 126);
    uint special = high & 0x80000000u;
    special |= field == 0 ? 0 : fraction ? 0x7fc00000 | fraction >> 7 : 0x7f800000;
    return as_float(field == 0x7ff || (field | fraction) == 0 ? special : bits);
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
