#include "check.h"

float unfused(float a, float b, float c) {
#pragma OPENCL FP_CONTRACT OFF
    return a * b + c;
}

TEST {
    float a = V(float, 1.5f), b = V(float, -0.25f), nan = as_float(V(int, 0x7FC00000)), inf = as_float(V(int, 0x7F800000));
    CHECK(a + b == 1.25f && a - b == 1.75f && a * b == -0.375f && -a == -0x1.8p0f);
    CHECK(a * a - b == 2.5f && b - a * a == -2.5f && b + a * 2 == 2.75f);
    CHECK(nan != nan && !(nan == nan) && !(nan < a) && !(nan >= a) && !!nan && inf > MAXFLOAT);
    CHECK(as_uint(V(float, -2) * 0) == 0x80000000 && !as_uint(-V(float, 0) + 0));
    CHECK(isnan(0 * as_float(V(uint, 0x7f800000))));
    CHECK(as_uint(-V(float, 0)) == 0x80000000 && !-V(float, 0));
    CHECK((int)a == 1 && (int)-a == -1 && (uint)V(float, 3e9f) == 3000000000u && (long)V(float, -1e12f) == -999999995904);
    CHECK((float)V(int, 16777217) == 16777216.0f && (float)V(ulong, ULONG_MAX) == 0x1p64f && (float)V(char, -3) == -3);
    float close = V(float, 1 + 0x1p-12f);
    CHECK(unfused(close, close, -1) == 0x1p-11f);
    CHECK(as_uint(fabs(V(float, 0.0f) * -1)) == 0);
    a += b * 2;
    a++;
    CHECK(a == 2);
}
