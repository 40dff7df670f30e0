// Inline PTX. The values are worked out from NVIDIA's description of each instruction.
#include "check.h"

#define OP(text, ...) ({ uint result; asm(text : "=r"(result) : __VA_ARGS__); result; })
#define R(value) "r"(V(uint, value))

TEST {
    // The tables of a ^ b ^ c, of the majority, and of a ? b : c.
    CHECK(OP("lop3.b32 %0, %1, %2, %3, 0x96;", R(0xf0f0), R(0xcc00), R(0xaa0a)) == 0x96fa);
    CHECK(OP("lop3.b32 %0, %1, %2, %3, %4;", R(0xf0), R(0xcc), R(0xaa), "i"(0xe8)) == 0xe8);
    CHECK(OP("lop3.b32 %0, %1, %2, %3, 202;", R(0xffff0000), R(0x12345678), R(0x9abcdef0)) == 0x1234def0);
    CHECK(OP("prmt.b32 %0, %1, 0, 0x0123;", R(0x11223344)) == 0x44332211);
    CHECK(OP("prmt.b32 %0, %1, %2, %3;", R(0x11223344), R(0x80667755), R(0xf874)) == 0xff008055);
    CHECK(OP("shf.r.wrap.b32 %0, %1, %2, %3;", R(0x11223344), R(0x55667788), R(40)) == 0x88112233);
    CHECK(OP("shf.l.wrap.b32 %0, %1, %2, 8;", R(0x11223344), R(0x55667788)) == 0x66778811);
    CHECK(OP("shf.r.clamp.b32 %0, %1, %2, %3;", R(1), R(2), R(40)) == 2);
    CHECK(OP("shl.b32 %0, %1, %2;", R(1), R(32)) == 0 && OP("shl.b32 %0, %1, 31;", R(1)) == 0x80000000);
    CHECK(OP("shr.s32 %0, %1, %2;", R(-8), R(99)) == -1 && OP("shr.u32 %0, %1, %2;", R(-8), R(99)) == 0);
    CHECK(OP("bfe.u32 %0, %1, 8, %2;", R(0x11223344), R(12)) == 0x233);
    CHECK(OP("mul.hi.s32 %0, %1, %2;", R(-2), R(3)) == -1 && OP("mul.hi.u32 %0, %1, %2;", R(-2), R(3)) == 2);
    CHECK(OP("add.s32 %0, %1, -1; // one less\n not.b32 %0, %0;", R(1)) == 0xffffffff);

    ulong sum = V(ulong, 7);
    asm("mul.wide.u32 %0, %1, %2;\n\tmad.lo.u64 %0, %0, 2, %3;" : "+l"(sum) : R(0x80000000), R(4), "l"(sum));
    CHECK(sum == 0x400000007);
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %1; mov.b64 %0, {high, low}; }" : "=l"(sum) : "l"(sum));
    CHECK(sum == 0x700000004);
    float2 pair = (float2)(V(float, 1), 2);
    asm("xor.b32 %0, %0, 0x80000000;" : "+f"(pair.y));
    CHECK(pair.x == 1 && pair.y == -2);

    global float *total = (global float *)MINE;
    float old;
    int evaluated = zero;
    asm volatile("red.global.add.f32 [%0], %1;" : : "l"(total + evaluated++), "f"(1.5f) : "memory");
    asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(total), "f"(2.0f) : "memory");
    CHECK(old == 1.5f && *total == 3.5f && evaluated == 1);
    int asm = evaluated;
    CHECK(asm == 1);
}
