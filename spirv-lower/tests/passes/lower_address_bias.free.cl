// Pointers that are only followed, chosen and moved on cost nothing.
// given: biased
// after: 0 specialized
kernel void k(global int *a, global int *b, int n) {
    for (global int *p = n & 1 ? a : b; n--; p += n) *p = n;
}
