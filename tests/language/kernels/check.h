// Two work-groups of 8 run each test, and every work-item has 256 zeroed bytes at MINE.
#define TEST kernel void test(global uint *lines, global uchar *scratch, int zero)
#define MINE (scratch + 256 * get_global_id(0))

// A line's word is 1 once its check has held, and greater if it ever has not.
#define CHECK(...) atomic_or(&lines[__LINE__], (__VA_ARGS__) ? 1u : 2u)
#define SAME(a, b) all((a) == (b))

// A value that the compiler cannot know, unless FOLD is defined.
#ifdef FOLD
#define V(type, value) ((type)(value))
#else
#define V(type, value) ((type)((type)(value) - (type)zero))
#endif
