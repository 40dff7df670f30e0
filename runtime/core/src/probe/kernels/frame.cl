// The kernel that each of the other files is the body of. `memory.rs` has the host's view of `Memory`.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    // Zeros, or the probe's input.
    ulong words[7];
    uint zero;
    // 0 until the work-item ends. Then 1, unless the body has set `result`.
    uint result;
} Item;

typedef struct {
    uint has_failed[LINES];
    Item items[ITEMS];
} Memory;

// The driver has this fault unless the condition holds. It takes one line, which the host blanks if it knows already.
#define PROBE(fault, ...) if (!(__VA_ARGS__)) memory->has_failed[__LINE__] = 1

// Values that no compiler can know: any integer, a float and a double.
#define V(type, value) ((type)((type)(value) - (type)zero))
#define F(value) as_float(as_uint((float)(value)) ^ zero)
#define D(value) as_double(as_ulong((double)(value)) ^ zero)

kernel void probe(global Memory *memory, read_only image2d_t image) {
    // Ids come out too large where sub-groups are smaller than the driver says.
    uint id = get_global_id(0) % ITEMS;
    uint zero = memory->items[id].zero;
    global ulong *words = memory->items[id].words;
    // The same words, though no compiler can tell.
    global ulong *same = memory->items[id ^ zero].words;
    uint result = 1;
#include BODY
    memory->items[id].result = result;
}
