// OpenCL C 3.0: generic pointers, and variables at program scope.
#include "check.h"

global int numbers[4] = {10, 20, 30, 40};
global int *global third = &numbers[2];
global int visits[16];
typedef struct { int *pointer; } Holder;

static int space_of(int *pointer) { return to_global(pointer) ? 1 : to_local(pointer) ? 2 : to_private(pointer) ? 3 : 0; }

static int next(void) {
    static global int counts[16] = {0};
    return ++counts[get_global_id(0)];
}

TEST {
    local int shared[8];
    int own = 3, id = get_local_id(0);
    global int *mine = (global int *)MINE;
    *mine = 1, shared[id] = 2;

    int *all[] = {mine, &shared[id], &own, NULL};
    int *chosen = all[V(int, id % 3)];
    CHECK(space_of(chosen) == id % 3 + 1 && *chosen == id % 3 + 1);
    CHECK(space_of(all[V(int, 3)]) == 0);
    *chosen += 10;
    CHECK(*mine + shared[id] + own == 16);

    global Holder *holder = (global Holder *)(MINE + 16);
    holder[V(int, 0)].pointer = chosen;
    CHECK(holder->pointer == chosen && *holder->pointer == id % 3 + 11);

    CHECK(*third == 30 && third - numbers == 2);
    CHECK(visits[get_global_id(0)]++ == 0 && visits[get_global_id(0)] == 1);
    CHECK(next() == 1 && next() == 2);
}
