// Operations whose every bit OpenCL defines, at the edges that generated kernels keep away from.
CHECK(fma(F(1 + 0x1p-23f), F(1 - 0x1p-23f), F(-1)) == -0x1p-46f);
CHECK(fma(F(0x1.000002p-24f), F(1 - 0x1p-23f), F(1 + 0x1p-23f)) == 1 + 0x1p-23f);
CHECK(fma(F(FLT_MAX), F(2), F(-FLT_MAX)) == FLT_MAX && isnan(fma(F(INFINITY), F(0), F(1))));
CHECK(F(1 + 0x1p-23f) * F(1 - 0x1p-23f) - F(1) == 0);
CHECK(F(0x1p24f) + F(1) == 0x1p24f && F(0x1p24f) + F(3) == 0x1p24f + 4);
CHECK(F(FLT_MAX) * F(2) == INFINITY && isnan(F(INFINITY) - F(INFINITY)) && isnan(F(INFINITY) * 0.0f));
CHECK(abs_diff(as_int(F(0x1p127f) / F(0x1.8p127f)), as_int(0x1.555556p-1f)) <= 3 && F(-1) / F(0) == -INFINITY);
CHECK(as_uint(sqrt(F(-0.0f))) == 0x80000000 && isnan(sqrt(F(-1))) && sqrt(F(INFINITY)) == INFINITY);
CHECK(!(F(NAN) < F(1)) && !(F(NAN) >= F(1)) && F(NAN) != F(NAN));
CHECK(fmin(F(NAN), F(2)) == 2 && fmax(F(2), F(NAN)) == 2);
CHECK(rint(F(2.5f)) == 2 && round(F(2.5f)) == 3 && as_uint(ceil(F(-0.5f))) == 0x80000000 && floor(F(-0x1p-100f)) == -1);
CHECK(convert_int_sat(F(0x1p31f)) == INT_MAX && convert_int_sat(F(NAN)) == 0 && convert_uchar_sat_rte(F(254.5f)) == 254);
CHECK(convert_float_rtz(V(int, 0x1ffffff)) == 0x1fffffe && convert_float_rtp(V(long, 0x100000001)) == 0x100000200);
CHECK((int)(float)V(int, 0x1000001) == 0x1000000 && as_uint((float)(int)F(-0.4f)) == 0);
CHECK(({ ushort bits; vstore_half(F(0x1p-24f), 0, (half *)&bits); bits == 1 && vload_half(0, (half *)&bits) == 0x1p-24f; }));
CHECK(V(int, -7) / V(int, 2) == -3 && V(int, -7) % V(int, 2) == -1 && V(uint, UINT_MAX) / V(uint, 0x10001) == 0xffff);
CHECK(mul_hi(V(ulong, ULONG_MAX), V(ulong, ULONG_MAX)) == ULONG_MAX - 1 && mul_hi(V(int, INT_MIN), V(int, 2)) == -1);
CHECK(clz(V(uint, 0)) == 32 && ctz(V(ulong, 0)) == 64 && V(uint, 1) << V(uint, 33) == 2);
#ifdef cl_khr_fp16
CHECK(convert_long_sat(convert_half(V(uint, 1 << 26))) == LONG_MAX && (float)(half)V(int, 2051) == 2052);
CHECK((half)F(65520) == INFINITY && (half)F(65519) == 65504 && (half)F(2048) + (half)F(3) == 2052);
CHECK(fma((half)F(0x1.004p-11f), (half)F(1 - 0x1p-10f), (half)F(1 + 0x1p-10f)) == (half)(1 + 0x1p-10f));
#endif
#ifdef cl_khr_fp64
CHECK(fma(D(1 + 0x1p-52), D(1 - 0x1p-52), D(-1)) == -0x1p-104);
CHECK(D(1) / D(3) == 0x1.5555555555555p-2 && D(49 * (id + 1)) / D(49) == id + 1 && sqrt(D(2)) == 0x1.6a09e667f3bcdp0);
CHECK(as_ulong(D(DBL_MIN) * D(0.25)) == 1ul << 50 && as_ulong(D(0x1p-1074) + D(0x1p-1073)) == 3);
CHECK(as_ulong(D(0x3p-1074) / D(2)) == 2 && sqrt(D(0x9p-1074)) == 0x3p-537);
CHECK((float)D(1 + 0x1p-24) == 1 && (double)V(ulong, ULONG_MAX) == 0x1p64 && (long)D(-0x1.8p62) == -0x6000000000000000);
#endif
