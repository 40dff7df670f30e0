// Image access for texels of type TEXEL. FILTERS says whether they can be interpolated.

TEXEL F(image_fetch)(int image, int x, int y, int z);
void F(image_write)(int image, int x, int y, int z, TEXEL texel);

// A read without a sampler.
TEXEL F(fetch_image)(int image, int x, int y, int z) {
    return F(image_fetch)(image, x, y, z);
}

// A read with a sampler and integer coordinates.
TEXEL F(sample_image_at)(int image, int x, int y, int z, int sampler, int dimensions, int arrayed) {
    int i = clamp(x, 0, __image_query(image, IMAGE_WIDTH) - 1);
    int j = dimensions > 1 ? clamp(y, 0, __image_query(image, IMAGE_HEIGHT) - 1) : 0;
    int k = dimensions > 2 || arrayed ? clamp(z, 0, __image_query(image, IMAGE_DEPTH) - 1) : 0;
    TEXEL texel = F(image_fetch)(image, i, j, k);
    if ((sampler & SAMPLER_ADDRESSING) == ADDRESS_BORDER && (i != x || j != y || (!arrayed && k != z)))
        return (TEXEL)(0, 0, 0, __border_is_opaque(image));
    return texel;
}

TEXEL F(sample_image)(int image, float x, float y, float z, int sampler, int dimensions, int arrayed) {
#if FILTERS
    if (sampler & SAMPLER_LINEAR)
        return __filter_linear(image, x, y, z, sampler, dimensions, arrayed);
#endif
    int i = __nearest_texel(sampler, x, __image_query(image, IMAGE_WIDTH));
    int j = dimensions > 1 ? __nearest_texel(sampler, y, __image_query(image, IMAGE_HEIGHT)) : 0;
    int k = dimensions > 2 ? __nearest_texel(sampler, z, __image_query(image, IMAGE_DEPTH)) : 0;
    if (arrayed)
        k = (int)__nearest_layer(image, z);
    return F(sample_image_at)(image, i, j, k, sampler, dimensions, arrayed);
}

// Views that can be written have no swizzle, so an image of one channel keeps it in red.
TEXEL F(read_image)(int image, int x, int y, int z) {
    TEXEL texel = F(image_fetch)(image, x, y, z);
    int order = __image_query(image, IMAGE_ORDER);
    if (order == CLK_A)
        return (TEXEL)(0, 0, 0, texel.x);
    if (order == CLK_INTENSITY || order == CLK_LUMINANCE)
        return (TEXEL)(texel.xxx, order == CLK_INTENSITY ? texel.x : 1);
    return texel;
}

void F(write_image)(int image, int x, int y, int z, TEXEL texel) {
    if (__image_query(image, IMAGE_ORDER) == CLK_A)
        texel.x = texel.w;
    F(image_write)(image, x, y, z, F(fit_channels)(image, texel));
}

#undef TYPE
#undef TEXEL
#undef FILTERS
