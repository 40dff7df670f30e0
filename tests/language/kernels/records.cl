#include "check.h"

typedef struct { char tag; int2 at; short list[3]; } item;
struct __attribute__((packed)) tight { char a; int b; long c; float2 d; };
struct mixed { int kind; union { uint word; struct { ushort low, high; }; uchar bytes[4]; float real; }; };

item changed(item copy, int by) {
    copy.at += by;
    copy.list[by] = 9;
    return copy;
}

item either(bool first, item a, global item *b) { return first ? a : *b; }

TEST {
    int one = V(int, 1);
    item a = {'a', (int2)(one, 2), {3, 4, 5}}, b = changed(a, one);
    CHECK(a.at.x == 1 && a.list[1] == 4 && b.tag == 'a' && SAME(b.at, (int2)(2, 3)) && b.list[1] == 9);
    CHECK(changed(changed(b, 2), 0).list[one + 1] == 9);
    global item *stored = (global item *)MINE;
    stored[1] = stored[0] = b;
    stored->tag = 'z';
    a = changed(stored[1], 0);
    CHECK(a.list[0] == 9 && stored[1].list[0] == 3 && either(!one, a, stored).tag == 'z' && either(one, a, stored).tag == 'a');
    a = (item){a.list[2], a.at.yx};
    CHECK(a.tag == 5 && a.at.x == 3 && a.list[2] == 0);

    global struct tight *t = (global struct tight *)(MINE + 65);
    struct tight own = {1, 0x01020304 * one, -2, (float2)(1, 2)};
    t[1] = own;
    t[1].b += one;
    t[1].d.y = 4;
    CHECK(MINE[65 + 21] == 1 && MINE[65 + 22] == 5 && MINE[65 + 25] == 1 && t[1].c == -2 && SAME(t[1].d, (float2)(1, 4)));

    struct mixed m = {.real = one};
    CHECK(m.kind == 0 && m.word == 0x3F800000 && m.high == 0x3F80 && m.bytes[one + 1] == 0x80);
    m.bytes[one] = 0x12;
    m.high++;
    CHECK(m.word == 0x3F811200);
}
