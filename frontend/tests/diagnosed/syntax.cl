int a(void) { return 1 +; } // error: expected an expression before ';'
int b(void) { return (1; } // error: expected ')'
void c(void) {
    int x;
    x = 1 // error: expected ';'
    x = 2;
    if (x +) x = 2; // error: expected an expression
    else x = 3 3; // error: expected ';' before '3'
    for (x = ; x; x++) {} // error: expected an expression
    x = 08; // error: invalid digit
    x = 1uu; // error: invalid suffix
    x = 0x1.0; // error: no exponent
    x = 99999999999999999999; // error: too large (only Tuff)
    x = ''; // error: empty character constant
    x = 1 @ 2; // error: expected ';' before '@'
}
flaot d(flaot x) { return x; } // error: unknown type name 'flaot'
struct e { int x : 3; }; // error: bit-fields
void f(void) { int (*g)(void); } // error: pointers to functions
void h(int n, ...); // error: variable number of arguments
void i(int n) { int v[n]; } // error: variable length arrays
void j(void) { register int r; } // error: storage class
