// c = a * b, where a is m by k and b is k by n, all row-major.
//
// A work-group computes one TILE by TILE block of c. It stages blocks of a and b in local memory,
// so that each value fetched from global memory is used TILE times.
kernel void matmul(uint m, uint n, uint k, global const float *a, global const float *b,
                   global float *c)
{
    local float a_tile[TILE][TILE];
    local float b_tile[TILE][TILE];
    uint x = get_local_id(0), y = get_local_id(1);
    uint col = get_global_id(0), row = get_global_id(1);

    // Items outside c cannot return early: they load for the others and must reach each barrier.
    float sum = 0.0f;
    for (uint start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        b_tile[y][x] = col < n && start + y < k ? b[(start + y) * n + col] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint p = 0; p < TILE; p++)
            sum += a_tile[y][p] * b_tile[p][x];
        // Nobody may load the next tiles while these are still being read.
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}
