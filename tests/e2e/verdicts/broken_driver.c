// An OpenCL driver whose only platform runs FAULT when it is asked for its devices.
#include <stdlib.h>
#include <string.h>

int clGetPlatformInfo(void *platform, unsigned name, size_t room, void *value, size_t *size) {
    const char *text = name == 0x0901 ? "OpenCL 1.2 Broken" : name == 0x0904 ? "cl_khr_icd" : "Broken";
    if (size) *size = strlen(text) + 1;
    if (value) strncpy(value, text, room);
    return 0;
}

static int get_device_ids(void) { FAULT; }

static void *dispatch[256] = {NULL, clGetPlatformInfo, get_device_ids};
static void *platform = dispatch;

int clIcdGetPlatformIDsKHR(unsigned room, void **platforms, unsigned *count) {
    if (count) *count = 1;
    if (platforms) *platforms = &platform;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clGetPlatformInfo")) return clGetPlatformInfo;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : clIcdGetPlatformIDsKHR;
}
