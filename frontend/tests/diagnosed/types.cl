struct s { const int c; };
void test(float4 f, int4 i, float2 two, struct s s, double d, int *p, const int c) {
    f + i; // error: invalid operands to binary expression ('float4' and 'int4')
    f = f * d; // error: greater rank
    i = i + 1.0f; // error: greater rank
    f = (float4)i; // error: cannot cast 'int4' to 'float4'
    f = (float4)(two, 1); // error: needs 4 elements, but has 3
    two.z = 1; // error: not a valid selection
    f.xx = two; // error: repeats a component
    p = &i.x; // error: address of a vector's component
    f++; // error: cannot increment
    d = d % 2; // error: invalid operands
    if (i) {} // error: scalar type
    c = 1; // error: read-only
    s = s; // error: read-only
    1 = c; // error: not assignable
    d = s; // error: incompatible
    d = max(c, 1u); // error: ambiguous call to 'max'
    d = dot(f, two); // error: no matching function
    d = as_float(d); // error: same size
    i = two > two ? i : i; // error: cannot select
}
