// 10,000 instructions with no loop get two.
// given: small_stack
// spirv: 2 OpLoopMerge
#define TEN(step) step step step step step step step step step step
kernel void k(global uint *p, uint y) {
    uint x = p[0];
    TEN(TEN(TEN(x = (x * x + y) ^ x >> 3; x *= y; x = (x * x + y) ^ x >> 5; x *= y;)))
    p[0] = x;
}
