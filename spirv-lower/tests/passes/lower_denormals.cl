// The hardware's product, and a test that leads to the library's.
// given: flushed_doubles
// before: 0 branch
// after: 1 = fmul
// before: 0 call.
kernel void k(global double *p) { p[0] *= p[1]; }
