// Built-in functions, each within OpenCL's limit in ulps of its true value, which was rounded from mpmath's.
#define NEAR(found, wanted, ulps) (abs_diff(as_int(found), as_int(wanted)) <= ulps)
#define NEAR_DOUBLE(found, wanted, ulps) (abs_diff(as_long(found), as_long(wanted)) <= ulps)
CHECK(NEAR(sin(F(3.140625f)), 0x1.fb543ep-11f, 4));
CHECK(NEAR(sin(F(0x1p100f)), -0x1.be8edap-1f, 4));
CHECK(NEAR(cos(F(1.5703125f)), 0x1.fb5442p-12f, 4));
CHECK(NEAR(tan(F(-11)), 0x1.c3e6d6p7f, 5));
CHECK(NEAR(asin(F(0.96875f)), 0x1.51f4bep0f, 4));
CHECK(NEAR(atan2(F(-3), F(-7)), -0x1.5e4c36p1f, 6));
CHECK(NEAR(exp(F(-80.5f)), 0x1.d1a206p-117f, 3));
CHECK(NEAR(exp2(F(0.4375f)), 0x1.5ab07ep0f, 3));
CHECK(NEAR(expm1(F(0x1p-12f)), 0x1.0008p-12f, 3));
CHECK(NEAR(log(F(0x1.004p0f)), 0x1.ffc00ap-11f, 3));
CHECK(NEAR(log2(F(1000)), 0x1.3ee7b4p3f, 3));
CHECK(NEAR(log1p(F(-0x1p-20f)), -0x1.000008p-20f, 2));
CHECK(NEAR(pow(F(1.125f), F(700.5f)), 0x1.05d368p119f, 16));
CHECK(NEAR(cbrt(F(10)), 0x1.13c484p1f, 2));
CHECK(NEAR(rsqrt(F(3)), 0x1.279a74p-1f, 2));
CHECK(NEAR(hypot(F(0x1p126f), F(0x1p125f)), 0x1.1e377ap126f, 4));
CHECK(NEAR(tanh(F(0.625f)), 0x1.1bf47ep-1f, 5));
CHECK(NEAR(erfc(F(5.5f)), 0x1.09182cp-47f, 16));
CHECK(NEAR(tgamma(F(-3.5f)), 0x1.1492p-2f, 16));
CHECK(NEAR(fmod(F(0x1p90f), F(7)), 0x1p0f, 0));
#ifdef cl_khr_fp64
CHECK(NEAR_DOUBLE(sin(D(3.140625)), 0x1.fb543efcc9d39p-11, 4));
CHECK(NEAR_DOUBLE(exp(D(-80.5)), 0x1.d1a2062dc07e6p-117, 3));
CHECK(NEAR_DOUBLE(log(D(0x1.004p0)), 0x1.ffc00aa8ab11p-11, 3));
CHECK(NEAR_DOUBLE(pow(D(1.125), D(700.5)), 0x1.05d36847f2f7cp119, 16));
CHECK(NEAR_DOUBLE(rsqrt(D(3)), 0x1.279a74590331cp-1, 2));
#endif
