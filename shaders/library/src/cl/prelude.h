// What every file of the library may assume.
//
// The lowering splits vectors, so a built-in is a scalar function named __NAME_T: NAME is its name in
// OpenCL.std and T its first operand's type. __NAME_T_fast replaces it under unsafe math, and
// __NAME_T_exact where divide and sqrt must be correctly rounded. A function that is not static is
// such an entry point.
//
// The numbers that the library shares with the rest of Tuff are macros from abi/src/header.rs, which
// also declares `__quirk_NAME()` for each of the device's quirks.
//
// Here `/` and casts are the hardware's own, and nothing is contracted or reassociated. A `.h` file in
// a subfolder is a template, included once for each type with the macros that its `.cl` file sets.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

// The instance of `name` for the type being compiled.
#define F(name) PASTE(__##name##_, TYPE)
#define HW(name) PASTE(__hw_##name##_, TYPE)
#define HAS(fact) PASTE(__has_##fact##_, TYPE)()

#include "rounding_modes.h"

// Hardware operations, with Vulkan's precision and edge cases, and facts about the target. The
// lowering defines them all, and folds the facts before it checks which types a kernel needs.
#define DECLARE_FLOAT(T, type)                                                                       \
    T __hw_fabs_##type(T), __hw_floor_##type(T), __hw_ceil_##type(T), __hw_trunc_##type(T);          \
    T __hw_rint_##type(T), __hw_sqrt_##type(T), __hw_rsqrt_##type(T);                                \
    T __hw_fmin_##type(T, T), __hw_fmax_##type(T, T), __hw_fma_##type(T, T, T);                      \
    int __has_fused_fma_##type(void), __has_denormals_##type(void);                                  \
    int __has_round_to_even_##type(void), __has_exact_divide_sqrt_##type(void);
DECLARE_FLOAT(half, f16)
DECLARE_FLOAT(float, f32)
DECLARE_FLOAT(double, f64)

#define DECLARE_INTEGER(S, type)                                                                     \
    S __hw_smin_##type(S, S), __hw_smax_##type(S, S);                                                \
    u##S __hw_umin_##type(u##S, u##S), __hw_umax_##type(u##S, u##S);
DECLARE_INTEGER(char, i8)
DECLARE_INTEGER(short, i16)
DECLARE_INTEGER(int, i32)
DECLARE_INTEGER(long, i64)

float __hw_exp2_f32(float), __hw_log2_f32(float), __hw_sin_f32(float), __hw_cos_f32(float);
int __hw_smulhi_i32(int, int);
int __hw_sdot_i32(uint, uint), __hw_udot_i32(uint, uint), __hw_sudot_i32(uint, uint);
uint __hw_umulhi_i32(uint, uint), __hw_bit_reverse_i32(uint);
ulong __hw_umulhi_i64(ulong, ulong);
int __hw_popcount_i32(uint), __hw_find_msb_i32(uint), __hw_find_lsb_i32(uint);
float __hw_unpack_half(uint);
uint __hw_pack_half(float);
int __has_dot_product(void), __has_clusters(void), __has_wide_products(void);
int __has_accurate_exp2(void), __has_narrow_sub_groups(void), __finite_math(void);
// Whether the lowering restores the double denormals that the hardware flushes.
int __restores_denormals(void);

// Shared by the math functions and the conversions.
ushort __f32_to_half(float x, int mode);
half __convert_f16_f32(float x, int mode, int saturate);
float __round_and_pack_f32(bool negative, int exponent, uint significand, int mode);
double __round_and_pack_f64(bool negative, int exponent, ulong significand, int mode);

// Whether 0 < |x| <= limit, even on hardware that reads a denormal x as zero. Taking one from the bits
// turns a zero into a NaN, which is below nothing.
static bool __is_nonzero_up_to(double x, double limit) {
    return __hw_fabs_f64(as_double(as_ulong(x) - 1)) < limit;
}
