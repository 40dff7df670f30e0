// In the style of kernels that Coriander translates from CUDA: all control flow is labels and goto,
// each buffer is bytes plus an offset, and a private struct carries local and global pointers.

struct Memory {
    local int *scratch;
    global char *base;
};

struct Shape {
    int rows;
    int columns;
    float bias;
};

float group_sum(float value, const struct Memory *const memory) {
    local float *sums;
    int lane, step;

start:;
    sums = (local float *)memory->scratch;
    lane = get_local_id(0);
    step = get_local_size(0);
    (&sums[lane])[0] = value;
    goto halve;
add:;
    (&sums[lane])[0] = (&sums[lane])[0] + (&sums[lane + step])[0];
    goto halve;
halve:;
    barrier(CLK_LOCAL_MEM_FENCE);
    step = step >> 1;
    if (step == 0) { goto done; } else { goto choose; }
choose:;
    if (lane < step) { goto add; } else { goto halve; }
done:;
    return sums[0];
}

// Adds a bias to each element of a matrix, clamps it at zero, and divides it by its row's sum.
kernel void normalise_rows(global char *bytes, long matrix_offset, long shape_offset, local int *scratch) {
    const struct Memory memory = {scratch, bytes};
    global struct Shape *shape = (global struct Shape *)(bytes + shape_offset);
    global float *row;
    float sum, value;
    int column;

start:;
    row = (global float *)(memory.base + matrix_offset) + (long)get_group_id(0) * shape[0].columns;
    column = get_local_id(0);
    sum = 0.0f;
    goto test;
body:;
    value = (&row[column])[0] + (&shape[0].bias)[0];
    if (value > 0.0f) { goto keep; } else { value = 0.0f; goto keep; }
keep:;
    ((global int *)&row[column])[0] = *(int *)&value;
    sum = sum + value;
    column = column + get_local_size(0);
test:;
    if (column < shape[0].columns) { goto body; }
    sum = group_sum(sum, &memory);
    column = get_local_id(0);
scale:;
    if (column >= shape[0].columns) { goto done; }
    row[column] = row[column] / sum;
    column = column + get_local_size(0);
    goto scale;
done:;
    return;
}
