// Arm's dot products, which have no form in SPIR-V.
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#include "check.h"

TEST {
    uchar4 large = (uchar4)(V(uchar, 255), 200, 3, 4);
    char4 mixed = (char4)(V(char, -128), 127, -3, 4);
    CHECK(arm_dot(large, large) == 105050);
    CHECK(arm_dot(mixed, mixed.wzyx) == -1786);
    CHECK(arm_dot_acc(large, large, UINT_MAX) == 105049);
    CHECK(arm_dot_acc(mixed, mixed.wzyx, 6) == -1780);
    CHECK(arm_dot_acc((ushort2)(V(ushort, 65535), 2), (ushort2)(65535, 3), 1u) == 4294836232u);
    CHECK(arm_dot_acc((short2)(V(short, -32768), 2), (short2)(3, -3), 1) == -98309);
    CHECK(arm_dot_acc_sat(large, large, UINT_MAX - 5) == UINT_MAX);
    CHECK(arm_dot_acc_sat(mixed, mixed.wzyx, INT_MIN + 5) == INT_MIN);
}
