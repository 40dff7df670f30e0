#include "check.h"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

TEST {
    double d = V(double, 0.1);
    CHECK((float)d == 0.1f && d != 0.1f && d + 0.2 == 0.30000000000000004 && (long)(d * 1e18) == 100000000000000000);
}
