// The count is obeyed, also by a loop whose end cannot be foreseen, and by one whose length is known.
// after: 3 fmul
// after: 5 fsub
kernel void k(global float *p) {
    float x = p[0];
#pragma unroll 3
    while (x < 100)
        x *= p[1];
#pragma unroll 4
    for (int i = 0; i < 64; i++)
        x -= p[i];
    p[0] = x;
}
