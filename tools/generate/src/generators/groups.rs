//! Work-items that work together, on values that are the same for all, differ, or differ only by the way taken.

use crate::case::{Case, OPTIONAL};
use crate::random::Random;

/// More than one sub-group of 32, and the last is not full.
const GROUP: usize = 36;
const STATEMENTS: usize = 10;

pub fn generate(seed: u64) -> Case {
    let mut random = Random::new(seed);
    let mut body = String::new();
    for _ in 0..STATEMENTS {
        body += &format!("{}{OPTIONAL}\n", statement(&mut random));
    }
    let source = format!(
        "#ifndef __opencl_c_subgroups
#define sub_group_broadcast(x, lane) (x)
#define sub_group_all(x) (x)
#define sub_group_reduce_add(x) (x)
#define sub_group_scan_exclusive_max(x) (x)
#endif
#ifndef __opencl_c_work_group_collective_functions
#define work_group_reduce_min(x) (x)
#define work_group_scan_inclusive_add(x) (x)
#endif
kernel void k(global uint *out, global uint *total, global const uint *in) {{
uint id = get_global_id(0), x = in[id], y = in[0], z = 1, hash = 0;
local uint shared[{GROUP}];
{body}out[id] = hash ^ x ^ y ^ z;
}}
"
    );
    let buffers = vec![vec![0; 4 * GROUP], vec![0; 16], random.bytes(4 * GROUP)];
    Case::new(source, buffers, GROUP, GROUP)
}

fn statement(random: &mut Random) -> String {
    let [to, a, b] = [(); 3].map(|()| random.pick(&["x", "y", "y", "z", "z"]));
    let small = random.below(4);
    match random.below(14) {
        0 => format!("{to} = in[{small}];"),
        1 => format!("{to} = {a} * 3 + {b};"),
        2 => format!("if ({a} & 1) {to} = in[{b} % 4];"),
        3 => format!("for (uint n = 0, end = {a} % 4; n < end; n++) {to} += 5;"),
        4..=6 => format!("hash = hash * 31 + sub_group_broadcast({a}, {small});"),
        7 => format!("hash = hash * 31 + !!sub_group_all({a} & 2);"),
        8 => format!("{to} = sub_group_reduce_add({a}) ^ sub_group_scan_exclusive_max({b});"),
        9 => format!(
            "{to} = work_group_{}({a});",
            random.pick(&["reduce_min", "scan_inclusive_add"])
        ),
        10 => format!(
            "atomic_{}, {a});",
            random.pick(&["add(total", "max(total + 1", "xor(total + 2"])
        ),
        // Whole numbers this small add up exactly in any order.
        11 => format!(
            "atomic_fetch_add_explicit((global atomic_float *)total + 3, (float)({a} % 8), memory_order_relaxed);"
        ),
        _ => format!(
            "shared[id] = {a}; barrier(CLK_LOCAL_MEM_FENCE); {to} = shared[{b} % {GROUP}]; barrier(CLK_LOCAL_MEM_FENCE);"
        ),
    }
}
