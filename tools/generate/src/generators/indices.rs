//! Indices that are in range only after a large or negative bias has cancelled, aimed at the passes that take
//! addresses apart and do their arithmetic in 32 bits.

use super::types::{INT, Kind, LONG, Type, UINT, ULONG};
use crate::case::{Case, OPTIONAL};
use crate::random::Random;

const ITEMS: usize = 4;
const GROUP: usize = 2;
/// The elements of each array.
const LENGTH: usize = 32;
const STATEMENTS: usize = 10;

struct Generator {
    random: Random,
    element: Type,
    /// Rows of one word for each work-item.
    input: Vec<u64>,
    /// Some biases do not cancel.
    strays: bool,
}

pub fn generate(seed: u64, strays: bool) -> Case {
    let mut random = Random::new(seed);
    let element = Type::any_scalar(&mut random).unsigned();
    let mut generator = Generator {
        random,
        element,
        input: Vec::new(),
        strays,
    };
    let mut body = String::new();
    for _ in 0..STATEMENTS {
        body += &format!("{}{OPTIONAL}\n", generator.statement());
    }
    let table = (0..LENGTH).map(|_| element.constant(generator.random.interesting()));
    let table = table.collect::<Vec<_>>().join(", ");
    let source = format!(
        "constant {element} table[{LENGTH}] = {{{table}}};
typedef struct {{ {element} x, y, z; }} triple;
kernel void k(global {element} *far, global ulong *out, global const ulong *in) {{
uint id = get_global_id(0);
ulong hash = id;
local {element} shared[{GROUP}][{LENGTH}];
local {element} *near = shared[get_local_id(0)];
{element} own[{LENGTH}];
far += id * {LENGTH};
for (int i = 0; i < {LENGTH}; i++) near[i] = ~(own[i] = far[i] * 3);
{body}for (int i = 0; i < {LENGTH}; i++) hash = (hash * 31 + near[i]) * 31 + own[i];
out[id] = hash;
}}
"
    );
    let far = generator.random.bytes(ITEMS * LENGTH * element.bytes);
    let input = generator
        .input
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect();
    Case {
        strays,
        ..Case::new(source, vec![far, vec![0; 8 * ITEMS], input], ITEMS, GROUP)
    }
}

impl Generator {
    /// A number to which a little can be added, or from which it can be taken, within `ty`.
    fn bias(&mut self, ty: Type) -> i64 {
        let most = (1i64 << (ty.bits() - 1).min(62)) - 4096;
        let size = match self.random.below(4) {
            0 => self.random.pick(&[1, 2, 3, 100]),
            1 => (1 << (26 + self.random.below(9))) - self.random.below(64) as i64,
            2 => self.random.pick(&[1_700_000_000, 1_700_000_000_000, most]),
            _ => (self.random.interesting() >> 1) as i64 % most,
        };
        let size = size.min(most);
        match ty.kind {
            Kind::Signed if self.random.one_in(2) => -size,
            _ => size,
        }
    }

    /// A load that gives `bias + step * n`, for some `n` below `count` in each work-item.
    fn biased(&mut self, ty: Type, bias: i64, step: i64, count: usize) -> String {
        let row = self.input.len();
        for _ in 0..ITEMS {
            let mut value = bias + step * self.random.below(count) as i64;
            if self.strays && self.random.one_in(2) {
                value = value.wrapping_add(self.random.interesting() as i64);
            }
            self.input.push(value as u64);
        }
        format!("({ty})in[{row} + id]")
    }

    fn statement(&mut self) -> String {
        let (array, space) = self.random.pick(&[
            ("own", "private"),
            ("own", "private"),
            ("near", "local"),
            ("near", "local"),
            ("far", "global"),
            ("table", "constant"),
        ]);
        let element = self.element;
        let ty = self.random.pick(&[INT, INT, INT, UINT, LONG, ULONG]);
        let bias = self.bias(ty);
        let fixed = ty.constant(bias as u64);
        let mut repeat = String::new();
        let place = match self.random.below(9) {
            0 | 1 => format!("{array}[{} - {fixed}]", self.biased(ty, bias, 1, LENGTH)),
            2 => format!("{array}[{fixed} - {}]", self.biased(ty, bias, -1, LENGTH)),
            3 => {
                let loaded = self.biased(ty, bias, 1, 1);
                format!("{array}[{} - {loaded}]", self.biased(ty, bias, 1, LENGTH))
            }
            4 => format!("({array} - {fixed})[{}]", self.biased(ty, bias, 1, LENGTH)),
            5 => {
                let bytes = self.biased(ty, bias, element.bytes as i64, LENGTH);
                format!("*({space} {element} *)(({space} uchar *){array} + ({bytes} - {fixed}))")
            }
            6 => {
                let index = self.biased(ty, bias, 1, LENGTH / 3);
                let member = self.random.pick(&["x", "y", "z"]);
                format!("(({space} triple *){array})[{index} - {fixed}].{member}")
            }
            7 => {
                let first = self.biased(ty, bias, 1, LENGTH - 4);
                let rounds = self.biased(UINT, 0, 1, 4);
                repeat = format!("for ({ty} t = {first}, n = {rounds} % 4; n--; t++) ");
                format!("{array}[t - {fixed}]")
            }
            // A pointer that a loop moves while it is far outside its array.
            _ => {
                let first = self.biased(ty, bias, 1, LENGTH - 4);
                let rounds = self.biased(UINT, 0, 1, 4);
                repeat = format!(
                    "for ({space} {element} *p = {array} + {first}, *end = p + {rounds} % 4; p != end; p++) "
                );
                format!("*(p - {fixed})")
            }
        };
        if space == "constant" || self.random.one_in(2) {
            format!("{repeat}hash = hash * 31 + {place};")
        } else {
            format!("{repeat}{place} = hash >> 3;")
        }
    }
}
