// Ends, or unloads the driver, in each of the awkward ways. Usage: life WAY [LIBRARY]
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <string>
#include <unistd.h>

static void *library = RTLD_DEFAULT;
#define CL(name) reinterpret_cast<decltype(&name)>(dlsym(library, #name))

static void require(bool holds, const char *what) {
    if (!holds) {
        std::fprintf(stderr, "failed: %s\n", what);
        _exit(1);
    }
}

static const size_t COUNT = 1 << 14;
static const char *SOURCE = "kernel void spin(global uint *x) {"
                            "  uint v = x[get_global_id(0)];"
                            "  for (int i = 0; i < 2000; i++) v = v * v + i;"
                            "  x[get_global_id(0)] = v | 1; }";

struct Objects {
    cl_context context = nullptr;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
    bool idle = false;

    void make() {
        cl_platform_id platform;
        cl_device_id device;
        require(!CL(clGetPlatformIDs)(1, &platform, nullptr), "a platform");
        require(!CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "a device");
        context = CL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = CL(clCreateCommandQueue)(context, device, 0, nullptr);
        program = CL(clCreateProgramWithSource)(context, 1, &SOURCE, nullptr, nullptr);
        require(!CL(clBuildProgram)(program, 0, nullptr, "", nullptr, nullptr), "building");
        kernel = CL(clCreateKernel)(program, "spin", nullptr);
        buffer = CL(clCreateBuffer)(context, 0, 4 * COUNT, nullptr, nullptr);
        require(!CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer), "the argument");
    }

    cl_int launch(cl_event *event = nullptr) {
        return CL(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &COUNT, nullptr, 0, nullptr, event);
    }

    void release() {
        require(!(CL(clReleaseMemObject)(buffer) | CL(clReleaseKernel)(kernel) | CL(clReleaseProgram)(program) |
                  CL(clReleaseCommandQueue)(queue) | CL(clReleaseContext)(context)),
                "releasing");
        context = nullptr;
    }
};

// Older than the driver's exit handlers, so it is destroyed after they have run.
static struct Late : Objects {
    ~Late() {
        if (!context)
            return;
        cl_int finished = CL(clFinish)(queue);
        require(finished == CL_SUCCESS || (!idle && finished == CL_OUT_OF_RESOURCES), "a late clFinish");
        require(launch() == CL_OUT_OF_RESOURCES, "a late launch is refused");
        release();
    }
} late;

static std::atomic<bool> called;

static void CL_CALLBACK use_and_release(cl_event event, cl_int, void *data) {
    Objects &objects = *static_cast<Objects *>(data);
    cl_uint first = 0;
    require(!objects.launch(), "a launch in a callback");
    require(!CL(clEnqueueReadBuffer)(objects.queue, objects.buffer, CL_TRUE, 0, 4, &first, 0, nullptr, nullptr) &&
                first & 1,
            "a blocking read in a callback");
    require(!CL(clReleaseEvent)(event), "releasing the event");
    objects.release();
    called = true;
}

static void CL_CALLBACK leave(cl_event, cl_int, void *) { std::exit(0); }

int main(int count, char **words) {
    std::string way = count > 1 ? words[1] : "";
    if (way == "unload") {
        for (int round = 0; round < 3; round++) {
            require((library = dlopen(words[2], RTLD_NOW)), "dlopen");
            Objects objects;
            objects.make();
            require(!objects.launch() && !CL(clFlush)(objects.queue), "a launch");
            if (round != 1)
                objects.release();
            require(!dlclose(library), "dlclose");
        }
        return 0;
    }
    require(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL), "the loader");
    Objects own, &objects = way.rfind("static", 0) == 0 ? late : own;
    objects.make();
    cl_event event;
    for (int i = 0; i < 8; i++)
        require(!objects.launch(i == 0 ? &event : nullptr), "a launch");
    if (way == "static-idle") {
        objects.idle = !CL(clFinish)(objects.queue);
    } else if (way == "callback" || way == "exit-in-callback") {
        require(!CL(clSetEventCallback)(event, CL_COMPLETE, way == "callback" ? use_and_release : leave, &objects),
                "the callback");
        while (!called)
            usleep(1000);
    } else if (way != "unflushed") {
        require(!CL(clFlush)(objects.queue), "flushing");
    }
}
