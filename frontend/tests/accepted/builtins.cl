#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define FLOATS(T, S, I, U, n) kernel void f_##T(global T *x, global I *e, global U *u, local T *l, S s) { \
    T a = x[0], b; \
    a = fma(sin(a), pow(a, a), nan(*u)) + fmax(a, s) + clamp(a, s, s) + mix(a, a, s) + smoothstep(s, s, a); \
    a += frexp(a, e) + remquo(a, a, e) + ldexp(a, 3) + pown(a, ilogb(a)) + sincos(a, &b) + fract(a, l); \
    x[1] = select(a, b, isless(a, b) ? *u : *u) + bitselect(a, b, a) + convert_##T##_rtz(*e); \
    *e = convert_##I##_sat_rte(a) + convert_##I(isnan(a) | signbit(b)) + any(isordered(a, b)); \
    event_t event = async_work_group_copy(l, x, 4, 0); \
    event = async_work_group_strided_copy(x, l, 4, 2, event); \
    wait_group_events(1, &event); \
    prefetch(x, 2); \
}
FLOATS(float, float, int, uint, )
FLOATS(half3, half, int3, ushort3, 3)
FLOATS(double16, double, int16, ulong16, 16)

kernel void integers(global int4 *v, global uchar *c, global long *l, constant short8 *s) {
    *v = mad24(*v, *v, clz(*v)) + max(*v, 1) + as_int4(abs_diff(*v, *v)) + upsample(s->lo, as_ushort4(s->hi));
    *c = add_sat(*c, *c) + rotate(*c, *c) + convert_uchar_sat(*l) + convert_long_sat(*c) + all(*s);
    *v = shuffle(v->xy, as_uint4(*v)) + shuffle2(*v, *v, (uint4)1) + as_int4(v->xyz) + as_int3(*s).xyzz;
    vstore3(vload3(1, c), 2, c);
    *l = __builtin_popcountl(*l) + __builtin_bswap32(*c) + __builtin_expect(*c, 0) + __builtin_rotateright32(*c, 3);
    *v = __builtin_shufflevector(*v, v[1], 0, 7, -1, 2) + __builtin_convertvector(s->odd, int4);
    __builtin_memcpy(c, s, 6);
    __builtin_memset(c, 1, *l);
}

kernel void others(global half *h, global float4 *f, global uint *u, local int *l, uint d) {
    vstorea_half3_rtp(vloada_half3(0, h) + vload_half(1, h), 1, h);
    vstore_half((double)dot(*f, cross(*f, normalize(*f))) + length(f->x) + dot(1.0f, f->y), 0, h);
    *u = atomic_add(u, 1) + atom_cmpxchg(l, 1, 2) + atomic_dec(l) + atomic_xchg((global float *)f, 1.0f);
    barrier(d);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    *u = get_work_dim() + get_global_id(d) + get_local_size(3) + printf("%v4hlf %s %c\n", *f, "text", (char)d);
    f->x = __builtin_sqrtf(d) + __builtin_fabs(d) + native_sin(d * 1.0f) + NAN + M_PI_F;
}
