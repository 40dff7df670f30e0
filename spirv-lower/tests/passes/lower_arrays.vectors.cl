// An array that is accessed 16 bytes at a time has such elements. One with many narrower accesses has words.
// after: 1 :i32x4 = load.array
// after: 5 :i32 = load.array
kernel void k(global uint4 *out, int i, int j) {
    uint4 whole[64], mixed[64];
    whole[i] = mixed[i] = out[0];
    out[1] = whole[j] + mixed[j] + mixed[i + j].y;
}
