// Inverse trigonometric functions. Each finds a small angle, and adds quarter turns to it in radians
// or in half turns, so that the multiples of 1/2 come out exactly.

static T F(add_quarter_turns)(T quarters, T angle, bool in_half_turns) {
    if (in_half_turns)
        return MAD(angle, K(INVERSE_PI), 0.5f * quarters);
    return MAD(quarters, K(HALF_PI_HEAD), MAD(quarters, K(HALF_PI_MIDDLE), angle));
}

// For a up to 1/2, asin(a). Above, acos(a) = 2 asin(sqrt((1 - a) / 2)), and NaN past 1.
static T F(small_arc)(T a) {
    bool near_one = a > 0.5f;
    T z = near_one ? MAD(a, -0.5f, 0.5f) : a * a;
    T s = near_one ? 2 * F(root)(z) : a;
    return a > 1 ? NOT_A_NUMBER : MAD(s * z, POLYNOMIAL(asin)(z), s);
}

static T F(arcsine)(T x, bool in_half_turns) {
    bool near_one = fabs(x) > 0.5f;
    T arc = F(small_arc)(fabs(x));
    return copysign(F(add_quarter_turns)(near_one ? (T)1 : (T)0, near_one ? -arc : arc, in_half_turns), x);
}

static T F(arccosine)(T x, bool in_half_turns) {
    T arc = F(odd)(F(small_arc)(fabs(x)), x);
    T quarters = x > 0.5f ? (T)0 : x < -0.5f ? (T)2 : (T)1;
    return F(add_quarter_turns)(quarters, fabs(x) > 0.5f ? arc : -arc, in_half_turns);
}

static T F(atan_up_to_one)(T t) {
    T z = t * t;
    return MAD(t * z, POLYNOMIAL(atan)(z), t);
}

static T F(arctangent)(T x, bool in_half_turns) {
    T a = fabs(x);
    bool steep = a > 1;
    T arc = F(atan_up_to_one)(steep ? -F(reciprocal)(fmin(a, POW2(2 * PRECISION))) : a);
    return copysign(F(add_quarter_turns)(steep ? (T)1 : (T)0, arc, in_half_turns), x);
}

static T F(direction)(T y, T x, bool in_half_turns) {
    T across = fabs(x);
    T up = fabs(y);
    bool steep = up > across;
    bool behind = F(is_negative)(x);
    T arc = F(atan_up_to_one)(F(fdiv)(steep ? across : up, steep ? up : across));
    arc = steep != behind ? -arc : arc;
    T quarters = steep ? (T)1 : behind ? (T)2 : (T)0;
    // The axis and the diagonals, which cover 0 / 0 and infinity / infinity.
    bool level = F(vanishes)(y) && F(vanishes)(x);
    bool diagonal = up == across && !level;
    quarters = level ? (behind ? (T)2 : (T)0) : diagonal ? (behind ? (T)1.5f : (T)0.5f) : quarters;
    return copysign(F(add_quarter_turns)(quarters, level || diagonal ? (T)0 : arc, in_half_turns), y);
}

T F(asin)(T x) { return F(arcsine)(x, false); }
T F(asinpi)(T x) { return F(arcsine)(x, true); }
T F(acos)(T x) { return F(arccosine)(x, false); }
T F(acospi)(T x) { return F(arccosine)(x, true); }
T F(atan)(T x) { return F(arctangent)(x, false); }
T F(atanpi)(T x) { return F(arctangent)(x, true); }
T F(atan2)(T y, T x) { return F(direction)(y, x, false); }
T F(atan2pi)(T y, T x) { return F(direction)(y, x, true); }
