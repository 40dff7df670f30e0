// Tuff linked in place of libOpenCL, running a kernel that was compiled ahead of time:
//
//     tuff cc saxpy.cl -o saxpy.bin
//     cc saxpy.c $(pkg-config --cflags --libs tuff) -o saxpy && ./saxpy saxpy.bin cache
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <tuff.h>

#define COUNT 1000

static void check(cl_int code, const char *what) {
    if (code != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", what, code);
        exit(1);
    }
}

int main(int argc, char **argv) {
    static unsigned char binary[1 << 16];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: %s BINARY CACHE-FOLDER\n", argv[0]);
        return 2;
    }
    size_t length = fread(binary, 1, sizeof binary, file), count = COUNT;
    fclose(file);
    check(clSetSettingTUFF("TUFF_CACHE_DIR", argv[2]), "clSetSettingTUFF");

    cl_int code;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &code);
    check(code, "clCreateCommandQueueWithProperties");
    const unsigned char *start = binary;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &length, &start, NULL, &code);
    check(code, "clCreateProgramWithBinary");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "saxpy", &code);
    check(code, "clCreateKernel");

    float values[COUNT], a = 2;
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    cl_mem buffers[2];
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &code);
        check(code, "clCreateBuffer");
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "clSetKernelArg");
    }
    check(clSetKernelArg(kernel, 2, sizeof a, &a), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "the launch");
    check(clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof values, values, 0, NULL, NULL), "the read");

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += values[i] != 3 * i;
    printf("%d of %d results are wrong\n", wrong, COUNT);

    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return wrong != 0;
}
