#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma GCC diagnostic ignored "-Wunused-value"
#pragma GCC diagnostic error "-Wmacro-redefined"
#pragma OPENCL EXTENSION cl_made_up : enable
#define A 1
#define A 2 // error: 'A' macro redefined [-Werror,-Wmacro-redefined]
void quiet(int n) { n == 1; }
#pragma clang diagnostic pop
#pragma OPENCL EXTENSION cl_made_up : enable // warning: [-Wignored-pragmas]
#define QUIETLY(statement) _Pragma("clang diagnostic push") \
    _Pragma("clang diagnostic ignored \"-Weverything\"") statement _Pragma("clang diagnostic pop")
void test(int *p, float *f, int n) {
    QUIETLY(p = f;)
    p = f; // warning: [-Wincompatible-pointer-types]
    n == 1; // warning: [-Wunused-comparison]
}
#pragma message("hello " "there") // warning: hello there
#pragma GCC error "stop" // error: stop
