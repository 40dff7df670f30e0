// Reading and writing images.
//
// Images and samplers are the bits that abi/src/image.rs defines; both are constants once
// inlined, so most of this folds away. Coordinates are x, y and z, where z is an array's layer.
// Nearest filtering is computed here, exactly as the specification defines it, and fetches one texel.
// Linear filtering is the hardware's, where it has that for the format.

int __image_query(int image, int property);
float4 __image_sample(int image, int sampler, float x, float y, float z, float level);

int __image_levels_of(int image) { return (image >> IMAGE_LAST_LEVEL_SHIFT) + 1; }

static int __padding_of(int image) { return (image & IMAGE_PADDING) >> IMAGE_PADDING_SHIFT; }

// The width, height or depth of a mip level.
static int __side(int image, int property, int level) {
    int size = __image_query(image, property);
    return level ? max(size >> level, 1) : size;
}

float __level_of_gradients(int image, float3 along_x, float3 along_y) {
    float3 size = (float3)(__side(image, IMAGE_WIDTH, 0), __side(image, IMAGE_HEIGHT, 0), __side(image, IMAGE_DEPTH, 0));
    float3 x = along_x * size;
    float3 y = along_y * size;
    return 0.5f * __hw_log2_f32(__hw_fmax_f32(dot(x, x), dot(y, y)));
}

static float __clamp_level(int image, int sampler, float level) {
    int below_top = sampler >> SAMPLER_MIP_BELOW_TOP_SHIFT & MIP_TOP;
    float least = (sampler >> SAMPLER_MIP_LEAST_SHIFT & MIP_TOP) / (float)MIP_STEPS_IN_A_LEVEL;
    float greatest = (MIP_TOP - below_top) / (float)MIP_STEPS_IN_A_LEVEL;
    return __hw_fmin_f32(__hw_fmax_f32(level, least), __hw_fmin_f32(greatest, __image_levels_of(image) - 1));
}

// The texel nearest to coordinate `s` on one axis. It is outside the image only where a border is read.
static int __nearest_texel(int sampler, float s, int size) {
    int addressing = sampler & SAMPLER_ADDRESSING;
    if (addressing == ADDRESS_REPEAT) {
        int i = (int)((s - floor(s)) * (float)size);
        return i >= size ? i - size : i;
    }
    if (addressing == ADDRESS_MIRROR)
        return min((int)(fabs(s - 2.0f * rint(0.5f * s)) * (float)size), size - 1);
    float u = sampler & SAMPLER_NORMALIZED ? s * (float)size : s;
    return (int)floor(__hw_fmin_f32(__hw_fmax_f32(u, -1.0f), (float)size));
}

static float __nearest_layer(int image, float z) {
    return __hw_fmin_f32(__hw_fmax_f32(rint(z), 0.0f), (float)(__image_query(image, IMAGE_DEPTH) - 1));
}

static bool __border_is_opaque(int image) {
    int order = __image_query(image, IMAGE_ORDER);
    return order == CLK_R || order == CLK_RG || order == CLK_RGB || order == CLK_LUMINANCE;
}

static float4 __fetch_addressed_f32(int image, int x, int y, int z, int sampler, int dimensions, int arrayed, int level);

static float4 __filter_by_fetching(int image, float3 s, int sampler, int dimensions, int arrayed, int level) {
    int addressing = sampler & SAMPLER_ADDRESSING;
    int layer = arrayed ? (int)__nearest_layer(image, s.z) : 0;
    int3 size = (int3)(__side(image, IMAGE_WIDTH, level), __side(image, IMAGE_HEIGHT, level), __side(image, IMAGE_DEPTH, level));
    s = addressing == ADDRESS_REPEAT ? s - floor(s) : addressing == ADDRESS_MIRROR ? fabs(s - 2.0f * rint(0.5f * s)) : s;
    float3 u = clamp(sampler & SAMPLER_NORMALIZED ? s * convert_float3(size) : s, -1.0f, convert_float3(size + 1)) - 0.5f;
    float4 sum = 0;
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int3 far = (int3)corner >> (int3)(0, 1, 2) & 1;
        int3 at = convert_int3(floor(u)) + far;
        float3 weights = far != 0 ? u - floor(u) : 1 - (u - floor(u));
        if (addressing == ADDRESS_REPEAT)
            at += at < 0 ? size : at >= size ? -size : 0;
        float weight = weights.x * (dimensions > 1 ? weights.y : 1) * (dimensions > 2 ? weights.z : 1);
        sum += weight * __fetch_addressed_f32(image, at.x, dimensions > 1 ? at.y : 0, dimensions > 2 ? at.z : layer, sampler,
                                              dimensions, arrayed, level);
    }
    return sum;
}

static float4 __filter_linear(int image, float x, float y, float z, int sampler, int dimensions, int arrayed, int level) {
    if (image & IMAGE_UNFILTERED)
        return __filter_by_fetching(image, (float3)(x, y, z), sampler, dimensions, arrayed, level);
    if ((sampler & SAMPLER_ADDRESSING) == ADDRESS_NONE)
        sampler |= ADDRESS_EDGE;
    // Vulkan takes unnormalised coordinates only for plain 1D and 2D images that are clamped.
    if (!(sampler & SAMPLER_NORMALIZED) &&
        (dimensions == 3 || arrayed || __image_levels_of(image) > 1 || (sampler & SAMPLER_ADDRESSING) > ADDRESS_BORDER)) {
        sampler |= SAMPLER_NORMALIZED;
        x /= (float)__side(image, IMAGE_WIDTH, level);
        y /= (float)__side(image, IMAGE_HEIGHT, level);
        if (dimensions == 3)
            z /= (float)__side(image, IMAGE_DEPTH, level);
    }
    return __image_sample(image, sampler, x, y, arrayed ? __nearest_layer(image, z) : z, level);
}

// OpenCL saturates integers that are too large for a channel; Vulkan leaves them undefined.
static int4 __fit_channels_i32(int image, int4 texel) {
    int padding = __padding_of(image);
    if (padding)
        return as_int4(min(as_uint4(texel), 0xffffu >> padding) << padding);
    int type = __image_query(image, IMAGE_TYPE);
    int high = type == CLK_SIGNED_INT8 ? CHAR_MAX : type == CLK_SIGNED_INT16 ? SHRT_MAX : INT_MAX;
    uint unsigned_high = type == CLK_UNSIGNED_INT8 ? UCHAR_MAX : type == CLK_UNSIGNED_INT16 ? USHRT_MAX : UINT_MAX;
    return unsigned_high != UINT_MAX ? as_int4(min(as_uint4(texel), unsigned_high)) : clamp(texel, ~high, high);
}

static float __encode_srgb(float linear) {
    linear = isnan(linear) ? 0 : clamp(linear, 0.0f, 1.0f);
    return linear < 0.0031308f ? 12.92f * linear : 1.055f * __hw_exp2_f32(__hw_log2_f32(linear) / 2.4f) - 0.055f;
}

static float4 __fit_channels_f32(int image, float4 texel) {
    int padding = __padding_of(image);
    if (padding) {
        float4 steps = rint(clamp(isnan(texel) ? 0 : texel, 0.0f, 1.0f) * (0xffff >> padding));
        return steps * ((1 << padding) / 65535.0f);
    }
    if (image & IMAGE_ENCODES_SRGB) {
        float4 encoded = (float4)(__encode_srgb(texel.x), __encode_srgb(texel.y), __encode_srgb(texel.z), texel.w);
        // Vulkan may round either way, and NVIDIA takes an alpha of a half down.
        return rint(encoded * 255) * (1.0f / 255);
    }
    return texel;
}

// Takes the padding out of channels that have some. Rounds those of five and six bits, which the GPU may have widened to
// eight, back to their own steps.
static float4 __restore_channels_f32(int image, float4 texel) {
    int padding = __padding_of(image);
    if (padding) {
        int most = 0xffff >> padding;
        int4 steps = convert_int4(rint(texel * 65535)) >> padding;
        return steps == most ? 1 : convert_float4(steps) * (1.0f / most);
    }
    if (!(image & IMAGE_NARROW) || !__quirk_widened_channels())
        return texel;
    bool six = __image_query(image, IMAGE_TYPE) == CLK_UNORM_SHORT_565;
    float3 steps = (float3)(31, six ? 63 : 31, 31);
    float3 step = (float3)(1.0f / 31, six ? 1.0f / 63 : 1.0f / 31, 1.0f / 31);
    return (float4)(rint(texel.xyz * steps) * step, 1);
}

static int4 __restore_channels_i32(int image, int4 texel) {
    int padding = __padding_of(image);
    if (!padding)
        return texel;
    // An image with no alpha reads as having 1.
    return (int4)(texel.xyz >> padding, __image_query(image, IMAGE_ORDER) == CLK_RGBA ? texel.w >> padding : 1);
}

#define TYPE f32
#define TEXEL float4
#define FILTERS 1
#include "image/access.h"

#define TYPE i32
#define TEXEL int4
#define FILTERS 0
#include "image/access.h"
