// A 2D image as rows of bytes, for Intel's block reads and writes. Texels have at most four bytes.
//
// A shader sees only converted channels, so these functions undo the conversion. That loses nothing but the least
// value of a signed normalised channel, which reads as the next, and the payloads of halves' NaNs.

// Where red, green, blue and alpha lie in a texel, in bits.
typedef struct {
    uint4 mask, shift;
    int bytes;
} __texel_layout;

static __texel_layout __layout_of(int image) {
    int order = __image_query(image, IMAGE_ORDER);
    int type = __image_query(image, IMAGE_TYPE);
    if (type == CLK_UNORM_SHORT_565)
        return (__texel_layout){(uint4)(31, 63, 31, 0), (uint4)(11, 5, 0, 0), 2};
    if (type == CLK_UNORM_SHORT_555)
        return (__texel_layout){(uint4)(31, 31, 31, 0), (uint4)(10, 5, 0, 0), 2};
    if (type == CLK_UNORM_INT_101010)
        return (__texel_layout){(uint4)(1023, 1023, 1023, 0), (uint4)(20, 10, 0, 0), 4};
    if (type == CLK_UNORM_INT_2_101010_EXT)
        return (__texel_layout){(uint4)(1023, 1023, 1023, 3), (uint4)(0, 10, 20, 30), 4};
    uint padding = __padding_of(image);
    if (padding) {
        uint ones = 0xffff >> padding;
        bool has_green = order == CLK_RG;
        return (__texel_layout){(uint4)(ones, has_green ? ones : 0, 0, 0), (uint4)(0, 16, 0, 0) + padding, has_green ? 4 : 2};
    }
    if (order == CLK_ARGB)
        return (__texel_layout){255, (uint4)(8, 16, 24, 0), 4};
    if (order == CLK_ABGR)
        return (__texel_layout){255, (uint4)(24, 16, 8, 0), 4};
    if (order == CLK_RGBA || order == CLK_sRGBA)
        return (__texel_layout){255, (uint4)(0, 8, 16, 24), 4};
    if (order == CLK_BGRA || order == CLK_sBGRA)
        return (__texel_layout){255, (uint4)(16, 8, 0, 24), 4};
    bool has_bytes = type == CLK_UNORM_INT8 | type == CLK_SNORM_INT8 | type == CLK_SIGNED_INT8 | type == CLK_UNSIGNED_INT8;
    bool has_words = type == CLK_FLOAT | type == CLK_SIGNED_INT32 | type == CLK_UNSIGNED_INT32;
    int bytes = has_bytes ? 1 : has_words ? 4 : 2;
    uint ones = ~0u >> (32 - 8 * bytes);
    if (order == CLK_RA)
        return (__texel_layout){(uint4)(ones, 0, 0, ones), (uint4)(0, 0, 0, 8 * bytes), 2 * bytes};
    if (order == CLK_RG)
        return (__texel_layout){(uint4)(ones, ones, 0, 0), (uint4)(0, 8 * bytes, 0, 0), 2 * bytes};
    return (__texel_layout){order == CLK_A ? (uint4)(0, 0, 0, ones) : (uint4)(ones, 0, 0, 0), 0, bytes};
}

static bool __is_signed_normalized(int type) { return type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16; }

static uint4 __encode_channels(int image, float4 texel, uint4 mask) {
    int order = __image_query(image, IMAGE_ORDER);
    int type = __image_query(image, IMAGE_TYPE);
    if (type == CLK_FLOAT)
        return as_uint4(texel);
    if (type == CLK_HALF_FLOAT)
        return (uint4)(__hw_pack_half(texel.x), __hw_pack_half(texel.y), 0, __hw_pack_half(texel.w));
    if (order == CLK_sRGBA || order == CLK_sBGRA)
        texel.xyz = texel.xyz <= 0.0031308f ? 12.92f * texel.xyz : 1.055f * native_powr(texel.xyz, (float3)(1 / 2.4f)) - 0.055f;
    uint4 most = __is_signed_normalized(type) ? mask >> 1 : mask;
    return as_uint4(convert_int4(rint(texel * convert_float4(most))));
}

static int4 __extend_signs(uint4 channels, uint4 mask) {
    return as_int4(channels > mask >> 1 ? channels | ~mask : channels);
}

static float4 __decode_channels(int image, uint4 channels, uint4 mask) {
    int type = __image_query(image, IMAGE_TYPE);
    if (type == CLK_FLOAT)
        return as_float4(channels);
    if (type == CLK_HALF_FLOAT)
        return (float4)(__hw_unpack_half(channels.x), __hw_unpack_half(channels.y), 0, __hw_unpack_half(channels.w));
    if (__is_signed_normalized(type))
        return convert_float4(__extend_signs(channels, mask)) / convert_float4(mask >> 1 | 1);
    return convert_float4(channels) / convert_float4(mask | 1);
}

// Outside the image it gives the nearest texel.
static uint __read_raw_texel(int image, int x, int y, int is_writable, __texel_layout layout) {
    x = clamp(x, 0, __image_query(image, IMAGE_WIDTH) - 1);
    y = clamp(y, 0, __image_query(image, IMAGE_HEIGHT) - 1);
    uint4 channels;
    if (image & IMAGE_INTEGER) {
        channels = as_uint4(is_writable ? __read_image_i32(image, x, y, 0) : __fetch_image_i32(image, x, y, 0));
    } else {
        float4 texel = is_writable ? __read_image_f32(image, x, y, 0) : __fetch_image_f32(image, x, y, 0);
        channels = __encode_channels(image, texel, layout.mask);
    }
    uint4 placed = (channels & layout.mask) << layout.shift;
    return placed.x | placed.y | placed.z | placed.w;
}

// The four bytes from byte `x` of a row on.
uint __read_image_word(int image, int x, int y, int is_writable) {
    __texel_layout layout = __layout_of(image);
    int texel = x >> (layout.bytes >> 1);
    uint word = 0;
#pragma unroll 1
    for (int at = -(x & layout.bytes - 1); at < 4; at += layout.bytes) {
        uint raw = __read_raw_texel(image, texel++, y, is_writable, layout);
        word |= at < 0 ? raw >> -8 * at : raw << 8 * at;
    }
    return word;
}

// A sub-group's block begins at a word, so neighbours that have fewer bytes each join them into words first.
void __write_image_bytes(int image, int x, int y, uint word, int bytes) {
    if (bytes == 1)
        word |= sub_group_shuffle_xor(word, 1) << 8;
    if (bytes <= 2)
        word |= sub_group_shuffle_xor(word, 2 / bytes) << 16;
    if (x & 3 || (uint)y >= __image_query(image, IMAGE_HEIGHT))
        return;
    __texel_layout layout = __layout_of(image);
    int type = __image_query(image, IMAGE_TYPE);
    int texel = x >> (layout.bytes >> 1);
#pragma unroll 1
    for (int at = 0; at < 4 && (uint)texel < __image_query(image, IMAGE_WIDTH); at += layout.bytes, texel++) {
        uint4 channels = (uint4)(word >> 8 * at) >> layout.shift & layout.mask;
        if (!(image & IMAGE_INTEGER))
            __write_image_f32(image, texel, y, 0, __decode_channels(image, channels, layout.mask), 0);
        else if (type == CLK_SIGNED_INT8 || type == CLK_SIGNED_INT16)
            __write_image_i32(image, texel, y, 0, __extend_signs(channels, layout.mask), 0);
        else
            __write_image_i32(image, texel, y, 0, as_int4(channels), 0);
    }
}
