// The integer functions that read the same at every width, for signed S and unsigned U.

#define WIDTH (8 * (int)sizeof(U))
#define ALL_ONES ((U)-1)
// The end of S's range on the side of zero where x lies.
#define LIMIT_TOWARD(x) ((S)((x) >> (WIDTH - 1) ^ ALL_ONES >> 1))

S F(s_min)(S a, S b) { return HW(smin)(a, b); }
S F(s_max)(S a, S b) { return HW(smax)(a, b); }
U F(u_min)(U a, U b) { return HW(umin)(a, b); }
U F(u_max)(U a, U b) { return HW(umax)(a, b); }
S F(s_clamp)(S x, S low, S high) { return HW(smin)(HW(smax)(x, low), high); }
U F(u_clamp)(U x, U low, U high) { return HW(umin)(HW(umax)(x, low), high); }

U F(s_abs)(S x) { return HW(smax)(x, -(U)x); }
U F(u_abs)(U x) { return x; }
U F(s_abs_diff)(S a, S b) { return (U)HW(smax)(a, b) - (U)HW(smin)(a, b); }
U F(u_abs_diff)(U a, U b) { return HW(umax)(a, b) - HW(umin)(a, b); }

S F(s_hadd)(S a, S b) { return (a & b) + ((a ^ b) >> 1); }
U F(u_hadd)(U a, U b) { return (a & b) + ((a ^ b) >> 1); }
S F(s_rhadd)(S a, S b) { return (a | b) - ((a ^ b) >> 1); }
U F(u_rhadd)(U a, U b) { return (a | b) - ((a ^ b) >> 1); }

U F(u_add_sat)(U a, U b) { return a + HW(umin)(b, ~a); }
U F(u_sub_sat)(U a, U b) { return a - HW(umin)(a, b); }

S F(s_add_sat)(S a, S b) {
    S sum = (U)a + (U)b;
    return ((sum ^ a) & (sum ^ b)) < 0 ? LIMIT_TOWARD(a) : sum;
}

S F(s_sub_sat)(S a, S b) {
    S difference = (U)a - (U)b;
    return ((a ^ b) & (a ^ difference)) < 0 ? LIMIT_TOWARD(a) : difference;
}

U F(s_mad_hi)(S a, S b, U c) { return (U)F(s_mul_hi)(a, b) + c; }
U F(u_mad_hi)(U a, U b, U c) { return F(u_mul_hi)(a, b) + c; }

// The 1u keeps narrow operands from being promoted to int.
static U F(mul_lo)(U a, U b) { return 1u * a * b; }

U F(u_mad_sat)(U a, U b, U c) { return F(u_mul_hi)(a, b) ? ALL_ONES : F(u_add_sat)(F(mul_lo)(a, b), c); }

S F(s_mad_sat)(S a, S b, S c) {
    U low = F(mul_lo)(a, b) + (U)c;
    S high = F(s_mul_hi)(a, b) + (c >> (WIDTH - 1)) + (low < (U)c);
    return high == (S)low >> (WIDTH - 1) ? (S)low : LIMIT_TOWARD(high);
}

U F(rotate)(U x, U count) {
    uint n = count;
    return x << (n & (WIDTH - 1)) | x >> (-n & (WIDTH - 1));
}

static U F(low_bits)(uint count) { return count < WIDTH ? ((U)1 << count) - 1 : ALL_ONES; }
U F(bitfield_u_extract)(U x, uint offset, uint count) { return x >> offset & F(low_bits)(count); }
S F(bitfield_s_extract)(U x, uint offset, uint count) {
    return count ? (S)(x << (WIDTH - offset - count)) >> (WIDTH - count) : 0;
}
U F(bitfield_insert)(U x, U field, uint offset, uint count) {
    U mask = F(low_bits)(count) << offset;
    return x & ~mask | field << offset & mask;
}

#undef LIMIT_TOWARD
#undef ALL_ONES
#undef WIDTH
#undef TYPE
#undef S
#undef U
