// Prints the seconds of one launch of each kernel of work/checked.cl. Usage: with_cuda SIDE PRODUCT_SIDE LAUNCHES
#include <chrono>
#include <cstdio>
#include <cstdlib>

typedef unsigned uint;
#define AXIS(vector, axis) ((axis) ? vector.y : vector.x)
#define get_local_id(axis) AXIS(threadIdx, axis)
#define get_group_id(axis) AXIS(blockIdx, axis)
#define get_global_id(axis) (get_group_id(axis) * AXIS(blockDim, axis) + get_local_id(axis))
#define barrier(fence) __syncthreads()
// `__global__` expands to the word `global`, so each kernel is a function that `entry` inlines.
#define kernel __device__ __forceinline__
#define global
#define local __shared__
#include "../work/checked.cl"
#undef kernel
#undef global
#undef local

template <auto body, class... Arguments> __global__ void entry(Arguments... arguments) { body(arguments...); }

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
}

// The host's clock, since a tool does a part of its work there.
template <auto body, class... Arguments>
static void measure(const char *name, int launches, dim3 groups, dim3 group, Arguments... arguments) {
    entry<body, Arguments...><<<1, group>>>(arguments...); // Loads the kernel, which a tool then patches.
    check(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) entry<body, Arguments...><<<groups, group>>>(arguments...);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    printf("%s took %.9f\n", name, took.count() / launches);
}

int main(int count, char **words) {
    if (count != 4) return 2;
    uint n = atoi(words[1]), m = atoi(words[2]), launches = atoi(words[3]);
    size_t side = n > m ? n : m, bytes = side * side * sizeof(float);
    float *a, *b, *c;
    for (float **buffer : {&a, &b, &c}) {
        check(cudaMalloc(buffer, bytes));
        check(cudaMemset(*buffer, 0x3c, bytes));
    }
    measure<saxpy>("saxpy", launches, n * n / 256, 256, n, a, b, c);
    measure<stencil>("stencil", launches, dim3(n / 16, n / 16), dim3(16, 16), n, a, c);
    measure<product>("product", launches, dim3(m / 16, m / 16), dim3(16, 16), m, a, b, c);
    measure<reduction>("reduction", launches, n * n / 256, 256, a, c);
}
