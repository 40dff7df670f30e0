#undef TYPE
#undef T
#undef U
#undef S
#undef WIDTH
#undef PRECISION
