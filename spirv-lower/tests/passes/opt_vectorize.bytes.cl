// Without narrow stores, four bytes are one word: for certain in the first two cases, and after a test in the third.
// given: adreno-6xx
// after: 2 store.global.4
// after: 1 store.local.4
// after: 4 store.global.1
kernel void k(global uchar *out, local uchar *near, uchar4 v, int i) {
    vstore4(v, i, out);
    vstore4(v, i, near);
    barrier(CLK_GLOBAL_MEM_FENCE);
    vstore4(v, 0, out + i);
}
