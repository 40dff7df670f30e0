// Exponentials. Vulkan's own exp2 may be off by 3 + 2|x| ulps, so these are 2^n times a polynomial
// unless it has been measured to be better.

// Past this, e^x and 2^x are zero or infinite even beside a small factor, and `scale` still copes.
#define EXP_LIMIT ((T)(BIAS + BIAS / 3))

static bool F(trusts_exp2)(void) { return WIDTH == 32 && __has_accurate_exp2() && HAS(fused_fma) && !HAS(denormals); }

// The r with x = n log(2) + r and |r| <= log(2) / 2.
static T F(reduce_by_ln2)(T x, private int *n) {
    T whole = F(nearest_integer)(x, K(LOG2_E), n);
    return MAD(whole, -K(LN2_TAIL), MAD(whole, -K(LN2_HEAD), x));
}

static T F(exp_near_zero)(T r) { return MAD(MAD(POLYNOMIAL(exp)(r), r, 1), r, 1); }

// e^x 2^shift.
static T F(shifted_exp)(T x, int shift) {
    int n;
    T r = F(reduce_by_ln2)(F(within)(x, -EXP_LIMIT, EXP_LIMIT), &n);
    return F(scale)(F(exp_near_zero)(r), n + shift);
}

// factor e^x for a pair x whose second part is a few ulps of the first at most.
static T F(pair_exp)(T2 x, T factor) {
    int n;
    T r = F(reduce_by_ln2)(F(within)(x.x, -EXP_LIMIT, EXP_LIMIT), &n);
    r = fabs(x.x) < EXP_LIMIT ? r + x.y : r;
    T near_one = F(trusts_exp2)() ? __hw_exp2_f32(r * K(LOG2_E)) : F(exp_near_zero)(r);
    return F(scale)(near_one * factor, n);
}

T F(exp)(T x) {
    if (!F(trusts_exp2)())
        return F(shifted_exp)(x, 0);
    // Rounding the exponent leaves an r with e^r = 1 + r.
    T exponent = x * K(LOG2_E);
    T r = MAD(exponent, -K(LN2_TAIL), MAD(exponent, -K(LN2_HEAD), x));
    T power = __hw_exp2_f32(exponent);
    return fabs(exponent) < BIAS + 1 ? MAD(power, r, power) : power;
}

T F(exp2)(T x) {
    if (F(trusts_exp2)())
        return __hw_exp2_f32(x);
    int n;
    x = F(within)(x, -EXP_LIMIT, EXP_LIMIT);
    T r = x - F(nearest_integer)(x, 1, &n);
    return F(scale)(MAD(POLYNOMIAL(exp2)(r), r, 1), n);
}

T F(exp10)(T x) {
    int n;
    x = F(within)(x, -(BIAS / 2), BIAS / 2);
    T whole = F(nearest_integer)(x, K(LOG2_10), &n);
    T r = MAD(whole, -K(LOG10_2_TAIL), MAD(whole, -K(LOG10_2_HEAD), x));
    return F(scale)(MAD(POLYNOMIAL(exp10)(r), r, 1), n);
}

T F(expm1)(T x) {
    int n;
    T r = F(reduce_by_ln2)(F(within)(x, -PRECISION, (BIAS + 1.25f) * K(LN2)), &n);
    T q = MAD(r * r, POLYNOMIAL(expm1)(r), r);
    // Halved, because 2^n may overflow when the result does not.
    T half_power = POW2(n - 1);
    return fabs(x) < EPSILON / 4 ? x : 2 * MAD(half_power, q, half_power - 0.5f);
}

#undef EXP_LIMIT
