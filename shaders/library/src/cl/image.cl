// Reading and writing images.
//
// An image is its argument's number, and a sampler its bits; both are constants once inlined, so
// most of this folds away. Coordinates are x, y and z, where z is an array's layer.
// Nearest filtering is computed here, exactly as the specification defines it, and fetches one texel.
// Linear filtering is the hardware's.

#define SAMPLER_NORMALIZED 1
#define SAMPLER_ADDRESSING 14
#define SAMPLER_LINEAR 16
#define ADDRESS_NONE 0
#define ADDRESS_EDGE 2
#define ADDRESS_BORDER 4
#define ADDRESS_REPEAT 6
#define ADDRESS_MIRROR 8

// The properties of an image, in the order of tuff_abi::ImageProperty.
#define IMAGE_WIDTH 0
#define IMAGE_HEIGHT 1
#define IMAGE_DEPTH 2
#define IMAGE_ORDER 3
#define IMAGE_TYPE 4

int __image_query(int image, int property);
float4 __image_sample(int image, int sampler, float x, float y, float z);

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

static float4 __filter_linear(int image, float x, float y, float z, int sampler, int dimensions, int arrayed) {
    if ((sampler & SAMPLER_ADDRESSING) == ADDRESS_NONE)
        sampler |= ADDRESS_EDGE;
    // Vulkan takes unnormalised coordinates only for plain 1D and 2D images that are clamped.
    if (!(sampler & SAMPLER_NORMALIZED) &&
        (dimensions == 3 || arrayed || (sampler & SAMPLER_ADDRESSING) > ADDRESS_BORDER)) {
        sampler |= SAMPLER_NORMALIZED;
        x /= (float)__image_query(image, IMAGE_WIDTH);
        y /= (float)__image_query(image, IMAGE_HEIGHT);
        if (dimensions == 3)
            z /= (float)__image_query(image, IMAGE_DEPTH);
    }
    return __image_sample(image, sampler, x, y, arrayed ? __nearest_layer(image, z) : z);
}

// OpenCL saturates integers that are too large for a channel; Vulkan leaves them undefined.
static int4 __fit_channels_i32(int image, int4 texel) {
    int type = __image_query(image, IMAGE_TYPE);
    int high = type == CLK_SIGNED_INT8 ? CHAR_MAX : type == CLK_SIGNED_INT16 ? SHRT_MAX : INT_MAX;
    uint unsigned_high = type == CLK_UNSIGNED_INT8 ? UCHAR_MAX : type == CLK_UNSIGNED_INT16 ? USHRT_MAX : UINT_MAX;
    return unsigned_high != UINT_MAX ? as_int4(min(as_uint4(texel), unsigned_high)) : clamp(texel, ~high, high);
}

static float4 __fit_channels_f32(int image, float4 texel) {
    return texel;
}

#define TYPE f32
#define TEXEL float4
#define FILTERS 1
#include "image/access.h"

#define TYPE i32
#define TEXEL int4
#define FILTERS 0
#include "image/access.h"
