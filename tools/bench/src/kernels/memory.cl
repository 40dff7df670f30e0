kernel void triad(global float *out, global const float *a, global const float *b, float scale) {
    size_t i = get_global_id(0);
    out[i] = a[i] + scale * b[i];
}

kernel void transpose(global float *out, global const float *in, int n) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * n + top + x] = tile[x][y];
}

kernel void stencil(global float *out, global const float *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
        out[i] = in[i];
    else
        out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

kernel void reduce(global float *sums, global const float *in, uint count, local float *partial) {
    uint lane = get_local_id(0);
    float sum = 0;
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        sum += in[i];
    partial[lane] = sum;
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0)
        sums[get_group_id(0)] = partial[0];
}

kernel void scan(global uint *out, global const uint *in) {
    local uint sums[2][256];
    int lane = get_local_id(0), side = 0;
    sums[0][lane] = in[get_global_id(0)];
    for (int step = 1; step < 256; step *= 2, side ^= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[side ^ 1][lane] = sums[side][lane] + (lane >= step ? sums[side][lane - step] : 0);
    }
    out[get_global_id(0)] = sums[side][lane];
}

kernel void clear(global uint *bins) { bins[get_global_id(0)] = 0; }

kernel void histogram(global uint *bins, global const uint *in, uint count) {
    local uint own[256];
    own[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_inc(&own[in[i] & 255]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[get_local_id(0)], own[get_local_id(0)]);
}

kernel void sparse(global float *out, global const uint *starts, global const uint *columns,
                   global const float *values, global const float *vector) {
    size_t row = get_global_id(0);
    float sum = 0;
    for (uint i = starts[row]; i < starts[row + 1]; i++)
        sum += values[i] * vector[columns[i]];
    out[row] = sum;
}

kernel void blur_bytes(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    out[y * n + x] = convert_uchar_sat(sum / 9);
}

#ifdef __IMAGE_SUPPORT__
kernel void blur_image(write_only image2d_t out, read_only image2d_t in) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += read_imagef(in, edge, at + (int2)(dx, dy));
    write_imagef(out, at, sum / 9);
}
#endif
