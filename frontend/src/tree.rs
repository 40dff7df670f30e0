//! The typed tree: what the checker builds and code generation reads.

use crate::builtins::Builtin;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::types::{POINTER_BYTES, Scalar, Type, Types};
use std::ops::{Index, IndexMut};

/// One translation unit. Its parts refer to one another by the handles below.
#[derive(Default)]
pub struct Tree {
    pub types: Types,
    pub exprs: Vec<Expr>,
    pub operands: Vec<ExprId>,
    pub locals: Vec<Local>,
    pub globals: Vec<Global>,
    pub functions: Vec<Function>,
    /// The bodies of statement expressions.
    pub blocks: Vec<Stmt>,
    pub labels: Vec<LabelData>,
}

macro_rules! handles {
    ($($id:ident: $item:ty = $field:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl Index<$id> for Tree {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Tree {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

handles! {
    ExprId: Expr = exprs;
    LocalId: Local = locals;
    GlobalId: Global = globals;
    FunctionId: Function = functions;
    BlockId: Stmt = blocks;
    Label: LabelData = labels;
}

#[derive(Default)]
pub struct LabelData {
    /// Something jumps to it.
    pub is_target: bool,
}

/// A run of [`Tree::operands`].
#[derive(Clone, Copy, Debug)]
pub struct List {
    pub start: u32,
    pub length: u32,
}

impl Index<List> for Tree {
    type Output = [ExprId];
    fn index(&self, list: List) -> &[ExprId] {
        &self.operands[list.start as usize..][..list.length as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub loc: Loc,
    pub lvalue: bool,
    pub parenthesized: bool,
    /// A constant that is written here, not folded or from a macro. Only those draw warnings.
    pub spelled: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// An integer extended to 64 bits as its type says; or the bits of a floating-point number, a
    /// pointer, a sampler or a null handle.
    Constant(u64),

    // Places: objects and their parts. The whole of a part may also be a value.
    Local(LocalId),
    Global(GlobalId),
    /// A compound literal, which is initialised where it stands.
    Literal(LocalId),
    Deref(ExprId),
    /// At this byte offset.
    Member(ExprId, u64),
    /// Of an array, at a 64-bit index.
    Element(ExprId, ExprId),
    /// Four bits for each lane of the result, the first lowest.
    Swizzle(ExprId, u64),
    /// Of a vector, at an index that is not constant.
    Lane(ExprId, ExprId),

    Load(ExprId),
    /// The address of a place; for an array, perhaps as a pointer to its first element.
    Address(ExprId),
    Convert(ExprId),
    /// The same bits as another type.
    Reinterpret(ExprId),
    Splat(ExprId),
    /// Scalars and vectors of the result's element type, end to end.
    Vector(List),
    Negate(ExprId),
    Complement(ExprId),
    /// Both operands have the result's type.
    Binary(BinaryOp, ExprId, ExprId),
    /// A floating-point sum or difference whose product operand may be fused into it.
    Contracted(BinaryOp, ExprId, ExprId),
    /// Gives `bool`, or for vectors a mask.
    Compare(Comparison, ExprId, ExprId),
    /// A pointer and a 64-bit count of elements.
    Offset(ExprId, ExprId),
    /// `!`, `&&` and `||` on `bool`.
    Not(ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    /// `?:` on a `bool`.
    Choose(ExprId, ExprId, ExprId),
    /// `?:` on the top bits of a vector.
    Select(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Assign(ExprId, ExprId),
    /// Stores a value that is computed from [`ExprKind::Current`]; gives the old one if `postfix`.
    Update {
        target: ExprId,
        value: ExprId,
        postfix: bool,
    },
    /// The value of the innermost update's target.
    Current,
    Call(FunctionId, List),
    Builtin(Builtin, List),
    /// A block of `^`: its function, and the place that holds what it has captured, if anything.
    Closure(FunctionId, Option<ExprId>),
    /// A statement expression.
    Block(BlockId, Option<ExprId>),
}

impl ExprKind {
    pub fn is_place(self) -> bool {
        use ExprKind::*;
        matches!(
            self,
            Local(_)
                | Global(_)
                | Literal(_)
                | Deref(_)
                | Member(..)
                | Element(..)
                | Swizzle(..)
                | Lane(..)
        )
    }
}

/// The lane numbers that a swizzle of `count` lanes names.
pub fn swizzle_lanes(packed: u64, count: u8) -> impl Iterator<Item = u8> + Clone {
    (0..count).map(move |lane| (packed >> (4 * lane)) as u8 & 15)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    /// Shifts take their count modulo the width.
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

pub enum Stmt {
    Expr(ExprId),
    /// Runs the variable's initialiser.
    Initialize(LocalId),
    Block(Vec<Stmt>),
    If(ExprId, Box<Stmt>, Option<Box<Stmt>>),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    /// Also a `case` or `default`.
    Label(Label),
    /// Also `break` and `continue`.
    Goto(Label),
    Return(Option<ExprId>),
    /// An `__asm__` with instructions, for which no code can be generated.
    Assembly(Loc),
}

pub const NO_ASSEMBLY: &str = "inline assembly is not supported, unless it is empty or common PTX";

pub struct Loop {
    pub condition: Option<ExprId>,
    /// False for `do`.
    pub tests_first: bool,
    pub body: Stmt,
    pub step: Option<ExprId>,
    pub next: Label,
    pub exit: Label,
    pub unroll: Option<Unroll>,
}

#[derive(Clone, Copy, Debug)]
pub enum Unroll {
    Fully,
    /// 1 forbids unrolling.
    By(u32),
}

pub struct Switch {
    pub value: ExprId,
    pub cases: Vec<Case>,
    pub default: Option<Label>,
    pub body: Stmt,
    pub exit: Label,
}

/// The values from `first` to `last`, both included.
#[derive(Clone, Copy)]
pub struct Case {
    pub first: u64,
    pub last: u64,
    pub label: Label,
}

/// Values and their byte offsets. A later one overwrites an earlier; what none covers is zero.
pub type Initializer = Vec<(u64, ExprId)>;

/// A parameter or private variable.
pub struct Local {
    pub ty: Type,
    pub alignment: u32,
    pub initializer: Option<Initializer>,
    /// The value of a scalar that cannot change.
    pub constant: Option<u64>,
    /// It is assigned, has its address taken, or has an initialiser that a jump can skip.
    pub needs_memory: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    External,
}

/// A variable in `constant`, `local` or `global` memory, or a string literal.
pub struct Global {
    pub name: Symbol,
    pub loc: Loc,
    pub ty: Type,
    pub alignment: u32,
    pub linkage: Linkage,
    pub defined: bool,
    pub is_string: bool,
    pub data: Option<Data>,
}

#[derive(Clone, Default)]
pub struct Data {
    /// Followed by zeros up to the object's size.
    pub bytes: Vec<u8>,
    /// Eight bytes at each offset hold a displacement from this variable's address. In order.
    pub addresses: Vec<(u64, GlobalId)>,
}

impl Data {
    pub fn write(&mut self, offset: u64, bytes: &[u8]) {
        let range = offset as usize..offset as usize + bytes.len();
        if self.bytes.len() < range.end {
            self.bytes.resize(range.end, 0);
        }
        self.bytes[range.clone()].copy_from_slice(bytes);
        // An address that is overwritten, even in part, is no longer one.
        let first = self
            .addresses
            .partition_point(|&(at, _)| at + POINTER_BYTES <= offset);
        let end = self
            .addresses
            .partition_point(|&(at, _)| at < range.end as u64);
        self.addresses.drain(first..end.max(first));
    }

    pub fn read(&self, offset: u64, length: u64) -> impl Iterator<Item = u8> {
        (offset..offset + length).map(|at| self.bytes.get(at as usize).copied().unwrap_or(0))
    }

    /// A little-endian number of at most eight bytes.
    pub fn number(&self, offset: u64, length: u64) -> u64 {
        self.read(offset, length)
            .enumerate()
            .map(|(at, byte)| u64::from(byte) << (8 * at))
            .sum()
    }
}

pub struct Function {
    pub name: Symbol,
    pub loc: Loc,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub linkage: Linkage,
    /// Every declaration says `inline` and none `extern`, so the definition is not exported.
    pub inline_only: bool,
    pub is_kernel: bool,
    pub hints: Hints,
    pub body: Option<Body>,
    /// The built-in that this declaration repeats, which serves if there is no body.
    pub builtin: Option<Builtin>,
}

pub struct Body {
    /// The variable of each parameter.
    pub parameters: Vec<LocalId>,
    pub statement: Stmt,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Symbol,
    pub loc: Loc,
    pub ty: Type,
    pub spelling: Spelling,
}

/// How a declaration's specifiers named their type, where the type alone does not tell.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    Plain,
    Typedef(Symbol),
    /// A typedef of `size_t` or of one of its kin.
    PointerSized(Symbol),
    Enum(Symbol),
}

/// A function's attributes.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    pub overloadable: bool,
    pub always_inline: bool,
    pub noinline: bool,
    pub required_group_size: Option<[u32; 3]>,
    pub sub_group_size: Option<u32>,
    pub group_size_hint: Option<[u32; 3]>,
    pub vector_hint: Option<(Scalar, u8)>,
}
