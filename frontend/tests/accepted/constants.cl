#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define IS(value, type) _Static_assert(__builtin_types_compatible_p(__typeof__(value), type), #value)
#define HOLDS(claim) _Static_assert(claim, #claim)

IS(2147483647, int); IS(2147483648, long); IS(0x80000000, uint); IS(0x100000000, long); IS(1u, uint);
IS(0xFFFFFFFFFFFFFFFF, ulong); IS(1lu, ulong); IS('a', int); IS(1.0, double); IS(1.f, float); IS(1.0h, half);
IS((char)1 + (char)1, int); IS(1u + 1l, long); IS(1ul + 1.0f, float); IS((uchar)1 << 1l, int); IS(1.0h + 1, half);
IS(1 < 2.0, int); IS((double2)0 < 1.0, long2); IS(!(uchar4)0, char4); IS(1 ? 1 : 1.0f, float); IS(sizeof 1, size_t);

HOLDS(010 == 8 && 0b101 == 5 && '\377' == -1 && '\x41' == 'A' && '\n' == 10);
HOLDS(-7 / 2 == -3 && -7 % 2 == -1 && (1 << 33) == 2 && -1 > 0u && (uchar)-1 == 255 && (bool)256 == 1);
HOLDS((int)0x1.8p3f == 12 && (int)1e2 == 100);
HOLDS((long)(float)16777217 == 16777216); // (only Tuff)
HOLDS(sizeof "a" "bc" == 4 && sizeof(float3) == 16 && vec_step(char3) == 4 && _Alignof(long16) == 128);
HOLDS(INT_MIN < 0 && sizeof(INT_MIN) == 4 && LONG_MAX == (long)(ULONG_MAX >> 1) && __OPENCL_C_VERSION__ == 120);

enum small { A, B = A + 5, C };
enum wide { HUGE = 1L << 40, MORE };
enum __attribute__((packed)) tiny { T = -100 };
HOLDS(C == 6 && sizeof(enum small) == 4 && sizeof(enum wide) == 8 && MORE - HUGE == 1 && sizeof(enum tiny) == 1);

constant int size = 3;
kernel void sized(global int *out) {
    const int twice = 2 * size;
    int a[twice + 1];
    HOLDS(sizeof a == 28);
    switch (*out) { case twice: *out = _Generic(1.0f, int: 1, float: 2, default: 3); }
}
