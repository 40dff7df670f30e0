// A Julia set.
kernel void paint(write_only image2d_t picture) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 z = 3.2f * convert_float2(at) / get_image_width(picture) - 1.6f;
    int steps = 0;
    for (; steps < 80 && dot(z, z) < 4; steps++)
        z = (float2)(z.x * z.x - z.y * z.y - 0.8f, 2 * z.x * z.y + 0.156f);
    float3 colour = 0.5f - 0.5f * cos(0.15f * steps + (float3)(0.3f, 0.9f, 1.5f));
    write_imagef(picture, at, (float4)(colour, 1));
}

// A triangle strip for a waving flag. A vertex is its position and its place in the picture.
kernel void wave(global float4 *vertices) {
    int i = get_global_id(0);
    float2 place = (float2)((i / 2) / (get_global_size(0) / 2 - 1.0f), i % 2);
    float lift = 0.16f * place.x * sin(11 * place.x);
    vertices[i] = (float4)(1.7f * place.x - 0.85f, 1.4f * place.y - 0.7f + lift, place);
}
