// The first sum is there only for the fault to show.
global uint *uints = (global uint *)words;
#define MIX(x) ({ ulong sum = (x); (uint)(sum ^ sum >> 29); })
PROBE(broken_bit_product, ({ vstore4((ulong4)(3, 5, 6, 0x123456789), 0, words); uints[10] = MIX(min((long)(float)((long)same[3] >> 3) + (long)same[1], 0x8000L)); uints[12] = MIX(same[0] * (same[1] * (same[2] & 1))); !uints[zero + 12]; }));
