// Image access for texels of type TEXEL. FILTERS says whether they can be interpolated.

TEXEL F(image_fetch)(int image, int x, int y, int z, int level);
void F(image_write)(int image, int x, int y, int z, TEXEL texel, int level);

// A read without a sampler.
TEXEL F(fetch_image)(int image, int x, int y, int z) {
    return F(restore_channels)(image, F(image_fetch)(image, x, y, z, 0));
}

static TEXEL F(fetch_addressed)(int image, int x, int y, int z, int sampler, int dimensions, int arrayed, int level) {
    int i = clamp(x, 0, __side(image, IMAGE_WIDTH, level) - 1);
    int j = dimensions > 1 ? clamp(y, 0, __side(image, IMAGE_HEIGHT, level) - 1) : 0;
    int k = dimensions > 2 || arrayed ? clamp(z, 0, __side(image, IMAGE_DEPTH, arrayed ? 0 : level) - 1) : 0;
    TEXEL texel = F(restore_channels)(image, F(image_fetch)(image, i, j, k, level));
    if ((sampler & SAMPLER_ADDRESSING) == ADDRESS_BORDER && (i != x || j != y || (!arrayed && k != z)))
        return (TEXEL)(0, 0, 0, __border_is_opaque(image));
    return texel;
}

// A read with a sampler and integer coordinates.
TEXEL F(sample_image_at)(int image, int x, int y, int z, int sampler, int dimensions, int arrayed) {
    return F(fetch_addressed)(image, x, y, z, sampler, dimensions, arrayed, 0);
}

static TEXEL F(sample_level)(int image, float x, float y, float z, int sampler, int dimensions, int arrayed, int level) {
#if FILTERS
    if (sampler & SAMPLER_LINEAR)
        return __filter_linear(image, x, y, z, sampler, dimensions, arrayed, level);
#endif
    int i = __nearest_texel(sampler, x, __side(image, IMAGE_WIDTH, level));
    int j = dimensions > 1 ? __nearest_texel(sampler, y, __side(image, IMAGE_HEIGHT, level)) : 0;
    int k = dimensions > 2 ? __nearest_texel(sampler, z, __side(image, IMAGE_DEPTH, level)) : 0;
    if (arrayed)
        k = (int)__nearest_layer(image, z);
    return F(fetch_addressed)(image, i, j, k, sampler, dimensions, arrayed, level);
}

TEXEL F(sample_image)(int image, float x, float y, float z, int sampler, int dimensions, int arrayed) {
    return F(sample_level)(image, x, y, z, sampler, dimensions, arrayed, 0);
}

TEXEL F(sample_image_levels)(int image, float x, float y, float z, int sampler, int dimensions, int arrayed, float level) {
    level = __clamp_level(image, sampler, level);
#if FILTERS
    if (sampler & SAMPLER_MIP_LINEAR) {
        TEXEL finer = F(sample_level)(image, x, y, z, sampler, dimensions, arrayed, floor(level));
        if (level == floor(level))
            return finer;
        return mix(finer, F(sample_level)(image, x, y, z, sampler, dimensions, arrayed, ceil(level)), level - floor(level));
    }
#endif
    return F(sample_level)(image, x, y, z, sampler, dimensions, arrayed, ceil(level - 0.5f));
}

// Views that can be written have no swizzle, so an image of one channel keeps it in red.
TEXEL F(read_image)(int image, int x, int y, int z) {
    TEXEL texel = F(fetch_image)(image, x, y, z);
    int order = __image_query(image, IMAGE_ORDER);
    if (order == CLK_A)
        return (TEXEL)(0, 0, 0, texel.x);
    if (order == CLK_INTENSITY || order == CLK_LUMINANCE)
        return (TEXEL)(texel.xxx, order == CLK_INTENSITY ? texel.x : 1);
    return texel;
}

void F(write_image)(int image, int x, int y, int z, TEXEL texel, int level) {
    if (__image_query(image, IMAGE_ORDER) == CLK_A)
        texel.x = texel.w;
    F(image_write)(image, x, y, z, F(fit_channels)(image, texel), level);
}

#undef TYPE
#undef TEXEL
#undef FILTERS
