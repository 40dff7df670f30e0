#include "check.h"

int copy_unrolled(int count) {
    int done = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
        case 0: do { done++;
        case 3: done++;
        case 2: done++;
        case 1: done++; } while (--rounds > 0);
    }
    return done;
}

// The loop has two ways in.
int tangled(int n) {
    int steps = 0;
    if (n & 1) goto odd;
even:
    n /= 2;
    steps++;
    if (n == 1) return steps;
    if (!(n & 1)) goto even;
odd:
    n = 3 * n + 1;
    steps++;
    goto even;
}

int classify(long n) {
    switch (n) {
        default: return 0;
        case -1: n += 10;
        case 1L << 40: return n & 15 ? 1 : 2;
        case 3 ... 9: break;
    }
    return 3;
}

int bump(int *counter) { return ++*counter; }

TEST {
    int id = get_global_id(0), one = V(int, 1);
    CHECK(copy_unrolled(id + one) == id + 1 && tangled(id % 2 ? 27 : 6) == (id % 2 ? 111 : 8));
    CHECK(classify(-one) == 1 && classify((long)one << 40) == 2 && classify(9 * one) == 3 && classify(10 * one) == 0);
    int sum = 0;
    for (int i = 0; i < 10; i++) {
        if (i == id) continue;
        for (int j = 0;; j++) {
            if (j == i) break;
            if (i == 9 && j == 2) goto out;
            sum++;
        }
    }
out:
    CHECK(sum == (id < 9 ? 38 - id : id == 9 ? 36 : 38));
    // What was loaded in the round that each work-item left in.
    for (int i = 0; i < 16; i++) MINE[i] = 100 + i;
    uchar last;
    for (volatile global uchar *next = MINE; (last = *next++) != 100 + id;) {}
    CHECK(last == 100 + id);
    int calls = 0;
    CHECK((zero && bump(&calls)) == 0 && (one || bump(&calls)) && (one ? bump(&calls) : bump(&calls)) == 1 && calls == 1);
    calls += bump(&calls);
    CHECK(calls == 4 && (bump(&calls), calls) == 5 && (zero ?: bump(&calls)) == 6 && (bump(&calls) ?: 0) == 7);
    CHECK(({ int square = id * id; if (square > 9) square = 9; square; }) == min(id * id, 9));
    sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) sum += i * id;
#pragma unroll 2
    do sum++; while (sum % 5);
    CHECK(sum == (6 * id / 5 + 1) * 5);
    goto skip;
    {
        int unset = 1;
    skip:
        unset = id;
        CHECK(unset == id);
    }

    // Nothing is read in the turn after a loop's last, where the address is null or far away.
    global const int *nowhere = zero ? (global int *)scratch : 0;
    global const uint *links = (global uint *)scratch + 63;
    int turns = 0;
    for (int i = 0; i < zero; i++)
        turns += nowhere[i];
    for (uint at = zero; at != UINT_MAX; turns++)
        at = ~links[at];
    CHECK(turns == 1);
}
