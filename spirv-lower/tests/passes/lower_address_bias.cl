// A pointer that is stored loses the bias, and one that is loaded gains it.
// given: biased
// before: 0 specialized
// after: 2 specialized
// after: 1 isub
kernel void k(global int *global *pointers, global int *x) { *pointers[0] = 1; pointers[9] = x; }
