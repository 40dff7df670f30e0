// The extensions of GNU C.
#include "check.h"

typedef uint four __attribute__((vector_size(16)));
typedef float __attribute__((__vector_size__(4 * sizeof(float)))) floats;
typedef unsigned byte __attribute__((mode(QI)));
typedef struct { int x, y; } Point;
typedef union { int whole; float real; } Either;
enum Small : uchar { LAST = 255 };

constant int steps[] = {[0 ... 3] = 7, 8, [2] = 1, [6 ... 7] = -1};
__extension__ static int twice(int x) __asm__("doubled");
static int twice(int x) { return 2 * x; }

#define FIRST_SET(x) ({ __label__ found; int bit; for (bit = 0; bit < 32; bit++) if ((x) >> bit & 1) goto found; found: bit; })

TEST {
    CHECK(sizeof steps == 32 && steps[V(int, 1)] == 7 && steps[2] == 1 && steps[4] == 8 && steps[5] == 0 && steps[7] == -1);
    int calls = zero;
    int once[5] = {[1 ... 3] = ++calls};
    CHECK(calls == 1 && once[0] == 0 && once[1] == 1 && once[3] == 1 && once[4] == 0);
    Point grid[2][3] = {[0 ... 1][0 ... 2] = {calls, 2}, [0][0] = {5}, [1][1 ... 2].y = 9};
    CHECK(grid[0][0].y == 0 && grid[0][2].x == 1 && grid[1][0].y == 2 && grid[1][1].x == 1 && grid[1][1].y == 9);
    Point old = {y: 3, x: 4};
    int bare[3] = {[2] 6};
    CHECK(old.x == 4 && old.y == 3 && bare[2] == 6);

    four a = {1, 2, V(uint, 3), 4}, brief = {V(uint, 0x3f800000)};
    a[1] += 5;
    CHECK((a + a)[2] == 6 && (a << 1)[1] == 14 && (a > 2)[3] == -1 && brief[1] == 0);
    CHECK(((floats)brief)[0] == 1.0f && sizeof(byte) == 1 && (byte)-1 == 255 && sizeof(enum Small) == 1);
    CHECK(((Either)V(float, 2.0f)).whole == 0x40000000);

    __auto_type inferred = V(short, 3);
    const __auto_type pointer = &inferred;
    CHECK(sizeof inferred == 2 && *pointer == 3 && twice(inferred) == 6);
    CHECK(FIRST_SET(V(int, 8)) + FIRST_SET(V(int, 2)) == 4);

    int hidden = V(int, 4), copy;
    __asm__ volatile("" : "+r"(hidden));
    __asm__("" : "=r"(copy) : "0"(hidden + 1));
    __asm__ __volatile__("" ::: "memory");
    CHECK(hidden == 4 && copy == 5);

    __attribute__((aligned(16))) int total = 0;
    __extension__ int step = 2;
    __attribute__((unused)) gather: for (int i = 0; i < 3; i++) total += step;
    CHECK(total == 6);
}
