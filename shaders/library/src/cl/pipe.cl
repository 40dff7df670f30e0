// Pipes; tuff_abi::pipe describes their buffer. A reservation is its number of packets above its first
// packet's place in the order of writing or reading. It is invalid if it has no packets, or -1 of them.

ulong __work_group_broadcast_i64(ulong x, int is_source);

uint __pipe_capacity(global uint *header) { return header[PIPE_CAPACITY]; }

// A claim that is about to be taken back may leave the count just outside its range.
uint __pipe_packets(global uint *header) {
    return clamp(atomic_or((global int *)header + PIPE_PACKETS, 0), 0, (int)header[PIPE_CAPACITY]);
}

// Only a claim of one packet overshoots, and only when no other claim could succeed either.
static bool __pipe_claim(global uint *header, int writes, uint count) {
    global int *packets = (global int *)header + PIPE_PACKETS;
    int capacity = header[PIPE_CAPACITY];
    int change = writes ? count : -count;
    if (count == 1) {
        if ((uint)(atomic_add(packets, change) + change) <= capacity)
            return true;
        atomic_sub(packets, change);
        return false;
    }
    if (count - 1 >= capacity)
        return false;
    for (int seen = atomic_or(packets, 0); (uint)(seen + change) <= capacity;) {
        int found = atomic_cmpxchg(packets, seen, seen + change);
        if (found == seen)
            return true;
        seen = found;
    }
    return false;
}

ulong __pipe_reserve(global uint *header, int writes, uint count) {
    if (!__pipe_claim(header, writes, count))
        return 0;
    return upsample(count, atomic_add(header + (writes ? PIPE_WRITTEN : PIPE_READ), count));
}

// For the first active work-item of the sub-group.
ulong __pipe_elected_reserve(global uint *header, int writes, uint count) {
    return sub_group_elect() ? __pipe_reserve(header, writes, count) : 0;
}

ulong __pipe_work_group_reserve(global uint *header, int writes, uint count) {
    bool leads = get_local_linear_id() == 0;
    return __work_group_broadcast_i64(leads ? __pipe_reserve(header, writes, count) : 0, leads);
}

int __pipe_is_valid(ulong reservation) { return (int)(reservation >> 32) > 0; }

int __pipe_has_packet(ulong reservation, uint index) {
    return __pipe_is_valid(reservation) && index < (uint)(reservation >> 32);
}

global uchar *__pipe_packet(global uint *header, ulong reservation, uint index, uint bytes) {
    uint slot = ((uint)reservation + index) & header[PIPE_MASK];
    return (global uchar *)header + PIPE_HEADER_BYTES + (size_t)slot * bytes;
}
