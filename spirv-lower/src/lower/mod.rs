//! The passes that make a kernel's IR legal for Vulkan, and describe the shader as they go.

mod alarm;
mod arguments;
mod arrays;
mod bound;
mod coarsen;
mod constants;
mod effects;
mod elements;
mod flatten;
mod float_atomics;
mod generic;
mod guards;
mod idle_loads;
mod images;
mod spill;
mod subword;
mod unaligned;

pub use alarm::alarm;
pub use arguments::arguments;
pub use arrays::arrays;
pub use bound::bound;
pub use coarsen::coarsen;
pub use constants::{constants, relocate};
pub use effects::effects;
pub use elements::{Array, Storage};
pub use flatten::flatten;
pub use float_atomics::float_atomics;
pub use generic::{address_space_is, generic, known_spaces};
pub use guards::answer_guards;
pub use idle_loads::idle_loads;
pub use images::images;
pub use spill::spill;
pub use subword::subword;
pub use unaligned::unaligned;

use crate::unit::Unit;
use rustc_hash::FxHashMap;
use std::mem::take;
use tuff_abi::Shader;
use tuff_ir::analysis::Cfg;
use tuff_ir::{Builder, FuncId, Function, Op, Type, Value};

/// The upper halves of local and private addresses, which no device address has. They keep these
/// addresses apart from null and from one another, so a generic pointer needs no other form.
const LOCAL_TAG: u64 = 0x4c00_0000;
const PRIVATE_TAG: u64 = 0x5000_0000;

/// The functions that remain after inlining, and what has been decided about the shader.
pub struct Kernel {
    /// The entry point is first, and calls number the others by their place here.
    pub functions: Vec<Function>,
    pub shader: Shader,
    /// What `Space::Array` numbers.
    pub arrays: Vec<Array>,
    /// The offset and type of each push constant that is read.
    pub push_constants: Vec<(u32, Type)>,
}

impl Kernel {
    pub fn new(unit: &mut Unit, main: Function) -> Self {
        let (mut functions, mut numbers) = (vec![main], FxHashMap::default());
        let mut next = 0;
        while next < functions.len() {
            let order = Cfg::order(&functions[next]);
            for value in functions[next].insts_of(&order).collect::<Vec<_>>() {
                if let Op::Call(callee) = functions[next][value].op {
                    let number = *numbers.entry(callee).or_insert_with(|| {
                        functions.push(take(&mut unit.module.functions[callee]));
                        functions.len() as u32 - 1
                    });
                    functions[next][value].op = Op::Call(FuncId::from_u32(number));
                }
            }
            next += 1;
        }
        Self {
            functions,
            shader: Shader::default(),
            arrays: Vec::new(),
            push_constants: Vec::new(),
        }
    }

    /// Its instructions, with every call inlined.
    pub fn flat_size(&self) -> u64 {
        fn size(functions: &[Function], index: usize, known: &mut [Option<u64>]) -> u64 {
            known[index].unwrap_or_else(|| {
                let func = &functions[index];
                let each = |value: Value| match func[value].op {
                    Op::Call(callee) => size(functions, callee.as_u32() as usize, known),
                    _ => 1,
                };
                let total = func
                    .insts_of(&Cfg::order(func))
                    .map(each)
                    .fold(0, u64::saturating_add);
                *known[index].insert(total)
            })
        }
        size(&self.functions, 0, &mut vec![None; self.functions.len()])
    }

    /// The operation of every leaf that is used, in a fixed order, once for each function.
    fn leaves(&self) -> impl Iterator<Item = Op> {
        self.functions
            .iter()
            .flat_map(|func| leaves(func).into_iter().map(|leaf| func[leaf].op))
    }
}

/// The place of `item` in `list`, to which it is added if it is new.
fn number<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let known = list.iter().position(|other| *other == item);
    known.unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u32
}

fn leaves(func: &Function) -> Vec<Value> {
    let uses = Cfg::order(func)
        .into_iter()
        .flat_map(|block| func.uses_in(block));
    let mut leaves: Vec<Value> = uses.filter(|&value| func[value].op.is_leaf()).collect();
    leaves.sort_unstable();
    leaves.dedup();
    leaves
}

/// Replaces leaves with the values that `build` computes for them at the function's start.
fn replace_leaves(func: &mut Function, mut build: impl FnMut(&mut Builder, Op) -> Option<Value>) {
    let (leaves, rest) = (leaves(func), take(&mut func[Function::ENTRY].insts));
    let mut b = Builder::new(func, Function::ENTRY);
    let mut replace = |leaf: Value| {
        let op = b[leaf].op;
        Some((leaf, build(&mut b, op)?))
    };
    let replacements: FxHashMap<Value, Value> =
        leaves.into_iter().filter_map(&mut replace).collect();
    func[Function::ENTRY].insts.extend(rest);
    if !replacements.is_empty() {
        for block in Cfg::order(func) {
            func.map_uses(block, |_, value| {
                replacements.get(&value).copied().unwrap_or(value)
            });
        }
    }
}
