// The fault is that the driver refuses the pipeline.
PROBE(broken_overflow_test, (ulong)V(uint, 0x10000) * V(uint, 0x10001) > UINT_MAX);
PROBE(broken_overflow_test, mad_sat(V(uchar, 16), V(uchar, 17), (uchar)0) == 255);
PROBE(broken_overflow_test, (ushort)USHRT_MAX / V(ushort, 256) < V(ushort, 257));
