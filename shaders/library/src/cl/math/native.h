// The float functions that trade accuracy for speed.

float __native_divide_f32(float x, float y) { return x / y; }
float __native_recip_f32(float x) { return 1 / x; }
float __native_sqrt_f32(float x) { return __hw_sqrt_f32(x); }
float __native_rsqrt_f32(float x) { return __hw_rsqrt_f32(x); }
float __native_sin_f32(float x) { return __hw_sin_f32(x); }
float __native_cos_f32(float x) { return __hw_cos_f32(x); }
float __native_tan_f32(float x) { return __hw_sin_f32(x) / __hw_cos_f32(x); }
float __native_exp2_f32(float x) { return __hw_exp2_f32(x); }
float __native_exp_f32(float x) { return __hw_exp2_f32(x * K(LOG2_E)); }
float __native_exp10_f32(float x) { return __hw_exp2_f32(x * K(LOG2_10)); }
float __native_log2_f32(float x) { return __hw_log2_f32(x); }
float __native_log_f32(float x) { return __hw_log2_f32(x) * K(LN2); }
float __native_log10_f32(float x) { return __hw_log2_f32(x) * K(LOG10_2); }
float __native_powr_f32(float x, float y) { return __hw_exp2_f32(y * __hw_log2_f32(x)); }

// half_ functions keep every edge case and a relative error bound, which the hardware's
// transcendentals do not have near their zeros.
#define SAME_AS(name) float __half_##name##_f32(float x) { return __##name##_f32(x); }
SAME_AS(sqrt) SAME_AS(rsqrt) SAME_AS(sin) SAME_AS(cos) SAME_AS(tan)
SAME_AS(exp) SAME_AS(exp2) SAME_AS(exp10) SAME_AS(log) SAME_AS(log2) SAME_AS(log10)
#undef SAME_AS
float __half_divide_f32(float x, float y) { return __fdiv_f32(x, y); }
float __half_recip_f32(float x) { return __fdiv_f32(1, x); }
float __half_powr_f32(float x, float y) { return __powr_f32(x, y); }

// Under unsafe math, OpenCL's limits for these are nearly Vulkan's own.
#define NATIVE_WHEN_FAST(name) float __##name##_f32_fast(float x) { return __native_##name##_f32(x); }
NATIVE_WHEN_FAST(sqrt) NATIVE_WHEN_FAST(rsqrt) NATIVE_WHEN_FAST(sin) NATIVE_WHEN_FAST(cos)
NATIVE_WHEN_FAST(tan) NATIVE_WHEN_FAST(exp10)
NATIVE_WHEN_FAST(log) NATIVE_WHEN_FAST(log2) NATIVE_WHEN_FAST(log10)
#undef NATIVE_WHEN_FAST
float __exp_f32_fast(float x) { return __quirk_loose_exp2() ? __exp_f32(x) : __native_exp_f32(x); }
float __exp2_f32_fast(float x) { return __quirk_loose_exp2() ? __exp2_f32(x) : __native_exp2_f32(x); }
float __fdiv_f32_fast(float x, float y) { return x / y; }
float __powr_f32_fast(float x, float y) { return __native_powr_f32(x, y); }

float __sincos_f32_fast(float x, private float *cosine) {
    *cosine = __hw_cos_f32(x);
    return __hw_sin_f32(x);
}

float __pow_f32_fast(float x, float y) {
    float result = y == 0 ? 1.0f : __native_powr_f32(fabs(x), y);
    return trunc(0.5f * y) != 0.5f * y ? copysign(result, x) : result;
}
