// The same where arguments overlap.
// given: overlapping
// after: 1 load.constant
// after: 1 load.global
kernel void k(global int *out, global int *in, global int *restrict fixed) { *out = *in + *fixed; }
