// Single operations that drivers make in ways that OpenCL allows, and that Tuff's library must know of.

// Each gives either the right one or, where denormals are flushed, zero.
PROBE(unflushed_min_max, as_uint(fmax(F(0x1p-140f), F(0x1p-141f))) != 0x100 && as_uint(fmin(F(0x1p-140f), F(0x1p-141f))) != 0x200);
PROBE(unflushed_min_max, as_uint(fmax(F(-0x1p-140f), F(-0x1p-141f))) != 0x80000200);

#ifdef cl_khr_fp16
// The half makes the shader ask for its denormals.
PROBE(unflushed_exact_floats, ({ words[0] = as_ushort((half)F(3) * (half)F(5)); float x = F(0x1p-70f); as_uint(x * x) == as_uint(fma(x, F(0x1.000002p-70f), F(0))); }));
#endif

for (uint step = 0; step < 16; step++) {
    float x = (id * 16 + step) * (2.0f / (ITEMS * 16 - 1)) - 1;
    PROBE(loose_exp2, abs_diff(as_int(native_exp2(x)), as_int(exp2(x))) < 3);
}

// It comes last, since it uses up the iterations of all loops.
PROBE(loop_limit, id || ({ uint x = zero; for (uint round = zero; round < 66000; round++) x = x * 3 + 1; x == 0x26b06120; }));
