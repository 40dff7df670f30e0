// A byte is stored by two atomics, and loaded as its word.
// given: adreno-6xx
// after: 0 store.
// after: 2 atomic.
// after: 1 :i32 = load.
kernel void k(global uchar *out, global uchar *in, int i) { out[i] = in[i]; }
