// Each pair of lanes takes one operation, and goes round the loop in one word.
// before: 4 :f16 = mad
// after: 2 :f16x2 = mad
// spirv: 3 OpPhi
// spirv: 2 Fma
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global half4 *p, int n) {
    half4 sum = p[0];
    for (int i = 0; i < n; i++)
        sum = sum * p[i] + p[i + 1];
    p[0] = sum;
}
