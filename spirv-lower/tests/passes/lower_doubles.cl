// given: adreno-6xx emulated_doubles
// before: 2 fmul
// after: 0 f64
// spirv: 3 OpFunctionCall
// spirv: 3 OpFunctionEnd
// spirv: 0 OpCapability Float64
// spirv: 0 OpCapability Int64
kernel void k(global double *p, float x) { p[0] = -(p[1] * p[2] * x); }
