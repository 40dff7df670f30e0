// Extra precision from pairs of numbers (Dekker, "A floating-point technique for extending the
// available precision", 1971), and division and roots corrected with it. No step may overflow.

// a + b exactly, when |a| >= |b| or a is zero.
static T2 F(ordered_sum)(T a, T b) {
    T sum = a + b;
    return (T2)(sum, b - (sum - a));
}

static T2 F(exact_sum)(T a, T b) {
    T sum = a + b;
    T from_b = sum - a;
    return (T2)(sum, (a - (sum - from_b)) + (b - from_b));
}

// The sum of a pair, rounded to the neighbour whose last bit is set. It can be rounded again without harm.
static T F(to_odd)(T2 sum) {
    U toward_zero = BITS(sum.x) + ((S)(BITS(sum.x) ^ BITS(sum.y)) >> (WIDTH - 1));
    return fabs(sum.y) > 0 ? REAL(toward_zero | 1) : sum.x;
}

// The upper half of the bits of x, so that the product of any two halves is exact. With an odd number of
// bits that takes rounding, which lets the lower half's sign stand for one.
static T F(upper_half)(T x) {
    U unit = (U)1 << (PRECISION + 1) / 2;
    return REAL((BITS(x) + PRECISION % 2 * unit / 2) & -unit);
}

static T2 F(exact_product)(T a, T b) {
    T product = a * b;
    if (HAS(fused_fma))
        return (T2)(product, MAD(a, b, -product));
    T a1 = F(upper_half)(a);
    T a0 = a - a1;
    T b1 = F(upper_half)(b);
    T b0 = b - b1;
    return (T2)(product, MAD(a0, b0, MAD(a0, b1, MAD(a1, b0, MAD(a1, b1, -product)))));
}

// a * b + c with the whole product. It is rounded once at least when c cancels most of the product.
static T F(fused)(T a, T b, T c) {
    if (HAS(fused_fma))
        return MAD(a, b, c);
    T2 product = F(exact_product)(a, b);
    return product.x + c + product.y;
}

static T2 F(pair_product)(T2 a, T2 b) {
    T2 product = F(exact_product)(a.x, b.x);
    return (T2)(product.x, MAD(a.x, b.y, MAD(a.y, b.x, product.y)));
}

static T2 F(pair_sum)(T2 a, T2 b) {
    T2 sum = F(exact_sum)(a.x, b.x);
    return (T2)(sum.x, sum.y + a.y + b.y);
}

// 1 / x within 2.5 ulps, for x well inside float's range. Vulkan promises no more than float's
// precision for any division, and Newton's method is also quicker than a full one for doubles.
static T F(reciprocal)(T x) {
    T y = 1.0f / (float)x;
#if WIDTH == 64
    T error = MAD(-x, y, 1);
    y = MAD(MAD(error, error, error), y, y);
#endif
    return y;
}

// a / b within a little over half an ulp, for b as above.
static T F(quotient)(T a, T b) {
    T inverse = F(reciprocal)(b);
    T q = a * inverse;
    return MAD(F(fused)(-q, b, a), inverse, q);
}

// sqrt(x) within a little over half an ulp, for x zero or well inside float's range.
static T F(root)(T x) {
    T y = __hw_rsqrt_f32(__hw_fmax_f32(x, FLT_MIN));
#if WIDTH == 64
    y = MAD(MAD(-x * y, y, 1), 0.5f * y, y);
#endif
    T s = x * y;
    return MAD(F(fused)(-s, s, x), 0.5f * y, s);
}

// Adding this rounds a number below 2^(PRECISION - 2) to an integer, and leaves it in the low bits.
#define ROUNDER (3 * POW2(PRECISION - 2))

// The integer nearest a * b, as T and modulo 2^32. It is quicker than rint and a conversion.
static T F(nearest_integer)(T a, T b, private int *integer) {
    T shifted = MAD(a, b, ROUNDER);
    *integer = BITS(shifted) - BITS(ROUNDER);
    return shifted - ROUNDER;
}

#undef ROUNDER

// Unlike fmin and clamp, these keep a NaN.
static T F(at_most)(T x, T high) { return x > high ? high : x; }
static T F(within)(T x, T low, T high) { return x < low ? low : F(at_most)(x, high); }
