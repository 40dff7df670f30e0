// Texel `id` has the 16 bits of `id`, of which the last five are blue.
PROBE(widened_channels, fabs(read_imagef(image, (int2)(id, 0)).z * 31 - id % 32) < 0x1p-12f);
