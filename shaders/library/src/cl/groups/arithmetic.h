// Reductions and scans of numbers of type T.

#ifndef MAY_FLUSH
#define MAY_FLUSH(op, x) false
#endif

T F(group_arithmetic)(int op, int mode, T x, uint cluster);
int PASTE(__has_group_arithmetic_, TYPE)(void);

T F(sub_group)(int op, int mode, T x, uint cluster) {
    // A sub-group that is part of the hardware's is a cluster of that, and clusters have no scans.
    if (__has_narrow_sub_groups() && mode == REDUCE) {
        mode = CLUSTERED;
        cluster = get_max_sub_group_size();
    }
    bool has_mode = mode == CLUSTERED ? __has_clusters() : !__has_narrow_sub_groups();
    if (HAS(group_arithmetic) && has_mode && !MAY_FLUSH(op, x))
        return F(group_arithmetic)(op, mode, x, cluster);
    // A lane at a time, since any may be inactive.
    uint4 active = sub_group_ballot(1);
    uint own = get_sub_group_local_id();
    T result = F(identity)(op);
#pragma unroll 1
    for (uint lane = 0; lane < get_max_sub_group_size(); lane++) {
        T other = sub_group_shuffle(x, lane);
        bool counts = mode == CLUSTERED ? (lane ^ own) < cluster : mode == REDUCE || lane < own + (mode == INCLUSIVE);
        result = counts & __ballot_bit(active, lane) ? F(combine)(op, result, other) : result;
    }
    return result;
}

// Each sub-group publishes its total, and then combines those that it needs.
T F(work_group)(int op, int mode, T x, uint cluster) {
    local T *totals = (local T *)__group_exchange();
    uint own = get_sub_group_id();
    uint lane = get_sub_group_local_id();
    uint lanes = get_sub_group_size();
    T within = F(sub_group)(op, mode, x, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == lanes - 1)
        totals[own] = mode == EXCLUSIVE ? F(combine)(op, within, x) : within;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint count = mode == REDUCE ? get_num_sub_groups() : own;
    T part = F(identity)(op);
    // The usual case is one round for all: a test on specialisation constants, which the driver folds.
    if (get_num_sub_groups() <= get_max_sub_group_size() && get_local_size(0) % get_max_sub_group_size() == 0) {
        if (lane < count)
            part = totals[lane];
    } else {
        for (uint i = lane; i < count; i += lanes)
            part = F(combine)(op, part, totals[i]);
    }
    T others = F(sub_group)(op, REDUCE, part, 0);
    return mode == REDUCE ? others : F(combine)(op, others, within);
}

#undef TYPE
#undef T
#undef MAY_FLUSH
