typedef int number;
typedef float number; // error: typedef redefinition with different types
int twice(int);
int twice(float x); // error: conflicting types for 'twice'
void once(void) {}
void once(void) {} // error: redefinition of 'once'
struct pair { int a; int a; }; // error: duplicate member 'a'
union pair *wrong(void); // error: another kind of tag
struct later;
void main(void) {} // error: 'main'
void test(int p, struct later *l) {
    int p; // error: redefinition of 'p'
    p = missing + missing; // error: undeclared identifier 'missing'
    absent(1); // error: undeclared identifier 'absent'
    twice(1, 2); // error: too many arguments
    p(1); // error: not a function
    l->x = 1; // error: incomplete type
    goto nowhere; // error: undeclared label 'nowhere'
here:;
here:; // error: redefinition of label
    break; // error: not in a loop
    switch (p) { case 1: case 1: ; } // error: duplicate case value 1
    return 1; // error: cannot return a value
}
