// The common functions, and the dot product.

T F(fmin_common)(T x, T y) { return HW(fmin)(x, y); }
T F(fmax_common)(T x, T y) { return HW(fmax)(x, y); }
T F(fclamp)(T x, T low, T high) { return HW(fmin)(HW(fmax)(x, low), high); }
T F(step)(T edge, T x) { return x < edge ? (T)0 : (T)1; }
T F(sign)(T x) { return isnan(x) ? (T)0 : copysign(x == 0 ? (T)0 : (T)1, x); }

#if WIDTH > 16
T F(mix)(T x, T y, T a) { return MAD(y - x, a, x); }
T F(degrees)(T x) { return x * K(RADIAN); }
T F(radians)(T x) { return x * K(DEGREE); }

T F(smoothstep)(T low, T high, T x) {
    T t = F(fclamp)((x - low) / (high - low), 0, 1);
    return t * t * MAD(t, -2, 3);
}
#endif

#define DOT(n) PASTE(F(dot), x##n)
T DOT(1)(T a, T b) { return a * b; }
T DOT(2)(T2 a, T2 b) { return MAD(a.y, b.y, a.x * b.x); }
T DOT(3)(PASTE(T, 3) a, PASTE(T, 3) b) { return MAD(a.z, b.z, DOT(2)(a.xy, b.xy)); }
T DOT(4)(PASTE(T, 4) a, PASTE(T, 4) b) { return MAD(a.w, b.w, DOT(3)(a.xyz, b.xyz)); }
T DOT(8)(PASTE(T, 8) a, PASTE(T, 8) b) { return DOT(4)(a.lo, b.lo) + DOT(4)(a.hi, b.hi); }
T DOT(16)(PASTE(T, 16) a, PASTE(T, 16) b) { return DOT(8)(a.lo, b.lo) + DOT(8)(a.hi, b.hi); }
#undef DOT
