typedef struct { int scale, shift; } line;

constant float tens[] = {10, 20, 30, 40};

kernel void sample(global float *values, local float *roots, line by) {
    size_t i = get_local_id(0);
    roots[i] = rint(sqrt(values[i]));
    barrier(CLK_LOCAL_MEM_FENCE);
    values[i] = mad(roots[3 - i], by.scale, by.shift) + tens[i];
}
