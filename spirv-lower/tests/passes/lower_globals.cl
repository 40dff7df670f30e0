// A table that is read at a computed place goes to a buffer, and one read at a known place goes away.
// before: 1 g0
// after: 0 g0
// after: 1 load.constant
constant int table[] = {1, 2, 3};
constant int known[] = {4, 5};
kernel void k(global int *out, int i) { *out = table[i] + known[1]; }
