//! Loops that carry many sums, which mostly do not depend on one another, for as long as the launch's sizes say.

use crate::case::{Case, OPTIONAL};
use crate::random::Random;

const ITEMS: usize = 8;
const GROUP: usize = 2;
const INPUTS: usize = 32;

pub fn generate(seed: u64) -> Case {
    let mut random = Random::new(seed);
    // The largest outgrows a GPU's registers.
    let count = random.pick(&[6, 12, 12, 20, 20, 300]);
    let mut before = String::new();
    let mut body = String::new();
    let mut after = String::new();
    for sum in 0..count {
        let ty = random.pick(&["uint", "uint", "uint", "ulong", "ushort", "uchar", "bool"]);
        let term = match random.below(count) {
            0 => format!("s{}", random.below(count)),
            _ => format!("in[(i + {}) % {INPUTS}]", random.below(8)),
        };
        before += &format!("{ty} s{sum} = in[id] >> {};\n", random.below(8));
        body += &format!("s{sum} = s{sum} * 3u + {term};{OPTIONAL}\n");
        let condition = random.pick(&["", "", "if (hash & 4) "]);
        after += &format!("{condition}hash = hash * 31 + s{sum};{OPTIONAL}\n");
    }
    let rounds = random.pick(&[
        "in[id] % 4",
        "get_local_size(0)",
        "get_num_groups(0)",
        "id / get_local_size(0)",
    ]);
    let mut nest = match random.one_in(2) {
        true => format!("for (uint i = 0; i < {rounds}; i++) {{\n{body}}}\n"),
        false => format!("{{ uint i = 0; do {{\n{body}}} while (++i < {rounds}); }}\n"),
    };
    if random.one_in(3) {
        nest = format!("for (uint outer = 0; outer < in[1] % 3; outer++)\n{nest}");
    }
    let source = format!(
        "kernel void k(global ulong *out, global const uint *in) {{
uint id = get_global_id(0);
ulong hash = id;
{before}{nest}{after}out[id] = hash;
}}
"
    );
    Case::new(
        source,
        vec![vec![0; 8 * ITEMS], random.bytes(4 * INPUTS)],
        ITEMS,
        GROUP,
    )
}
