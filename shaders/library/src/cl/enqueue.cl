// Device-side enqueue, as the records that tuff_abi::enqueue describes.

// The header of the launch's buffer.
global uint *__requests(void);
// The number of the running command, and the most work-items in a group.
uint __command(void), __most_items(void);

static global ulong *__request_words(void) { return (global ulong *)__requests(); }

ulong __new_event(void) { return atomic_inc(__requests() + REQUESTS_LAST_EVENT) + 1; }

// Claims a record with `extra` words after its wait list, and gives the number of the first of those, or 0.
static uint __begin_record(int kind, ulong event, uint count, const ulong *waits, uint extra) {
    global uint *claimed = __requests() + REQUESTS_CLAIMED;
    uint room = __requests()[REQUESTS_ROOM];
    uint words = RECORD_WAITS + min(count, room) + extra;
    // Calls that can report a failure leave a quarter of the room to those that cannot.
    bool can_fail = kind == KIND_KERNEL || kind == KIND_MARKER;
    if (can_fail && atomic_or(claimed, 0) + words > room / 4 * 3)
        return 0;
    uint start = atomic_add(claimed, words);
    if (start > room || words > room - start)
        return 0;
    global ulong *record = __request_words() + REQUESTS_HEADER_WORDS + start;
    record[RECORD_KIND] = kind;
    record[RECORD_LENGTH] = words;
    record[RECORD_MAKER] = __command();
    record[RECORD_EVENT] = event;
    record[RECORD_WAIT_COUNT] = count;
    for (uint i = 0; i < count; i++)
        record[RECORD_WAITS + i] = waits[i];
    return REQUESTS_HEADER_WORDS + start + RECORD_WAITS + count;
}

// The same, once the arguments that every enqueueing function has are found valid.
static uint __begin_command(int kind, ulong queue, uint count, const ulong *waits, ulong *event, uint extra) {
    if (!queue || !count != !waits)
        return 0;
    // An event's number is not 0, and fits in 32 bits.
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
    // Above any device's limit, and small enough for a product of three.
    const ulong too_many = 1ul << 20;
    ulong items = 1;
    for (uint axis = 0; axis < 3; axis++)
        items *= axis < (uint)range[RANGE_DIMENSIONS] ? min(range[RANGE_LOCAL_SIZE + axis], too_many) : 1;
    return items;
}

uint __sub_groups_of_range(const ulong *range, uint size, uint usual_items) {
    uint items = __items_of_range(range);
    if (!items)
        items = min(range[RANGE_GLOBAL_SIZE], (ulong)usual_items);
    return (items + size - 1) / size;
}

// Gives the word at which the caller writes the local sizes and the block, which are `extra` words.
uint __enqueue_kernel(ulong queue, uint count, const ulong *waits, ulong *event, const ulong *range, uint kernel_index,
                      uint extra) {
    if ((uint)range[RANGE_DIMENSIONS] - 1 >= 3 || __items_of_range(range) > __most_items())
        return 0;
    uint next = __begin_command(KIND_KERNEL, queue, count, waits, event, 1 + RANGE_WORDS + extra);
    if (!next)
        return 0;
    global ulong *words = __request_words() + next;
    words[0] = kernel_index;
    for (uint i = 0; i < RANGE_WORDS; i++)
        words[1 + i] = range[i];
    return next + 1 + RANGE_WORDS;
}

int __enqueue_marker(ulong queue, uint count, const ulong *waits, ulong *event) {
    return count && __begin_command(KIND_MARKER, queue, count, waits, event, 0) ? CLK_SUCCESS : CLK_ENQUEUE_FAILURE;
}

void __set_event_status(ulong event, int status) {
    uint next = __begin_record(KIND_STATUS, event, 0, 0, 1);
    if (next)
        __request_words()[next] = status;
}

// An event that has ended has its times in a slot. For any other, the runtime writes them later.
void __capture_event_times(ulong event, int name, global ulong *times) {
    global uint *header = __requests();
    global ulong *slots = __request_words() + REQUESTS_HEADER_WORDS + header[REQUESTS_ROOM];
    global ulong *slot = slots + event % SLOTS * SLOT_WORDS;
    if (event % SLOTS < header[REQUESTS_SLOTS_IN_USE] && slot[0] == event) {
        times[0] = slot[1];
        times[1] = slot[2];
        return;
    }
    uint next = __begin_record(KIND_CAPTURE, 0, 1, &event, 1);
    if (next)
        __request_words()[next] = (ulong)times;
}
