// Exact remainders, by long division in steps of nearly a whole significand.

// For ordinary x and y: |x| modulo |y| in [0, *divisor), where both are scaled by 2^-*exponent, and
// the low bits of the quotient. When |x| is below |y| / 2 the result only shows that it is.
static T F(long_division)(T x, T y, private T *divisor, private int *exponent, private uint *quotient) {
    int ex;
    T rest = F(split)(x, &ex);
    T m = F(split)(y, exponent);
    T inverse = F(reciprocal)(m);
    int remaining = F(is_ordinary)(x) && F(is_ordinary)(y) ? ex - *exponent : 0;
    uint bits = 0;
    if (remaining < 0) {
        rest *= remaining == -1 ? 0.5f : 0.25f;
    } else {
        // Each digit is off by less than one, so |rest| < m holds and the subtraction is exact.
        do {
            int step = min(remaining, PRECISION - 5);
            int digit;
            rest *= POW2(step);
            rest = F(fused)(-F(nearest_integer)(rest, inverse, &digit), m, rest);
            bits = (bits << min(step, 31)) + digit;
            remaining -= step;
        } while (remaining > 0);
    }
    *quotient = bits - (rest < 0);
    *divisor = m;
    return rest < 0 ? rest + m : rest;
}

static bool F(has_remainder)(T x, T y) { return isfinite(x) && !isnan(y) && !F(vanishes)(y); }

T F(fmod)(T x, T y) {
    T divisor;
    int exponent;
    uint quotient;
    T rest = F(long_division)(x, y, &divisor, &exponent, &quotient);
    T result = fabs(x) < fabs(y) ? x : copysign(F(scale)(rest, exponent), x);
    return F(has_remainder)(x, y) ? result : NOT_A_NUMBER;
}

T F(remquo)(T x, T y, private int *signed_quotient) {
    T divisor;
    int exponent;
    uint quotient;
    T rest = F(long_division)(x, y, &divisor, &exponent, &quotient);
    bool up = rest + rest > divisor || (rest + rest == divisor && (quotient & 1));
    rest = F(scale)(up ? rest - divisor : rest, exponent);
    bool unchanged = F(vanishes)(x) || isinf(y) || (fabs(x) < fabs(y) && !up);

    int low_bits = unchanged || !F(has_remainder)(x, y) ? 0 : (quotient + up) & 127;
    *signed_quotient = F(is_negative)(x) != F(is_negative)(y) ? -low_bits : low_bits;
    T result = F(vanishes)(x) || (rest == 0 && !unchanged) ? (T)0 : unchanged ? fabs(x) : rest;
    result = REAL(BITS(result) ^ (BITS(x) & SIGN_BIT));
    return F(has_remainder)(x, y) ? result : NOT_A_NUMBER;
}

T F(remainder)(T x, T y) {
    int quotient;
    return F(remquo)(x, y, &quotient);
}
