// Each sub-group reaches more fences than the one before it. The fault is that work-items never end.
PROBE(fences_are_barriers, ({ for (uint round = zero; round <= get_local_id(0) / 16; round++) mem_fence(CLK_GLOBAL_MEM_FENCE); true; }));
