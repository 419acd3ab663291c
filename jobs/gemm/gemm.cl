// c = alpha * a * b + beta * c, where a is m by k and b is k by n, all row-major.
//
// Beyond staging tiles in local memory, each item keeps WORK_M by WORK_N sums in registers, so it
// does WORK_M * WORK_N multiplications for WORK_M + WORK_N loads.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if TILE_M % WORK_M || TILE_N % WORK_N
#error "the work of an item must divide the tile"
#endif

typedef REAL real;

#define ITEMS_M (TILE_M / WORK_M)
#define ITEMS_N (TILE_N / WORK_N)
#define ITEMS (ITEMS_M * ITEMS_N)

// Zero outside the matrix, so that partial tiles need no code of their own.
real element(global const real *matrix, uint rows, uint cols, uint row, uint col)
{
    return row < rows && col < cols ? matrix[row * cols + col] : 0;
}

__attribute__((reqd_work_group_size(ITEMS_N, ITEMS_M, 1)))
kernel void gemm(uint m, uint n, uint k, real alpha, global const real *a, global const real *b,
                 real beta, global real *c)
{
    local real a_tile[TILE_M][TILE_K];
    local real b_tile[TILE_K][TILE_N];
    uint x = get_local_id(0), y = get_local_id(1), item = y * ITEMS_N + x;
    uint left = get_group_id(0) * TILE_N, top = get_group_id(1) * TILE_M;

    real sums[WORK_M][WORK_N];
    for (uint i = 0; i < WORK_M; i++)
        for (uint j = 0; j < WORK_N; j++)
            sums[i][j] = 0;

    for (uint start = 0; start < k; start += TILE_K) {
        for (uint e = item; e < TILE_M * TILE_K; e += ITEMS) {
            uint row = e / TILE_K, col = e % TILE_K;
            a_tile[row][col] = element(a, m, k, top + row, start + col);
        }
        for (uint e = item; e < TILE_K * TILE_N; e += ITEMS) {
            uint row = e / TILE_N, col = e % TILE_N;
            b_tile[row][col] = element(b, k, n, start + row, left + col);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        // An item's elements are spread over the tile, so that neighbours use adjacent addresses.
        for (uint p = 0; p < TILE_K; p++)
            for (uint i = 0; i < WORK_M; i++)
                for (uint j = 0; j < WORK_N; j++)
                    sums[i][j] += a_tile[y + i * ITEMS_M][p] * b_tile[p][x + j * ITEMS_N];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (uint i = 0; i < WORK_M; i++) {
        for (uint j = 0; j < WORK_N; j++) {
            uint row = top + y + i * ITEMS_M, col = left + x + j * ITEMS_N;
            if (row < m && col < n)
                c[row * n + col] = alpha * sums[i][j] + beta * c[row * n + col];
        }
    }
}
