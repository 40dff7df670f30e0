// Finds the worst error of a run of results, against REFERENCE in doubles.
//
// LIMIT is the error allowed, in ulps. MAY_FLUSH says that the subject has no denormals of this type.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#if HALF
#define DIGITS 11
#define LEAST_EXPONENT (-14)
#define OVERFLOW 0x1p16
typedef ushort Bits;

double decode(Bits bits) {
    double fraction = bits & 1023;
    int exponent = bits >> 10 & 31;
    double size = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}
#else
#define DIGITS 24
#define LEAST_EXPONENT (-126)
#define OVERFLOW 0x1p128
typedef uint Bits;

double decode(Bits bits) { return as_float(bits); }
#endif

#define LEAST_NORMAL ldexp(1.0, LEAST_EXPONENT)

// The gap between the two numbers around `exact`. At a power of two it is the smaller one.
double ulp(double exact) {
    int exponent = ilogb(clamp(nextafter(fabs(exact), 0.0), LEAST_NORMAL, OVERFLOW / 2));
    return ldexp(1.0, exponent + 1 - DIGITS);
}

double next_after(double x, double toward) {
    if (isnan(x) || isnan(toward) || x == toward)
        return x == toward ? toward : NAN;
    if (x == 0)
        return copysign(ulp(0), toward);
    double size = fmin(fabs(x), OVERFLOW);
    bool grows = (toward > x) == (x > 0);
    return copysign(grows ? size + ulp(nextafter(size, (double)INFINITY)) : size - ulp(size), x);
}

double fraction(double x) {
    return x == 0 || isinf(x) ? copysign(0.0, x) : isnan(x) ? x : fmin(x - floor(x), 1 - ulp(1));
}

double root(double x, int n) {
    double size = pow(fabs(x), 1.0 / n);
    return n & 1 ? copysign(size, x) : n == 0 || x < 0 ? NAN : size;
}

double positive_power(double x, double y) {
    bool is_undefined = x < 0 || isnan(x) || isnan(y) || (x == 1 && isinf(y)) || (y == 0 && (x == 0 || isinf(x)));
    return is_undefined ? NAN : pow(fabs(x), y);
}

// The zeros have the signs that OpenCL gives them.
double sine_pi(double x) { return x == trunc(x) ? 0 * x : sinpi(x); }

double cosine_pi(double x) { return cospi(x) == 0 ? 0 : cospi(x); }

// A result that underflows keeps its sign.
double gamma(double x) { return x < -170 && x != trunc(x) ? 0 * sinpi(x) : tgamma(x); }

double reference(double x, double y, int n) {
    double p;
    int q;
    return (REFERENCE);
}

double error(double result, double exact, bool has_flushed) {
    if (isnan(result) || isnan(exact))
        return isnan(result) && isnan(exact) ? 0 : INFINITY;
    if (result == 0 && exact == 0)
        return has_flushed || ANY_ZERO || signbit(result) == signbit(exact) ? 0 : INFINITY;
    if (result == 0 && MAY_FLUSH && fabs(exact) < LEAST_NORMAL + LIMIT * ulp(0))
        return 0;
    // An infinity stands for the first number past the largest, and for all beyond that.
    return fabs(clamp(result, -OVERFLOW, OVERFLOW) - clamp(exact, -OVERFLOW, OVERFLOW)) / ulp(exact);
}

// A denormal may be taken as itself, or as either zero.
int readings(double x) { return MAY_FLUSH && x != 0 && fabs(x) < LEAST_NORMAL ? 3 : 1; }

double reading(double x, int number) { return number == 0 ? x : number == 1 ? 0.0 : -0.0; }

// `worst` has the error as a float in its high word, and the input in its low one.
kernel void judge(global const Bits *results, uint first, uint stride, volatile global ulong *worst) {
    uint input = (first + get_global_id(0)) * stride;
    double result = decode(results[get_global_id(0)]);
    double x = decode(input);
    double y = decode(input >> 16);
    double least = INFINITY;
    for (int i = 0; i < readings(x); i++)
        for (int j = 0; j < (HALF ? readings(y) : 1); j++)
            least = fmin(least, error(result, reference(reading(x, i), reading(y, j), (short)(input >> 16)), i + j));
    ulong found = upsample(as_uint((float)least), input);
    if (found >> 32 > *worst >> 32)
        atom_max(worst, found);
}
