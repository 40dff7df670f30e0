//! Modules, functions, blocks and instructions.

use crate::analysis::bits;
use crate::{Op, Space, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::ops::{Index, IndexMut};

macro_rules! entities {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
entities!(Value "v", Block "b", Slot "s", Global "g", FuncId "f");

pub type Values = SmallVec<[Value; 4]>;
pub type Globals = PrimaryMap<Global, GlobalData>;

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: Globals,
}

/// A variable outside functions.
#[derive(Clone, Debug)]
pub struct GlobalData {
    pub space: Space,
    pub extent: Extent,
    /// Its first contents. A global variable with none is zeros.
    pub bytes: Vec<u8>,
    /// Offsets in `bytes` of 64-bit values to which another variable's address is added.
    pub relocations: Vec<(u32, Global)>,
}

/// A variable's size and alignment in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub size: u32,
    pub align: u32,
}

/// An instruction, which is also its result.
#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    /// Signed overflow does not happen; floating-point arithmetic may be fused and reassociated.
    pub relaxed: bool,
    pub args: Values,
    /// Bits known to be zero, including all above the type's width.
    pub zeros: u64,
}

impl Inst {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        Self {
            op,
            ty,
            relaxed: false,
            args: args.into(),
            zeros: !ty.mask(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// The programmer's wish for the loop that this block is in.
    pub unroll: Unroll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Auto,
    Always,
    /// This many rounds at once.
    Times(u32),
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Values,
}

impl Edge {
    pub fn new(to: Block, args: &[Value]) -> Self {
        Self {
            to,
            args: args.into(),
        }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub struct Terminator {
    pub kind: TerminatorKind,
    /// The condition, the selector or the results.
    pub args: Values,
    pub edges: SmallVec<[Edge; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TerminatorKind {
    #[default]
    Unreachable,
    Return,
    Jump,
    /// The first edge is taken on true.
    Branch,
    /// Each value with the index of its edge. Edge 0 is the default.
    Switch(Vec<(u64, usize)>),
}

impl Terminator {
    pub fn jump(edge: Edge) -> Self {
        Self {
            kind: TerminatorKind::Jump,
            args: smallvec![],
            edges: smallvec![edge],
        }
    }

    pub fn branch(condition: Value, yes: Edge, no: Edge) -> Self {
        Self {
            kind: TerminatorKind::Branch,
            args: smallvec![condition],
            edges: smallvec![yes, no],
        }
    }

    pub fn ret(results: &[Value]) -> Self {
        Self {
            kind: TerminatorKind::Return,
            args: results.into(),
            edges: smallvec![],
        }
    }

    /// The index of the edge taken when the condition or selector is `value`.
    pub fn taken(&self, value: u64) -> usize {
        match &self.kind {
            TerminatorKind::Branch => usize::from(value == 0),
            TerminatorKind::Switch(cases) => cases
                .iter()
                .find(|case| case.0 == value)
                .map_or(0, |case| case.1),
            _ => 0,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args
            .iter()
            .chain(self.edges.iter().flat_map(|edge| &edge.args))
            .copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args
            .iter_mut()
            .chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// Blocks that the entry does not reach, and instructions in no block, are garbage that passes ignore.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub results: Vec<Type>,
    pub insts: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, Extent>,
    /// Without this only constants are folded, and equal expressions stay apart.
    pub optimize: bool,
    leaves: FxHashMap<(Op, Type), Value>,
}

impl Default for Function {
    fn default() -> Self {
        let mut blocks = PrimaryMap::new();
        blocks.push(BlockData::default());
        Self {
            name: String::new(),
            results: Vec::new(),
            insts: PrimaryMap::new(),
            blocks,
            slots: PrimaryMap::new(),
            optimize: true,
            leaves: FxHashMap::default(),
        }
    }
}

impl Function {
    /// Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn new_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.insts.push(Inst::new(Op::Param, ty, &[]));
        self[block].params.push(param);
        param
    }

    /// The address of a new private variable.
    pub fn new_slot(&mut self, extent: Extent) -> Value {
        let slot = self.slots.push(extent);
        self.address(Op::Slot(slot), extent.align)
    }

    /// The function's one value for this leaf.
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        *self.leaves.entry((op, ty)).or_insert_with(|| {
            self.insts.push(Inst {
                zeros: bits::of_leaf(op, ty),
                ..Inst::new(op, ty, &[])
            })
        })
    }

    /// A leaf that is an address with a known alignment.
    pub fn address(&mut self, op: Op, align: u32) -> Value {
        let value = self.leaf(op, Type::I64);
        self[value].zeros |= u64::from(align.max(1)) - 1;
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.leaf(Op::Const(bits & ty.mask()), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.leaf(Op::Undef, ty)
    }

    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The type of the value that a load, store or atomic operation moves.
    pub fn accessed_type(&self, access: Value) -> Type {
        let inst = &self[access];
        match inst.args.last() {
            // A matrix's place is counted in words.
            _ if inst.op.moves_matrix() => Type::I32,
            Some(&stored) if inst.ty == Type::Void => self[stored].ty,
            _ => inst.ty,
        }
    }

    /// Splits an address into a base and the constant added to it.
    pub fn base_and_offset(&self, address: Value) -> (Value, u64) {
        let inst = &self[address];
        match inst.op {
            Op::PtrAdd => self
                .as_const(inst.args[1])
                .map_or((address, 0), |offset| (inst.args[0], offset)),
            _ => (address, 0),
        }
    }

    /// Replaces `value` by `with`. Its uses must then pass through [`Self::resolve`].
    pub fn alias(&mut self, value: Value, with: Value) {
        debug_assert_ne!(value, self.resolve(with));
        self[value].op = Op::Alias;
        self[value].args = smallvec![with];
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Alias {
            value = self[value].args[0];
        }
        value
    }

    pub fn resolve_args(&mut self, value: Value) {
        for index in 0..self[value].args.len() {
            self[value].args[index] = self.resolve(self[value].args[index]);
        }
    }

    /// Passes every use in `blocks` through [`Self::resolve`].
    pub fn resolve_all(&mut self, blocks: &[Block]) {
        for &block in blocks {
            self.map_uses(block, |func, value| func.resolve(value));
        }
    }

    /// Replaces each operand in `block`, its terminator included. `map` sees the block as it stands.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(&mut Self, Value) -> Value) {
        for position in 0..self[block].insts.len() {
            let value = self[block].insts[position];
            for index in 0..self[value].args.len() {
                let arg = self[value].args[index];
                self[value].args[index] = map(self, arg);
            }
        }
        for index in 0..self[block].terminator.args.len() {
            let arg = self[block].terminator.args[index];
            self[block].terminator.args[index] = map(self, arg);
        }
        for edge in 0..self[block].terminator.edges.len() {
            for index in 0..self[block].terminator.edges[edge].args.len() {
                let arg = self[block].terminator.edges[edge].args[index];
                self[block].terminator.edges[edge].args[index] = map(self, arg);
            }
        }
    }

    /// The instructions of `blocks`, in order.
    pub fn insts_of<'a>(&'a self, blocks: &'a [Block]) -> impl Iterator<Item = Value> + 'a {
        blocks.iter().flat_map(|&block| &self[block].insts).copied()
    }

    /// Every operand in `block`, its terminator included.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Value> {
        let data = &self[block];
        data.insts
            .iter()
            .flat_map(|&value| &self[value].args)
            .copied()
            .chain(data.terminator.uses())
    }
}

macro_rules! index_by {
    ($key:ty, $field:ident, $data:ty) => {
        impl Index<$key> for Function {
            type Output = $data;
            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Function {
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    };
}
index_by!(Value, insts, Inst);
index_by!(Block, blocks, BlockData);
