#define SET
#ifdef UNSET
a0
#elifdef SET
a1
#else
a2
#endif
#if 0
#if 1
#elifndef UNSET
#endif
#elifndef SET
b0
#elifndef UNSET
b1
#elifdef SET
b2
#endif
#define CALL(f, ...) f(0 __VA_OPT__(, (__VA_ARGS__)))
#define JOIN(a, ...) a ## __VA_OPT__(_more) end
#define NOTHING
CALL(g) CALL(g, 1, 2) CALL(g, NOTHING) JOIN(x) JOIN(x, 1)
__has_builtin(__builtin_mul_overflow) __has_builtin(__builtin_sparkle) __has_attribute(vector_size)
__has_extension(c_static_assert) __is_identifier(int) __is_identifier(name) __has_warning("-Wmultichar") __INCLUDE_LEVEL__
// gives:
a1 b1 g(0) g(0, (1, 2)) g(0) x end x_more end 1 0 1 1 0 1 1 0
