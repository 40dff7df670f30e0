// The rounding modes, numbered as SPIR-V's FPRoundingMode.

#define TO_EVEN 0
#define TO_ZERO 1
#define UPWARD 2
#define DOWNWARD 3

// Whether `mode` rounds every inexact number of this sign away from zero.
static bool __rounds_away(int mode, bool negative) {
    return mode == (negative ? DOWNWARD : UPWARD);
}
