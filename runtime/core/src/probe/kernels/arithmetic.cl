// The hardware's own operations on the type T, whose bits are a U. Its limits begin with LIMITS, as in FLT_MAX.
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define REAL(bits) JOIN(as_, T)((U)(bits))
#define BITS(x) JOIN(as_, U)((T)(x))
#define X(value) REAL(BITS(value) ^ zero)
#define IS(x, value) (BITS(x) == BITS(value))
#define ULP ((T)JOIN(LIMITS, _EPSILON))
#define MOST ((T)JOIN(LIMITS, _MAX))
#define LEAST_NORMAL ((T)JOIN(LIMITS, _MIN))
// This many times the least denormal.
#define TINY(count) REAL(count ^ zero)

// Their product is 1024 less something that rounding loses.
T a = X(32 + 32 * ULP), b = X(32 - 32 * ULP), lost = 1024 * ULP * ULP;
PROBE(split_fma, IS(fma(a, b, X(-1024)), -lost));
PROBE(split_fma, IS(fma(a, 32 - 32 * ULP, (T)-1024), -lost));
PROBE(split_fma, IS(fma(a, b, -(a * b)), -lost));
PROBE(split_fma, IS(fma(X(MOST), X(2), X(-MOST)), MOST));
// A wider type would round this sum to a tie, and the tie upwards.
PROBE(split_fma, IS(fma(X((1 + ULP) * ULP / 2), X(1 - ULP), X(1 + ULP)), 1 + ULP));

PROBE(flushed_denormals, BITS(TINY(1) + TINY(2)) == 3 && BITS(X(LEAST_NORMAL) - TINY(1)) == BITS(LEAST_NORMAL) - 1);
PROBE(flushed_denormals, BITS(X(LEAST_NORMAL) * X(ULP)) == 1 && IS(TINY(1024) * X(1 / (1024 * ULP)), LEAST_NORMAL));
PROBE(flushed_denormals, BITS(fma(X(LEAST_NORMAL), X(ULP), TINY(2))) == 3);
PROBE(flushed_denormals, TINY(1) > X(0) && TINY(1) != TINY(2) && BITS(fmax(TINY(1), TINY(2))) == 2);
PROBE(flushed_denormals, IS(ceil(TINY(1)), 1) && IS(floor(-TINY(1)), -1));
#if WIDTH == 16
PROBE(flushed_denormals, (float)TINY(1) == 0x1p-24f && BITS((half)F(0x1p-24f)) == 1);
#elif WIDTH == 32 && defined(cl_khr_fp64)
PROBE(flushed_denormals, (double)TINY(1) == 0x1p-149 && BITS((float)D(0x1p-149)) == 1);
#endif

// Halves are always divided as floats.
#if WIDTH > 16
PROBE(flushed_denormals, BITS(X(LEAST_NORMAL) / X(4)) == BITS(LEAST_NORMAL) / 4);

// `words` holds the cases of `hard_cases.rs`. An optimiser may treat a shared or a constant divisor differently.
T dividend = REAL(words[0]), divisor = REAL(words[1]);
PROBE(inexact_division, BITS(dividend / divisor) == words[2] && IS(divisor / REAL(words[1] ^ zero), 1));
PROBE(inexact_division, IS(X(41 * (id + 1)) / 41, id + 1) && IS(X(47 * (id + 1)) / 47, id + 1));
PROBE(inexact_division, BITS(sqrt(REAL(words[3]))) == words[4] && IS(sqrt(X((id + 1) * (id + 1))), id + 1));
PROBE(inexact_division, IS(X(MOST) / X(MOST), 1) && IS(X(MOST) / X(0.5f), INFINITY) && IS(X(-1) / X(0), -INFINITY));
PROBE(inexact_division, IS(X(-1) / X(INFINITY), -0.0f) && IS(X(INFINITY) / X(MOST), INFINITY) && isnan(X(0) / X(0)));
PROBE(inexact_division, IS(sqrt(X(-0.0f)), -0.0f) && IS(sqrt(X(INFINITY)), INFINITY) && isnan(sqrt(X(-1))));

// These matter only where denormals are kept.
PROBE(inexact_denormal_division, BITS(TINY(3) / X(2)) == 2 && BITS(TINY(5) / X(2)) == 2 && IS(TINY(3) / TINY(1), 3));
#endif
#if WIDTH == 32
PROBE(inexact_denormal_division, IS(sqrt(TINY(18)), 0x3p-74f));
#elif WIDTH == 64
PROBE(inexact_denormal_division, IS(sqrt(TINY(9)), 0x3p-537));
#endif
