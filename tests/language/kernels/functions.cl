#include "check.h"

__attribute__((noinline)) uchar narrow(char a, bool negate, float8 v) { return (negate ? -a : a) + (int)v.s7; }
__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(global uchar *x) { return 3; }
__attribute__((overloadable)) int kind(int2 x) { return 4; }
int later(int row[3]);
int plus_two(int n) { n += 2; return n; }

kernel void store(global uchar *to, int value) { *to = value; }

TEST {
    int one = V(int, 1), row[3] = {1, 2, 3};
    CHECK(narrow(V(char, 3), one, (float8)(1.5f)) == 254 && plus_two(one) == 3 && one == 1 && later(row) == 3 && row[0] == 0);
    CHECK(kind((short)one) == 1 && kind(1.0f) == 2 && kind(scratch) == 3 && kind((int2)one) == 4);
    store(MINE, 7);
    CHECK(*MINE == 7);
}

int later(int *row) {
    *row = 0;
    return row[2];
}
