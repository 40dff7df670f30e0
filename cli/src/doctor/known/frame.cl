#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
#define CHECK(...) verdict = (__VA_ARGS__) ? verdict : __LINE__
#define PROBE(fault, ...) CHECK(__VA_ARGS__)
// Values that no compiler can know: any integer, a float and a double.
#define V(type, value) ((type)((type)(value) - (type)zero))
#define F(value) as_float(as_uint((float)(value)) ^ zero)
#define D(value) as_double(as_ulong((double)(value)) ^ zero)
// Each work-item leaves 1, or the number of a line whose check has failed.
kernel void k(global uint *verdicts, global ulong *scratch) {
uint id = get_global_id(0), zero = verdicts[id], verdict = 1;
global ulong *words = scratch + 8 * id, *same = scratch + 8 * (id ^ zero);
#include BODY
verdicts[id] = verdict;
}
