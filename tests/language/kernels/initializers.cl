#include "check.h"

struct point { int x, y; };
struct shape { char name[6]; struct point corners[2]; union { short narrow; long wide; }; };

constant struct shape shapes[] = {{"box", 1, 2, 3, 4, 5}, [2] = {.wide = -1, .corners[1].y = 7}};
constant int squares[] = {0, 1, 4, 9};
constant float4 weights[2] = {(float4)(1, 2, 3, 4), 0.5f};

#define EIGHT(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7

TEST {
    int one = V(int, 1);
    CHECK(sizeof shapes == 96 && shapes[zero].name[2] == 'x' && shapes[zero].corners[1].x == 3 && shapes[zero].narrow == 5);
    CHECK(shapes[one].wide == 0 && shapes[one + 1].wide == -1 && shapes[one + 1].corners[one].y == 7);
    CHECK(squares[one + 2] == 9 && weights[one].w == 0.5f && weights[zero].z == 3 && "text"[one] == 'e');
    for (int round = 0; round < 2; round++) {
        struct shape s = {.corners = {[1] = {one, 2}}, 8, .name = "abcdef"};
        int grid[3][2] = {1, 2, {one}, [2][1] = 6}, large[600] = {[300] = one};
        CHECK(s.name[5] == 'f' && s.corners[0].y == 0 && s.corners[1].x == 1 && s.narrow == 8);
        CHECK(grid[0][one] == 2 && grid[1][zero] == 1 && grid[1][one] == 0 && grid[2][zero] == 0 && grid[2][one] == 6);
        CHECK(large[300 * one] == 1 && large[599 * one] == 0);
        s.corners[0].y = grid[1][one] = large[599 * one] = 5;
    }
    struct point p = {one, 2}, pair[] = {p, 3, 4};
    char text[] = "a\tb";
    CHECK(sizeof pair == 16 && pair[zero].y == 2 && pair[one].x == 3 && sizeof text == 4 && text[one] == 9 && !text[3]);
    const short table[80] = {EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56), EIGHT(-8)};
    CHECK(table[50 * one] == 50 && table[65 * one] == -7 && table[79 * one] == 0);
    int literal = (int[]){4, 5, one}[one];
    CHECK(literal == 5);
}
