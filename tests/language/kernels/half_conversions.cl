#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#include "check.h"

// A value that goes through a half is rounded to one.
TEST {
    CHECK((float)(half)V(float, 2049) == 2048 && (float)(half)V(int, 2051) == 2052);
    CHECK((float)(half)V(uint, 1 << 26) == INFINITY);
    CHECK(as_ushort((half)V(long, -70000)) == 0xfc00);
}
