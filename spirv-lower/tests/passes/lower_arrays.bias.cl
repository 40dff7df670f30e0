// The constant term is divided in all its bits.
// after: 2 -1700000000:i32
kernel void k(global int *out, int t) {
    int own[64];
    own[t - 1700000000] = 1;
    *out = own[out[1] - 1700000000];
}
