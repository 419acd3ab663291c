// The sanitizer's four kinds of work, each on n by n elements. peers/with_cuda.cu builds this file as CUDA too.

kernel void saxpy(uint n, global const float *a, global const float *b, global float *c) {
    uint i = get_global_id(0);
    if (i < n * n) c[i] = 2.5f * a[i] + b[i];
}

kernel void stencil(uint n, global const float *a, global float *c) {
    uint x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    bool is_inner = x > 0 && y > 0 && x < n - 1 && y < n - 1;
    c[i] = is_inner ? 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) : a[i];
}

kernel void product(uint n, global const float *a, global const float *b, global float *c) {
    local float left[16][16], right[16][16];
    uint x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (uint start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint p = 0; p < 16; p++) sum += left[y][p] * right[p][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void reduction(global const float *a, global float *c) {
    local float sums[256];
    uint i = get_local_id(0);
    sums[i] = a[get_global_id(0)];
    for (uint step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step) sums[i] += sums[i + step];
    }
    if (i == 0) c[get_group_id(0)] = sums[0];
}
