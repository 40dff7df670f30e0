// The floating-point functions, written once for float and double; half goes through float.
//
// T is the type, U and S are integers of its width, and T2 is a pair: the unevaluated sum x + y.
// Nothing here needs a fused multiply-add or denormals, and float needs no 64-bit type.

#define FRACTION_BITS (PRECISION - 1)
#define BIAS ((1 << (WIDTH - PRECISION - 1)) - 1)
#define T2 PASTE(T, 2)
#define BITS(x) PASTE(as_, U)((T)(x))
#define REAL(bits) PASTE(as_, T)((U)(bits))
#define SIGN_BIT ((U)1 << (WIDTH - 1))
#define FRACTION_MASK (((U)1 << FRACTION_BITS) - 1)
// 2^n, for n in the normal range.
#define POW2(n) REAL((U)((n) + BIAS) << FRACTION_BITS)
#define SMALLEST_NORMAL POW2(1 - BIAS)
#define EPSILON POW2(-FRACTION_BITS)
#define INFINITE POW2(BIAS + 1)
#define NOT_A_NUMBER REAL(~SIGN_BIT)
// a * b + c, rounded once or twice.
#define MAD(a, b, c) HW(fma)(a, b, c)
// A constant or polynomial from coefficients.py.
#define K(name) PASTE(name##_, TYPE)
#define POLYNOMIAL(name) PASTE(__##name##_polynomial_, TYPE)

#define TYPE f32
#define T float
#define U uint
#define S int
#define WIDTH 32
#define PRECISION 24
#include "math/coefficients_f32.h"
#include "math/all.h"
#include "math/native.h"
#include "math/end_type.h"

#define TYPE f64
#define T double
#define U ulong
#define S long
#define WIDTH 64
#define PRECISION 53
#include "math/coefficients_f64.h"
#include "math/all.h"
#include "math/end_type.h"

#define TYPE f16
#define T half
#define U ushort
#define S short
#define WIDTH 16
#define PRECISION 11
#include "math/rounding.h"
#include "math/common.h"
#include "math/half.h"
#include "math/end_type.h"

#undef FRACTION_BITS
#undef BIAS
#undef T2
#undef BITS
#undef REAL
#undef SIGN_BIT
#undef FRACTION_MASK
#undef POW2
#undef SMALLEST_NORMAL
#undef EPSILON
#undef INFINITE
#undef NOT_A_NUMBER
#undef MAD
#undef K
#undef POLYNOMIAL
