#define TILE 16

// Sobel's edge detector on each colour. A group first copies its tile, with a border, to local memory.
kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void edges(global uchar4 *out, global const uchar4 *in, int width, int height) {
    local float4 tile[TILE + 2][TILE + 2];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;

    for (int row = y; row < TILE + 2; row += TILE)
        for (int column = x; column < TILE + 2; column += TILE) {
            int2 at = clamp((int2)(left + column, top + row) - 1, (int2)0, (int2)(width, height) - 1);
            tile[row][column] = convert_float4(in[at.y * width + at.x]);
        }
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 across = 0, down = 0;
    for (int i = 0; i < 3; i++) {
        float weight = i == 1 ? 2 : 1;
        across += weight * (tile[y + i][x + 2] - tile[y + i][x]);
        down += weight * (tile[y + 2][x + i] - tile[y][x + i]);
    }
    if (left + x < width && top + y < height)
        out[(top + y) * width + left + x] = (uchar4)(convert_uchar3_sat_rte(hypot(across, down).xyz), 255);
}
