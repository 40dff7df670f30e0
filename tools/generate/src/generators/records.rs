//! Dense runs of loads and stores in one small record, aimed at the passes that move and merge accesses.
//!
//! Each work-item has a record in every address space. Most accesses of a kernel use one pointer and one width,
//! so that many can be merged, and the others come between them.

use super::counters;
use super::types::{Kind, Type};
use crate::case::{Case, OPTIONAL};
use crate::random::Random;

const ITEMS: usize = 8;
const GROUP: usize = 2;
/// The bytes that accesses begin in, and those of a record, which leaves room for misalignment.
const USED: usize = 32;
const RECORD: usize = 48;

/// A pointer's name and address space.
type Pointer = (&'static str, &'static str);

/// `a` and `b` are arguments, which may be one buffer. `same` equals `a`, though the compiler cannot know.
const GLOBAL: [Pointer; 3] = [("a", "global"), ("b", "global"), ("same", "global")];
const OTHERS: [Pointer; 3] = [("near", "local"), ("own", "private"), ("any", "generic")];

struct Generator {
    random: Random,
    pointers: Vec<Pointer>,
    usual_pointer: Pointer,
    usual_bytes: usize,
    /// Accesses begin below this.
    window: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Straight,
    Misaligned,
    /// A few accesses in each of a few loops.
    Looping,
}

pub fn generate(seed: u64, style: Style) -> Case {
    let is_misaligned = style == Style::Misaligned;
    let mut random = Random::new(seed);
    // A kernel with no local memory can be coarsened.
    let is_global = random.one_in(2);
    let mut pointers = GLOBAL.to_vec();
    if !is_global {
        pointers.extend(OTHERS);
    }
    let mut generator = Generator {
        usual_pointer: random.pick(&pointers),
        usual_bytes: random.pick(&[1, 2, 4, 4, 4, 8]),
        window: random.pick(&[16, 16, USED]),
        pointers,
        random,
    };
    let mut body = String::new();
    if style == Style::Looping {
        for _ in 0..1 + generator.random.below(3) {
            body += &generator.counted_loop(1);
        }
    } else {
        for _ in 0..12 + generator.random.below(36) {
            body += &format!("{}{OPTIONAL}\n", generator.statement());
        }
    }
    let random = &mut generator.random;
    let id_type = random.pick(&["size_t", "int", "uint"]);
    let skew = if is_misaligned { " + in[1] % 16" } else { "" };
    let (before, after) = if is_global {
        Default::default()
    } else {
        other_spaces(skew)
    };
    let source = format!(
        "kernel void k(global uchar *a, global uchar *b, global ulong *out, global const ulong *in) {{
{id_type} id = get_global_id(0);
ulong hash = in[2 + id], kept = in[3];
a += id * {RECORD}{skew};
b += id * {RECORD};
global uchar *same = a + (in[0] << 4);
{before}{body}{after}out[id] = hash;
}}
"
    );
    let mut input = random.bytes(8 * (2 + ITEMS));
    input[..8].fill(0);
    let mut buffers = vec![random.bytes(ITEMS * RECORD), vec![0; 8 * ITEMS], input];
    let mut args = vec![0, 0, 1, 2];
    if random.one_in(2) {
        args[1] = buffers.len();
        buffers.push(random.bytes(ITEMS * RECORD));
    }
    Case {
        args,
        is_misaligned,
        ..Case::new(source, buffers, ITEMS, GROUP)
    }
}

/// The code that fills the local and private records, and that which reads them back.
fn other_spaces(skew: &str) -> (String, String) {
    let words = RECORD / 8;
    let before = format!(
        "local ulong near_words[{GROUP}][{words}] __attribute__((aligned(16)));
ulong own_words[{words}] __attribute__((aligned(16)));
uint lane = get_local_id(0);
for (int i = 0; i < {words}; i++) near_words[lane][i] = ~(own_words[i] = in[2 + i] + id);
local uchar *near = (local uchar *)near_words[lane]{skew};
private uchar *own = (private uchar *)own_words{skew};
generic uchar *any = id % 3 == 0 ? (generic uchar *)a : id % 3 == 1 ? (generic uchar *)near : (generic uchar *)own;
"
    );
    let after = format!(
        "for (int i = 0; i < {words}; i++) hash = (hash * 31 + near_words[lane][i]) * 31 + own_words[i];\n"
    );
    (before, after)
}

impl Generator {
    /// It holds loops down to `depth` levels below it.
    fn counted_loop(&mut self, depth: usize) -> String {
        let mut body = String::new();
        for _ in 0..1 + self.random.below(3) {
            body += &match self.random.below(12) {
                0 if depth > 0 => self.counted_loop(depth - 1),
                1 => format!("if (hash % 11 == 0) break;{OPTIONAL}\n"),
                2 => format!("if (hash % 3 == 0) continue;{OPTIONAL}\n"),
                _ => format!("{}{OPTIONAL}\n", self.statement()),
            };
        }
        counters::around(&mut self.random, &body)
    }

    fn ty(&mut self) -> Type {
        let ty = Type::any_scalar(&mut self.random).unsigned();
        if self.random.one_in(5) {
            ty
        } else {
            ty.with_bytes(self.usual_bytes)
        }
    }

    /// Something of type `ty` that can be read and assigned.
    fn place(&mut self, ty: Type) -> String {
        let (name, space) = match self.random.below(8) {
            0 => self.random.pick(&self.pointers),
            _ => self.usual_pointer,
        };
        let count = self.window / (ty.bytes * ty.lanes);
        let index = match self.random.below(24) {
            0 => format!("kept % {count}"),
            _ => self.random.below(count).to_string(),
        };
        let qualifier = if self.random.one_in(48) {
            "volatile "
        } else {
            ""
        };
        format!("(({qualifier}{space} {ty} *){name})[{index}]")
    }

    fn statement(&mut self) -> String {
        let ty = self.ty();
        let place = self.place(ty);
        match self.random.below(24) {
            0..=7 => format!("hash = hash * 31 + {place};"),
            8..=11 => format!("{place} = hash >> {};", self.random.below(32)),
            12 | 13 => format!("{place} = {};", ty.constant(self.random.interesting())),
            14..=16 => {
                let from = self.ty();
                format!("{place} = {};", self.place(from))
            }
            17 | 18 => format!("{place} += {};", self.place(ty)),
            19 => format!("kept ^= {place};"),
            20 => {
                let vector = ty.with_lanes(self.random.pick(&[2, 4]).min(16 / ty.bytes));
                format!("{} = {};", self.place(vector), self.place(vector))
            }
            21 => {
                let float = Type::new(Kind::Float, 4);
                format!("{} = (ushort)hash;", self.place(float))
            }
            22 => format!("if (hash & 8) {{ {} }}", self.statement()),
            // The bound is a load that the loop may or may not change.
            _ => format!(
                "for (uint n = 0; n < {place} % 4; n++) {{ {} }}",
                self.statement()
            ),
        }
    }
}
