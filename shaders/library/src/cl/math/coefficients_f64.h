// Written by coefficients.py.

#define LN2_HEAD_f64 (0x1.62e42fefa38p-1)
#define LN2_TAIL_f64 (0x1.ef35793c7673p-45)
#define LOG10_2_HEAD_f64 (0x1.34413509f78p-2)
#define LOG10_2_TAIL_f64 (0x1.fef311f12b358p-46)
#define HALF_PI_HEAD_f64 (0x1.921fb54442d18p+0)
#define HALF_PI_MIDDLE_f64 (0x1.1a62633145c07p-54)
#define HALF_PI_TAIL_f64 (-0x1.f1976b7ed8fbcp-110)
#define TWO_THIRDS_HEAD_f64 (0x1.5555555555555p-1)
#define TWO_THIRDS_TAIL_f64 (0x1.5555555555555p-55)
#define LOG10_E_HEAD_f64 (0x1.bcb7b1526e50ep-2)
#define LOG10_E_TAIL_f64 (0x1.95355baaafad3p-57)
#define LN2_f64 (0x1.62e42fefa39efp-1)
#define LOG10_2_f64 (0x1.34413509f79ffp-2)
#define LOG2_E_f64 (0x1.71547652b82fep+0)
#define LOG2_10_f64 (0x1.a934f0979a371p+1)
#define INVERSE_PI_f64 (0x1.45f306dc9c883p-2)
#define SQRT_HALF_f64 (0x1.6a09e667f3bcdp-1)
#define DEGREE_f64 (0x1.1df46a2529d39p-6)
#define RADIAN_f64 (0x1.ca5dc1a63c1f8p+5)

// The bits of 2/pi, after one word for its integer part.
static constant ulong __two_over_pi_f64[20] = {
    0x0000000000000000u, 0xa2f9836e4e441529u, 0xfc2757d1f534ddc0u, 0xdb6295993c439041u,
    0xfe5163abdebbc561u, 0xb7246e3a424dd2e0u, 0x06492eea09d1921cu, 0xfe1deb1cb129a73eu,
    0xe88235f52ebb4484u, 0xe99c7026b45f7e41u, 0x3991d639835339f4u, 0x9c845f8bbdf9283bu,
    0x1ff897ffde05980fu, 0xef2f118b5a0a6d1fu, 0x6d367ecf27cb09b7u, 0x4f463f669e5fea2du,
    0x7527bac7ebe5f17bu, 0x3d0739f78a5292eau, 0x6bfb5fb11f8d5d08u, 0x56033046fc7b6babu,
};

// exp(r) = 1 + r + r^2 P(r), within 2^-57.9.
static double __exp_polynomial_f64(double x) {
    double p = 0x1.ad8271de309acp-26;
    p = MAD(p, x, 0x1.28ad97c25a43dp-22);
    p = MAD(p, x, 0x1.71df23ba9ea44p-19);
    p = MAD(p, x, 0x1.a01999e60571ap-16);
    p = MAD(p, x, 0x1.a01a012ae8b2fp-13);
    p = MAD(p, x, 0x1.6c16c184378aep-10);
    p = MAD(p, x, 0x1.1111111127aa9p-7);
    p = MAD(p, x, 0x1.5555555550843p-5);
    p = MAD(p, x, 0x1.55555555554fap-3);
    p = MAD(p, x, 0x1.000000000000ap-1);
    return p;
}

// expm1(r) = r + r^2 P(r), within 2^-55.6.
static double __expm1_polynomial_f64(double x) {
    double p = 0x1.ae6c6404d3289p-26;
    p = MAD(p, x, 0x1.28a2040fb382dp-22);
    p = MAD(p, x, 0x1.71de87b358bc5p-19);
    p = MAD(p, x, 0x1.a019a74d19558p-16);
    p = MAD(p, x, 0x1.a01a01752a489p-13);
    p = MAD(p, x, 0x1.6c16c17ee5eefp-10);
    p = MAD(p, x, 0x1.1111111118f9cp-7);
    p = MAD(p, x, 0x1.5555555552297p-5);
    p = MAD(p, x, 0x1.5555555555539p-3);
    p = MAD(p, x, 0x1.0000000000005p-1);
    return p;
}

// exp2(r) = 1 + r P(r), within 2^-58.0.
static double __exp2_polynomial_f64(double x) {
    double p = 0x1.e79b77bf30162p-32;
    p = MAD(p, x, 0x1.e61b97f0522d3p-28);
    p = MAD(p, x, 0x1.b5267d6391ecdp-24);
    p = MAD(p, x, 0x1.62bfc7753747p-20);
    p = MAD(p, x, 0x1.ffcbfba916028p-17);
    p = MAD(p, x, 0x1.4309130ee8056p-13);
    p = MAD(p, x, 0x1.5d87fe78cd8c1p-10);
    p = MAD(p, x, 0x1.3b2ab6fba00d1p-7);
    p = MAD(p, x, 0x1.c6b08d7049fe7p-5);
    p = MAD(p, x, 0x1.ebfbdff82c5a4p-3);
    p = MAD(p, x, 0x1.62e42fefa39efp-1);
    return p;
}

// exp10(r) = 1 + r P(r), within 2^-58.0.
static double __exp10_polynomial_f64(double x) {
    double p = 0x1.f99557d839d93p-13;
    p = MAD(p, x, 0x1.2f7497f6e1612p-10);
    p = MAD(p, x, 0x1.4898b506ccde5p-8);
    p = MAD(p, x, 0x1.41165e37a800fp-6);
    p = MAD(p, x, 0x1.16e4df6396f6ap-4);
    p = MAD(p, x, 0x1.a7ed70a1fdb28p-3);
    p = MAD(p, x, 0x1.1429ffd1f3bb8p-1);
    p = MAD(p, x, 0x1.2bd7609fd4ee5p+0);
    p = MAD(p, x, 0x1.0470591de2c28p+1);
    p = MAD(p, x, 0x1.53524c73cea78p+1);
    p = MAD(p, x, 0x1.26bb1bbb55516p+1);
    return p;
}

// 2 atanh(s) = 2s + s^3 P(s^2), within 2^-59.5.
static double __log_polynomial_f64(double x) {
    double p = 0x1.2f0d7eeb660e4p-3;
    p = MAD(p, x, 0x1.39a0f6802049fp-3);
    p = MAD(p, x, 0x1.7466461e27a76p-3);
    p = MAD(p, x, 0x1.c71c51e83e29cp-3);
    p = MAD(p, x, 0x1.2492494217427p-2);
    p = MAD(p, x, 0x1.999999997fb3ap-2);
    p = MAD(p, x, 0x1.5555555555593p-1);
    return p;
}

// 2 atanh(s) = 2s + 2/3 s^3 + s^5 P(s^2), within 2^-66.3.
static double __precise_log_polynomial_f64(double x) {
    double p = 0x1.0e4a3ee75eeaap-3;
    p = MAD(p, x, 0x1.0f7f1ee40d28ap-3);
    p = MAD(p, x, 0x1.3b1ef4779d937p-3);
    p = MAD(p, x, 0x1.745ce9b633c97p-3);
    p = MAD(p, x, 0x1.c71c722de5545p-3);
    p = MAD(p, x, 0x1.24924924577eap-2);
    p = MAD(p, x, 0x1.9999999999b33p-2);
    return p;
}

// sin(x) = x + x^3 P(x^2), within 2^-57.6.
static double __sin_polynomial_f64(double x) {
    double p = 0x1.5d6d784ccbae1p-33;
    p = MAD(p, x, -0x1.ae5de55a7504ap-26);
    p = MAD(p, x, 0x1.71de34d419382p-19);
    p = MAD(p, x, -0x1.a01a019b565d6p-13);
    p = MAD(p, x, 0x1.111111110f2afp-7);
    p = MAD(p, x, -0x1.5555555555545p-3);
    return p;
}

// cos(x) = 1 + x^2 P(x^2), within 2^-64.0.
static double __cos_polynomial_f64(double x) {
    double p = -0x1.8f4d423e6979ap-37;
    p = MAD(p, x, 0x1.1ee91b042856ap-29);
    p = MAD(p, x, -0x1.27e4f6a9440c4p-22);
    p = MAD(p, x, 0x1.a01a019a626a8p-16);
    p = MAD(p, x, -0x1.6c16c16c131afp-10);
    p = MAD(p, x, 0x1.5555555555532p-5);
    p = MAD(p, x, -0x1p-1);
    return p;
}

// asin(x) = x + x^3 P(x^2), within 2^-55.9.
static double __asin_polynomial_f64(double x) {
    double p = 0x1.056ce0f5019f1p-5;
    p = MAD(p, x, -0x1.09d17be056b23p-6);
    p = MAD(p, x, 0x1.3ff3872749d5ep-6);
    p = MAD(p, x, 0x1.abd1268fb3109p-8);
    p = MAD(p, x, 0x1.8ec2c2b1260c7p-7);
    p = MAD(p, x, 0x1.c6fdcb82533e9p-7);
    p = MAD(p, x, 0x1.1c6be11556873p-6);
    p = MAD(p, x, 0x1.6e89f44b54f12p-6);
    p = MAD(p, x, 0x1.f1c72c386add8p-6);
    p = MAD(p, x, 0x1.6db6db427c836p-5);
    p = MAD(p, x, 0x1.333333336e7c5p-4);
    p = MAD(p, x, 0x1.555555555539p-3);
    return p;
}

// atan(x) = x + x^3 P(x^2), within 2^-55.0.
static double __atan_polynomial_f64(double x) {
    double p = -0x1.53e6bbcb562d9p-16;
    p = MAD(p, x, 0x1.d3bbdebb86d7ep-13);
    p = MAD(p, x, -0x1.312a7d700b20fp-10);
    p = MAD(p, x, 0x1.f96cd05a1a8ecp-9);
    p = MAD(p, x, -0x1.2cf74a6c90e86p-7);
    p = MAD(p, x, 0x1.162c0bb440ea9p-6);
    p = MAD(p, x, -0x1.a726593ee59e6p-6);
    p = MAD(p, x, 0x1.1715b0184625dp-5);
    p = MAD(p, x, -0x1.4f45009c1d7bbp-5);
    p = MAD(p, x, 0x1.7ee3e32e1bf85p-5);
    p = MAD(p, x, -0x1.ad32b22a6a88ap-5);
    p = MAD(p, x, 0x1.e178149a4b53p-5);
    p = MAD(p, x, -0x1.11089cb3c38e4p-4);
    p = MAD(p, x, 0x1.3b12b2db4947cp-4);
    p = MAD(p, x, -0x1.745d022f60f65p-4);
    p = MAD(p, x, 0x1.c71c709df81c1p-4);
    p = MAD(p, x, -0x1.2492491fa13ccp-3);
    p = MAD(p, x, 0x1.99999999840b6p-3);
    p = MAD(p, x, -0x1.555555555544cp-2);
    return p;
}

// sinh(x) = x + x^3 P(x^2), within 2^-63.3.
static double __sinh_polynomial_f64(double x) {
    double p = 0x1.b4c75e860f2fp-41;
    p = MAD(p, x, 0x1.611a56104e4fep-33);
    p = MAD(p, x, 0x1.ae64671b3c5f2p-26);
    p = MAD(p, x, 0x1.71de3a465af08p-19);
    p = MAD(p, x, 0x1.a01a01a0289a1p-13);
    p = MAD(p, x, 0x1.11111111110a6p-7);
    p = MAD(p, x, 0x1.5555555555556p-3);
    return p;
}

// tanh(x) = x + x^3 P(x^2), within 2^-56.4.
static double __tanh_polynomial_f64(double x) {
    double p = -0x1.0da76ccbac164p-16;
    p = MAD(p, x, 0x1.439145754bf5bp-14);
    p = MAD(p, x, -0x1.df5589f5dfefbp-13);
    p = MAD(p, x, 0x1.336614f3e8a01p-11);
    p = MAD(p, x, -0x1.7d68a381fc473p-10);
    p = MAD(p, x, 0x1.d6cf2816deap-9);
    p = MAD(p, x, -0x1.226e162c36bb6p-7);
    p = MAD(p, x, 0x1.664f477add039p-6);
    p = MAD(p, x, -0x1.ba1ba1b50654cp-5);
    p = MAD(p, x, 0x1.111111110accep-3);
    p = MAD(p, x, -0x1.55555555554ffp-2);
    return p;
}

// erf(x) = x + x P(x^2), within 2^-56.9.
static double __erf_polynomial_f64(double x) {
    double p = -0x1.abae4d66155abp-31;
    p = MAD(p, x, 0x1.d71b0eb5a4d47p-27);
    p = MAD(p, x, -0x1.5c07269bc3677p-23);
    p = MAD(p, x, 0x1.b97fd3c0617e8p-20);
    p = MAD(p, x, -0x1.f4ca4d6b9a17fp-17);
    p = MAD(p, x, 0x1.f9a2baa8b3008p-14);
    p = MAD(p, x, -0x1.c02db03dd38f9p-11);
    p = MAD(p, x, 0x1.565bccf92b186p-8);
    p = MAD(p, x, -0x1.b82ce311fa935p-6);
    p = MAD(p, x, 0x1.ce2f21a040d16p-4);
    p = MAD(p, x, -0x1.812746b0379bdp-2);
    p = MAD(p, x, 0x1.06eba8214db68p-3);
    return p;
}

// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (1 + 2x), within 2^-52.2.
static double __erfc_polynomial_f64(double x) {
    double p = 0x1.7a96f7825f2fep-26;
    p = MAD(p, x, 0x1.09efc47b9cfb2p-24);
    p = MAD(p, x, -0x1.0620085eaf114p-23);
    p = MAD(p, x, -0x1.2c6afda41dbd4p-21);
    p = MAD(p, x, 0x1.76f6b2d43842p-22);
    p = MAD(p, x, 0x1.cbb80d1e5470dp-19);
    p = MAD(p, x, -0x1.89860017ea1c1p-21);
    p = MAD(p, x, -0x1.50d24f97075a5p-16);
    p = MAD(p, x, 0x1.4c56cddc5394dp-18);
    p = MAD(p, x, 0x1.0655da2958a6cp-13);
    p = MAD(p, x, -0x1.b913c2331a17cp-14);
    p = MAD(p, x, -0x1.98db16242325cp-11);
    p = MAD(p, x, 0x1.ef1be1c58a0a5p-10);
    p = MAD(p, x, 0x1.4b884c5f13bf6p-9);
    p = MAD(p, x, -0x1.8574c4140c1d7p-6);
    p = MAD(p, x, 0x1.17ca2879074ep-4);
    p = MAD(p, x, -0x1.e88b803a2be7dp-4);
    p = MAD(p, x, 0x1.098366a5afc76p-3);
    p = MAD(p, x, -0x1.85a15c58ab93fp-5);
    p = MAD(p, x, -0x1.15c084bb9e835p-3);
    p = MAD(p, x, 0x1.40c522d7e4988p+0);
    return p;
}

// lgamma(z) = (z - 1/2) log(z) - z + P(4 / (z + 3) - 1/2), within 2^-54.1.
static double __stirling_polynomial_f64(double x) {
    double p = 0x1.7718c7242c4bep+6;
    p = MAD(p, x, 0x1.03898182262dcp+6);
    p = MAD(p, x, -0x1.f69e52f5aae74p+6);
    p = MAD(p, x, -0x1.3b03d6428aefap+6);
    p = MAD(p, x, 0x1.6aa72dbdecaa1p+6);
    p = MAD(p, x, 0x1.aad971c717195p+5);
    p = MAD(p, x, -0x1.24c26c91ccec4p+5);
    p = MAD(p, x, -0x1.32948def47ee7p+4);
    p = MAD(p, x, 0x1.8220eb6a1febbp+3);
    p = MAD(p, x, 0x1.93c9c0fa7fb4p+2);
    p = MAD(p, x, -0x1.7c0e7455c21e9p+0);
    p = MAD(p, x, -0x1.5423de40c75ap-2);
    p = MAD(p, x, 0x1.d9715998c4fc4p-1);
    p = MAD(p, x, 0x1.4abbfe1b4809p-1);
    p = MAD(p, x, 0x1.a21dd90821a0cp-2);
    p = MAD(p, x, 0x1.7fb0d99f2d738p-2);
    p = MAD(p, x, 0x1.5d6e656ffb3a9p-2);
    p = MAD(p, x, 0x1.2fc0a68884cd5p-2);
    p = MAD(p, x, 0x1.08d009d651fa2p-2);
    p = MAD(p, x, 0x1.d001532ba084dp-3);
    p = MAD(p, x, 0x1.96a0fb90a8fafp-3);
    p = MAD(p, x, 0x1.643cb341ab916p-3);
    p = MAD(p, x, 0x1.37d633434069ep-3);
    p = MAD(p, x, 0x1.107b13d13a407p-3);
    p = MAD(p, x, 0x1.dac30984fab3ep-4);
    p = MAD(p, x, 0x1.9bd1add5daf93p-4);
    p = MAD(p, x, 0x1.632f4a8aa6cd8p-4);
    p = MAD(p, x, 0x1.3031b60209697p-4);
    p = MAD(p, x, 0x1.026b3630c5099p-4);
    p = MAD(p, x, 0x1.b330e6cf2a369p-5);
    p = MAD(p, x, 0x1.df04c3aeebd14p-1);
    return p;
}

// lgamma(t + 2) = t (t + 1) P(t), within 2^-53.0.
static double __lgamma_polynomial_f64(double x) {
    double p = -0x1.a581b1acba719p-29;
    p = MAD(p, x, 0x1.972fa255080e8p-28);
    p = MAD(p, x, 0x1.07f7f486009f7p-27);
    p = MAD(p, x, -0x1.c72c54b2d26fdp-27);
    p = MAD(p, x, -0x1.023704d0df5b1p-25);
    p = MAD(p, x, 0x1.da3ab11cca2d3p-25);
    p = MAD(p, x, -0x1.3f04204915479p-26);
    p = MAD(p, x, 0x1.b5d27a51208ebp-25);
    p = MAD(p, x, -0x1.c7afb28fceed8p-23);
    p = MAD(p, x, 0x1.d2bf68af92a97p-22);
    p = MAD(p, x, -0x1.c3b75dd331556p-21);
    p = MAD(p, x, 0x1.e108386141385p-20);
    p = MAD(p, x, -0x1.027d9c5f417e1p-18);
    p = MAD(p, x, 0x1.1414eb082ef37p-17);
    p = MAD(p, x, -0x1.284b3db63c0c1p-16);
    p = MAD(p, x, 0x1.402c32a468a65p-15);
    p = MAD(p, x, -0x1.5c86eede7409ep-14);
    p = MAD(p, x, 0x1.7ed74f346d6ffp-13);
    p = MAD(p, x, -0x1.a96a3e8a68a46p-12);
    p = MAD(p, x, 0x1.dfebcef1b61bdp-11);
    p = MAD(p, x, -0x1.145121fc92d7cp-9);
    p = MAD(p, x, 0x1.4797485491686p-8);
    p = MAD(p, x, -0x1.95ce223a97659p-7);
    p = MAD(p, x, 0x1.0e0c9df292cd5p-5);
    p = MAD(p, x, -0x1.9ae6509ea10b6p-4);
    p = MAD(p, x, 0x1.b0ee6072093cfp-2);
    return p;
}
