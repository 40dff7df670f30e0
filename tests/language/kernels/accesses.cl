#include "check.h"

typedef struct { float x, y, vx, vy; } particle;

// Accesses that the passes join, and indices that they take apart.
TEST {
    global particle *p = (global particle *)MINE;
    p[zero] = (particle){1, 2, 3, V(float, 4)};
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    p->x = 10;
    p->y = p->vy;
    p->vx += p->x;
    CHECK(p[zero].x == 10 && p[zero].y == 4 && p[zero].vx == 13);

    global uchar *bytes = MINE + 16;
    bytes[0] = 7;
    uchar before = bytes[2];
    bytes[1] = 9;
    CHECK(before == 0 && bytes[0] == 7 && *(global ushort *)bytes == 0x907);

    int own[16];
    local int shared[8][16];
    local int *near = shared[get_local_id(0)];
    global int *far = (global int *)MINE + 16;
    for (int i = zero; i < 16; i++) own[i] = near[i] = far[i] = 100 + i;
    int time = V(int, 1700000005), early = V(int, -1999999993);
    long late = V(long, 1700000000003);
    CHECK(own[time - 1700000000] == 105 && near[time - 1700000000] == 105 && far[time - 1700000000] == 105);
    CHECK(own[early + 2000000000] == 107 && near[early + 2000000000] == 107 && far[early + 2000000000] == 107);
    CHECK(own[late - 1700000000000] == 103 && near[1700000000012 - late] == 109);
}
