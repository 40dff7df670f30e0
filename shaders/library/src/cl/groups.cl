// Sub-group and work-group functions. `op` is a SPIR-V opcode and `mode` a SPIR-V group operation; both are
// constants once inlined.

// Eight bytes for each sub-group.
local ulong *__group_exchange(void);

// The lanes below `count`.
static uint4 __lanes_below(uint count) {
    uint4 own = sub_sat((uint4)count, (uint4)(0, 32, 64, 96));
    return own < 32 ? ((uint4)1 << own) - 1 : ~0u;
}

// In the order of SPIR-V's built-in variables, from SubgroupEqMask on.
enum { LANES_EQUAL, LANES_AT_LEAST, LANES_ABOVE, LANES_AT_MOST, LANES_BELOW };

// The lanes whose numbers compare so with this one's.
uint4 __lane_mask(int kind) {
    uint4 below = __lanes_below(get_sub_group_local_id());
    uint4 through = __lanes_below(get_sub_group_local_id() + 1);
    uint4 every = __lanes_below(get_max_sub_group_size());
    return kind == LANES_EQUAL      ? through & ~below
           : kind == LANES_AT_LEAST ? every & ~below
           : kind == LANES_ABOVE    ? every & ~through
           : kind == LANES_AT_MOST  ? through
                                    : below;
}

uint __ballot_bit(uint4 ballot, uint lane) {
    uint2 pair = lane & 64 ? ballot.hi : ballot.lo;
    return (lane & 32 ? pair.y : pair.x) >> lane & 1;
}

uint __ballot_count(uint4 ballot, int mode) {
    uint end = mode == REDUCE ? get_max_sub_group_size() : get_sub_group_local_id() + (mode == INCLUSIVE);
    uint4 counts = popcount(ballot & __lanes_below(get_max_sub_group_size()) & __lanes_below(end));
    return counts.x + counts.y + counts.z + counts.w;
}

uint __ballot_lowest(uint4 ballot) {
    uint4 own = ballot & __lanes_below(get_max_sub_group_size());
    uint4 at = ctz(own) + (uint4)(0, 32, 64, 96);
    return own.x ? at.x : own.y ? at.y : own.z ? at.z : at.w;
}

uint __ballot_highest(uint4 ballot) {
    uint4 own = ballot & __lanes_below(get_max_sub_group_size());
    uint4 at = (uint4)(31, 63, 95, 127) - clz(own);
    return own.w ? at.w : own.z ? at.z : own.y ? at.y : at.x;
}

#define INTEGER_OPERATIONS(S, type)                                                                  \
    static u##S __combine_##type(int op, u##S a, u##S b) {                                           \
        return op == GROUP_IADD   ? a + b                                                            \
               : op == GROUP_IMUL ? a * b                                                            \
               : op == GROUP_SMIN ? __hw_smin_##type(a, b)                                           \
               : op == GROUP_UMIN ? __hw_umin_##type(a, b)                                           \
               : op == GROUP_SMAX ? __hw_smax_##type(a, b)                                           \
               : op == GROUP_UMAX ? __hw_umax_##type(a, b)                                           \
               : op == GROUP_AND  ? a & b                                                            \
               : op == GROUP_OR   ? a | b                                                            \
                                  : a ^ b;                                                           \
    }                                                                                                \
    static u##S __identity_##type(int op) {                                                          \
        const u##S ones = -1;                                                                        \
        return op == GROUP_UMIN || op == GROUP_AND ? ones                                            \
               : op == GROUP_SMIN                  ? ones >> 1                                       \
               : op == GROUP_SMAX                  ? ~(ones >> 1)                                    \
                                                   : op == GROUP_IMUL;                               \
    }                                                                                                \
    u##S __work_group_broadcast_##type(u##S x, int is_source) {                                      \
        local u##S *shared = (local u##S *)__group_exchange();                                       \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                \
        if (is_source)                                                                               \
            *shared = x;                                                                             \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                \
        return *shared;                                                                              \
    }
INTEGER_OPERATIONS(int, i32)
INTEGER_OPERATIONS(long, i64)

#define FLOAT_OPERATIONS(T, type)                                                                    \
    static T __combine_##type(int op, T a, T b) {                                                    \
        return op == GROUP_FADD   ? a + b                                                            \
               : op == GROUP_FMUL ? a * b                                                            \
               : op == GROUP_FMIN ? __hw_fmin_##type(a, b)                                           \
                                  : __hw_fmax_##type(a, b);                                          \
    }                                                                                                \
    static T __identity_##type(int op) {                                                             \
        return op == GROUP_FMIN ? INFINITY : op == GROUP_FMAX ? -INFINITY : op == GROUP_FMUL;        \
    }
FLOAT_OPERATIONS(float, f32)
FLOAT_OPERATIONS(double, f64)

// Whether the hardware's own reduction or scan might meet a denormal that it must not flush. Numbers above
// the limit are multiples of DBL_MIN, and so are their sums. A product may be tiny whatever its factors are.
static bool __may_flush(int op, double x) {
    if (!__restores_denormals())
        return false;
    return op == GROUP_FMUL || sub_group_any(__is_nonzero_up_to(x, DBL_MIN / DBL_EPSILON));
}

#define TYPE i32
#define T uint
#include "groups/arithmetic.h"
#define TYPE i64
#define T ulong
#include "groups/arithmetic.h"
#define TYPE f32
#define T float
#include "groups/arithmetic.h"
#define TYPE f64
#define T double
#define MAY_FLUSH __may_flush
#include "groups/arithmetic.h"
