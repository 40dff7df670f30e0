// Only the last count is checked. The rest is there for the fault to show.
global uint *uints = (global uint *)words;
global ushort *shorts = (global ushort *)words;
global ushort *same_shorts = (global ushort *)same;
#define MIX(x) ({ ulong sum = (x); (uint)(sum ^ sum >> 29); })
PROBE(broken_narrow_bit_count, ({ shorts[0] = 0x81f3; long4 n = convert_long4(popcount(convert_long4_sat_rtz(convert_float4(vload4(1, same_shorts))))); long4 t = convert_long4(convert_short4((convert_uint4(n) % 256 * 256) ^ (convert_uint4(n) / 256 % 256))); uints[8] = MIX((ulong)t.s0 + (ulong)t.s1 * 3 + (ulong)t.s2 * 5 + (ulong)t.s3 * 7); uints[12] = MIX(popcount((short)same_shorts[0])); uints[zero + 12] == 8; }));
