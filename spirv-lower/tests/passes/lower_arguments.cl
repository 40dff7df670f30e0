// What fits stays in push constants, and what is never read is left out.
// given: adreno-6xx
// after: 0 field.
// after: 1 load.constant
typedef struct { int words[64]; } large;
kernel void k(global int *out, int unread, int small, large big) { *out = small + big.words[63]; }
