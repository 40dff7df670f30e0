//! One kernel on its way to a shader: its functions, and the tables that its IR refers to by number.

use crate::link::{CallCounts, Program};
use crate::options::Options;
use crate::symbol::Symbol;
use crate::trace::{Snapshot, Step};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tuff_abi::{Buffer, FloatBehavior, Kernel, Source, Target, Texels, Variant, printf};
use tuff_ir::{FuncId, Function, Global, Input, Op, Terminator, Type, Value};

/// The name of [`Unit::guard_question`], which no function of a program can have.
pub const GUARD_QUESTION: &str = "guard.question";

/// The [reentrant](Program::reentrant) functions that are under way. Recursion is forbidden, so no pointer means one.
pub type Callers = Vec<Symbol>;

/// What a kernel is compiled from and for.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub target: &'a Target,
    pub variant: &'a Variant,
    pub options: Options,
}

impl Setting<'_> {
    /// Whether the shader must make up for hardware that may flush double denormals.
    pub fn restores_denormals(self) -> bool {
        let doubles = self.target.hardware.double;
        doubles.is_some_and(|double| !double.denormals) && !self.options.may_flush_denormals()
    }

    /// The size of the kernel's sub-groups, if the device has any.
    pub fn sub_group_size(self) -> Option<u32> {
        self.target
            .sub_group_size(self.kernel, self.variant.row_sub_groups)
    }

    /// That of the hardware's sub-groups which run it. Each may hold several of the kernel's.
    pub fn hardware_sub_group_size(self) -> Option<u32> {
        let least = self.target.hardware.sub_groups?.min_size;
        Some(self.sub_group_size()?.max(least))
    }

    /// The size of the kernel's sub-groups, if they are narrower than the hardware's.
    pub fn narrow_sub_groups(self) -> Option<u32> {
        let size = self.sub_group_size();
        size.filter(|_| size != self.hardware_sub_group_size())
    }

    /// Whether the upper half of a 64-bit product is the driver's to compute.
    pub fn has_wide_products(self) -> bool {
        self.target.hardware.int64 && self.target.tuning.wide_products
    }

    /// How the shader treats a floating-point type, or the lanes of one.
    pub fn behavior(self, ty: Type) -> FloatBehavior {
        let hardware = &self.target.hardware;
        match ty.lane() {
            Type::F16 => hardware.half.unwrap_or_default(),
            Type::F64 => hardware.double.unwrap_or(FloatBehavior::EMULATED),
            // Only the denormals of floats cost instructions to keep, in division and the hardware's functions.
            _ if self.options.may_flush_denormals() => FloatBehavior {
                denormals: false,
                denorm_preserve_mode: hardware.float.denorm_preserve_mode
                    && !hardware.float.own_denorm_mode,
                ..hardware.float
            },
            _ => hardware.float,
        }
    }

    /// What the launch says of the image that is argument `arg`.
    pub fn texels(&self, arg: u32) -> Texels {
        let given = self.variant.texels.iter().find(|&&(index, _)| index == arg);
        given.map(|&(_, texels)| texels).unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Declared,
    Underway,
    /// Optimised, with its callees inlined; and whether it is to be inlined itself.
    Ready {
        size: usize,
        inline: bool,
    },
}

pub struct Unit<'a> {
    pub setting: Setting<'a>,
    /// What each pass has left, if a trace is wanted.
    pub steps: Option<Vec<Step>>,
    pub call_counts: CallCounts,
    pub module: tuff_ir::Module,
    /// Parallel to `module.functions`.
    pub progress: PrimaryMap<FuncId, (Symbol, Progress)>,
    functions: FxHashMap<(Symbol, Callers), FuncId>,
    /// Those of each function that has any.
    pub callers: FxHashMap<FuncId, Callers>,
    pub variables: FxHashMap<Symbol, Global>,
    /// What `Input::Field` and `Input::Buffer` number: a source and a byte offset in it.
    pub fields: Vec<(Source, u32)>,
    field_numbers: FxHashMap<(Source, u32), u32>,
    /// The local memory through which work-group functions pass values.
    pub exchange: Option<Global>,
    pub printf: Vec<printf::Call>,
    /// Some function that has been read uses a built-in variable that depends on the grouping of the work-items.
    pub asks_about_group: bool,
    /// See [`Self::guard_question`].
    guard: Option<FuncId>,
}

impl<'a> Unit<'a> {
    pub fn new(setting: Setting<'a>, call_counts: CallCounts) -> Self {
        Self {
            setting,
            steps: None,
            call_counts,
            module: tuff_ir::Module::default(),
            progress: PrimaryMap::new(),
            functions: FxHashMap::default(),
            callers: FxHashMap::default(),
            variables: FxHashMap::default(),
            fields: Vec::new(),
            field_numbers: FxHashMap::default(),
            exchange: None,
            printf: Vec::new(),
            asks_about_group: false,
            guard: None,
        }
    }

    /// Numbers a function without reading it.
    pub fn declare(&mut self, symbol: Symbol) -> FuncId {
        self.declare_under(symbol, Callers::new())
    }

    /// The same, for the copy of a function that runs inside `callers`.
    pub fn declare_under(&mut self, symbol: Symbol, callers: Callers) -> FuncId {
        let entry = self.functions.entry((symbol, callers));
        *entry.or_insert_with_key(|(_, callers)| {
            let id = self.progress.push((symbol, Progress::Declared));
            if !callers.is_empty() {
                self.callers.insert(id, callers.clone());
            }
            self.module.functions.push(Function::default())
        })
    }

    /// A function that is empty so far, and that folds as the build options ask.
    pub fn new_function(&self) -> Function {
        let mut func = Function::default();
        func.optimize = !self.setting.options.opt_disable;
        func
    }

    /// A function that takes an address and a size. It gives whether that much is inside the address's
    /// object, the offset in the object, and the object's size. Its own body says yes to everything;
    /// `lower_reports` replaces each call with the true answer.
    pub fn guard_question(&mut self, asker: Symbol) -> FuncId {
        *self.guard.get_or_insert_with(|| {
            let mut func = Function::default();
            func.name = GUARD_QUESTION.into();
            func.results = vec![Type::Bool, Type::I64, Type::I64];
            func.new_param(Function::ENTRY, Type::I64);
            func.new_param(Function::ENTRY, Type::I64);
            let inside = func.constant(Type::Bool, 1);
            let zero = func.constant(Type::I64, 0);
            func[Function::ENTRY].terminator = Terminator::ret(&[inside, zero, zero]);
            let never_inlined = Progress::Ready {
                size: 0,
                inline: false,
            };
            self.progress.push((asker, never_inlined));
            let id = self.module.functions.push(func.clone());
            if let Some(steps) = &mut self.steps {
                let after = Snapshot::Function(Some(id), Box::new(func));
                steps.push(Step {
                    pass: "read",
                    after,
                });
            }
            id
        })
    }

    /// The source and the offset in it that a leaf reads of the argument block.
    pub fn field_of(&self, leaf: Op) -> Option<(Source, u32)> {
        match leaf {
            Op::Input(Input::Field | Input::Buffer, number) => Some(self.fields[number as usize]),
            _ => None,
        }
    }

    /// The buffer whose address a leaf is.
    pub fn buffer_of(&self, leaf: Op) -> Option<Buffer> {
        match self.field_of(leaf)? {
            (Source::Address(buffer), _) => Some(buffer),
            _ => None,
        }
    }

    /// A piece of the argument block: a whole 64-bit source, or the 32 bits at `offset` in any other.
    pub fn field(&mut self, func: &mut Function, source: Source, offset: u32) -> Value {
        let number = *self
            .field_numbers
            .entry((source, offset))
            .or_insert_with(|| {
                self.fields.push((source, offset));
                self.fields.len() as u32 - 1
            });
        let input = if let Source::Address(_) = source {
            Input::Buffer
        } else {
            Input::Field
        };
        func.leaf(Op::Input(input, number), field_type(source))
    }
}

pub fn field_type(source: Source) -> Type {
    match source {
        Source::Value(_)
        | Source::Image(..)
        | Source::WorkDim
        | Source::DefaultQueue
        | Source::Command
        | Source::DispatchGroups(_)
        | Source::EnqueuedGroupSize(_) => Type::I32,
        _ => Type::I64,
    }
}
