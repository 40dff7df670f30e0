// One value in each pattern is hidden, and nothing in the last line.
// given: broken_swap16 broken_narrow_bit_count negated_shift31 broken_bit_product broken_overflow_test lost_negation unrounded_halves
// before: 0 xor
// after: 7 xor
kernel void k(global long *out, short a, int b, int c, uint d, uint e, float f) {
    out[0] = (ushort)(a << 8 | (ushort)a >> 8);
    out[2] = popcount(b);
    out[4] = (long)b << 31;
    out[6] = (b & 1) * c;
    out[8] = (ulong)d * e > UINT_MAX;
    out[10] = max((int)abs(b), c);
    vstore_half(f, 48, (global half *)out);
    out[14] = (d >> 8 | e << 8) + max(b * c, 3) + ((long)b << 30);
}
