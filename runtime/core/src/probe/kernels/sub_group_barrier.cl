// Each sub-group reaches more barriers than the one before it. The fault is that work-items never end.
PROBE(broken_sub_group_barrier, ({ for (uint round = zero; round <= get_sub_group_id(); round++) sub_group_barrier(CLK_GLOBAL_MEM_FENCE); true; }));
