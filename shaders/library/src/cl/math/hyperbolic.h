// Hyperbolic functions and their inverses.

// Past this, 1 no longer counts beside a square.
#define LARGE POW2(PRECISION / 2 + 2)

// (e^a + sign e^-a) / 2 for a >= 0.
static T F(mean_of_exponentials)(T a, T sign) {
    T h = F(shifted_exp)(a, -1);
    return MAD(0.25f * sign, F(reciprocal)(fmin(h, LARGE)), h);
}

T F(cosh)(T x) { return fabs(x) < EPSILON ? (T)1 : F(mean_of_exponentials)(fabs(x), 1); }

T F(sinh)(T x) {
    T a = fabs(x);
    T z = a * a;
    T small = MAD(a * z, POLYNOMIAL(sinh)(z), a);
    return copysign(a < 1 ? small : F(mean_of_exponentials)(a, -1), x);
}

T F(tanh)(T x) {
    int n;
    T a = fabs(x);
    T z = a * a;
    T small = MAD(a * z, POLYNOMIAL(tanh)(z), a);
    T r = F(reduce_by_ln2)(2 * fmin(a, (T)(PRECISION / 2)), &n);
    T sum = MAD(F(exp_near_zero)(r), POW2(n), 1);
    if (F(trusts_exp2)())
        sum = __hw_exp2_f32(a * (2 * K(LOG2_E))) + 1;
    T large = MAD(-2, F(reciprocal)(sum), 1);
    return copysign(a >= 0.625f ? large : small, x);
}

T F(asinh)(T x) {
    T a = fabs(x);
    T z = a * a;
    T excess = F(quotient)(z, 1 + F(root)(1 + z));
    return copysign(F(log1p)(a > LARGE ? a - 1 : a + excess) + (a > LARGE ? K(LN2) : (T)0), x);
}

T F(acosh)(T x) {
    T t = x - 1;
    T excess = F(root)(MAD(t, t, 2 * t));
    return x < 1 ? NOT_A_NUMBER : F(log1p)(x > LARGE ? t : t + excess) + (x > LARGE ? K(LN2) : (T)0);
}

T F(atanh)(T x) {
    T a = fabs(x);
    T result = 0.5f * F(log1p)(F(quotient)(2 * a, 1 - a));
    return copysign(a < EPSILON ? a : a < 1 ? result : a == 1 ? INFINITE : NOT_A_NUMBER, x);
}

#undef LARGE
