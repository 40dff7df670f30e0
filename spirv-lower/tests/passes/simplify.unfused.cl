// The workaround reaches the library's polynomials as well as the kernel's own `mad`.
// given: adreno-6xx unfused_mad
// spirv: 0 Fma
kernel void k(global float *p) { p[0] = mad(p[1], p[2], log(p[3])) + p[4] * p[5]; }
