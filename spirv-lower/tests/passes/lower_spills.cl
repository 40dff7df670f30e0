// The large array moves, and the small one stays.
// before: 4 .array
// after: 2 .array
// after: 1 load.global
kernel void k(global int *out, int i, int j) {
    int large[4096], small[8];
    large[i] = small[i] = 1;
    *out = large[j] + small[j];
}
