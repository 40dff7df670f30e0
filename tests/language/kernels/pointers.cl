#include "check.h"

typedef uint __attribute__((may_alias)) word;
typedef uchar4 __attribute__((may_alias)) quad;
struct views { global int *far; local int *near; int *own; };

void swap(int *a, int *b) {
    int kept = *a;
    *a = *b;
    *b = kept;
}

int total(struct views v) { return *v.far + *v.near + *v.own; }

TEST {
    int one = V(int, 1), x = 1, y = 2, grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int *chosen = one ? &y : &x, *list[] = {&x, &y, grid[1]}, **cursor = list, (*row)[3] = grid;
    *chosen += 10;
    swap(list[zero], cursor[one + 1] + one);
    CHECK(x == 5 && y == 12 && row[one][1] == 1 && (*++row)[2] == 6 && 1[*row] == 1);
    CHECK(&grid[1][one] - grid[0] == 4 && row - grid == 1 && grid[0] < grid[one] && chosen != &x && chosen == list[one]);

    local int shared[8];
    global int *far = (global int *)MINE, *none = zero ? far : 0;
    local int *near = shared + get_local_id(0), *first = shared;
    *near = 20;
    far[2] = 300;
    struct views v = {far + 3, near, chosen};
    v.far--;
    CHECK(total(v) == 332 && !none && far && first && chosen && none != far);
    CHECK((global int *)((uintptr_t)far + 8) == v.far && (size_t)far % 128 == 0 && (global char *)v.far - (global char *)far == 8);

    ulong own[2] = {0x0807060504030201 * one, 0};
    ((uchar *)own)[8 + one] = ((word *)own)[one] >> 8;
    ((local uchar *)near)[one] = 1;
    ((global quad *)far)[one] = ((quad *)own)[zero].wzyx;
    CHECK(own[1] == 0x600 && *near == 276 && far[1] == 0x01020304);
}
