// Division, roots and the fused multiply-add, with correctly rounded forms for hardware that lacks them.

static T F(rounded_divide)(T x, T y) {
    if (HAS(exact_divide_sqrt))
        return x / y;
    int ex, ey;
    T a = F(split)(x, &ex);
    T b = F(split)(y, &ey);
    int exponent = ex - ey - (a < b);
    a = a < b ? a + a : a;

    // Truncate the quotient; the exact remainder then gives the bits that follow.
    T q = F(quotient)(a, b);
    T rest = F(fused)(-q, b, a);
    T unit = b * EPSILON;
    q = rest < 0 ? REAL(BITS(q) - 1) : q;
    rest = rest < 0 ? rest + unit : rest;
    U following = rest + rest > unit ? 3 : rest + rest == unit ? 2 : rest > 0;
    U significand = F(significand)(q, WIDTH - 2) | following << (WIDTH - 3 - PRECISION);
    bool negative = F(is_negative)(x) != F(is_negative)(y);
    T result = F(round_and_pack)(negative, exponent, significand, TO_EVEN);

    T inverse = F(vanishes)(y) ? INFINITE : isinf(y) ? (T)0 : isnan(y) ? y : (T)1;
    T special = (F(is_ordinary)(x) ? (T)1 : F(degenerate)(x)) * inverse;
    special = copysign(special, negative ? (T)-1 : (T)1);
    return F(is_ordinary)(x) && F(is_ordinary)(y) ? result : special;
}

// For an ordinary x, the m in [1, 4) with |x| = m 4^exponent.
static T F(split_evenly)(T x, private int *exponent) {
    int e;
    T m = F(split)(x, &e);
    *exponent = e >> 1;
    return e & 1 ? m + m : m;
}

static T F(rounded_sqrt)(T x) {
    if (HAS(exact_divide_sqrt))
        return HW(sqrt)(x);
    int e;
    T m = F(split_evenly)(x, &e);
    T s = F(root)(m);
    // Tuckerman's test: s is the nearest exactly when s below < m <= s above.
    T below = REAL(BITS(s) - 1);
    T above = REAL(BITS(s) + 1);
    s = F(fused)(s, above, -m) < 0 ? above : F(fused)(s, below, -m) >= 0 ? below : s;
    return F(vanishes)(x) ? copysign((T)0, x) : x < 0 ? NOT_A_NUMBER : isfinite(x) ? s * POW2(e) : x;
}

#if WIDTH == 32

// Vulkan's division is good enough, but only for divisors between 2^-126 and 2^126.
T F(fdiv)(T x, T y) {
    if (HAS(exact_divide_sqrt))
        return x / y;
    T factor = fabs(y) > 0x1p126f ? 0.25f : HAS(denormals) && fabs(y) < FLT_MIN ? 0x1p24f : 1.0f;
    return (x * factor) / (y * factor);
}

T F(sqrt)(T x) {
    bool denormal = HAS(denormals) && !HAS(exact_divide_sqrt) && x < FLT_MIN;
    T s = HW(sqrt)(denormal ? x * 0x1p24f : x);
    return denormal ? s * 0x1p-12f : s;
}

T F(rsqrt)(T x) {
    if (HAS(exact_divide_sqrt))
        return 1 / HW(sqrt)(x);
    bool denormal = HAS(denormals) && x < FLT_MIN;
    T s = HW(rsqrt)(denormal ? x * 0x1p24f : x);
    return denormal ? s * 0x1p12f : s;
}

T PASTE(F(fdiv), _exact)(T x, T y) { return F(rounded_divide)(x, y); }
T PASTE(F(sqrt), _exact)(T x) { return F(rounded_sqrt)(x); }

#else

T F(fdiv)(T x, T y) { return F(rounded_divide)(x, y); }
T F(sqrt)(T x) { return F(rounded_sqrt)(x); }

// For an x well inside float's range.
static T F(moderate_rsqrt)(T x) {
    T y = __hw_rsqrt_f32(x);
    T error = MAD(-x * y, y, 1);
    return MAD(y * error, MAD(error, 0.375f, 0.5f), y);
}

T F(rsqrt)(T x) {
    if ((uint)(BITS(x) >> FRACTION_BITS) - (BIAS - 120) < 240)
        return F(moderate_rsqrt)(x);
    int e;
    T y = F(moderate_rsqrt)(F(split_evenly)(x, &e));
    T special = F(vanishes)(x) ? copysign(INFINITE, x) : x > 0 ? (T)0 : NOT_A_NUMBER;
    return F(is_ordinary)(x) && x > 0 ? y * POW2(-e) : special;
}

#endif

T F(cbrt)(T x) {
    int e;
    T m = F(split)(x, &e);
    int third = (uint)(e + 3 * BIAS) / 3 - BIAS;
    m *= POW2(e - 3 * third);
    T y = __hw_exp2_f32(__hw_log2_f32(m) * (-1.0f / 3));
    T square = y * y;
    T c = m * square;
    T slope = square * (-0.5f * K(TWO_THIRDS_HEAD));
#if WIDTH == 64
    c = MAD(MAD(c * c, c, -m), slope, c);
    c = MAD(MAD(c * c, c, -m), slope, c);
#endif
    c = MAD(F(fused)(c * c, c, -m), slope, c);
    return F(is_ordinary)(x) ? copysign(c * POW2(third), x) : F(degenerate)(x);
}

T F(hypot)(T x, T y) {
    int e = BITS(fmax(fabs(x), fabs(y))) >> FRACTION_BITS;
    e = clamp(e - BIAS, 1 - BIAS, BIAS - 1);
    T a = x * POW2(-e);
    T b = y * POW2(-e);
    return isinf(x) || isinf(y) ? INFINITE : F(root)(MAD(a, a, b * b)) * POW2(e);
}

// x with its exponent replaced by `exponent`, which is in the normal range.
static T F(with_exponent)(T x, int exponent) {
    return REAL((BITS(x) & (SIGN_BIT | FRACTION_MASK)) | BITS(POW2(exponent)));
}

// For an ordinary x, the m with 1 <= |m| < 2 and x = m 2^exponent.
static T F(signed_split)(T x, private int *exponent) {
    bool denormal = HAS(denormals) && fabs(x) < SMALLEST_NORMAL;
    x = denormal ? x * POW2(PRECISION) : x;
    *exponent = (int)(BITS(x) >> FRACTION_BITS & (2 * BIAS + 1)) - (denormal ? BIAS + PRECISION : BIAS);
    return F(with_exponent)(x, 0);
}

// a * b + c for ordinary operands, by Boldo and Melquiond, "Emulation of a FMA and correctly rounded sums" (2008).
// Their steps must not overflow or underflow, so they are made on numbers near 1.
static T F(emulated_fma)(T a, T b, T c) {
    int ea, eb, ec;
    T2 product = F(exact_product)(F(signed_split)(a, &ea), F(signed_split)(b, &eb));
    c = F(signed_split)(c, &ec);
    // Of a term that is further than this below the other, only the sign counts.
    int exponent = max(ea + eb, ec - (PRECISION + 4));
    T2 high = F(exact_sum)(F(with_exponent)(c, max(ec - exponent, -2 * PRECISION - 4)), product.x);
    T low = F(to_odd)(F(exact_sum)(high.y, product.y));
    T sum = high.x + low;
    T result = F(scale)(sum, exponent);
    if (!HAS(denormals))
        return result;

    // A denormal result has been rounded twice. That is wrong only if the first rounding made a tie.
    T dropped = sum - F(scale)(result, -min(exponent, 0));
    T lost = high.x - sum + low;
    T half_unit = POW2(1 - BIAS - PRECISION - min(exponent, -PRECISION));
    bool misrounded = exponent < -PRECISION && dropped == copysign(half_unit, lost) && lost != 0;
    return misrounded ? copysign(F(scale)(sum + dropped, exponent), sum) : result;
}

T F(fma)(T a, T b, T c) {
    if (HAS(fused_fma))
        return MAD(a, b, c);
    T product = a * b;
    T result = F(emulated_fma)(a, b, c);
    result = isfinite(c) ? result : c;
    result = F(vanishes)(c) ? product : result;
    return F(is_ordinary)(a) & F(is_ordinary)(b) ? result : product + c;
}
