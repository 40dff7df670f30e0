int no_end(int n) { for (;;) if (n++ > 9) return n; }

kernel void test(global int *out, int n, long wide) {
    goto second;
first:
    n += 2;
    if (n > 50) return;
second:
    if (n++ % 3) goto first;
    switch (n % 4) {
        case 0: do { *out++ = 0;
        case 3: *out++ = 3;
        default: ; } while (--n > 0);
    }
    switch (wide) { case 1L << 40: case -5 ... 5: n++; break; }
    switch (n) {}
#pragma unroll
    for (int i = 0; i < 4; i++) { if (i == n) continue; out[i] = i; }
#pragma unroll 2
    while (n < 9) break;
    __attribute__((opencl_unroll_hint(1))) do return; while (n);
    *out = n ? ({ if (wide) return; 1; }) : ({ return; 2; });
    *out = no_end(n) ?: 7;
    n ? (void)0 : (void)(*out = 1);
}
