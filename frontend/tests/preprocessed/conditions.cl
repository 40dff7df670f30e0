#define ON 1
#define HAS_ON defined(ON)
#define pick(a, b) b
#if -1 < 0u || 0 && 1 / 0
wrong
#elif HAS_ON && !defined OFF && (1 ? 2 : 1 / 0) == 2 && 'a' == 97 && -7 / 2 == -3 && -8 >> 1 == -4
first
#elif 1 / 0
#else
#error not reached
#endif
#if 0
It's skipped, "even
#if nonsense (
#unknown
#else
#endif
/*
#else
*/
#elif 0xFFFFFFFF > 0 && 0xFFFFFFFF + 1 == 1L << 32 && unknown == 0 && true
second
#endif
pick(1,
#ifdef ON
  third
#else
  wrong
#endif
)
#
#if __has_include("once.h") && !__has_include(<absent.h>) && __has_builtin(__builtin_clz) && !__has_attribute(fly)
fourth
#endif
// gives:
first second third fourth
