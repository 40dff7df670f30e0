// Double arithmetic for hardware that reads denormals as zero and flushes them from results. The
// lowering's `denormals` pass calls these where numbers may be tiny.
//
// Each tries the hardware, whose result is right unless an operand is denormal or the result is zero.
// Only then is the operation done in integers, by `soft_double.cl`.

// The least normal number is counted too, which does no harm.
static bool __is_denormal(double x) { return __is_nonzero_up_to(x, DBL_MIN); }

double __unflushed_add(double a, double b) {
    double sum = a + b;
    if (sum == 0 || __is_denormal(a) || __is_denormal(b))
        return as_double(__soft_add(as_ulong(a), as_ulong(b)));
    return sum;
}

double __unflushed_fma(double a, double b, double c) {
    double sum = __hw_fma_f64(a, b, c);
    // Where the hardware's is not fused, its product may have been flushed too.
    bool lost_product = !__has_fused_fma_f64() && a * b == 0;
    if (sum == 0 || lost_product || __is_denormal(a) || __is_denormal(b) || __is_denormal(c))
        return as_double(__soft_fma(as_ulong(a), as_ulong(b), as_ulong(c)));
    return sum;
}

double __unflushed_divide(double a, double b) {
    double quotient = a / b;
    if (quotient == 0 || __is_denormal(a) || __is_denormal(b))
        return as_double(__soft_divide(as_ulong(a), as_ulong(b)));
    return quotient;
}

double __unflushed_sqrt(double a) {
    if (__is_denormal(a))
        return as_double(__soft_sqrt(as_ulong(a)));
    return __hw_sqrt_f64(a);
}
