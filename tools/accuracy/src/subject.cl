// Computes CALL in the type T for a run of inputs. `Function` in functions.rs says what a call may name.

#if HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half T;
#else
typedef float T;
#endif

kernel void compute(global T *results, uint first, uint stride) {
    uint input = (first + get_global_id(0)) * stride;
#if HALF
    T x = as_half((ushort)input);
    T y = as_half((ushort)(input >> 16));
    int n = (short)(input >> 16);
#else
    T x = as_float(input);
#endif
    T p;
    int q;
    results[get_global_id(0)] = (CALL);
}
