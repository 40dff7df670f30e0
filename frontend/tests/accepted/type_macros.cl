#define IS(type, other) _Static_assert(__builtin_types_compatible_p(type, other), #type)
IS(__SIZE_TYPE__, size_t);
IS(__PTRDIFF_TYPE__, ptrdiff_t);
IS(__UINTPTR_TYPE__, uintptr_t);
IS(__INT16_TYPE__, short);
IS(__UINT8_TYPE__, uchar);
IS(__UINT_FAST32_TYPE__, uint);
IS(__INT_LEAST64_TYPE__, long);
IS(__typeof__(__UINT32_MAX__), uint);
IS(__typeof__(__UINT16_MAX__), int);
IS(__typeof__(__SIZE_MAX__), ulong);
IS(__typeof__(__FLT_MAX__), float);
_Static_assert(__INT_MAX__ == INT_MAX && __LONG_MAX__ == LONG_MAX && __SCHAR_MAX__ == 127 && __SIZE_MAX__ == ULONG_MAX, "");
_Static_assert(__SIZEOF_LONG__ * __CHAR_BIT__ == __LONG_WIDTH__ && __SIZEOF_INT__ == 4 && __LP64__, "");
_Static_assert(__FLT_MANT_DIG__ == FLT_MANT_DIG && __DBL_MIN_EXP__ == DBL_MIN_EXP, "");
_Static_assert(__FLT_EPSILON__ == FLT_EPSILON && __DBL_MAX__ == DBL_MAX && __FLT_DENORM_MIN__ == 0x1p-149f, ""); // (only Tuff)
_Static_assert(__builtin_strlen("four") == 4 && __builtin_ctz(8) == 3 && __builtin_rotateleft8(0x81, 1) == 3, "");
constant float folded[] = {__builtin_fabsf(-1), __builtin_copysignf(2, -0.0f), __builtin_isnan(__builtin_nanf(""))};
constant int caf\u00e9 = 1;
kernel void k(global int *out) { *out = café; }
