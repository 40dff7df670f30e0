// 64 x 64 results a group of 16 x 16, 4 x 4 an item.
kernel void gemm(global float *c, global const float *a, global const float *b, int n) {
    local float from_a[16][65], from_b[16][64];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 64, top = get_group_id(1) * 64;
    float sums[4][4] = {{0}};
    for (int base = 0; base < n; base += 16) {
        for (int i = 0; i < 4; i++) {
            from_a[x][y + 16 * i] = a[(top + y + 16 * i) * n + base + x];
            from_b[y][x + 16 * i] = b[(base + y) * n + left + x + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sums[i][j] += from_a[k][y + 16 * i] * from_b[k][x + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(top + y + 16 * i) * n + left + x + 16 * j] = sums[i][j];
}

kernel void nbody(global float4 *forces, global const float4 *bodies, int count) {
    local float4 tile[256];
    float3 own = bodies[get_global_id(0)].xyz, force = 0;
    for (int base = 0; base < count; base += 256) {
        tile[get_local_id(0)] = bodies[base + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 256; i++) {
            float3 apart = tile[i].xyz - own;
            float inverse = rsqrt(dot(apart, apart) + 0.01f);
            force += apart * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[get_global_id(0)] = (float4)(force / count, 0);
}

#define MATH(T)                                                                        \
    kernel void math_##T(global T *out, global const T *in) {                          \
        T x = in[get_global_id(0)], sum = 0;                                           \
        for (int i = 1; i <= 8; i++) {                                                 \
            T t = x + i;                                                               \
            sum += sin(t) * exp(-x * i) + log(t) / sqrt(t) + pow(t, x) * atan(t);      \
        }                                                                              \
        out[get_global_id(0)] = sum;                                                   \
    }
MATH(float)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
MATH(double)
#endif

kernel void hash(global uint *out, int rounds) {
    uint a = get_global_id(0), b = 0x9e3779b9;
    for (int i = 0; i < rounds; i++) {
        a = rotate(a + b, 7u) ^ i;
        b = (b ^ a >> 3) * 0x01000193;
    }
    out[get_global_id(0)] = a ^ b;
}

kernel void hash_long(global ulong *out, int rounds) {
    ulong a = get_global_id(0), b = 0x9e3779b97f4a7c15;
    for (int i = 0; i < rounds; i++) {
        a = rotate(a + b, 23ul) ^ i;
        b = (b ^ a >> 29) * 0x100000001b3;
    }
    out[get_global_id(0)] = a ^ b;
}

kernel void collatz(global uint *out) {
    uint n = get_global_id(0) + 1, steps = 0;
    while (n != 1 && steps < 1000) {
        if (n & 1)
            n = 3 * n + 1;
        else
            n /= 2;
        steps++;
    }
    out[get_global_id(0)] = steps;
}

// Without contraction every driver and the host count the same steps.
#pragma OPENCL FP_CONTRACT OFF
kernel void mandelbrot(global uint *out, int n, float pixel) {
    int column = get_global_id(0), row = get_global_id(1), steps = 0;
    float cx = column * pixel - 2, cy = row * pixel - 1.5f, x = 0, y = 0;
    while (steps < 256 && x * x + y * y < 4) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        steps++;
    }
    out[row * n + column] = steps;
}
