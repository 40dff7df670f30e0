// Device-side enqueue, as the records that tuff_abi::enqueue describes.

#define RECORD_KERNEL 0
#define RECORD_MARKER 1
#define RECORD_STATUS 2
#define RECORD_CAPTURE 3
#define RANGE_WORDS 10
#define SLOTS 65536

global uint *__requests(void);
uint __command(void), __most_items(void);

ulong __new_event(void) { return atomic_inc(__requests() + 2) + 1; }

// Claims a record with `extra` words after its wait list, and gives the number of the first of those, or 0.
// Calls that can report a failure leave a quarter of the room to those that cannot.
static uint __begin_record(int kind, ulong event, uint count, const ulong *waits, uint extra) {
    global uint *header = __requests();
    uint room = header[1], words = 5 + min(count, room) + extra;
    if (kind <= RECORD_MARKER && atomic_or(header, 0) + words > room / 4 * 3)
        return 0;
    uint start = atomic_add(header, words);
    if (start > room || words > room - start)
        return 0;
    global ulong *record = (global ulong *)header + 2 + start;
    record[0] = kind, record[1] = words, record[2] = __command(), record[3] = event, record[4] = count;
    for (uint i = 0; i < count; i++)
        record[5 + i] = waits[i];
    return 2 + start + 5 + count;
}

static uint __begin_command(int kind, ulong queue, uint count, const ulong *waits, ulong *event, uint extra) {
    if (!queue || !count != !waits)
        return 0;
    for (uint i = 0; i < count; i++)
        if (waits[i] - 1 >= UINT_MAX)
            return 0;
    ulong own = event ? __new_event() : 0;
    uint next = __begin_record(kind, own, count, waits, extra);
    if (next && event)
        *event = own;
    return next;
}

// The work-items in a group, or 0 if their number is left to the runtime.
static ulong __items_of_range(const ulong *range) {
    ulong items = 1;
    for (uint axis = 0; axis < 3; axis++)
        items *= axis < (uint)range[0] ? min(range[7 + axis], 1ul << 20) : 1;
    return items;
}

uint __sub_groups_of_range(const ulong *range, uint size) {
    uint items = __items_of_range(range);
    return ((items ? items : min(range[4], 256ul)) + size - 1) / size;
}

// Gives the word at which the caller writes the local sizes and the block, which are `extra` words.
uint __enqueue_kernel(ulong queue, uint count, const ulong *waits, ulong *event, const ulong *range, uint kernel_index,
                      uint extra) {
    if ((uint)range[0] - 1 >= 3 || __items_of_range(range) > __most_items())
        return 0;
    uint next = __begin_command(RECORD_KERNEL, queue, count, waits, event, 1 + RANGE_WORDS + extra);
    if (!next)
        return 0;
    global ulong *words = (global ulong *)__requests() + next;
    words[0] = kernel_index;
    for (uint i = 0; i < RANGE_WORDS; i++)
        words[1 + i] = range[i];
    return next + 1 + RANGE_WORDS;
}

int __enqueue_marker(ulong queue, uint count, const ulong *waits, ulong *event) {
    return count && __begin_command(RECORD_MARKER, queue, count, waits, event, 0) ? CLK_SUCCESS : CLK_ENQUEUE_FAILURE;
}

void __set_event_status(ulong event, int status) {
    uint next = __begin_record(RECORD_STATUS, event, 0, 0, 1);
    if (next)
        ((global ulong *)__requests())[next] = status;
}

void __capture_event_times(ulong event, int name, global ulong *times) {
    global uint *header = __requests();
    global ulong *slot = (global ulong *)header + 2 + header[1] + event % SLOTS * 3;
    if (event % SLOTS < header[3] && slot[0] == event) {
        times[0] = slot[1], times[1] = slot[2];
        return;
    }
    uint next = __begin_record(RECORD_CAPTURE, 0, 1, &event, 1);
    if (next)
        ((global ulong *)__requests())[next] = (ulong)times;
}
