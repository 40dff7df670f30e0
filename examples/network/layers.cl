// A tensor is an image of halves: four channels to a texel, and each four a slice. The slices lie side by
// side, so channel c of point (x, y) is in texel (c / 4 * width + x, y).

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half4 real4;
#define READ read_imageh
#define WRITE write_imageh
#else
typedef float4 real4;
#define READ read_imagef
#define WRITE write_imagef
#endif

constant sampler_t zero_outside = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void to_image(write_only image2d_t to, global const float4 *from) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, from[at.y * get_global_size(0) + at.x]);
}

kernel void to_buffer(global float4 *to, read_only image2d_t from) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    to[at.y * get_global_size(0) + at.x] = read_imagef(from, at);
}

// A 3 x 3 convolution with zero padding, then ReLU. Row s of the weights is for output slice s: a texel
// for each tap and input channel, then the bias.
kernel void convolve(write_only image2d_t to, read_only image2d_t from, read_only image2d_t weights, int slices) {
    int x = get_global_id(0), y = get_global_id(1), slice = get_global_id(2), width = get_global_size(0);
    real4 sum = READ(weights, (int2)(36 * slices, slice));
    for (int tap = 0; tap < 9; tap++) {
        int column = x + tap % 3 - 1, row = y + tap / 3 - 1;
        for (int s = 0; s < slices; s++) {
            real4 in = READ(from, zero_outside, (int2)(column < 0 || column >= width ? -1 : s * width + column, row));
            int first = 4 * (tap * slices + s);
            sum = mad(in.x, READ(weights, (int2)(first, slice)), sum);
            sum = mad(in.y, READ(weights, (int2)(first + 1, slice)), sum);
            sum = mad(in.z, READ(weights, (int2)(first + 2, slice)), sum);
            sum = mad(in.w, READ(weights, (int2)(first + 3, slice)), sum);
        }
    }
    WRITE(to, (int2)(slice * width + x, y), fmax(sum, (real4)0));
}

// The largest of each 2 x 2 points.
kernel void pool(write_only image2d_t to, read_only image2d_t from) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    real4 top = fmax(READ(from, 2 * at), READ(from, 2 * at + (int2)(1, 0)));
    WRITE(to, at, fmax(top, fmax(READ(from, 2 * at + (int2)(0, 1)), READ(from, 2 * at + 1))));
}
