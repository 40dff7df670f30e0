// The built-ins of GCC and clang for floating point and memory.
#include "check.h"

typedef struct { short low, high; } Halves;

TEST {
    float x = V(float, 2.5f), whole;
    int exponent;
    CHECK(__builtin_nearbyintf(x) == 2 && __builtin_lroundf(-x) == -3 && __builtin_lrintf(x) == 2);
    CHECK(__builtin_ldexpf(x, 2) == 10 && __builtin_scalbnf(x, -1) == 1.25f && __builtin_ilogbf(x) == 1);
    CHECK(__builtin_frexpf(x, &exponent) == 0.625f && exponent == 2);
    CHECK(__builtin_modff(x, &whole) == 0.5f && whole == 2);
    CHECK(fabs(__builtin_powif(x, 2) - 6.25f) < 1e-4f && __builtin_fmaxf(x, 1) == x && __builtin_ceilf(x) == 3);
    CHECK(__builtin_isgreater(x, 2) && !__builtin_islessgreater(x, NAN) && __builtin_isunordered(x, NAN));
    CHECK(__builtin_isinf_sign(-x * INFINITY) == -1 && __builtin_signbitf(-x) && __builtin_isnan(x + __builtin_nanf("")));
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, x) == 2 && __builtin_fpclassify(0, 1, 2, 3, 4, x - x) == 4);
    CHECK(SAME(__builtin_elementwise_roundeven((float2)(x, 3.5f)), (float2)(2, 4)) && __builtin_elementwise_abs(-x) == x);
    CHECK(__builtin_bit_cast(uint, x) == 0x40200000 && __builtin_bit_cast(Halves, x).high == 0x4020);

    char text[12] = "abcdef", other[12] = "abcx";
    CHECK(__builtin_strlen(text) == 6 && __builtin_strcmp(text, other) < 0 && __builtin_strncmp(text, other, V(int, 3)) == 0);
    CHECK(__builtin_memcmp(other, text, V(int, 4)) > 0 && __builtin_memcmp(text, other, V(int, 0)) == 0);
    CHECK((char *)__builtin_memchr(text, 'c', V(int, 6)) == text + 2 && !__builtin_memchr(text, 'f', V(int, 5)));
    __builtin_memmove(text + 1, text, V(int, 4));
    CHECK(text[0] == 'a' && text[1] == 'a' && text[4] == 'd' && text[5] == 'f');
    __builtin_memmove(text, text + 2, V(int, 4));
    CHECK(text[0] == 'b' && text[2] == 'd' && text[3] == 'f');
    CHECK((char *)__builtin_mempcpy(other, text, 2) == other + 2 && other[1] == 'c');
    __builtin_bzero(other, V(int, 3));
    CHECK(other[2] == 0 && other[3] == 'x');

    CHECK(__builtin_strchr(__builtin_strcpy(other, "left"), 'f') == other + 2 && !__builtin_strchr(other, 'x'));
    CHECK(__builtin_strncpy(other, "a", 3)[0] == 'a' && other[2] == 0 && other[3] == 't');
    CHECK(__builtin_copysignf(x, -0.0f) == -2.5f && __builtin_fabsf(-x) == x);

    global int *mine = (global int *)MINE;
    __builtin_nontemporal_store(7, mine);
    CHECK(__builtin_nontemporal_load(mine) == 7 && __builtin_is_aligned(mine, 16));
    CHECK(*(int *)__builtin_assume_aligned(&exponent, 4) == 2 && __builtin_LINE() == __LINE__);
    __builtin_prefetch(text, 0, 3);
    if (zero) __builtin_trap();
}
