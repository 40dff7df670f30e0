// An attribute in each place that takes one.
#define A __attribute__((unused))
A typedef A int A number A;
A struct A S { A int A a A, A *A b A; __extension__ struct { int c; } A; } A;
enum A E { ONE A = 1, TWO A } A;
A static A int A *A pick(A int A *A p A, int (A q)[2] A) A;
static int *pick(int *p, int q[2]) { return p ? p : q; }
__attribute__(()) __attribute__((,)) __attribute__((weak, section("text"), minsize)) int other(void) { return 1; }
int __attribute__((vector_size(8))) pair(int __attribute__((vector_size(8))) *p) { return *p; }
int __cdecl none(A void);
kernel void k(__attribute__((opencl_global)) int *out, int n) {
    A int a = 0, A b A = (A int)n + sizeof(int A);
    for (A int i = 0; i < n; i++) a += i;
    A first: A second: A;
    __attribute__((opencl_unroll_hint(2))) while (n--) b++;
    switch (a) {
    case 0: b++; __attribute__((fallthrough));
    default: break;
    }
    *out = *pick(&a, &b);
}
