//! Operations and their attributes.

use crate::{FuncId, Global, Slot, Type};

/// The upper half of every local address. No device address has it, or [`PRIVATE_TAG`], so a generic
/// pointer needs no other form. Both are multiples of 16, and so drop out of an array's 32-bit index.
pub const LOCAL_TAG: u64 = 0x4c00_0000;
/// The upper half of every private address.
pub const PRIVATE_TAG: u64 = 0x5000_0000;

/// Declares a field-less enum together with its names in the text form.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident $text:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant),* }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

/// The operand and result types of a pure operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// This many integer (or `bool`) operands of the result's type.
    Int(usize),
    /// This many floating-point operands of the result's type, which may be a vector.
    Float(usize),
    /// Two operands of one type, giving `bool`.
    Compare,
    /// One operand of another type.
    Convert,
    /// Two operands half as wide as the result, low first.
    Pack,
    Select,
}

macro_rules! ops {
    (pure { $($(#[$doc:meta])* $variant:ident $text:literal $shape:expr;)* } other { $($other:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $variant,)* $($other)* }

        impl Op {
            /// The name and shape of an operation that is a function of its operands alone.
            pub fn pure(self) -> Option<(&'static str, Shape)> {
                use Shape::*;
                match self { $(Self::$variant => Some(($text, $shape)),)* _ => None }
            }

            pub fn pure_from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

ops! {
    pure {
        IAdd "iadd" Int(2);
        ISub "isub" Int(2);
        IMul "imul" Int(2);
        UDiv "udiv" Int(2);
        SDiv "sdiv" Int(2);
        URem "urem" Int(2);
        SRem "srem" Int(2);
        And "and" Int(2);
        Or "or" Int(2);
        Xor "xor" Int(2);
        /// A count of the type's width or more gives an unspecified value, as in all shifts.
        Shl "shl" Int(2);
        LShr "lshr" Int(2);
        AShr "ashr" Int(2);
        SMin "smin" Int(2);
        SMax "smax" Int(2);
        UMin "umin" Int(2);
        UMax "umax" Int(2);
        SMulHi "smulhi" Int(2);
        UMulHi "umulhi" Int(2);
        PopCount "popcount" Int(1);
        /// The index of the highest set bit, or -1.
        FindMsb "find_msb" Int(1);
        FindLsb "find_lsb" Int(1);
        BitReverse "bit_reverse" Int(1);
        /// The dot product of two words' bytes: both signed, both unsigned, or the first signed.
        SDot "sdot" Int(2); UDot "udot" Int(2); SUDot "sudot" Int(2);
        /// Addition whose result points into the same object as its first operand.
        PtrAdd "ptradd" Int(2);

        Eq "eq" Compare;
        Ne "ne" Compare;
        ULt "ult" Compare;
        ULe "ule" Compare;
        SLt "slt" Compare;
        SLe "sle" Compare;
        FEq "feq" Compare;
        /// True for NaN, unlike the other three.
        FNe "fne" Compare;
        FLt "flt" Compare;
        FLe "fle" Compare;

        FAdd "fadd" Float(2);
        FSub "fsub" Float(2);
        FMul "fmul" Float(2);
        /// This and the functions below have Vulkan's precision, not OpenCL's.
        FDiv "fdiv" Float(2);
        FNeg "fneg" Float(1);
        FAbs "fabs" Float(1);
        Floor "floor" Float(1);
        Ceil "ceil" Float(1);
        FTrunc "ftrunc" Float(1);
        Rint "rint" Float(1);
        Sqrt "sqrt" Float(1);
        Rsqrt "rsqrt" Float(1);
        Exp2 "exp2" Float(1);
        Log2 "log2" Float(1);
        Sin "sin" Float(1);
        Cos "cos" Float(1);
        FMin "fmin" Float(2);
        FMax "fmax" Float(2);
        Fma "fma" Float(3);
        /// `a * b + c`, rounded once or twice.
        Mad "mad" Float(3);

        ZExt "zext" Convert;
        SExt "sext" Convert;
        Trunc "trunc" Convert;
        /// The upper half of an integer.
        High "high" Convert;
        Bitcast "bitcast" Convert;
        FConvert "fconvert" Convert;
        FToS "ftos" Convert;
        FToU "ftou" Convert;
        SToF "stof" Convert;
        UToF "utof" Convert;
        /// `f32` to the bits of an `f16` in an `i32`.
        PackHalf "pack_half" Convert;
        UnpackHalf "unpack_half" Convert;
        /// The bits of an `f16` in an `i32`, and back, for code that has no `i16`.
        HalfBits "half_bits" Convert;
        BitsHalf "bits_half" Convert;
        Pack "pack" Pack;
        Select "select" Select;
    }
    other {
        /// This and the next four are *leaves*: they stand in no block and dominate everything.
        Const(u64),
        Undef,
        /// The address of a private variable.
        Slot(Slot),
        /// The address of a module's variable.
        Global(Global),
        Input(Input, u32),

        /// A block's parameter.
        Param,
        /// One lane of a vector, or one result of a call.
        Extract(u32),
        /// A vector, from its lanes.
        Compose,
        /// Operand: address.
        Load(Access),
        /// Operands: address and value.
        Store(Access),
        /// Operands: address, SPIR-V scope, SPIR-V semantics, then value and comparand if it has them.
        Atomic(Atomic, Space),
        /// Operands: SPIR-V execution scope, memory scope and semantics.
        Barrier,
        /// Operands: SPIR-V memory scope and semantics.
        Fence,
        Group(Group),
        /// Operand: SPIR-V scope. Gives two words, the low one first.
        Clock,
        Call(FuncId),
        /// Operands: the image, then as each operation says. An image or sampler is an `i32` that
        /// describes it until `lower_images` makes it an [`Input::Binding`].
        Image(Image),
        Matrix(Matrix),
        /// Operands: address, the `i32` bytes from one row or column to the next, and a constant for SPIR-V's layout.
        MatrixLoad(Space),
        /// The same, then the matrix.
        MatrixStore(Space),

        /// Inside a pass only: a value that has been replaced by its operand.
        Alias,
        /// Inside a pass only: the replacements of an instruction's several results.
        Tuple,
    }
}

named_enum! {
    /// A value that the launch supplies. The accompanying number is a dimension or a table index.
    pub enum Input {
        /// Below 2^31.
        GlobalId "global_id",
        LocalId "local_id",
        /// The work-item's number in its work-group.
        LocalIndex "local_index",
        GroupId "group_id",
        GroupCount "group_count",
        GroupSize "group_size",
        SubGroupId "sub_group_id",
        /// The work-item's number in its sub-group.
        SubGroupLocalId "sub_group_local_id",
        /// The address of a buffer, a multiple of 128.
        Buffer "buffer",
        /// The address of a `local` argument.
        LocalArg "local_arg",
        /// Any other piece of the argument block.
        Field "field",
        /// The push constant at this byte offset.
        Push "push",
        /// The specialisation constant with this id.
        Specialized "specialized",
        /// The image or sampler at this binding.
        Binding "binding",
    }
}

named_enum! {
    pub enum Atomic {
        Load "load", Store "store", Exchange "exchange", CompareExchange "compare_exchange",
        Add "add", Sub "sub", SMin "smin", SMax "smax", UMin "umin", UMax "umax", And "and", Or "or", Xor "xor",
        /// These three take and give the number's bits.
        FAdd "fadd", FMin "fmin", FMax "fmax",
    }
}

named_enum! {
    /// An operation among the active work-items of a sub-group.
    pub enum Group {
        /// A `bool`.
        All "all",
        /// A `bool`. Gives four words, with a bit for each work-item.
        Ballot "ballot",
        /// A word.
        First "first",
        /// A word, and the lane to take it from.
        Shuffle "shuffle",
        /// Constants for SPIR-V's opcode and group operation, the number, and a constant cluster size.
        Arithmetic "arithmetic",
    }
}

named_enum! {
    /// A texel is an `f32x4` or an `i32x4`.
    pub enum Image {
        /// A property, by number.
        Query "query",
        /// Three integer coordinates, and a mip level.
        Fetch "fetch",
        /// A sampler, then three `f32` coordinates and a mip level.
        Sample "sample",
        /// Three integer coordinates, a texel, and a mip level.
        Write "write",
    }
}

named_enum! {
    /// An operation on cooperative matrices.
    pub enum Matrix {
        /// An `i32` that stands for the matrix, so that it can be in variables until `lower_matrices`.
        Handle "handle",
        /// The matrix that a handle stands for. That of 0 is all zeros.
        Of "of",
        /// A matrix with one number everywhere.
        Splat "splat",
        /// How many of a matrix's components each work-item holds.
        Length "length",
        /// A matrix, and the index of one of those.
        Extract "extract",
        /// The same, then the component's new value.
        Insert "insert",
        /// A constant for SPIR-V's opcode, then one or two matrices, for each component of which it is done.
        Each "each",
        /// A constant for SPIR-V's cooperative matrix operands, then `a`, `b` and `c`. Gives `a * b + c`.
        Product "product",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Local,
    Global,
    /// Global memory that nothing writes while the kernel runs.
    Constant,
    Generic,
    /// A typed array that the lowering declares. The address is an `i32` index.
    Array(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The address is a multiple of this many bytes.
    pub align: u8,
    /// Memory holds this narrower type, and the value is an `i32`: zero-extended if loaded.
    pub narrow: Option<Type>,
    pub volatile: bool,
    /// Other work-items' writes, ordered by a barrier or fence, must be seen.
    pub coherent: bool,
}

impl Atomic {
    /// The operation that makes the new value from the old one and the operand, if there is one.
    pub fn combiner(self) -> Option<Op> {
        Some(match self {
            Self::Load | Self::Store | Self::Exchange | Self::CompareExchange => return None,
            Self::Add => Op::IAdd,
            Self::Sub => Op::ISub,
            Self::SMin => Op::SMin,
            Self::SMax => Op::SMax,
            Self::UMin => Op::UMin,
            Self::UMax => Op::UMax,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::FAdd => Op::FAdd,
            Self::FMin => Op::FMin,
            Self::FMax => Op::FMax,
        })
    }
}

impl Access {
    /// No access is wider than 16 bytes, so more alignment is of no use.
    pub fn new(space: Space, align: u32) -> Self {
        let align = 1 << align.max(1).trailing_zeros().min(4);
        Self {
            space,
            align,
            narrow: None,
            volatile: false,
            coherent: false,
        }
    }

    /// The same access, `offset` bytes further on.
    pub fn at(self, offset: u64) -> Self {
        Self {
            align: 1 << (u64::from(self.align) | offset).trailing_zeros(),
            ..self
        }
    }
}

impl Op {
    pub fn is_leaf(self) -> bool {
        matches!(
            self,
            Self::Const(_) | Self::Undef | Self::Slot(_) | Self::Global(_) | Self::Input(..)
        )
    }

    /// Whether it must stay even when nothing uses its result.
    pub fn has_effects(self) -> bool {
        match self {
            Self::Load(access) => access.volatile,
            Self::Image(op) => op == Image::Write,
            Self::Store(_) | Self::Atomic(..) | Self::Barrier | Self::Fence | Self::Call(_) => true,
            // These must stay in their place among the others.
            _ => self.is_collective() || self == Self::Clock,
        }
    }

    /// Whether the work-items of a sub-group do it together.
    pub fn is_collective(self) -> bool {
        match self {
            Self::Matrix(op) => matches!(op, Matrix::Splat | Matrix::Each | Matrix::Product),
            _ => matches!(self, Self::Group(_)) || self.moves_matrix(),
        }
    }

    pub fn moves_matrix(self) -> bool {
        matches!(self, Self::MatrixLoad(_) | Self::MatrixStore(_))
    }

    /// Whether equal operands always give an equal result.
    pub fn is_repeatable(self) -> bool {
        match self {
            Self::Load(access) => access.space == Space::Constant && !access.volatile,
            Self::Extract(_) | Self::Compose | Self::Image(Image::Query) => true,
            _ => self.pure().is_some(),
        }
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(
            self,
            IAdd | IMul
                | And
                | Or
                | Xor
                | SMin
                | SMax
                | UMin
                | UMax
                | Eq
                | Ne
                | FEq
                | FNe
                | FAdd
                | FMul
        )
    }

    /// The space that a memory operation touches.
    pub fn space(self) -> Option<Space> {
        match self {
            Self::Load(access) | Self::Store(access) => Some(access.space),
            Self::Atomic(_, space) | Self::MatrixLoad(space) | Self::MatrixStore(space) => {
                Some(space)
            }
            _ => None,
        }
    }

    /// How a load or store is made.
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Load(access) | Self::Store(access) => Some(access),
            _ => None,
        }
    }

    /// The same load or store, made as `access` says.
    pub fn with_access(self, access: Access) -> Self {
        match self {
            Self::Load(_) => Self::Load(access),
            Self::Store(_) => Self::Store(access),
            _ => self,
        }
    }

    /// Whether it may change what its address points to.
    pub fn writes_memory(self) -> bool {
        match self {
            Self::Store(_) | Self::MatrixStore(_) => true,
            Self::Atomic(op, _) => op != Atomic::Load,
            _ => false,
        }
    }

    /// The same memory operation on another space.
    pub fn in_space(self, space: Space) -> Self {
        match self {
            Self::Load(access) => Self::Load(Access { space, ..access }),
            Self::Store(access) => Self::Store(Access { space, ..access }),
            Self::Atomic(op, _) => Self::Atomic(op, space),
            Self::MatrixLoad(_) => Self::MatrixLoad(space),
            Self::MatrixStore(_) => Self::MatrixStore(space),
            _ => self,
        }
    }
}
