// c = a * b on the device's matrix units. All three lie row by row; a and b are halves, and c is floats.
//
// The host defines M, N and K, the sizes of one product of the device's, and LANES, its sub-group's size.
// A work-group computes a block of c. It walks along k in steps, with a step's parts of a and b in local memory,
// and fetches the next step's into registers meanwhile.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_cooperative_matrix : enable

#define MATRIX(rows, columns, use) \
    __attribute__((coop_mat(CLK_COOPERATIVE_MATRIX_SCOPE_SUBGROUP, rows, columns, CLK_COOPERATIVE_MATRIX_##use)))
typedef half MATRIX(M, K, A) left_t;
typedef half MATRIX(K, N, B) right_t;
typedef float MATRIX(M, N, ACCUMULATOR) sum_t;
#define BY_ROWS CLK_COOPERATIVE_MATRIX_LAYOUT_ROW_MAJOR

// A sub-group keeps TILES x TILES sums, so each matrix that it loads serves TILES products.
#define TILES 4
// The work-group's sub-groups, down and across its block.
#define DOWN 4
#define ACROSS 2
#define ITEMS (DOWN * ACROSS * LANES)
#define BLOCK_ROWS (DOWN * TILES * M)
#define BLOCK_COLUMNS (ACROSS * TILES * N)
#define STEP (2 * K)

// Halves move in pieces of eight. A row in local memory has one piece more, so that rows begin in different banks.
#define PIECE 8
#define A_PIECES (STEP / PIECE)
#define B_PIECES (BLOCK_COLUMNS / PIECE)
#define A_PITCH (A_PIECES + 1)
#define B_PITCH (B_PIECES + 1)
#define A_TURNS (BLOCK_ROWS * A_PIECES / ITEMS)
#define B_TURNS (STEP * B_PIECES / ITEMS)

#define EACH(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)

// The row and the piece in it that a work-item moves on this turn, where rows have so many pieces.
uint2 share(uint turn, uint pieces) {
    uint place = turn * ITEMS + get_local_id(0);
    return (uint2)(place / pieces, place % pieces);
}

// `side` is a multiple of BLOCK_ROWS and of BLOCK_COLUMNS.
__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void product(global float *c, global const uint4 *a, global const uint4 *b, uint side) {
    local uint4 near_a[BLOCK_ROWS * A_PITCH], near_b[STEP * B_PITCH];
    uint pitch = side / PIECE;
    uint top = get_group_id(1) * BLOCK_ROWS, left = get_group_id(0) * BLOCK_COLUMNS;
    uint row = get_sub_group_id() / ACROSS * TILES * M, column = get_sub_group_id() % ACROSS * TILES * N;
    a += top * pitch;
    b += left / PIECE;

    uint4 next_a[A_TURNS], next_b[B_TURNS];
    EACH(t, A_TURNS) next_a[t] = a[share(t, A_PIECES).x * pitch + share(t, A_PIECES).y];
    EACH(t, B_TURNS) next_b[t] = b[share(t, B_PIECES).x * pitch + share(t, B_PIECES).y];

    sum_t sums[TILES][TILES];
    EACH(i, TILES) EACH(j, TILES) sums[i][j] = coop_mat_init(0);

    for (uint end = STEP; end <= side; end += STEP) {
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH(t, A_TURNS) near_a[share(t, A_PIECES).x * A_PITCH + share(t, A_PIECES).y] = next_a[t];
        EACH(t, B_TURNS) near_b[share(t, B_PIECES).x * B_PITCH + share(t, B_PIECES).y] = next_b[t];
        barrier(CLK_LOCAL_MEM_FENCE);

        if (end < side) {
            a += A_PIECES;
            b += STEP * pitch;
            EACH(t, A_TURNS) next_a[t] = a[share(t, A_PIECES).x * pitch + share(t, A_PIECES).y];
            EACH(t, B_TURNS) next_b[t] = b[share(t, B_PIECES).x * pitch + share(t, B_PIECES).y];
        }

        EACH(k, STEP / K) {
            right_t rights[TILES];
            EACH(j, TILES) rights[j] = coop_mat_load(near_b + k * K * B_PITCH + (column + j * N) / PIECE, BY_ROWS, B_PITCH);
            EACH(i, TILES) {
                left_t own = coop_mat_load(near_a + (row + i * M) * A_PITCH + k * K / PIECE, BY_ROWS, A_PITCH);
                EACH(j, TILES) sums[i][j] = coop_mat_mulAdd(own, rights[j], sums[i][j]);
            }
        }
    }

    c += (top + row) * side + left + column;
    EACH(i, TILES) EACH(j, TILES) coop_mat_store(c + i * M * side + j * N, sums[i][j], BY_ROWS, side);
}

// Eighths from -1 up to 1, so that every sum is exact.
kernel void fill(global half *matrix, uint seed) {
    uint at = get_global_id(0);
    matrix[at] = ((int)((at + seed) * (at + seed) * 2654435761u >> 28) - 8) / 8.0f;
}
