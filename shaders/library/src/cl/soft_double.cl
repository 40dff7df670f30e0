// IEEE 754 double arithmetic in integers: correctly rounded, with denormals, infinities and NaNs.
//
// A number is passed as its bits. No floating-point type is named, and nothing but `rounding_modes.h`
// is assumed, so this compiles for any device. Arithmetic rounds to nearest even, and a conversion
// takes a mode. A NaN result is quiet, and its sign and payload are not specified.
//
// Drivers inline every call, so special cases are chosen at the end, by selects and not by branches.

#define SIGN_BIT 0x8000000000000000ul
#define INFINITE 0x7ff0000000000000ul
#define QUIET_NAN 0x7ff8000000000000ul
#define ONE 0x3ff0000000000000ul
#define ONE_HALF 0x3fe0000000000000ul
#define FRACTION_BITS 52
#define BIAS 1023

// Where an unpacked significand has its leading bit. The bit above is room for a carry.
#define LEADING_BIT 62
// Zero's exponent once unpacked. Even times the largest number, it is below any other product's.
#define ZERO_EXPONENT (-5000)

typedef struct {
    int width;
    int fraction_bits;
    int bias;
} SoftFormat;

#define BINARY16 ((SoftFormat){.width = 16, .fraction_bits = 10, .bias = 15})
#define BINARY32 ((SoftFormat){.width = 32, .fraction_bits = 23, .bias = 127})
#define BINARY64 ((SoftFormat){.width = 64, .fraction_bits = FRACTION_BITS, .bias = BIAS})

// The magnitude significand 2^(exponent - LEADING_BIT). The significand's last bit is "sticky": it is
// set if any bit below it was, which is all that rounding needs to know of those.
typedef struct {
    ulong significand;
    int exponent;
} SoftUnpacked;

// An integer of 128 bits.
typedef struct {
    ulong high;
    ulong low;
} SoftWide;

// Taking numbers apart and putting them together.

static ulong __soft_magnitude(ulong x) { return x & ~SIGN_BIT; }
static bool __soft_is_negative(ulong x) { return (long)x < 0; }
static bool __soft_is_zero(ulong x) { return x << 1 == 0; }
static bool __soft_is_finite(ulong x) { return (long)__soft_magnitude(x) < (long)INFINITE; }
static bool __soft_is_nan(ulong x) { return (long)__soft_magnitude(x) > (long)INFINITE; }

static ulong __soft_infinity(SoftFormat format) {
    return (ulong)(2 * format.bias + 1) << format.fraction_bits;
}

static ulong __soft_shift_sticky(ulong n, int count) {
    count = min(count, 63);
    ulong kept = n >> count;
    return kept | (kept << count != n);
}

// Moves the leading bit up to its place. Bit 63 must be clear.
static SoftUnpacked __soft_normalize(ulong significand, int exponent) {
    int shift = (int)clz(significand) - (63 - LEADING_BIT);
    return (SoftUnpacked){significand << shift, exponent - shift};
}

// A denormal keeps the least normal exponent, so its leading bit is below the usual place.
static SoftUnpacked __soft_fields(ulong magnitude, SoftFormat format) {
    int field = max((int)(magnitude >> format.fraction_bits), 1);
    // What is left of the field is the implicit bit.
    ulong significand = magnitude - ((ulong)(field - 1) << format.fraction_bits);
    return (SoftUnpacked){significand << (LEADING_BIT - format.fraction_bits), field - format.bias};
}

static SoftUnpacked __soft_unpack(ulong x) {
    SoftUnpacked fields = __soft_fields(__soft_magnitude(x), BINARY64);
    SoftUnpacked number = __soft_normalize(fields.significand, fields.exponent);
    number.exponent = __soft_is_zero(x) ? ZERO_EXPONENT : number.exponent;
    return number;
}

// What to add to `n` so that dropping its last `dropped` bits rounds it.
static ulong __soft_increment(ulong n, int dropped, int mode, bool negative) {
    ulong dropped_bits = (1ul << dropped) - 1;
    if (mode == TO_EVEN)
        return (dropped_bits >> 1) + (n >> dropped & 1);
    return __rounds_away(mode, negative) ? dropped_bits : 0;
}

// Rounds a number that is normalised or zero.
static ulong __soft_pack(bool negative, SoftUnpacked number, SoftFormat format, int mode) {
    // One short, because the leading bit is added to it. So is a carry from rounding.
    int field = number.exponent + format.bias - 1;
    ulong significand = __soft_shift_sticky(number.significand, max(-field, 0));
    int dropped = LEADING_BIT - format.fraction_bits;
    significand += __soft_increment(significand, dropped, mode, negative);
    ulong magnitude = ((ulong)max(field, 0) << format.fraction_bits) + (significand >> dropped);

    bool reaches_infinity = mode == TO_EVEN || __rounds_away(mode, negative);
    ulong overflow = __soft_infinity(format) - !reaches_infinity;
    magnitude = number.exponent > format.bias ? overflow : magnitude;
    magnitude = number.significand == 0 ? 0 : magnitude;
    return (ulong)negative << (format.width - 1) | magnitude;
}

// Arithmetic.

ulong __soft_add(ulong a, ulong b) {
    bool a_leads = (long)__soft_magnitude(a) >= (long)__soft_magnitude(b);
    ulong large = a_leads ? a : b;
    ulong small = a_leads ? b : a;
    bool opposed = __soft_is_negative(a ^ b);
    SoftUnpacked x = __soft_fields(__soft_magnitude(large), BINARY64);
    SoftUnpacked y = __soft_fields(__soft_magnitude(small), BINARY64);

    // Both terms are halved, so that a carry stays below bit 63.
    ulong aligned = __soft_shift_sticky(y.significand, x.exponent - y.exponent + 1);
    ulong sum = (x.significand >> 1) + (opposed ? -aligned : aligned);
    bool negative = __soft_is_negative(sum == 0 ? a & b : large);
    ulong result = __soft_pack(negative, __soft_normalize(sum, x.exponent + 1), BINARY64, TO_EVEN);

    bool invalid = __soft_is_nan(large) || (opposed && !__soft_is_finite(small));
    return invalid ? QUIET_NAN : __soft_is_finite(large) ? result : large;
}

ulong __soft_subtract(ulong a, ulong b) { return __soft_add(a, b ^ SIGN_BIT); }

// The product, given that a factor is infinite or NaN.
static ulong __soft_non_finite_product(ulong a, ulong b) {
    bool invalid = __soft_is_nan(a) || __soft_is_nan(b) || __soft_is_zero(a) || __soft_is_zero(b);
    return invalid ? QUIET_NAN : ((a ^ b) & SIGN_BIT) | INFINITE;
}

// Normalises n 2^(exponent - 2 LEADING_BIT), whose high word is not zero unless all of it is.
static SoftUnpacked __soft_normalize_wide(SoftWide n, int exponent) {
    int shift = (int)clz(n.high) - (63 - LEADING_BIT);
    ulong significand = n.high << shift | n.low >> 1 >> (63 - shift) | (n.low << shift != 0);
    return (SoftUnpacked){significand, exponent + (64 - LEADING_BIT) - shift};
}

static SoftWide __soft_wide_product(ulong a, ulong b) { return (SoftWide){mul_hi(a, b), a * b}; }

ulong __soft_multiply(ulong a, ulong b) {
    SoftUnpacked x = __soft_unpack(a);
    SoftUnpacked y = __soft_unpack(b);
    SoftWide product = __soft_wide_product(x.significand, y.significand);
    SoftUnpacked number = __soft_normalize_wide(product, x.exponent + y.exponent);
    ulong result = __soft_pack(__soft_is_negative(a ^ b), number, BINARY64, TO_EVEN);
    return __soft_is_finite(a) && __soft_is_finite(b) ? result : __soft_non_finite_product(a, b);
}

static SoftWide __soft_wide_choose(bool condition, SoftWide yes, SoftWide no) {
    return (SoftWide){condition ? yes.high : no.high, condition ? yes.low : no.low};
}

static SoftWide __soft_wide_negate(SoftWide n) { return (SoftWide){~n.high + (n.low == 0), -n.low}; }

static SoftWide __soft_wide_add(SoftWide a, SoftWide b) {
    ulong low = a.low + b.low;
    return (SoftWide){a.high + b.high + (low < a.low), low};
}

static SoftWide __soft_wide_shift_sticky(SoftWide n, int count) {
    count = min(count, 127);
    n = __soft_wide_choose(count < 64, n, (SoftWide){0, n.high | (n.low != 0)});
    count &= 63;
    return (SoftWide){n.high >> count, n.high << 1 << (63 - count) | __soft_shift_sticky(n.low, count)};
}

// a * b + c, rounded once.
ulong __soft_fma(ulong a, ulong b, ulong c) {
    SoftUnpacked x = __soft_unpack(a);
    SoftUnpacked y = __soft_unpack(b);
    SoftUnpacked z = __soft_unpack(c);

    // Bit 2 LEADING_BIT is the unit of both terms. Their last 20 bits are zero, so nothing is lost in
    // aligning two that are near enough to cancel.
    SoftWide product = __soft_wide_product(x.significand, y.significand);
    SoftWide addend = {z.significand >> (64 - LEADING_BIT), 0};
    int lead = x.exponent + y.exponent - z.exponent;
    bool product_leads = lead >= 0;
    int exponent = z.exponent + max(lead, 0);
    SoftWide large = __soft_wide_choose(product_leads, product, addend);
    SoftWide small = __soft_wide_choose(product_leads, addend, product);
    small = __soft_wide_shift_sticky(small, abs(lead));

    bool opposed = __soft_is_negative(a ^ b ^ c);
    SoftWide sum = __soft_wide_add(large, __soft_wide_choose(opposed, __soft_wide_negate(small), small));
    bool flipped = (long)sum.high < 0;
    sum = __soft_wide_choose(flipped, __soft_wide_negate(sum), sum);
    // Only cancellation empties the high word, and then the last bit is zero and may be dropped.
    bool cancelled = sum.high == 0;
    sum = __soft_wide_choose(cancelled, (SoftWide){sum.low >> 1, 0}, sum);
    SoftUnpacked number = __soft_normalize_wide(sum, cancelled ? exponent - 63 : exponent);

    bool negative = __soft_is_negative(product_leads ? a ^ b : c) != flipped;
    negative = negative && !(opposed && sum.high == 0);
    ulong result = __soft_pack(negative, number, BINARY64, TO_EVEN);

    if (__soft_is_finite(a) && __soft_is_finite(b))
        return __soft_is_finite(c) ? result : __soft_is_nan(c) ? QUIET_NAN : c;
    bool invalid = __soft_is_nan(c) || (opposed && !__soft_is_finite(c));
    return invalid ? QUIET_NAN : __soft_non_finite_product(a, b);
}

// The bits of a quotient or root to compute: a whole significand, and one more to round by.
#define DIGITS (FRACTION_BITS + 2)

// Long division, a bit at a time.
ulong __soft_divide(ulong a, ulong b) {
    SoftUnpacked x = __soft_unpack(a);
    SoftUnpacked y = __soft_unpack(b);
    bool below_one = (long)x.significand < (long)y.significand;
    ulong rest = x.significand << below_one;
    ulong quotient = 0;
#pragma unroll 1
    for (int digit = 0; digit < DIGITS; digit++) {
        bool fits = rest >= y.significand;
        quotient = quotient << 1 | fits;
        rest = (fits ? rest - y.significand : rest) << 1;
    }
    SoftUnpacked number = {
        .significand = quotient << (LEADING_BIT + 1 - DIGITS) | (rest != 0),
        .exponent = x.exponent - y.exponent - below_one,
    };
    ulong magnitude = __soft_pack(false, number, BINARY64, TO_EVEN);

    bool infinite = !__soft_is_finite(a) || __soft_is_zero(b);
    bool zero = __soft_is_zero(a) || !__soft_is_finite(b);
    magnitude = infinite ? INFINITE : zero ? 0 : magnitude;
    bool invalid = __soft_is_nan(a) || __soft_is_nan(b) || (infinite && zero);
    return invalid ? QUIET_NAN : ((a ^ b) & SIGN_BIT) | magnitude;
}

// The schoolbook method, a bit at a time.
ulong __soft_sqrt(ulong a) {
    SoftUnpacked x = __soft_unpack(a);
    // With m in [1, 4) and a = m 4^n, rest is (m - root^2) / bit. It stays below 8, hence the unit.
    const int headroom = 2;
    ulong bit = 1ul << (LEADING_BIT - headroom);
    ulong rest = x.significand >> (headroom - (x.exponent & 1));
    ulong root = 0;
#pragma unroll 1
    for (int digit = 0; digit < DIGITS; digit++) {
        ulong growth = 2 * root + bit;
        bool fits = rest >= growth;
        root = fits ? root + bit : root;
        rest = (fits ? rest - growth : rest) << 1;
        bit >>= 1;
    }
    SoftUnpacked number = {.significand = root << headroom | (rest != 0), .exponent = x.exponent >> 1};
    ulong result = __soft_pack(false, number, BINARY64, TO_EVEN);

    if (__soft_is_zero(a) || a == INFINITE)
        return a;
    return __soft_is_negative(a) || __soft_is_nan(a) ? QUIET_NAN : result;
}

#undef DIGITS

// Comparisons. Each is false if an operand is NaN.

// An integer that orders numbers as their values do.
static long __soft_rank(ulong x) { return __soft_is_negative(x) ? SIGN_BIT - x : x; }

static bool __soft_are_ordered(ulong a, ulong b) { return !__soft_is_nan(a) && !__soft_is_nan(b); }

bool __soft_equal(ulong a, ulong b) { return (a == b && !__soft_is_nan(b)) || __soft_is_zero(a | b); }

bool __soft_less(ulong a, ulong b) {
    return __soft_are_ordered(a, b) && __soft_rank(a) < __soft_rank(b);
}

bool __soft_less_or_equal(ulong a, ulong b) {
    return __soft_are_ordered(a, b) && __soft_rank(a) <= __soft_rank(b);
}

// As fmin and fmax, these prefer a number to a NaN.
ulong __soft_min(ulong a, ulong b) { return __soft_is_nan(a) || __soft_less(b, a) ? b : a; }
ulong __soft_max(ulong a, ulong b) { return __soft_is_nan(a) || __soft_less(a, b) ? b : a; }

// rint, trunc, ceil or floor, by the mode.
ulong __soft_round_to_integral(ulong x, int mode) {
    bool negative = __soft_is_negative(x);
    ulong magnitude = __soft_magnitude(x);
    int dropped = BIAS + FRACTION_BITS - (int)(magnitude >> FRACTION_BITS);
    // A carry out of the fraction goes into the exponent, which is right.
    ulong rounded = (magnitude + __soft_increment(magnitude, dropped, mode, negative)) >> dropped << dropped;

    bool reaches_one = mode == TO_EVEN ? magnitude > ONE_HALF : __rounds_away(mode, negative) && magnitude != 0;
    rounded = dropped > FRACTION_BITS ? (reaches_one ? ONE : 0) : rounded;
    return __soft_is_nan(x) ? QUIET_NAN : dropped <= 0 ? x : (x & SIGN_BIT) | rounded;
}

// Conversions.

static ulong __soft_convert(ulong x, SoftFormat from, SoftFormat to, int mode) {
    bool negative = x >> (from.width - 1);
    ulong magnitude = x & ((1ul << (from.width - 1)) - 1);
    SoftUnpacked fields = __soft_fields(magnitude, from);
    if (magnitude < __soft_infinity(from))
        return __soft_pack(negative, __soft_normalize(fields.significand, fields.exponent), to, mode);
    ulong quiet_bit = magnitude > __soft_infinity(from) ? 1ul << (to.fraction_bits - 1) : 0;
    return (ulong)negative << (to.width - 1) | __soft_infinity(to) | quiet_bit;
}

ulong __soft_from_f16(ushort x) { return __soft_convert(x, BINARY16, BINARY64, TO_EVEN); }
ulong __soft_from_f32(uint x) { return __soft_convert(x, BINARY32, BINARY64, TO_EVEN); }
ushort __soft_to_f16(ulong x, int mode) { return __soft_convert(x, BINARY64, BINARY16, mode); }
uint __soft_to_f32(ulong x, int mode) { return __soft_convert(x, BINARY64, BINARY32, mode); }

static ulong __soft_from_integer(bool negative, ulong magnitude, int mode) {
    int top_bit = magnitude >> 63;
    SoftUnpacked number = __soft_normalize(__soft_shift_sticky(magnitude, top_bit), LEADING_BIT + top_bit);
    return __soft_pack(negative, number, BINARY64, mode);
}

// Narrower integers are widened first.
ulong __soft_from_u64(ulong n, int mode) { return __soft_from_integer(false, n, mode); }
ulong __soft_from_s64(long n, int mode) { return __soft_from_integer(n < 0, abs(n), mode); }

// The magnitude of x rounded to an integer, or ULONG_MAX if that is less. NaN gives zero.
static ulong __soft_integer_magnitude(ulong x, int mode) {
    SoftUnpacked whole = __soft_fields(__soft_magnitude(__soft_round_to_integral(x, mode)), BINARY64);
    ulong magnitude = whole.significand << (63 - LEADING_BIT) >> (63 - whole.exponent);
    return __soft_is_nan(x) ? 0 : whole.exponent > 63 ? ULONG_MAX : magnitude;
}

// These saturate, so clamping their results gives narrower integers.
ulong __soft_to_u64(ulong x, int mode) {
    return __soft_is_negative(x) ? 0 : __soft_integer_magnitude(x, mode);
}

long __soft_to_s64(ulong x, int mode) {
    ulong magnitude = __soft_integer_magnitude(x, mode);
    return __soft_is_negative(x) ? -min(magnitude, SIGN_BIT) : min(magnitude, (ulong)LONG_MAX);
}

#undef SIGN_BIT
#undef INFINITE
#undef QUIET_NAN
#undef ONE
#undef ONE_HALF
#undef FRACTION_BITS
#undef BIAS
#undef LEADING_BIT
#undef ZERO_EXPONENT
#undef BINARY16
#undef BINARY32
#undef BINARY64
