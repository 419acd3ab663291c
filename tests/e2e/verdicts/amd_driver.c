// The OpenCL loader, with PoCL answering as the sources of AMD's driver say that it does.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <string.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define ANSWER(property, ...) \
    if (name == property) { \
        if (size) *size = sizeof(__VA_ARGS__); \
        if (value) memcpy(value, __VA_ARGS__, sizeof(__VA_ARGS__)); \
        return CL_SUCCESS; \
    }

cl_int clGetPlatformInfo(cl_platform_id platform, cl_uint name, size_t room, void *value, size_t *size) {
    ANSWER(CL_PLATFORM_NAME, "AMD Accelerated Parallel Processing")
    return REAL(clGetPlatformInfo)(platform, name, room, value, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_uint name, size_t room, void *value, size_t *size) {
    ANSWER(CL_DEVICE_NAME, "gfx1100")
    ANSWER(CL_DEVICE_BOARD_NAME_AMD, "Radeon RX 7900 XT")
    ANSWER(CL_DEVICE_EXTENSIONS, "cl_amd_device_attribute_query")
    ANSWER(0x4037 /* CL_DEVICE_TOPOLOGY_AMD */, (char[24]){1, [21] = 0x2f, 3, 1})
    ANSWER(CL_DEVICE_MAX_WORK_GROUP_SIZE, (size_t[]){256})
    return REAL(clGetDeviceInfo)(device, name, room, value, size);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name, size_t room, void *value, size_t *size) {
    ANSWER(CL_KERNEL_WORK_GROUP_SIZE, (size_t[]){1024})
    return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, room, value, size);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_uint name, size_t room, void *value, size_t *size) {
    ANSWER(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, (size_t[]){4096})
    ANSWER(CL_PROGRAM_BUILD_LOG, "the linker's own words")
    return REAL(clGetProgramBuildInfo)(program, device, name, room, value, size);
}

// As Intel's GPU driver does, it gives a program together with another error than the linker's.
cl_program clLinkProgram(cl_context context, cl_uint devices, const cl_device_id *list, const char *options, cl_uint count,
                         const cl_program *programs, void (*notify)(cl_program, void *), void *data, cl_int *error) {
    *error = CL_BUILD_PROGRAM_FAILURE;
    return clCreateProgramWithSource(context, 1, (const char *[]){" "}, NULL, NULL);
}
