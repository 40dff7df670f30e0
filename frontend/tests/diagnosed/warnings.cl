#define M_PI 3 // warning: 'M_PI' macro redefined
#pragma OPENCL EXTENSION cl_made_up : enable // warning: unknown or not supported
#pragma anything else
int __attribute__((sparkle(1, (2)))) maybe(int n) { // warning: unknown attribute 'sparkle'
    if (n) return 1;
} // warning: does not return a value
void test(int *p, const int *c, float *f, uint *u, int n) {
    int a[2] = {1, 2, 3}; // warning: excess elements
    char text[2] = "long"; // warning: too long
    char narrow = 300; // warning: changes 300 to 44
    p = f; // warning: incompatible pointer types
    p = u; // warning: different sign
    p = c; // warning: discards qualifiers
    n = p == f; // warning: distinct types
    n = 1.5f; // warning: changes 1.5 to 1
    n = n / 0; // warning: division by zero
    n = a[5]; // warning: past the end
    n = 'ab'; // warning: multi-character
    n == 1; // warning: comparison is unused
    if (n = 1) {} // warning: without parentheses
    if ((n = 1)) (void)n;
    int; // warning: does not declare anything
}
