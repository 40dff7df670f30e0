// Heat spreading round a ring, split among MPI ranks. Each rank takes a device of its machine and a
// stretch of the ring, and swaps its end cells with its neighbours at every step.
//
//     mpicc examples/mpi/heat.c -o heat -lOpenCL -lm
//     mpirun -n 4 tuff run -- ./heat

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// A rank's buffer holds its cells between a copy of each neighbour's nearest one.
enum { CELLS = 4096, STEPS = 100, MAX_DEVICES = 64 };

static const char *source =
    "kernel void spread(global float *next, global const float *now) {"
    "    size_t i = get_global_id(0) + 1;"
    "    next[i] = 0.25f * now[i - 1] + 0.5f * now[i] + 0.25f * now[i + 1];"
    "}";

#define CHECK(call) check(call, #call)
static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "heat: %s: error %d\n", what, status);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

// The ranks on one machine take its devices in turn.
static cl_device_id own_device(void) {
    MPI_Comm machine;
    int place;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &place);
    MPI_Comm_free(&machine);

    cl_platform_id platform;
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, MAX_DEVICES, devices, &count) != CL_SUCCESS)
        CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count));
    return devices[place % (count < MAX_DEVICES ? count : MAX_DEVICES)];
}

// Sends cell `from` to one neighbour, and stores what the other sends in cell `to`.
static void pass_on(cl_command_queue queue, cl_mem cells, size_t from, int receiver, size_t to, int sender) {
    float cell;
    CHECK(clEnqueueReadBuffer(queue, cells, CL_TRUE, from * sizeof cell, sizeof cell, &cell, 0, NULL, NULL));
    MPI_Sendrecv_replace(&cell, 1, MPI_FLOAT, receiver, 0, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(clEnqueueWriteBuffer(queue, cells, CL_TRUE, to * sizeof cell, sizeof cell, &cell, 0, NULL, NULL));
}

static void simulate(float cells[CELLS + 2], int left, int right) {
    cl_int status;
    cl_device_id device = own_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    CHECK(status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "spread", &status);
    CHECK(status);

    size_t count = CELLS, bytes = (CELLS + 2) * sizeof(float);
    cl_mem buffers[2];
    for (int i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, cells, &status);
        CHECK(status);
    }
    for (int step = 0; step < STEPS; step++) {
        cl_mem now = buffers[step % 2], next = buffers[1 - step % 2];
        pass_on(queue, now, 1, left, CELLS + 1, right);
        pass_on(queue, now, CELLS, right, 0, left);
        CHECK(clSetKernelArg(kernel, 0, sizeof next, &next));
        CHECK(clSetKernelArg(kernel, 1, sizeof now, &now));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
    }
    CHECK(clEnqueueReadBuffer(queue, buffers[STEPS % 2], CL_TRUE, 0, bytes, cells, 0, NULL, NULL));

    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    // A sine wave keeps its shape and fades by a known factor, so each rank can check its own cells.
    double frequency = 2 * M_PI * (100 * ranks + 1) / ((double)CELLS * ranks);
    double fading = pow(0.5 + 0.5 * cos(frequency), STEPS), error = 0, total;
    static float cells[CELLS + 2];
    for (int i = 1; i <= CELLS; i++)
        cells[i] = sin(frequency * (rank * CELLS + i));
    simulate(cells, (rank + ranks - 1) % ranks, (rank + 1) % ranks);
    for (int i = 1; i <= CELLS; i++)
        error += !(fabs(cells[i] - fading * sin(frequency * (rank * CELLS + i))) < 1e-5);

    MPI_Allreduce(&error, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks, %d cells, %.0f differ from the exact solution\n", ranks, ranks * CELLS, total);
    MPI_Finalize();
    return total != 0;
}
