//! A kernel's IR once calls are inlined, with what the passes have decided about its shader.

use rustc_hash::FxHashMap;
use spirv::Scope;
use std::mem::take;
use tuff_abi::Shader;
use tuff_ir::analysis::Cfg;
use tuff_ir::passes::lower_control_flow::Structure;
use tuff_ir::{FuncId, Function, Input, Op, Type};

#[derive(Clone, Default)]
pub struct ShaderIr {
    /// The entry point is first, and calls number the others by their place here.
    pub functions: Vec<Function>,
    pub shader: Shader,
    /// What `Space::Array` numbers.
    pub arrays: Vec<Array>,
    /// The offset and type of each push constant that is read, by rising offset.
    pub push_constants: Vec<(u32, Type)>,
    /// Parallel to `functions`, once `lower_control_flow` has run.
    pub structures: Vec<Structure>,
    /// It has cooperative matrices, and so must use Vulkan's memory model.
    pub has_matrices: bool,
}

/// A typed array, which is the only form of memory that Vulkan has apart from device addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    pub storage: Storage,
    /// That of an element: an integer, or a vector of them.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The only array of local memory.
    Local,
    /// One of several arrays that each cover all of local memory.
    LocalView,
    /// This many elements, for all functions.
    Private(u32),
    /// This many elements, in one function.
    Function(u32),
    /// One of the views of the buffer at this binding.
    Bound {
        binding: u32,
        constant: bool,
        coherent: bool,
    },
}

impl Storage {
    /// The work-items that can reach it, if more than one can.
    pub(crate) fn scope(self) -> Option<Scope> {
        match self {
            Self::Local | Self::LocalView => Some(Scope::Workgroup),
            Self::Bound { .. } => Some(Scope::Device),
            Self::Private(_) | Self::Function(_) => None,
        }
    }
}

/// `main` and the functions that it reaches, with their calls numbered by place in that list.
/// `body` gives up the function that a call names now, and is asked once for each.
pub(crate) fn reachable(main: Function, mut body: impl FnMut(FuncId) -> Function) -> Vec<Function> {
    let mut functions = vec![main];
    let mut numbers = FxHashMap::default();
    let mut next = 0;
    while next < functions.len() {
        for value in functions[next].reachable_insts() {
            if let Op::Call(callee) = functions[next][value].op {
                let number = *numbers.entry(callee).or_insert_with(|| {
                    functions.push(body(callee));
                    functions.len() as u32 - 1
                });
                functions[next][value].op = Op::Call(FuncId::from_u32(number));
            }
        }
        next += 1;
    }
    functions
}

impl ShaderIr {
    pub(crate) fn remove_uncalled_functions(&mut self) {
        let mut old = take(&mut self.functions);
        let main = take(&mut old[0]);
        self.functions = reachable(main, |callee| take(&mut old[callee.as_u32() as usize]));
    }

    /// Its instructions, with every call inlined.
    pub(crate) fn flat_size(&self) -> u64 {
        self.size_of(0, &mut vec![None; self.functions.len()])
    }

    /// The same for each function.
    pub(crate) fn flat_sizes(&self) -> Vec<u64> {
        let mut known = vec![None; self.functions.len()];
        (0..known.len())
            .map(|index| self.size_of(index, &mut known))
            .collect()
    }

    fn size_of(&self, index: usize, known: &mut [Option<u64>]) -> u64 {
        if let Some(size) = known[index] {
            return size;
        }
        let func = &self.functions[index];
        let mut total = 0u64;
        for value in func.insts_of(&Cfg::order(func)) {
            total = total.saturating_add(match func[value].op {
                Op::Call(callee) => self.size_of(callee.as_u32() as usize, known),
                _ => 1,
            });
        }
        known[index] = Some(total);
        total
    }

    /// The operation of every leaf that is used, in a fixed order, once for each function.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = Op> {
        self.functions
            .iter()
            .flat_map(|func| func.used_leaves().into_iter().map(|leaf| func[leaf].op))
    }

    pub(crate) fn uses_sub_groups(&self) -> bool {
        let asks = |op| matches!(op, Op::Input(Input::SubGroupId | Input::SubGroupLocalId, _));
        self.has_matrices || self.leaves().any(asks) || self.ops().any(Op::is_collective)
    }

    /// The operation of every instruction.
    pub(crate) fn ops(&self) -> impl Iterator<Item = Op> {
        self.functions.iter().flat_map(|func| {
            let insts = func.reachable_insts();
            insts.into_iter().map(|value| func[value].op)
        })
    }
}

/// The place of `item` in `list`, to which it is added if it is new.
pub(crate) fn number<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let known = list.iter().position(|other| *other == item);
    let place = known.unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    });
    place as u32
}
