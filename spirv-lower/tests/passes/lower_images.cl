// Two samplers for one image, and a property from the argument block.
// after: 0 image.query
// after: 2 image.sample binding.
// spirv: 2 OpImageSampleExplicitLod
constant sampler_t edge = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
kernel void k(global float4 *out, read_only image2d_t image, float2 at) {
    *out = read_imagef(image, edge, at) + read_imagef(image, repeat, at) + get_image_width(image);
}
