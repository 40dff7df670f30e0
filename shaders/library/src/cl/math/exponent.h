// Taking numbers apart and putting them together.

// Whether x counts as zero. Where denormals may be flushed they always do, so that arithmetic and
// tests of the bits cannot disagree.
static bool F(vanishes)(T x) { return HAS(denormals) ? x == 0 : fabs(x) < SMALLEST_NORMAL; }

// Whether x is finite and does not vanish.
static bool F(is_ordinary)(T x) { return !F(vanishes)(x) && fabs(x) < INFINITE; }

// x if it is infinite or NaN, else zero of its sign.
static T F(degenerate)(T x) { return fabs(x) < INFINITE ? copysign((T)0, x) : x; }

// For an ordinary x, the m in [low, 2 low) with |x| = m 2^exponent.
static T F(split_from)(T x, T low, private int *exponent) {
    bool denormal = HAS(denormals) && fabs(x) < SMALLEST_NORMAL;
    U bits = BITS(fabs(denormal ? x * POW2(PRECISION) : x));
    int e = (S)(bits - BITS(low)) >> FRACTION_BITS;
    *exponent = denormal ? e - PRECISION : e;
    return REAL(bits - ((U)e << FRACTION_BITS));
}

static T F(split)(T x, private int *exponent) { return F(split_from)(x, 1, exponent); }

// x 2^n for |n| <= 2 (BIAS - 1). For x near 1, only the second product can round.
static T F(scale)(T x, int n) { return x * POW2(n >> 1) * POW2(n - (n >> 1)); }

T F(frexp)(T x, private int *exponent) {
    int e;
    T m = F(split_from)(x, 0.5f, &e);
    *exponent = F(is_ordinary)(x) ? e : 0;
    return F(is_ordinary)(x) ? copysign(m, x) : F(degenerate)(x);
}

T F(ldexp)(T x, int n) {
    int e;
    T m = F(split)(x, &e);
    e = clamp(e + clamp(n, -4 * BIAS, 4 * BIAS), -BIAS - 2 * PRECISION, BIAS + 1);
    return F(is_ordinary)(x) ? copysign(F(scale)(m, e), x) : F(degenerate)(x);
}

int F(ilogb)(T x) {
    int e;
    F(split)(x, &e);
    return F(vanishes)(x) ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : isinf(x) ? INT_MAX : e;
}

T F(logb)(T x) {
    int e;
    F(split)(x, &e);
    return F(vanishes)(x) ? -INFINITE : isfinite(x) ? (T)e : fabs(x);
}

// The significand of an m in [1, 2), with its leading bit at `top`.
static U F(significand)(T m, int top) {
    return ((BITS(m) & FRACTION_MASK) | (U)1 << FRACTION_BITS) << (top - FRACTION_BITS);
}

// Rounds significand 2^(exponent - (WIDTH - 2)), overflow and denormals included. The significand's
// leading bit is bit WIDTH - 2, and its last is set if any bit was lost before.
T F(round_and_pack)(bool negative, int exponent, U significand, int mode) {
    int field = exponent + BIAS - 1;
    int dropped = WIDTH - 1 - PRECISION + max(-field, 0);
    significand = dropped < WIDTH ? significand : 1;
    dropped = min(dropped, WIDTH - 1);
    U rest = ((U)1 << dropped) - 1;
    bool away = __rounds_away(mode, negative);
    U increment = mode == TO_EVEN ? (rest >> 1) + (significand >> dropped & 1) : away ? rest : 0;
    U bits = ((U)max(field, 0) << FRACTION_BITS) + ((significand + increment) >> dropped);
    bits = exponent > BIAS ? BITS(INFINITE) - !(mode == TO_EVEN || away) : bits;
    return REAL(negative ? bits | SIGN_BIT : bits);
}
