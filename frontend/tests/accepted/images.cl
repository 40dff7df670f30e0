// version: 300
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

float4 fetch(image2d_t image, sampler_t sampler) { return read_imagef(image, sampler, (float2)0.5f); }

kernel void test(image2d_t flat, image1d_t line, image1d_buffer_t buffer, image1d_array_t lines, image3d_t solid,
                 image2d_array_depth_t depths, write_only image3d_t out, write_only image2d_depth_t depth,
                 read_write image2d_array_t both, sampler_t given, global int4 *sizes) {
    sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR, copy = given;
    float4 sum = fetch(flat, nearest) + fetch(flat, linear) + read_imagef(line, copy, 1) + read_imagef(buffer, 2);
    write_imagef(out, (int4)0, sum + convert_float4(read_imageh(solid, CLK_FILTER_NEAREST, (int4)1)));
    write_imagef(depth, (int2)0, read_imagef(depths, given, (float4)0) + read_imagef(depths, (int4)0));
    write_imageui(both, (int4)1, read_imageui(both, (int4)0) + as_uint4(read_imagei(lines, given, (int2)0)));
    *sizes = get_image_dim(solid) + get_image_dim(both).xyxy + get_image_width(buffer) + get_image_height(flat) +
             (int)get_image_array_size(lines) + (get_image_channel_order(line) == CLK_RGBA) +
             get_image_channel_data_type(out) + get_image_depth(solid);
}
