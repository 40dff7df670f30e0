// Arithmetic on `size_t` whose result is cut to a word.
// before: 1 :i64 = imul
// after: 0 :i64 = imul
// spirv: 1 OpIMul
kernel void k(global uint *out, uint width) { *out = get_global_id(1) * width + get_global_id(0); }
