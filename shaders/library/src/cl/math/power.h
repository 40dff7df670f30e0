// Powers, as e^(y log x) in pairs.

// |x|^y for a y that is not zero; 1^infinity is 1.
static T F(magnitude_power)(T x, T2 y) {
    // Past this every power but those of 1 overflows or vanishes, and the product stays finite.
    T limit = POW2(PRECISION + 12);
    T a = fabs(x);
    T2 exponent = F(pair_product)(F(pair_log)(x), (T2)(F(within)(y.x, -limit, limit), y.y));
    T result = y.x == 1 ? a : F(pair_exp)(exponent, 1);
    result = F(is_ordinary)(x) ? result : (a < 1) == (y.x < 0) ? INFINITE : (T)0;
    return isunordered(x, y.x) ? NOT_A_NUMBER : result;
}

static T2 F(pair_from_int)(int n) {
#if WIDTH == 32
    return F(ordered_sum)(n & ~255, n & 255);
#else
    return (T2)((T)n, (T)0);
#endif
}

T F(pow)(T x, T y) {
    T result = F(magnitude_power)(x, (T2)(y, (T)0));
    bool whole = trunc(y) == y;
    bool odd = whole && trunc(0.5f * y) != 0.5f * y;
    result = odd ? copysign(result, x) : result;
    result = x < 0 && F(is_ordinary)(x) && !whole ? NOT_A_NUMBER : result;
    return x == 1 || F(vanishes)(y) ? (T)1 : result;
}

T F(powr)(T x, T y) {
    T result = F(vanishes)(y) ? (T)1 : F(magnitude_power)(x, (T2)(y, (T)0));
    bool undefined = (F(vanishes)(y) && !F(is_ordinary)(x)) || (x == 1 && isinf(y));
    return x < 0 || undefined ? NOT_A_NUMBER : result;
}

T F(pown)(T x, int n) {
    T result = F(magnitude_power)(x, F(pair_from_int)(n));
    return n == 0 ? (T)1 : n & 1 ? copysign(result, x) : result;
}

T F(rootn)(T x, int n) {
    T2 divisor = F(pair_from_int)(n);
    T head = F(quotient)(1, divisor.x);
    T tail = MAD(-head, divisor.y, F(fused)(-head, divisor.x, 1)) * head;
    T result = F(magnitude_power)(x, (T2)(head, tail));
    return n & 1 ? copysign(result, x) : n == 0 || x < 0 ? NOT_A_NUMBER : result;
}
