int plain = 1; // error: constant address space
constant int bare; // error: must be initialized
int runtime(void);
constant int dynamic = runtime(); // error: not a compile-time constant
void helper(global int *g, local int *l, constant int *c) {
    local int shared; // error: only a kernel
    global int here; // error: cannot be in this address space
    g = l; // error: changes the address space
    l = (local int *)g; // error: changes the address space
    *c = 1; // error: read-only
    *g = g == l; // error: different address spaces
}
kernel void a(int *p) {} // error: must point to global, constant or local
kernel void b(bool p) {} // error: cannot have type 'bool'
kernel void c(size_t p) {} // error: size_t
kernel void d(global int *global *p) {} // error: pointer to a pointer
kernel int e(void); // error: must return 'void'
kernel void f(read_only image2d_t image) {
    local int set = 1; // error: cannot have an initializer
    { local int inner; } // error: outermost scope
    write_imagef(image, (int2)0, (float4)0); // error: no matching function
}
