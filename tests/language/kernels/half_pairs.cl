#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#include "check.h"

// Arithmetic on pairs of halves keeps each lane apart, through memory, swizzles and loops.
TEST {
    global half4 *mine = (global half4 *)MINE;
    mine[zero] = (half4)(1, 2, 3, 4);
    mine[zero + 1] = (half4)(0.5f, -1, 8, 0);
    half4 sum = mine[0];
    for (int i = 0; i < V(int, 3); i++)
        sum = sum.yxzw * mine[1] + mine[0];
    CHECK(SAME(sum, (half4)(1, 0.5f, 1755, 4)));
    mine[2] = fmax(-fabs(sum - mine[1]), V(half, -3));
    CHECK(SAME(mine[zero + 2], (half4)(-0.5f, -1.5f, -3, -3)));
    half3 odd = mine[0].xyz * mine[1].zyx;
    CHECK(SAME(odd, (half3)(8, -2, 1.5f)));
}
