// Shapes that drivers' optimisers get wrong. OpenCL defines every result here, so `tuff doctor --full` runs
// the same lines with the workarounds on.
global ushort *shorts = (global ushort *)words;
global int *ints = (global int *)words;

PROBE(folded_zeros, as_uint(F(-0.0f) + 0.0f) == 0);
PROBE(folded_zeros, as_uint(F(-1) * 0.0f) == 0x80000000);
PROBE(misjudged_float_bits, ({ words[0] = 1; float x = (long)(words[zero] | 0x9a7350d7287f2d99) >> 57; ints[2] = (as_uint(x) & 0x7fffffff) >> 23; ints[zero + 2] == 132; }));
PROBE(loose_uint_to_float, as_uint((float)V(uint, 0x80000081)) == 0x4f000001);
PROBE(loose_uint_to_float, as_uint((float)V(uint, 0xc0000081)) == 0x4f400001);
#ifdef cl_khr_fp16
PROBE(unrounded_halves, ({ ints[1] = as_int((float)(half)F(2049)); ints[zero + 1] == as_int(2048.0f); }));
PROBE(merged_half_conversions, as_ushort((half)V(uint, 1 << 26)) == 0x7c00);
PROBE(merged_half_conversions, as_ushort((half)V(long, -70000)) == 0xfc00);
#endif
#ifdef cl_khr_fp64
PROBE(loose_double_rounding, trunc(D(0x1.fffffffffffffp51)) == 0x1.ffffffffffffep51);
PROBE(loose_double_rounding, rint(D(0x1.0000000000001p-1)) == 1);
#endif

PROBE(broken_swap16, ({ shorts[0] = 0x1234; ushort x = shorts[zero]; shorts[1] = x << 8 | x >> 8; shorts[zero + 1] == 0x3412; }));
PROBE(broken_swap16, ({ shorts[2] = 0x1234; shorts[3] = rotate(shorts[zero + 2], (ushort)8) + 1; shorts[zero + 3] == 0x3413; }));
PROBE(saturating_truncation, (uint)(ulong)F(0x1.00001p32f) + zero == 0x1000);
PROBE(negated_shift31, ({ ints[3] = 5; words[2] = (long)ints[zero + 3] << 31; words[zero + 2] == 0x280000000; }));
PROBE(lost_negation, max((int)abs(V(int, -9)), V(int, 4)) == 9);

// Work-items leave the loop in different rounds.
PROBE(leaky_loops, ({ uint x, round = zero; ints[zero] = 0; do { x = ints[round]; ints[round + 1] = x + 1; } while (round++ < id % 4); x == id % 4; }));
