#include "check.h"

TEST {
    char c = V(char, -128);
    uchar u = V(uchar, 200);
    short s = V(short, -300);
    int i = V(int, -7);
    uint w = V(uint, 0x80000001);
    long l = V(long, -0x123456789);
    CHECK(u + u == 400 && (uchar)(u + u) == 144 && -c == 128 && ~u == -201 && (char)u == -56);
    CHECK(i / 2 == -3 && i % 2 == -1 && 7 % i == 0 && 8 / i == -1 && w / 3 == 0x2AAAAAAB && w % 10 == 9);
    CHECK(l / 16 == -0x12345678 && l % 16 == -9 && (ulong)l / 0x100000000 == 0xFFFFFFFE);
    CHECK(i >> 1 == -4 && w >> 31 == 1 && w << 1 == 2 && l >> 32 == -2 && u << 8 == 51200);
    CHECK(V(int, 1) << V(int, 33) == 2 && V(long, 1) << V(int, 65) == 2 && w >> i == 0x40);
    CHECK(i > w && i < (long)w && (w + w) == 2 && (ulong)i == 0xFFFFFFFFFFFFFFF9 && (long)w == 0x80000001);
    CHECK((s & 0xFF) == 0xD4 && (s | 1) == -299 && (s ^ s) == 0 && (ushort)s == 65236 && (int)l == -0x23456789);
    u += 100;
    c--;
    s *= 300;
    CHECK(u == 44 && c == 127 && s == -24464);
    u <<= 9;
    i /= 2.5f;
    w -= l;
    CHECK(u == 0 && i == -2 && w == 0xA345678A);
    CHECK(i++ == -2 && ++i == 0 && i-- == 0 && i == -1);
    bool b = V(int, 256), flags[2] = {l, 0};
    b += b;
    CHECK(b == 1 && flags[zero] + flags[zero + 1] == 1 && !b == 0 && -b == -1 && (float)b == 1.0f);
    enum { SMALL = -1, LARGE = 1L << 40 } e = zero ? SMALL : LARGE;
    CHECK(e >> 40 == 1 && sizeof e == 8);
}
