#error stop here // error: stop here
#warning look here // warning: look here
#frobnicate // error: invalid preprocessing directive
#define 1 // error: must be an identifier
#define f(a, a) // error: duplicate macro parameter
#define g(a) #b // error: not followed by a macro parameter
#define h ## a // error: start of a macro's body
#if 1 / 0 // error: division by zero
#else
#else // error: #else after #else
#endif extra // warning: extra tokens
#endif // error: #endif without #if
#define two(a, b) a ## b
two(1) // error: takes 2 arguments, but is given 1
;
#if 1 // error: unterminated conditional
