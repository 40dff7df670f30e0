// The macros and declarations that OpenCL C has without any header.

#define __STDC__ 1
#define __STDC_VERSION__ 199901L
// The form for a file whose time is not known.
#define __TIMESTAMP__ "??? ??? ?? ??:??:?? ????"
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define CL_VERSION_3_1 310
#define __ENDIAN_LITTLE__ 1
#define __bool_true_false_are_defined 1
#define NULL ((void *)0)
#define __kernel_exec(n, type) \
    __kernel __attribute__((work_group_size_hint(n, 1, 1))) __attribute__((vec_type_hint(type)))
#define kernel_exec(n, type) __kernel_exec(n, type)

#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define CHAR_MAX SCHAR_MAX
#define CHAR_MIN SCHAR_MIN
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 0xffffffff
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-0x7fffffffffffffffL - 1)
#define ULONG_MAX 0xffffffffffffffffUL

#define MAXFLOAT 0x1.fffffep127f
#define HUGE_VALF (__builtin_inff())
#define INFINITY (__builtin_inff())
#define NAN (__builtin_astype(0x7fffffff, float))
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MAX
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP +38
#define FLT_MAX_EXP +128
#define FLT_MIN_10_EXP -37
#define FLT_MIN_EXP -125
#define FLT_RADIX 2
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1.0p-126f
#define FLT_EPSILON 0x1.0p-23f
#define M_E_F 2.71828182846f
#define M_LOG2E_F 1.44269504089f
#define M_LOG10E_F 0.434294481903f
#define M_LN2_F 0.69314718056f
#define M_LN10_F 2.30258509299f
#define M_PI_F 3.14159265359f
#define M_PI_2_F 1.57079632679f
#define M_PI_4_F 0.785398163397f
#define M_1_PI_F 0.318309886184f
#define M_2_PI_F 0.636619772368f
#define M_2_SQRTPI_F 1.1283791671f
#define M_SQRT2_F 1.41421356237f
#define M_SQRT1_2_F 0.707106781187f

// Without doubles these are floats, like any constant that has no suffix.
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.1283791670955125739
#define M_SQRT2 1.4142135623730950488
#define M_SQRT1_2 0.707106781186547524401

#ifdef cl_khr_fp64
#define HUGE_VAL (__builtin_inf())
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP +308
#define DBL_MAX_EXP +1024
#define DBL_MIN_10_EXP -307
#define DBL_MIN_EXP -1021
#define DBL_RADIX 2
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1.0p-1022
#define DBL_EPSILON 0x1.0p-52
#endif

#ifdef cl_khr_fp16
#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP +4
#define HALF_MAX_EXP +16
#define HALF_MIN_10_EXP -4
#define HALF_MIN_EXP -13
#define HALF_RADIX 2
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1.0p-14h
#define HALF_EPSILON 0x1.0p-10h
#define M_E_H 2.7182818h
#define M_LOG2E_H 1.442695h
#define M_LOG10E_H 0.43429448h
#define M_LN2_H 0.69314718h
#define M_LN10_H 2.3025851h
#define M_PI_H 3.1415927h
#define M_PI_2_H 1.5707963h
#define M_PI_4_H 0.78539816h
#define M_1_PI_H 0.31830989h
#define M_2_PI_H 0.63661977h
#define M_2_SQRTPI_H 1.1283792h
#define M_SQRT2_H 1.4142136h
#define M_SQRT1_2_H 0.70710678h
#endif

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20

#define CLK_R 0x10B0
#define CLK_A 0x10B1
#define CLK_RG 0x10B2
#define CLK_RA 0x10B3
#define CLK_RGB 0x10B4
#define CLK_RGBA 0x10B5
#define CLK_BGRA 0x10B6
#define CLK_ARGB 0x10B7
#define CLK_INTENSITY 0x10B8
#define CLK_LUMINANCE 0x10B9
#define CLK_Rx 0x10BA
#define CLK_RGx 0x10BB
#define CLK_RGBx 0x10BC
#define CLK_DEPTH 0x10BD
#define CLK_DEPTH_STENCIL 0x10BE
#define CLK_sRGB 0x10BF
#define CLK_sRGBx 0x10C0
#define CLK_sRGBA 0x10C1
#define CLK_sBGRA 0x10C2
#define CLK_ABGR 0x10C3
#define CLK_SNORM_INT8 0x10D0
#define CLK_SNORM_INT16 0x10D1
#define CLK_UNORM_INT8 0x10D2
#define CLK_UNORM_INT16 0x10D3
#define CLK_UNORM_SHORT_565 0x10D4
#define CLK_UNORM_SHORT_555 0x10D5
#define CLK_UNORM_INT_101010 0x10D6
#define CLK_SIGNED_INT8 0x10D7
#define CLK_SIGNED_INT16 0x10D8
#define CLK_SIGNED_INT32 0x10D9
#define CLK_UNSIGNED_INT8 0x10DA
#define CLK_UNSIGNED_INT16 0x10DB
#define CLK_UNSIGNED_INT32 0x10DC
#define CLK_HALF_FLOAT 0x10DD
#define CLK_FLOAT 0x10DE
#define CLK_UNORM_INT24 0x10DF
#define CLK_UNORM_INT_101010_2 0x10E0
#define CLK_UNORM_INT_2_101010_EXT 0x10E5
#define CLK_UNSIGNED_INT10X6_EXT 0x10E6
#define CLK_UNSIGNED_INT12X4_EXT 0x10E7
#define CLK_UNSIGNED_INT14X2_EXT 0x10E8
#define CLK_UNORM_INT10X6_EXT 0x10E1
#define CLK_UNORM_INT12X4_EXT 0x10E9
#define CLK_UNORM_INT14X2_EXT 0x10EA
// The specification spells these both ways.
#define CLK_UNORM_10X6_EXT CLK_UNORM_INT10X6_EXT
#define CLK_UNORM_12X4_EXT CLK_UNORM_INT12X4_EXT
#define CLK_UNORM_14X2_EXT CLK_UNORM_INT14X2_EXT

#define __TUFF_BOX_COPIES(TO, FROM) \
    __attribute__((overloadable)) event_t async_work_group_copy_2D2D(TO void *, size_t, const FROM void *, size_t, \
        size_t, size_t, size_t, size_t, size_t, event_t); \
    __attribute__((overloadable)) event_t async_work_group_copy_3D3D(TO void *, size_t, const FROM void *, size_t, \
        size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t, event_t);
__TUFF_BOX_COPIES(__local, __global)
__TUFF_BOX_COPIES(__global, __local)
#undef __TUFF_BOX_COPIES

#if __OPENCL_C_VERSION__ >= 200
#define CLK_IMAGE_MEM_FENCE 4
#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
#define CLK_NULL_RESERVE_ID ((reserve_id_t)0)
#endif

#ifdef __opencl_c_device_enqueue
#define CL_COMPLETE 0
#define CL_RUNNING 1
#define CL_SUBMITTED 2
#define CL_QUEUED 3
#define CLK_SUCCESS 0
#define CLK_OUT_OF_RESOURCES (-5)
#define CLK_INVALID_ARG_SIZE (-51)
#define CLK_INVALID_EVENT_WAIT_LIST (-57)
#define CLK_EVENT_ALLOCATION_FAILURE (-100)
#define CLK_ENQUEUE_FAILURE (-101)
#define CLK_INVALID_QUEUE (-102)
#define CLK_INVALID_NDRANGE (-160)
#define CLK_DEVICE_QUEUE_FULL (-161)
#define CLK_NULL_QUEUE 0
#define CLK_NULL_EVENT ((clk_event_t)0)
#define CLK_ENQUEUE_FLAGS_NO_WAIT 0
#define CLK_ENQUEUE_FLAGS_WAIT_KERNEL 1
#define CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP 2
#define CLK_PROFILING_COMMAND_EXEC_TIME 1

typedef int kernel_enqueue_flags_t, clk_profiling_info;
typedef struct {
    uint __dimensions;
    size_t __offset[3], __global_size[3], __local_size[3];
} ndrange_t;

#define __TUFF_RANGES(n, T, ALL) \
    static __attribute__((overloadable)) ndrange_t ndrange_##n##D(T __o, T __g, T __l) { \
        return (ndrange_t){n, {ALL(__o)}, {ALL(__g)}, {ALL(__l)}}; \
    } \
    static __attribute__((overloadable)) ndrange_t ndrange_##n##D(T __g, T __l) { \
        return (ndrange_t){n, {0}, {ALL(__g)}, {ALL(__l)}}; \
    } \
    static __attribute__((overloadable)) ndrange_t ndrange_##n##D(T __g) { return (ndrange_t){n, {0}, {ALL(__g)}}; }
#define __TUFF_ONE(x) x
#define __TUFF_TWO(x) x[0], x[1]
#define __TUFF_THREE(x) x[0], x[1], x[2]
__TUFF_RANGES(1, size_t, __TUFF_ONE)
__TUFF_RANGES(2, const size_t *, __TUFF_TWO)
__TUFF_RANGES(3, const size_t *, __TUFF_THREE)
#endif

#ifdef cl_khr_cooperative_matrix
#define CLK_COOPERATIVE_MATRIX_SCOPE_SUBGROUP 3
#define CLK_COOPERATIVE_MATRIX_A 0
#define CLK_COOPERATIVE_MATRIX_B 1
#define CLK_COOPERATIVE_MATRIX_ACCUMULATOR 2
#define CLK_COOPERATIVE_MATRIX_LAYOUT_ROW_MAJOR 0
#define CLK_COOPERATIVE_MATRIX_LAYOUT_COLUMN_MAJOR 1
#define CLK_COOPERATIVE_MATRIX_OPERAND_NONE 0
#define CLK_COOPERATIVE_MATRIX_OPERAND_SATURATING_ACCUMULATION 0x10
#endif
