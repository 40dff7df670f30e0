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

T F(rsqrt)(T x) {
    int e;
    T m = F(split_evenly)(x, &e);
    T y = __hw_rsqrt_f32(m);
    T error = MAD(-m * y, y, 1);
    y = MAD(y * error, MAD(error, 0.375f, 0.5f), y);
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

// Integers of two words, high word first.
#define U2 PASTE(U, 2)

static U2 F(wide_negate)(U2 n) { return (U2)(~n.x + (n.y == 0), -n.y); }

// n >> count, with the last bit set if any is lost.
static U2 F(wide_shift_sticky)(U2 n, int count) {
    count = min(count, 2 * WIDTH - 1);
    n = count < WIDTH ? n : (U2)((U)0, n.x | (n.y != 0));
    int bits = count & (WIDTH - 1);
    int back = WIDTH - 1 - bits;
    return (U2)(n.x >> bits, n.x << 1 << back | n.y >> bits | (n.y << 1 << back != 0));
}

// a * b + c in integers, for ordinary operands.
static T F(integer_fma)(T a, T b, T c) {
    int ea, eb, ec;
    U ma = F(significand)(F(split)(a, &ea), WIDTH - 2);
    U mb = F(significand)(F(split)(b, &eb), WIDTH - 2);
    // Bit 2 WIDTH - 4 of both terms is their unit. Their last bits are zero, so cancellation is exact.
    U2 product = (U2)(mul_hi(ma, mb), ma * mb);
    U2 addend = (U2)(F(significand)(F(split)(c, &ec), WIDTH - 4), (U)0);
    bool product_negative = F(is_negative)(a) != F(is_negative)(b);
    bool product_leads = ea + eb >= ec;

    U2 sum = product_leads ? product : addend;
    U2 other = F(wide_shift_sticky)(product_leads ? addend : product, abs(ea + eb - ec));
    other = product_negative != F(is_negative)(c) ? F(wide_negate)(other) : other;
    sum = (U2)(sum.x + other.x + (sum.y + other.y < sum.y), sum.y + other.y);
    bool flipped = (S)sum.x < 0;
    sum = flipped ? F(wide_negate)(sum) : sum;

    int zeros = sum.x ? clz(sum.x) : WIDTH + clz(sum.y);
    U significand = F(wide_shift_sticky)(sum, max(WIDTH + 1 - zeros, 0)).y << max(zeros - WIDTH - 1, 0);
    bool negative = (product_leads ? product_negative : F(is_negative)(c)) != flipped;
    T result = F(round_and_pack)(negative, max(ea + eb, ec) + 3 - zeros, significand, TO_EVEN);
    return significand ? result : (T)0;
}

#undef U2

T F(fma)(T a, T b, T c) {
    if (HAS(fused_fma))
        return MAD(a, b, c);
    T result = F(integer_fma)(a, b, c);
    if (!(F(is_ordinary)(a) && F(is_ordinary)(b)))
        return a * b + c;
    return F(vanishes)(c) ? a * b : isfinite(c) ? result : c;
}
