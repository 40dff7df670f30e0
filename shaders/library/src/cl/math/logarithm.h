// Logarithms. With x = 2^e (1 + f) and s = f / (2 + f), log(x) = e log(2) + 2 atanh(s).

// The f above, between sqrt(1/2) - 1 and sqrt(2) - 1.
static T F(reduce_for_log)(T x, private int *e) { return F(split_from)(x, K(SQRT_HALF), e) - 1; }

// log(1 + f) - f. Since 2s = f - s f, the error of s only touches this small part.
static T F(log_excess)(T f) {
    T s = f * F(reciprocal)(2 + f);
    T z = s * s;
    return s * MAD(z, POLYNOMIAL(log)(z), -f);
}

static T F(log_from_parts)(int e, T f, T excess) {
    return MAD(e, K(LN2_HEAD), f + MAD(e, K(LN2_TAIL), excess));
}

// `result` where the logarithm of x is finite.
static T F(log_edges)(T x, T result) {
    return F(vanishes)(x) ? -INFINITE : x < 0 ? NOT_A_NUMBER : x < INFINITE ? result : x;
}

T F(log)(T x) {
    int e;
    T f = F(reduce_for_log)(x, &e);
    return F(log_edges)(x, F(log_from_parts)(e, f, F(log_excess)(f)));
}

T F(log2)(T x) {
    int e;
    T f = F(reduce_for_log)(x, &e);
    return F(log_edges)(x, e + MAD(f, K(LOG2_E), F(log_excess)(f) * K(LOG2_E)));
}

T F(log10)(T x) {
    int e;
    T f = F(reduce_for_log)(x, &e);
    T small = MAD(F(log_excess)(f), K(LOG10_E_HEAD), MAD(f, K(LOG10_E_TAIL), e * K(LOG10_2_TAIL)));
    return F(log_edges)(x, MAD(e, K(LOG10_2_HEAD), MAD(f, K(LOG10_E_HEAD), small)));
}

T F(log1p)(T x) {
    int e;
    T u = 1 + x;
    T f = F(reduce_for_log)(u, &e);
    // What the sum lost, divided by u; a rough quotient is enough.
    T lost = (x - (u - 1)) * POW2(-min(e, 2 * PRECISION)) * (1 - f);
    f = e == 0 ? x : f;
    T result = F(log_from_parts)(e, f, F(log_excess)(f) + (e == 0 || e > PRECISION ? (T)0 : lost));
    return fabs(x) < EPSILON / 4 ? x : F(log_edges)(u, result);
}

// log|x| for an ordinary x, with enough extra bits that e^(y log x) is good up to overflow.
static T2 F(pair_log)(T x) {
    int e;
    T f = F(reduce_for_log)(x, &e);
    T2 divisor = F(ordered_sum)(2, f);
    T inverse = F(reciprocal)(divisor.x);
    T head = f * inverse;
    T tail = MAD(-head, divisor.y, F(fused)(-head, divisor.x, f)) * inverse;
    T2 s = (T2)(head, tail);
    T2 square = F(pair_product)(s, s);

    T z = square.x + square.y;
    T2 series = F(ordered_sum)(K(TWO_THIRDS_HEAD), MAD(z, POLYNOMIAL(precise_log)(z), K(TWO_THIRDS_TAIL)));
    T2 rest = F(pair_product)(F(pair_product)(square, s), series);

    T2 fraction = F(ordered_sum)(2 * head, rest.x);
    T2 sum = F(ordered_sum)(e * K(LN2_HEAD), fraction.x);
    T small = MAD(e, K(LN2_TAIL), sum.y + (fraction.y + MAD(2, tail, rest.y)));
    return F(ordered_sum)(sum.x, small);
}
