// Each work item makes a 4 x 16 block, so that the kernel costs little beside its reference.
kernel void product(uint n, global const float *a, global const float *b, global float *c) {
    size_t column = 16 * get_global_id(0), row = 4 * get_global_id(1);
    float16 sums[4] = {0, 0, 0, 0};
    for (size_t p = 0; p < n; p++) {
        float16 strip = vload16(0, b + p * n + column);
        for (int r = 0; r < 4; r++) sums[r] += a[(row + r) * n + p] * strip;
    }
    for (int r = 0; r < 4; r++) vstore16(sums[r], 0, c + (row + r) * n + column);
}
