constant float4 table[] = {(float4)(1, 2, 3, 4) * 2.0f, {5, 6, 7, 8}, 9, (float4){(float2)(1), 2, 3}};
constant uint2 bits = as_uint2((float4)(1, 2, 3, 4).hi); // (only Tuff)

kernel void test(global float4 *f, global char16 *c, global int3 *t, int n) {
    float8 wide = (float8)(f->xy, 1, f[1], n), zero = (float8)0;
    float4 braces = {wide.s01, 2, 3}, cast = (float4)(float)n, list[2] = {0};
    f->wzy = wide.hi.odd.xyx + (float4)(1, 2, 3, 4).x;
    wide.even.hi[n] += braces[n] + cast[1] + table[n].w;
    f[1][n] = (wide + zero).S7 + list[n].x;
    c->sAb = c->sF0 << (char2)3 >> n;
    *c = *c ? ~*c : -*c + 1; // (only Tuff)
    t->hi = t->lo++;
    *t = (*t && n) + !*t + (*t > 2 ? 1 : 0) + (int3)true;
    f[2] = f[2] == f[3] ? f[2] : 1.0f;
    f[3] *= 0.5; // (only Tuff)
}
