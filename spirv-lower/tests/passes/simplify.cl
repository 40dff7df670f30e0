// Conversions and sums stay exact for the driver, and a product is fused with its sum.
// spirv: 1 OpConvertSToF
// spirv: 1 OpConvertFToS
// spirv: 1 Fma
// spirv: 3 NoContraction
kernel void k(global float *out, int i, float x) { *out = as_float((int)(float)i) * x + x; }
