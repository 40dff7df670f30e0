// Narrow accesses beside those of other work-items, atomics and barriers. Every work-item of a group runs each line.
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
uint me = get_local_id(0), size = get_local_size(0), next = (me + 1) % size;
local uchar near_bytes[96];
local ulong near_longs[96];
local uint counter;
global uchar *far_bytes = (global uchar *)(words - 8 * me);
global uint *total = (global uint *)(words - 8 * me);
CHECK(({ SYNC; near_bytes[me] = me + 7; SYNC; near_bytes[next] == next + 7; }));
CHECK(({ SYNC; near_longs[me] = (ulong)me << 32 | 5; SYNC; ((local ushort *)near_longs)[4 * next + 2] == next; }));
CHECK(({ SYNC; far_bytes[me] = me + 9; SYNC; far_bytes[next] == next + 9; }));
CHECK(({ SYNC; if (!me) counter = 0; SYNC; atomic_add(&counter, me); SYNC; counter == size * (size - 1) / 2; }));
CHECK(({ SYNC; if (!me) *total = 0; SYNC; atomic_max(total, me); SYNC; *total == size - 1; }));
CHECK(({ SYNC; if (!me) *total = 0; SYNC; uint old = 0, seen; while ((seen = atomic_cmpxchg(total, old, old + 3)) != old) old = seen; SYNC; *total == 3 * size; }));
CHECK(({ SYNC; near_longs[me] = 1; for (uint gap = 1; gap < size; gap *= 2) { SYNC; ulong x = me >= gap ? near_longs[me - gap] : 0; SYNC; near_longs[me] += x; } near_longs[me] == me + 1; }));
CHECK(({ uint own[64]; for (uint at = zero; at < 64; at++) own[at * 5 % 64] = at; own[me * 5 % 64] == me % 64; }));
CHECK(({ global uint *maybe = zero ? total : 0; (maybe ? *maybe : 3) == 3; }));
