// Written by coefficients.py.

#define LN2_HEAD_f32 (0x1.62e4p-1f)
#define LN2_TAIL_f32 (0x1.7f7d1cp-20f)
#define LOG10_2_HEAD_f32 (0x1.3442p-2f)
#define LOG10_2_TAIL_f32 (-0x1.95ec1p-19f)
#define HALF_PI_HEAD_f32 (0x1.921fb6p+0f)
#define HALF_PI_MIDDLE_f32 (-0x1.777a5cp-25f)
#define HALF_PI_TAIL_f32 (-0x1.ee59dap-50f)
#define TWO_THIRDS_HEAD_f32 (0x1.555556p-1f)
#define TWO_THIRDS_TAIL_f32 (-0x1.555556p-26f)
#define LOG10_E_HEAD_f32 (0x1.bcb7b2p-2f)
#define LOG10_E_TAIL_f32 (-0x1.5b235ep-27f)
#define LN2_f32 (0x1.62e43p-1f)
#define LOG10_2_f32 (0x1.344136p-2f)
#define LOG2_E_f32 (0x1.715476p+0f)
#define LOG2_10_f32 (0x1.a934fp+1f)
#define INVERSE_PI_f32 (0x1.45f306p-2f)
#define SQRT_HALF_f32 (0x1.6a09e6p-1f)
#define DEGREE_f32 (0x1.1df46ap-6f)
#define RADIAN_f32 (0x1.ca5dc2p+5f)

// The bits of 2/pi, after one word for its integer part.
static constant uint __two_over_pi_f32[8] = {
    0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u,
    0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
};

// exp(r) = 1 + r + r^2 P(r), within 2^-28.3.
static float __exp_polynomial_f32(float x) {
    float p = 0x1.6a242cp-10f;
    p = MAD(p, x, 0x1.123a12p-7f);
    p = MAD(p, x, 0x1.5558f2p-5f);
    p = MAD(p, x, 0x1.555492p-3f);
    p = MAD(p, x, 0x1.fffffcp-2f);
    return p;
}

// expm1(r) = r + r^2 P(r), within 2^-26.2.
static float __expm1_polynomial_f32(float x) {
    float p = 0x1.6bec1p-10f;
    p = MAD(p, x, 0x1.1227ap-7f);
    p = MAD(p, x, 0x1.555674p-5f);
    p = MAD(p, x, 0x1.5554bp-3f);
    p = MAD(p, x, 0x1.fffffep-2f);
    return p;
}

// exp2(r) = 1 + r P(r), within 2^-28.9.
static float __exp2_polynomial_f32(float x) {
    float p = 0x1.41fb88p-13f;
    p = MAD(p, x, 0x1.5f3eaap-10f);
    p = MAD(p, x, 0x1.3b2d4ep-7f);
    p = MAD(p, x, 0x1.c6aee8p-5f);
    p = MAD(p, x, 0x1.ebfbdcp-3f);
    p = MAD(p, x, 0x1.62e43p-1f);
    return p;
}

// exp10(r) = 1 + r P(r), within 2^-28.9.
static float __exp10_polynomial_f32(float x) {
    float p = 0x1.a68bb6p-3f;
    p = MAD(p, x, 0x1.158498p-1f);
    p = MAD(p, x, 0x1.2bd9d8p+0f);
    p = MAD(p, x, 0x1.046f68p+1f);
    p = MAD(p, x, 0x1.53524ap+1f);
    p = MAD(p, x, 0x1.26bb1cp+1f);
    return p;
}

// 2 atanh(s) = 2s + s^3 P(s^2), within 2^-30.2.
static float __log_polynomial_f32(float x) {
    float p = 0x1.31e674p-2f;
    p = MAD(p, x, 0x1.995e9cp-2f);
    p = MAD(p, x, 0x1.55557ap-1f);
    return p;
}

// 2 atanh(s) = 2s + 2/3 s^3 + s^5 P(s^2), within 2^-36.8.
static float __precise_log_polynomial_f32(float x) {
    float p = 0x1.dfa3p-3f;
    p = MAD(p, x, 0x1.24527ap-2f);
    p = MAD(p, x, 0x1.999ap-2f);
    return p;
}

// sin(x) = x + x^3 P(x^2), within 2^-27.8.
static float __sin_polynomial_f32(float x) {
    float p = -0x1.99024cp-13f;
    p = MAD(p, x, 0x1.11067ap-7f);
    p = MAD(p, x, -0x1.555544p-3f);
    return p;
}

// cos(x) = 1 + x^2 P(x^2), within 2^-33.6.
static float __cos_polynomial_f32(float x) {
    float p = 0x1.98d282p-16f;
    p = MAD(p, x, -0x1.6c06cap-10f);
    p = MAD(p, x, 0x1.55553ap-5f);
    p = MAD(p, x, -0x1p-1f);
    return p;
}

// asin(x) = x + x^3 P(x^2), within 2^-27.6.
static float __asin_polynomial_f32(float x) {
    float p = 0x1.596c66p-5f;
    p = MAD(p, x, 0x1.8c292p-6f);
    p = MAD(p, x, 0x1.747e32p-5f);
    p = MAD(p, x, 0x1.3301e6p-4f);
    p = MAD(p, x, 0x1.5555c8p-3f);
    return p;
}

// atan(x) = x + x^3 P(x^2), within 2^-25.8.
static float __atan_polynomial_f32(float x) {
    float p = 0x1.7ed3acp-9f;
    p = MAD(p, x, -0x1.0c2cdep-6f);
    p = MAD(p, x, 0x1.61fe8ap-5f);
    p = MAD(p, x, -0x1.355708p-4f);
    p = MAD(p, x, 0x1.b4e154p-4f);
    p = MAD(p, x, -0x1.230ae2p-3f);
    p = MAD(p, x, 0x1.9978f4p-3f);
    p = MAD(p, x, -0x1.5554dcp-2f);
    return p;
}

// sinh(x) = x + x^3 P(x^2), within 2^-25.3.
static float __sinh_polynomial_f32(float x) {
    float p = 0x1.ab3c5ep-13f;
    p = MAD(p, x, 0x1.10f77cp-7f);
    p = MAD(p, x, 0x1.555598p-3f);
    return p;
}

// tanh(x) = x + x^3 P(x^2), within 2^-27.8.
static float __tanh_polynomial_f32(float x) {
    float p = -0x1.75e198p-8f;
    p = MAD(p, x, 0x1.52269p-6f);
    p = MAD(p, x, -0x1.b83c58p-5f);
    p = MAD(p, x, 0x1.110726p-3f);
    p = MAD(p, x, -0x1.555532p-2f);
    return p;
}

// erf(x) = x + x P(x^2), within 2^-24.6.
static float __erf_polynomial_f32(float x) {
    float p = -0x1.273fd6p-11f;
    p = MAD(p, x, 0x1.4246ep-8f);
    p = MAD(p, x, -0x1.b5a36p-6f);
    p = MAD(p, x, 0x1.ce0944p-4f);
    p = MAD(p, x, -0x1.812674p-2f);
    p = MAD(p, x, 0x1.06eba2p-3f);
    return p;
}

// erf(x) = 1 - 2^P(x), within 2^-25.4.
static float __erf_tail_polynomial_f32(float x) {
    float p = -0x1.b31226p-10f;
    p = MAD(p, x, 0x1.5d4e86p-6f);
    p = MAD(p, x, -0x1.05e14ep-3f);
    p = MAD(p, x, -0x1.e37206p-1f);
    p = MAD(p, x, -0x1.9cb408p+0f);
    p = MAD(p, x, -0x1.f93e64p-9f);
    return p;
}

// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (1 + 2x), within 2^-23.8.
static float __erfc_polynomial_f32(float x) {
    float p = 0x1.4c731cp-9f;
    p = MAD(p, x, 0x1.26bd88p-9f);
    p = MAD(p, x, -0x1.8cb90ap-6f);
    p = MAD(p, x, 0x1.17c3c4p-4f);
    p = MAD(p, x, -0x1.e8280ap-4f);
    p = MAD(p, x, 0x1.0987c6p-3f);
    p = MAD(p, x, -0x1.85afbcp-5f);
    p = MAD(p, x, -0x1.15c0bcp-3f);
    p = MAD(p, x, 0x1.40c524p+0f);
    return p;
}

// lgamma(z) = (z - 1/2) log(z) - z + P(4 / (z + 3) - 1/2), within 2^-24.5.
static float __stirling_polynomial_f32(float x) {
    float p = 0x1.17a56ap+0f;
    p = MAD(p, x, 0x1.8f82b6p-1f);
    p = MAD(p, x, -0x1.979c96p-3f);
    p = MAD(p, x, -0x1.5eb87ep-5f);
    p = MAD(p, x, 0x1.e31fc6p-3f);
    p = MAD(p, x, 0x1.5b0aaap-3f);
    p = MAD(p, x, 0x1.b72a6p-4f);
    p = MAD(p, x, 0x1.9029bcp-4f);
    p = MAD(p, x, 0x1.64ecbep-4f);
    p = MAD(p, x, 0x1.30937ep-4f);
    p = MAD(p, x, 0x1.026308p-4f);
    p = MAD(p, x, 0x1.b32f18p-5f);
    p = MAD(p, x, 0x1.df04c4p-1f);
    return p;
}

// lgamma(t + 2) = t (t + 1) P(t), within 2^-23.5.
static float __lgamma_polynomial_f32(float x) {
    float p = 0x1.47e7a4p-14f;
    p = MAD(p, x, -0x1.4d62acp-13f);
    p = MAD(p, x, 0x1.11f268p-13f);
    p = MAD(p, x, -0x1.4e7996p-12f);
    p = MAD(p, x, 0x1.ef155cp-11f);
    p = MAD(p, x, -0x1.19a302p-9f);
    p = MAD(p, x, 0x1.472088p-8f);
    p = MAD(p, x, -0x1.958ec4p-7f);
    p = MAD(p, x, 0x1.0e0deep-5f);
    p = MAD(p, x, -0x1.9ae6b8p-4f);
    p = MAD(p, x, 0x1.b0ee6p-2f);
    return p;
}
