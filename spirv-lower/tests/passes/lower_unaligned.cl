// A word that is aligned to two bytes is two loads.
// before: 1 :i32 = load
// after: 2 :i16 = load
typedef struct __attribute__((packed, aligned(2))) { int word; short half_word; } tight;
kernel void k(global int *out, global tight *in, int i) { *out = in[i].word; }
