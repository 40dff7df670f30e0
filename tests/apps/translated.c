// A layer of a network as a program translated from CUDA runs it: CLBlast's SGEMM, then the kernel in
// the file argv[1], in one context and on parts of one buffer.

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <math.h>
#include <stdio.h>
#include <stddef.h>
#include <stdlib.h>

enum { ROWS = 24, INNER = 40, COLUMNS = 150, GROUP = 64 };

static struct Arena {
    float a[ROWS][INNER], b[INNER][COLUMNS], c[ROWS][COLUMNS];
    struct { int rows, columns; float bias; } shape;
} arena = {.shape = {ROWS, COLUMNS, 0.25f}};

#define CHECK(call) check(call, #call)
static void check(int status, const char *what) {
    if (status != 0) {
        fprintf(stderr, "%s: %d\n", what, status);
        exit(1);
    }
}

static cl_kernel build(cl_context context, const char *path) {
    static char text[8192];
    FILE *file = fopen(path, "r");
    CHECK(!file || !fread(text, 1, sizeof text - 1, file));
    fclose(file);
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){text}, NULL, &status);
    CHECK(status || clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "normalise_rows", &status);
    CHECK(status);
    return kernel;
}

static void run(const char *path) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof arena, &arena, &status);
    CHECK(status);

    cl_long matrix = offsetof(struct Arena, c), shape = offsetof(struct Arena, shape);
    CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, ROWS, COLUMNS, INNER, 1,
                       buffer, 0, INNER, buffer, ROWS * INNER, COLUMNS, 0,
                       buffer, matrix / sizeof(float), COLUMNS, &queue, NULL));
    cl_kernel kernel = build(context, path);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof matrix, &matrix));
    CHECK(clSetKernelArg(kernel, 2, sizeof shape, &shape));
    CHECK(clSetKernelArg(kernel, 3, GROUP * sizeof(int), NULL));
    size_t global = ROWS * GROUP, local = GROUP;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof arena, &arena, 0, NULL, NULL));
}

int main(int argc, char **argv) {
    CHECK(argc != 2);
    for (int k = 0; k < INNER; k++) {
        for (int row = 0; row < ROWS; row++)
            arena.a[row][k] = sinf(row * 7 + k * k);
        for (int column = 0; column < COLUMNS; column++)
            arena.b[k][column] = cosf(column * k + column);
    }
    run(argv[1]);
    for (int row = 0; row < ROWS; row++) {
        double values[COLUMNS], sum = 0;
        for (int column = 0; column < COLUMNS; column++) {
            double value = arena.shape.bias;
            for (int k = 0; k < INNER; k++)
                value += arena.a[row][k] * arena.b[k][column];
            sum += values[column] = fmax(value, 0);
        }
        for (int column = 0; column < COLUMNS; column++)
            CHECK(!(fabs(arena.c[row][column] - values[column] / sum) < 1e-6));
    }
    puts("SGEMM and the translated kernel agree with the CPU");
}
