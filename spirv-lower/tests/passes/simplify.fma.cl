// `fma` must be fused, and `a * b + c` may be. Nothing else is allowed.
// given: fma_instruction float_controls2
// spirv: 1 OpFmaKHR
// spirv: 1 FPFastMathMode
// spirv: 1 FPFastMathDefault
// spirv: 0 NoContraction
kernel void k(global float *p) { p[0] = fma(p[1], p[2], p[3] * p[4] + p[5]) + p[6]; }
