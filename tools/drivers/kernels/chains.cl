// 256 operations, each of which needs the one before. Where the chip has one instruction for an operation, its
// chain is as long as that of `products`.
#define TIMES_4(steps) steps steps steps steps
#define TIMES_128(steps) TIMES_4(TIMES_4(TIMES_4(steps steps)))

#define CHAIN(name, T, step)                                \
    kernel void name(global T *values) {                    \
        global T *own = values + 3 * get_global_id(0);      \
        T a = own[0], b = own[1], c = own[2];               \
        TIMES_128(a = step(a, b, c); b = step(b, a, c);)    \
        own[0] = b;                                         \
        own[1] = c;                                         \
    }

#define PRODUCT(a, b, c) a * b
#define PRODUCT_PLUS(a, b, c) a * b + c

CHAIN(products, float, PRODUCT)
CHAIN(mads, float, mad)
CHAIN(expressions, float, PRODUCT_PLUS)
CHAIN(fmas, float, fma)

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
CHAIN(half2_mads, half2, mad)
CHAIN(half2_expressions, half2, PRODUCT_PLUS)
#endif
