#include "check.h"

// Four neighbouring bytes are stored whole at every alignment, and those beside them are kept.
TEST {
    local uchar near[8][16];
    local uchar *row = near[get_local_id(0)];
    for (int at = V(int, 1); at < V(int, 6); at++) {
        vstore16((uchar16)9, 0, MINE);
        vstore16((uchar16)9, 0, row);
        vstore4((uchar4)(1, 2, 3, 4), 0, MINE + at);
        vstore4((uchar4)(1, 2, 3, 4), 0, row + at);
        CHECK(SAME(vload8(0, MINE + at - 1), (uchar8)(9, 1, 2, 3, 4, 9, 9, 9)));
        CHECK(SAME(vload8(0, row + at - 1), (uchar8)(9, 1, 2, 3, 4, 9, 9, 9)));
    }
}
