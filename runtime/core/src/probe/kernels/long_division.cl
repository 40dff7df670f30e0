// The driver may also refuse the pipeline.
const ulong4 large = (ulong4)(0x9e3779b97f4a7c15, 0x1000000000000001, 3, 0xffffffff80000001);
const ulong4 offset = 0x6cd8ac0fc72cdc81;
// Tuff divides by constants itself. This one only the driver knows.
const ulong seven = 6 + get_local_size(2);
PROBE(broken_long_division, ({ vstore4(large, 0, words); vstore4(vload4(zero, words) / seven + offset, 0, words); all(vload4(zero, words) == large / 7 + offset); }));
