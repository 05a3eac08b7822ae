// Stands in for the OpenCL loader, and makes every platform one of OpenCL 1.2: it has no later
// function, answers no later query and takes no later build option. Any program can run on it:
//
//   cc -shared -fPIC -o FOLDER/libOpenCL.so.1 opencl_1_2.c -ldl
//   REAL_OPENCL=$(cc -print-file-name=libOpenCL.so.1) LD_LIBRARY_PATH=FOLDER PROGRAM

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = -30, INVALID_BUILD_OPTIONS = -43 };
enum { PLATFORM_VERSION = 0x0901, LAST_PLATFORM_QUERY = 0x0904 };
enum { DEVICE_VERSION = 0x102f, LAST_DEVICE_QUERY = 0x1049, FIRST_EXTENSION_QUERY = 0x2000 };

static void *loader;

__attribute__((constructor)) static void load(void) {
    loader = dlopen(getenv("REAL_OPENCL"), RTLD_NOW);
    if (!loader) abort();
}

#define REAL(name) ((__typeof__(&name))dlsym(loader, #name))

static int version(size_t room, void *out, size_t *size) {
    static const char text[] = "OpenCL 1.2 stand-in";
    if (size) *size = sizeof text;
    if (out && room < sizeof text) return INVALID_VALUE;
    if (out) memcpy(out, text, sizeof text);
    return 0;
}

int clGetPlatformInfo(void *platform, unsigned query, size_t room, void *out, size_t *size) {
    if (query > LAST_PLATFORM_QUERY) return INVALID_VALUE;
    if (query == PLATFORM_VERSION) return version(room, out, size);
    return REAL(clGetPlatformInfo)(platform, query, room, out, size);
}

int clGetDeviceInfo(void *device, unsigned query, size_t room, void *out, size_t *size) {
    if (query > LAST_DEVICE_QUERY && query < FIRST_EXTENSION_QUERY) return INVALID_VALUE;
    if (query == DEVICE_VERSION) return version(room, out, size);
    return REAL(clGetDeviceInfo)(device, query, room, out, size);
}

int clBuildProgram(void *program, unsigned count, void *devices, const char *options, void *notify,
                   void *data) {
    const char *later[] = {"-cl-std=CL2", "-cl-std=CL3", "-cl-uniform-work-group-size", " -g"};
    for (size_t i = 0; options && i < sizeof later / sizeof *later; i++)
        if (strstr(options, later[i])) return INVALID_BUILD_OPTIONS;
    return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

// Looking one of these up gives the real loader's function.
#define PASS(name) \
    static void *find_##name(void) { return dlsym(loader, #name); } \
    void name(void) __attribute__((ifunc("find_" #name)));

PASS(clGetPlatformIDs) PASS(clGetDeviceIDs) PASS(clCreateContext) PASS(clReleaseContext)
PASS(clCreateBuffer) PASS(clCreateSubBuffer) PASS(clCreateImage) PASS(clGetMemObjectInfo)
PASS(clRetainMemObject) PASS(clReleaseMemObject) PASS(clCreateSampler) PASS(clReleaseSampler)
PASS(clEnqueueMigrateMemObjects) PASS(clEnqueueMapBuffer) PASS(clEnqueueUnmapMemObject)
PASS(clEnqueueWriteBuffer) PASS(clEnqueueReadBuffer) PASS(clEnqueueCopyBuffer)
PASS(clEnqueueWriteBufferRect) PASS(clEnqueueReadBufferRect) PASS(clEnqueueCopyBufferRect)
PASS(clEnqueueCopyBufferToImage) PASS(clEnqueueCopyImageToBuffer)
PASS(clEnqueueFillBuffer) PASS(clCreateProgramWithSource)
PASS(clCreateProgramWithBinary) PASS(clGetProgramInfo) PASS(clGetProgramBuildInfo)
PASS(clReleaseProgram) PASS(clCreateKernel) PASS(clGetKernelInfo) PASS(clGetKernelArgInfo)
PASS(clGetKernelWorkGroupInfo) PASS(clSetKernelArg) PASS(clEnqueueNDRangeKernel)
PASS(clReleaseKernel) PASS(clCreateCommandQueue) PASS(clGetCommandQueueInfo)
PASS(clRetainCommandQueue) PASS(clReleaseCommandQueue) PASS(clFlush) PASS(clFinish)
PASS(clEnqueueMarkerWithWaitList) PASS(clEnqueueBarrierWithWaitList) PASS(clCreateUserEvent)
PASS(clSetUserEventStatus) PASS(clSetEventCallback) PASS(clGetEventInfo)
PASS(clGetEventProfilingInfo) PASS(clWaitForEvents) PASS(clReleaseEvent) PASS(clGetContextInfo)
