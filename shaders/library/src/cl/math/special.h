// The error and gamma functions.

// erfc(a) for a >= 0.
static T F(erfc_of_positive)(T a) {
    a = F(at_most)(a, WIDTH == 32 ? 11 : 28);
    T ratio = POLYNOMIAL(erfc)(F(quotient)(a - 3, a + 3)) * F(reciprocal)(MAD(2, a, 1));
    return F(pair_exp)(F(exact_product)(a, -a), ratio);
}

T F(erfc)(T x) {
    T tail = F(erfc_of_positive)(fabs(x));
    return fabs(x) < EPSILON ? (T)1 : x < 0 ? 2 - tail : tail;
}

T F(erf)(T x) {
    T a = fabs(x);
    T excess = POLYNOMIAL(erf)(a * a);
    // Unfused, the product with a tiny a would be a denormal, and might be lost.
    T near_zero = !HAS(fused_fma) && a < EPSILON ? a * (1 + excess) : MAD(a, excess, a);
#if WIDTH == 32
    // Vulkan's exp2 will do, since the tail shrinks faster than its error grows.
    T tail = __hw_exp2_f32(POLYNOMIAL(erf_tail)(F(at_most)(a, 4)));
#else
    T tail = F(erfc_of_positive)(a);
#endif
    // A NaN takes the second way, since Vulkan's exp2 need not keep it.
    return copysign(a >= 1 ? 1 - tail : near_zero, x);
}

// What Stirling's formula, without its constant, lacks of lgamma(z), for z >= 1.
static T F(stirling_remainder)(T z) {
    return POLYNOMIAL(stirling)(MAD(4, F(reciprocal)(fmin(z, POW2(2 * PRECISION)) + 3), -0.5f));
}

// Both gamma functions work from z = |x|, or |x| + 1 below 1, and reflect negative arguments:
// gamma(x) = gamma(z) / d for x > 0 and 1 / (gamma(z) d) for x < 0. This is that d.
static T F(gamma_divisor)(T x) {
    T a = fabs(x);
    T reflection = F(sinpi)(x) * K(INVERSE_PI) * fmax(a, (T)1);
    return x < 0 && a > EPSILON ? reflection : F(at_most)(x, 1);
}

static bool F(is_gamma_pole)(T x) { return F(vanishes)(x) || (x < 0 && trunc(x) == x); }

T F(tgamma)(T x) {
    T a = fabs(x);
    T z = a < 1 ? a + 1 : fmin(a, (T)(WIDTH == 32 ? 50 : 200));
    T2 exponent = F(pair_product)(F(pair_log)(z), (T2)(z - 0.5f, (T)0));
    exponent = F(pair_sum)(exponent, F(ordered_sum)(-z, F(stirling_remainder)(z)));
    T result = F(pair_exp)(x < 0 ? -exponent : exponent, F(reciprocal)(F(gamma_divisor)(x)));
    // Factorials are integers, and the small ones are then exact.
    result = trunc(x) == x ? rint(result) : result;
    result = isnan(x) || F(is_gamma_pole)(x) ? NOT_A_NUMBER : result;
    return a < EPSILON / 4 ? F(fdiv)(1, x) : result;
}

T F(lgamma_r)(T x, private int *sign) {
    T a = fabs(x);
    T divisor = F(gamma_divisor)(x);
    // Between 1 and 3 the zeros are factored out, so the result is good to its last bits beside them.
    T t = a < 1 ? a - 1 : a - 2;
    T near_zeros = t * (a < 1 ? a : a - 1) * POLYNOMIAL(lgamma)(t);
    T stirling = MAD(a - 0.5f, F(log)(a) - 1, F(stirling_remainder)(a) - 0.5f);
    T at_z = a < 3 ? near_zeros : stirling;
    T result = (x < 0 ? -at_z : at_z) - F(log)(fabs(divisor));
    *sign = isnan(x) || F(is_gamma_pole)(x) ? 0 : divisor < 0 ? -1 : 1;
    return F(is_gamma_pole)(x) || isinf(x) ? INFINITE : result == 0 ? (T)0 : result;
}

T F(lgamma)(T x) {
    int sign;
    return F(lgamma_r)(x, &sign);
}
