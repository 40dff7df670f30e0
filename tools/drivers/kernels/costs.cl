// One operation a kernel. What it costs is the difference from `add`, which has the same loads and store.
#define COST(name, T, expression)                                                       \
    kernel void name(global T *results, global const T *left, global const T *right) {  \
        size_t item = get_global_id(0);                                                 \
        T a = left[item], b = right[item];                                              \
        results[item] = expression;                                                     \
    }

COST(add, float, a + b)
COST(float_mad, float, mad(a, b, a))
COST(float_fma, float, fma(a, b, a))
COST(float_divide, float, a / b)
COST(float_sqrt, float, sqrt(a) + b)
COST(float_sin, float, sin(a) + b)
COST(float_exp, float, exp(a) + b)
COST(float_log, float, log(a) + b)
COST(float_pow, float, pow(a, b))
COST(byte_add, uchar, a + b)
COST(byte4_add, uchar4, a + b)
COST(short_add, short, a + b)
COST(int_divide, int, a / b)
COST(int_mul_hi, uint, mul_hi(a, b))
COST(int_mad24, int, mad24(a, b, a))
COST(long_multiply, ulong, a * b)
COST(long_divide, long, a / b)

#ifdef cl_khr_fp64
COST(double_fma, double, fma(a, b, a))
COST(double_divide, double, a / b)
COST(double_sqrt, double, sqrt(a) + b)
COST(double_exp, double, exp(a) + b)
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
COST(half4_add, half4, a + b)
COST(half4_fma, half4, fma(a, b, a))
#endif
