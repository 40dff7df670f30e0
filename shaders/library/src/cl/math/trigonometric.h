// Sine, cosine and tangent. Each reduces its angle to quadrant pi/2 + r, with |r| <= 0.8.

// For large finite a > 0 (Payne and Hanek, "Radian reduction for trigonometric functions", 1983).
// Earlier bits of 2/pi than these three words add whole turns, and later ones do not matter.
static T F(reduce_large_angle)(T a, private int *quadrant) {
    uint position = (int)(BITS(a) >> FRACTION_BITS) - BIAS - FRACTION_BITS - 2 + WIDTH;
    constant U *table = F(two_over_pi) + position / WIDTH;
    uint left = position % WIDTH;
    uint right = WIDTH - 1 - left;
    U t0 = table[0];
    U t1 = table[1];
    U t2 = table[2];
    U t3 = table[3];
    U w0 = t0 << left | t1 >> 1 >> right;
    U w1 = t1 << left | t2 >> 1 >> right;
    U w2 = t2 << left | t3 >> 1 >> right;

    U m = F(significand)(a, FRACTION_BITS);
    U carried = mul_hi(m, w2);
    U low = m * w1 + carried;
    // Both words are read as signed, so the high one takes the low one's sign bit too.
    U high = m * w0 + mul_hi(m, w1) + (low < carried) + (low >> (WIDTH - 1));
    U quarter_turns = (high + ((U)1 << (WIDTH - 3))) >> (WIDTH - 2);
    S fraction = high - (quarter_turns << (WIDTH - 2));
    *quadrant = quarter_turns;

    T head = fraction;
    T tail = MAD((S)low, POW2(-WIDTH), fraction - (S)head);
    T small = MAD(head, K(HALF_PI_MIDDLE), tail * K(HALF_PI_HEAD));
    return F(fused)(head, K(HALF_PI_HEAD), small) * POW2(2 - WIDTH);
}

// For a >= 0. The result is NaN when a is not finite.
static T F(reduce_angle)(T a, private int *quadrant) {
    T n = F(nearest_integer)(a, 2 * K(INVERSE_PI), quadrant);
    T r = F(fused)(n, -K(HALF_PI_HEAD), a);
    r = MAD(n, -K(HALF_PI_TAIL), F(fused)(n, -K(HALF_PI_MIDDLE), r));
    if (a > POW2(WIDTH == 32 ? 17 : 30) && a < INFINITE)
        r = F(reduce_large_angle)(a, quadrant);
    return r;
}

// The same for the angle a pi.
static T F(reduce_half_turns)(T a, private int *quadrant) {
    a = MAD(floor(0.5f * a), -2, a);
    T r = MAD(F(nearest_integer)(a, 2, quadrant), -0.5f, a);
    return MAD(r, 2 * K(HALF_PI_HEAD), r * (2 * K(HALF_PI_MIDDLE)));
}

// sin(r) and cos(r).
static T2 F(sincos_near_zero)(T r) {
    T z = r * r;
    return (T2)(MAD(r * z, POLYNOMIAL(sin)(z), r), MAD(z, POLYNOMIAL(cos)(z), 1));
}

static T F(sine_in_quadrant)(T r, int quadrant) {
    T2 both = F(sincos_near_zero)(r);
    return REAL(BITS(quadrant & 1 ? both.y : both.x) ^ (U)(quadrant & 2) << (WIDTH - 2));
}

static T F(tangent_in_quadrant)(T r, int quadrant) {
    T2 both = F(sincos_near_zero)(r);
    return F(quotient)(quadrant & 1 ? -both.y : both.x, quadrant & 1 ? both.x : both.y);
}

// An odd function's value at x, from its value at |x|.
static T F(odd)(T value, T x) { return REAL(BITS(value) ^ (BITS(x) & SIGN_BIT)); }

T F(sincos)(T x, private T *cosine) {
    int quadrant;
    T r = F(reduce_angle)(fabs(x), &quadrant);
    *cosine = F(sine_in_quadrant)(r, (quadrant & 3) + 1);
    return F(odd)(F(sine_in_quadrant)(r, quadrant), x);
}

T F(sin)(T x) {
    T cosine;
    return F(sincos)(x, &cosine);
}

T F(cos)(T x) {
    T cosine;
    F(sincos)(x, &cosine);
    return cosine;
}

T F(tan)(T x) {
    int quadrant;
    T r = F(reduce_angle)(fabs(x), &quadrant);
    return F(odd)(F(tangent_in_quadrant)(r, quadrant), x);
}

T F(sinpi)(T x) {
    int quadrant;
    T r = F(reduce_half_turns)(fabs(x), &quadrant);
    T sine = F(sine_in_quadrant)(r, quadrant);
    return F(odd)(sine == 0 ? (T)0 : sine, x);
}

T F(cospi)(T x) {
    int quadrant;
    T r = F(reduce_half_turns)(fabs(x), &quadrant);
    T cosine = F(sine_in_quadrant)(r, (quadrant & 3) + 1);
    return cosine == 0 ? (T)0 : cosine;
}

T F(tanpi)(T x) {
    int quadrant;
    T r = F(reduce_half_turns)(fabs(x), &quadrant);
    T on_axis = REAL((quadrant & 1 ? BITS(INFINITE) : 0) | (U)(quadrant & 2) << (WIDTH - 2));
    return F(odd)(r == 0 ? on_axis : F(tangent_in_quadrant)(r, quadrant), x);
}
