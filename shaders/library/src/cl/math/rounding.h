// Signs, neighbours and rounding to integers. All are exact.

T F(fabs)(T x) { return HW(fabs)(x); }
T F(floor)(T x) { return HW(floor)(x); }
T F(ceil)(T x) { return HW(ceil)(x); }
T F(copysign)(T x, T y) { return REAL((BITS(x) & ~SIGN_BIT) | (BITS(y) & SIGN_BIT)); }
T F(fdim)(T x, T y) { return x <= y ? (T)0 : x - y; }
T F(nan)(U code) { return REAL(BITS(INFINITE) | (U)1 << (FRACTION_BITS - 1) | (code & FRACTION_MASK)); }

T F(trunc)(T x) {
    if (WIDTH == 64 && __quirk_loose_double_rounding())
        return copysign(floor(fabs(x)), x);
    return HW(trunc)(x);
}

T F(rint)(T x) {
    if (WIDTH == 64 && __quirk_loose_double_rounding()) {
        T a = fabs(x);
        T no_fraction = POW2(FRACTION_BITS);
        return a < no_fraction ? copysign(a + no_fraction - no_fraction, x) : x;
    }
    return HW(rint)(x);
}

static bool F(is_negative)(T x) { return (S)BITS(x) < 0; }

static T F(flushed_extreme)(T x) {
    return __quirk_unflushed_min_max() && !HAS(denormals) && fabs(x) < SMALLEST_NORMAL ? copysign((T)0, x) : x;
}

T F(fmin)(T x, T y) { return F(flushed_extreme)(HW(fmin)(x, y)); }
T F(fmax)(T x, T y) { return F(flushed_extreme)(HW(fmax)(x, y)); }

T F(round)(T x) {
    T whole = trunc(x);
    return copysign(fabs(x - whole) >= (T)0.5f ? fabs(whole) + 1 : whole, x);
}

// In integers, because some devices take denormals for zero in a comparison but not in fmax.
static T F(by_magnitude)(T x, T y, bool larger, T tie) {
    U a = BITS(x) & ~SIGN_BIT;
    U b = BITS(y) & ~SIGN_BIT;
    return a == b || isunordered(x, y) ? tie : (a > b) == larger ? x : y;
}

T F(maxmag)(T x, T y) { return F(by_magnitude)(x, y, true, fmax(x, y)); }
T F(minmag)(T x, T y) { return F(by_magnitude)(x, y, false, fmin(x, y)); }

T F(modf)(T x, private T *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? (T)0 : x - *whole, x);
}

T F(fract)(T x, private T *whole) {
    T below_one = REAL(BITS(1) - 1);
    *whole = floor(x);
    T fraction = x - *whole;
    fraction = fraction > below_one ? below_one : fraction;
    return isinf(x) || x == 0 ? copysign((T)0, x) : fraction;
}

// An integer that orders numbers as their values do. Unlike a comparison, it sees denormals everywhere.
static S F(rank)(T x) {
    S magnitude = BITS(x) & ~SIGN_BIT;
    return F(is_negative)(x) ? -magnitude : magnitude;
}

T F(nextafter)(T x, T y) {
    S from = F(rank)(x);
    S to = F(rank)(y);
    U next = (from < to) == (from > 0) ? BITS(x) + 1 : BITS(x) - 1;
    next = from == 0 ? (BITS(y) & SIGN_BIT) | 1 : next;
    return isunordered(x, y) ? NOT_A_NUMBER : from == to ? y : REAL(next);
}
