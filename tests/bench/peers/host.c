// The floor: a bare host that loads saved binaries, launches, reads back and checks no result.
// Usage: host PLATFORM DEVICE scale|count|accumulate ROUNDS KERNEL.cl...
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS = 64, MOST = 64, NAME = 4096 };

#define REQUIRE(condition) \
    do { if (!(condition)) { fprintf(stderr, "host.c:%d: %s\n", __LINE__, #condition); exit(1); } } while (0)
#define OK(call) REQUIRE((call) == CL_SUCCESS)

static cl_device_id find_device(const char *platform_name, const char *device_name) {
    cl_platform_id platforms[MOST];
    cl_device_id devices[MOST];
    cl_uint platform_count, device_count;
    char name[NAME];
    OK(clGetPlatformIDs(MOST, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count; p++) {
        OK(clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, NAME, name, NULL));
        if (!strstr(name, platform_name)) continue;
        OK(clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &device_count));
        for (cl_uint d = 0; d < device_count; d++) {
            OK(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, NAME, name, NULL));
            if (strstr(name, device_name)) return devices[d];
        }
    }
    fprintf(stderr, "no device %s on %s\n", device_name, platform_name);
    exit(1);
}

// Loads SOURCE.bin. The first run, which is not timed, builds the source and saves that file.
static cl_program load(cl_context context, cl_device_id device, const char *source) {
    static unsigned char bytes[16 << 20];
    unsigned char *start = bytes;
    char saved[NAME];
    snprintf(saved, NAME, "%s.bin", source);
    FILE *binary = fopen(saved, "rb"), *file = binary ? binary : fopen(source, "rb");
    REQUIRE(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    cl_program program = binary
        ? clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&start, NULL, NULL)
        : clCreateProgramWithSource(context, 1, (const char **)&start, &size, NULL);
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    if (!binary) {
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        REQUIRE(size <= sizeof bytes);
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
        REQUIRE((file = fopen(saved, "wb")) && fwrite(bytes, 1, size, file) == size && !fclose(file));
    }
    return program;
}

static void run(cl_context context, cl_command_queue queue, cl_program program, const char *work, cl_uint rounds) {
    const int counts = !strcmp(work, "count"), swaps = !strcmp(work, "accumulate");
    const size_t size = ELEMENTS;
    cl_uint data[ELEMENTS] = {0};
    cl_mem buffers[2];
    cl_kernel kernel = clCreateKernel(program, work, NULL);
    for (int i = 0; i < 2; i++) buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    for (cl_uint t = 0; t < rounds; t++) {
        if (t == 0 || swaps) {
            OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[t % 2]));
            if (!counts) OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1 - t % 2]));
            if (swaps) OK(clSetKernelArg(kernel, 2, sizeof t, &t));
        }
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
    }
    OK(clEnqueueReadBuffer(queue, buffers[counts ? 0 : rounds % 2], CL_TRUE, 0, sizeof data, data, 0, NULL, NULL));
}

int main(int argc, char **argv) {
    REQUIRE(argc > 5);
    cl_device_id device = find_device(argv[1], argv[2]);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    for (int i = 5; i < argc; i++) run(context, queue, load(context, device, argv[i]), argv[3], atoi(argv[4]));
    printf("%d ran\n", argc - 5);
}
