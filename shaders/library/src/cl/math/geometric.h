// The geometric functions, which take whole vectors: __NAME_TxN.

#define WHOLE(name, n) PASTE(PASTE(__##name##_, TYPE), x##n)
#define T3 PASTE(T, 3)
#define T4 PASTE(T, 4)

T3 WHOLE(cross, 3)(T3 a, T3 b) {
    return (T3)(MAD(a.y, b.z, -a.z * b.y), MAD(a.z, b.x, -a.x * b.z), MAD(a.x, b.y, -a.y * b.x));
}

T4 WHOLE(cross, 4)(T4 a, T4 b) { return (T4)(WHOLE(cross, 3)(a.xyz, b.xyz), (T)0); }

// The power of two by which to scale a vector whose squares sum to `sum`, so that they stay in range.
static int F(safe_exponent)(T sum) {
    int step = 3 * BIAS / 4;
    return sum == INFINITE ? -step : sum < POW2(-step) ? step : 0;
}

T WHOLE(length, 1)(T v) { return fabs(v); }
T WHOLE(distance, 1)(T a, T b) { return fabs(a - b); }
T WHOLE(normalize, 1)(T v) { return v == 0 || isnan(v) ? v : copysign((T)1, v); }

#define GEOMETRIC(n, V)                                                                              \
    T WHOLE(length, n)(V v) {                                                                        \
        int e = F(safe_exponent)(dot(v, v));                                                         \
        v *= POW2(e);                                                                                \
        return sqrt(dot(v, v)) * POW2(-e);                                                           \
    }                                                                                                \
    T WHOLE(distance, n)(V a, V b) { return WHOLE(length, n)(a - b); }                               \
    V WHOLE(normalize, n)(V v) {                                                                     \
        int e = F(safe_exponent)(dot(v, v));                                                         \
        V scaled = v * POW2(e);                                                                      \
        if (!__finite_math() && dot(scaled, scaled) == INFINITE) {                                   \
            v = scaled = copysign(select((V)0, (V)1, isinf(v)), v);                                  \
            e = 0;                                                                                   \
        }                                                                                            \
        /* Scaling down comes last, so that a small element vanishes only if its result does. */     \
        T sum = dot(scaled, scaled);                                                                 \
        return sum == 0 ? v : v * POW2(max(e, 0)) * rsqrt(sum) * POW2(min(e, 0));                    \
    }
GEOMETRIC(2, T2)
GEOMETRIC(3, T3)
GEOMETRIC(4, T4)
#undef GEOMETRIC

#if WIDTH == 32
#define FAST_GEOMETRIC(n, V)                                                                         \
    T WHOLE(fast_length, n)(V v) { return HW(sqrt)(WHOLE(dot, n)(v, v)); }                           \
    T WHOLE(fast_distance, n)(V a, V b) { return WHOLE(fast_length, n)(a - b); }                     \
    V WHOLE(fast_normalize, n)(V v) {                                                                \
        T sum = WHOLE(dot, n)(v, v);                                                                 \
        return sum < FLT_MIN ? v : v * HW(rsqrt)(sum);                                               \
    }
FAST_GEOMETRIC(1, T)
FAST_GEOMETRIC(2, T2)
FAST_GEOMETRIC(3, T3)
FAST_GEOMETRIC(4, T4)
#undef FAST_GEOMETRIC
#endif

#undef WHOLE
#undef T3
#undef T4
