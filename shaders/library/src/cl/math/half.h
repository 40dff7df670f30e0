// The half functions that round: computed in float, which has bits and range to spare.

static half __narrow(float x) { return __convert_f16_f32(x, TO_EVEN, 0); }

#define UNARY(name) half __##name##_f16(half x) { return __narrow(__##name##_f32(x)); }
UNARY(sqrt) UNARY(rsqrt) UNARY(cbrt) UNARY(logb) UNARY(degrees) UNARY(radians)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(sinpi) UNARY(cospi) UNARY(tanpi)
UNARY(asin) UNARY(acos) UNARY(atan) UNARY(asinpi) UNARY(acospi) UNARY(atanpi)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma)
#undef UNARY

#define BINARY(name, Second) half __##name##_f16(half x, Second y) { return __narrow(__##name##_f32(x, y)); }
BINARY(atan2, half) BINARY(atan2pi, half) BINARY(hypot, half) BINARY(pow, half) BINARY(powr, half)
BINARY(fmod, half) BINARY(remainder, half) BINARY(ldexp, int) BINARY(pown, int) BINARY(rootn, int)
BINARY(frexp, private int *) BINARY(lgamma_r, private int *)
#undef BINARY

int __ilogb_f16(half x) { return __ilogb_f32(x); }
half __remquo_f16(half x, half y, private int *quotient) { return __narrow(__remquo_f32(x, y, quotient)); }
half __mix_f16(half x, half y, half a) { return __narrow(__mix_f32(x, y, a)); }
half __smoothstep_f16(half low, half high, half x) { return __narrow(__smoothstep_f32(low, high, x)); }

half __sincos_f16(half x, private half *cosine) {
    float wide_cosine;
    float sine = __sincos_f32(x, &wide_cosine);
    *cosine = __narrow(wide_cosine);
    return __narrow(sine);
}

// A quotient of halves is a tie or at least two float ulps from one, so one correction rounds it right.
half __fdiv_f16(half x, half y) {
    float rough = (float)x / (float)y;
    return __narrow(__has_exact_divide_sqrt_f32() || !__is_ordinary_f32(rough) ? rough : __quotient_f32(x, y));
}

half __fdiv_f16_fast(half x, half y) { return __narrow((float)x / (float)y); }

// The product is exact in float.
half __fma_f16(half a, half b, half c) {
    if (HAS(fused_fma))
        return MAD(a, b, c);
    return __narrow(__to_odd_f32(__exact_sum_f32((float)a * (float)b, c)));
}

#define GEOMETRIC(n, V, Wide)                                                                        \
    half __length_f16x##n(V v) { return __narrow(__fast_length_f32x##n(convert_##Wide(v))); }        \
    half __distance_f16x##n(V a, V b) {                                                              \
        return __narrow(__fast_distance_f32x##n(convert_##Wide(a), convert_##Wide(b)));              \
    }                                                                                                \
    V __normalize_f16x##n(V v) { return convert_##V(__normalize_f32x##n(convert_##Wide(v))); }
GEOMETRIC(1, half, float)
GEOMETRIC(2, half2, float2)
GEOMETRIC(3, half3, float3)
GEOMETRIC(4, half4, float4)
#undef GEOMETRIC

half3 __cross_f16x3(half3 a, half3 b) {
    return convert_half3(__cross_f32x3(convert_float3(a), convert_float3(b)));
}

half4 __cross_f16x4(half4 a, half4 b) { return (half4)(__cross_f16x3(a.xyz, b.xyz), (half)0); }
