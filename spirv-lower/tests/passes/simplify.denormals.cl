// Where denormals may be flushed, a root needs no scaling.
// given: float_denormals denormals_are_zero
// spirv: 0 DenormPreserve
// spirv: 0 OpFMul
kernel void k(global float *p) { p[0] = sqrt(p[1]); }
