//! A kernel that takes turns with the host, aimed at the passes that take memory for constant.
//!
//! In each round the host changes `data` and raises `flags[0]`. The kernel acquires that, reads `data`, and
//! raises `flags[1]`.

use crate::case::{Case, OPTIONAL};
use crate::random::Random;

const WORDS: usize = 8;

const ACQUIRES: [&str; 5] = [
    "while (atomic_load_explicit(flags, memory_order_acquire, memory_scope_device) <= round);",
    "while (atomic_load(flags) <= round);",
    "while (atomic_fetch_or_explicit(flags, 0, memory_order_acq_rel, memory_scope_device) <= round);",
    "while (atomic_load_explicit(flags, memory_order_relaxed, memory_scope_device) <= round);
atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);",
    "while (atomic_add((volatile global int *)flags, 0) <= round);
mem_fence(CLK_GLOBAL_MEM_FENCE);",
];

pub fn generate(seed: u64) -> Case {
    let mut random = Random::new(seed);
    let mut reads = String::new();
    for _ in 0..=random.below(4) {
        let read = match random.below(3) {
            0 => format!("vload2({}, data).y", random.below(WORDS / 2)),
            1 => format!("data[hash % {WORDS}]"),
            _ => format!("data[{}]", random.below(WORDS)),
        };
        reads += &format!("hash = hash * 31 + {read};{OPTIONAL}\n");
    }
    let qualifier = random.pick(&["", "const "]);
    let rounds = random.pick(&["2", "4", "out[1]"]);
    let acquire = random.pick(&ACQUIRES);
    let source = format!(
        "kernel void k(global atomic_int *flags, global {qualifier}uint *data, global uint *out) {{
uint hash = 0;
for (int round = 0; round < {rounds}; round++) {{
{acquire}
{reads}atomic_store_explicit(flags + 1, round + 1, memory_order_release, memory_scope_device);
}}
out[0] = hash;
}}
"
    );
    let out = [0u32, 3, 0, 0].map(u32::to_le_bytes).concat();
    Case {
        peer: Some(host),
        ..Case::new(
            source,
            vec![vec![0; 16], random.bytes(4 * WORDS), out],
            1,
            1,
        )
    }
}

/// The flags stay below 256, so their first bytes tell.
fn host(buffers: &mut [Vec<u8>]) {
    let [flags, data, ..] = buffers else { return };
    let is_its_turn = flags[0] == flags[4];
    if is_its_turn {
        for byte in data {
            *byte = byte.wrapping_mul(5).wrapping_add(3);
        }
        flags[0] += 1;
    }
}
