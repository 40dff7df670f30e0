//! What names mean.

use super::Checker;
use crate::builtins::SUB_GROUPS;
use crate::diagnostics::{Failed, Result};
use crate::language::OPENCL_C_2_0;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{ExprId, ExprKind, FunctionId, GlobalId, LocalId};
use crate::types::{Handle, Image, Kind, RecordId, Scalar, Type, VECTOR_WIDTHS};
use tuff_abi::Access;
use tuff_abi::Extension;

const POINTER_SIZED: [(&str, Scalar); 4] = [
    ("size_t", Scalar::ULong),
    ("uintptr_t", Scalar::ULong),
    ("ptrdiff_t", Scalar::Long),
    ("intptr_t", Scalar::Long),
];

#[derive(Clone, Copy)]
pub enum Binding {
    Local(LocalId),
    Global(GlobalId),
    Function,
    /// A block of `^`, and the variable that holds its captures.
    Closure(FunctionId, Option<LocalId>),
    Typedef {
        ty: Type,
        pointer_sized: bool,
    },
    Enumerator(u64, Scalar),
    /// An argument of a formula.
    Value(ExprId),
    /// An error about this name is in the log; its uses draw no more.
    Broken,
}

#[derive(Clone, Copy)]
pub enum Tag {
    Record(RecordId),
    Enum(Scalar),
}

/// The innermost meaning of each symbol, with what to restore as each scope ends.
pub struct Scoped<T> {
    /// By symbol.
    current: Vec<Option<Declaration<T>>>,
    /// What each declaration in an open scope has replaced, oldest first.
    hidden: Vec<(Symbol, Option<Declaration<T>>)>,
    /// The length of `hidden` at the start of each open scope.
    starts: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Declaration<T> {
    meaning: T,
    depth: u32,
}

impl<T> Default for Scoped<T> {
    fn default() -> Self {
        Self {
            current: Vec::new(),
            hidden: Vec::new(),
            starts: Vec::new(),
        }
    }
}

impl<T: Copy> Scoped<T> {
    /// 0 at file scope.
    pub fn depth(&self) -> u32 {
        self.starts.len() as u32
    }

    pub fn get(&self, name: Symbol) -> Option<T> {
        self.current
            .get(name.index())?
            .map(|declaration| declaration.meaning)
    }

    /// The meaning that the innermost scope gave.
    pub fn get_here(&self, name: Symbol) -> Option<T> {
        self.current
            .get(name.index())?
            .filter(|declaration| declaration.depth == self.depth())
            .map(|declaration| declaration.meaning)
    }

    pub fn set(&mut self, name: Symbol, meaning: T) {
        if self.current.len() <= name.index() {
            self.current.resize(name.index() + 1, None);
        }
        let depth = self.depth();
        self.hidden.push((
            name,
            self.current[name.index()].replace(Declaration { meaning, depth }),
        ));
    }

    /// Gives `name` a meaning from outside the file's scope, so that any declaration hides it.
    fn set_outside(&mut self, name: Symbol, meaning: T) {
        self.set(name, meaning);
        let depth = u32::MAX;
        self.current[name.index()] = Some(Declaration { meaning, depth });
    }

    fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(self.hidden.len());
        for (name, meaning) in self.hidden.drain(start..).rev() {
            self.current[name.index()] = meaning;
        }
    }
}

impl Checker<'_> {
    /// Gives the number that the next variable will have, which [`Self::leave_scope`] takes.
    pub fn enter_scope(&mut self) -> LocalId {
        self.names.enter();
        self.tags.enter();
        LocalId(self.tree.locals.len() as u32)
    }

    pub fn leave_scope(&mut self, first: LocalId) {
        self.names.leave();
        self.tags.leave();
        self.dominating
            .truncate(self.dominating.partition_point(|&local| local < first));
    }

    /// Notes a label that can be reached from before the variable `first` was declared.
    pub fn jump_target(&mut self, first: LocalId) {
        for local in self
            .dominating
            .split_off(self.dominating.partition_point(|&local| local < first))
        {
            self.tree[local].needs_memory = true;
        }
    }

    /// Declares a name that the innermost scope must not have.
    pub fn bind(&mut self, name: Symbol, binding: Binding, loc: Loc) -> Result<()> {
        match (self.names.get_here(name), binding) {
            (None | Some(Binding::Broken), _) | (Some(Binding::Function), Binding::Function) => {}
            (Some(Binding::Global(old)), Binding::Global(new)) if old == new => {}
            (Some(Binding::Typedef { ty: old, .. }), Binding::Typedef { ty: new, .. }) => {
                if !self.tree.types.compatible(old, new) || old.qualifiers != new.qualifiers {
                    let types = format!("{} vs {}", self.show(new), self.show(old));
                    return self.fail(
                        loc,
                        format!("typedef redefinition with different types ({types})"),
                    );
                }
            }
            _ => return self.fail(loc, format!("redefinition of {}", self.quote(name))),
        }
        self.names.set(name, binding);
        Ok(())
    }

    pub fn is_typedef(&self, name: Symbol) -> bool {
        matches!(self.names.get(name), Some(Binding::Typedef { .. }))
    }

    pub fn identifier(&mut self, name: Symbol, loc: Loc) -> Result<ExprId> {
        match self.names.get(name) {
            Some(Binding::Local(id)) => Ok(self.local_place(id, loc)),
            Some(Binding::Closure(function, captures)) => {
                let captures = captures.map(|id| self.local_place(id, loc));
                Ok(self.closure(function, captures, loc))
            }
            Some(Binding::Global(id)) => {
                Ok(self.add_place(ExprKind::Global(id), self.tree[id].ty, loc, true))
            }
            Some(Binding::Enumerator(value, scalar)) => {
                Ok(self.constant(value, scalar.into(), loc))
            }
            Some(Binding::Function) => {
                self.fail(loc, "taking the address of a function is not allowed")
            }
            Some(Binding::Typedef { .. }) => self.fail(
                loc,
                format!(
                    "unexpected type name {}: expected an expression",
                    self.quote(name)
                ),
            ),
            Some(Binding::Value(value)) => Ok(value),
            Some(Binding::Broken) => Err(Failed),
            None => Err(self.undeclared(name, loc)),
        }
    }

    pub(super) fn undeclared(&mut self, name: Symbol, loc: Loc) -> Failed {
        self.names.set(name, Binding::Broken);
        self.cx.error(
            loc,
            format!("use of undeclared identifier {}", self.quote(name)),
        )
    }

    /// Declares the names of the built-in types.
    pub(super) fn predeclare(&mut self) {
        let language = self.language;
        let mut typedef = |name: &str, ty: Type, pointer_sized| {
            self.names.set(
                self.cx.symbols.intern(name.as_bytes()),
                Binding::Typedef { ty, pointer_sized },
            );
        };
        for scalar in Scalar::ELEMENTS {
            if scalar == scalar.unsigned() {
                typedef(scalar.name(), scalar.into(), false);
            }
            if (scalar != Scalar::Half || language.half)
                && (scalar != Scalar::Double || language.double)
            {
                for lanes in VECTOR_WIDTHS {
                    typedef(
                        &format!("{}{lanes}", scalar.name()),
                        Type::number(scalar, lanes),
                        false,
                    );
                }
            }
        }
        for (name, scalar) in POINTER_SIZED {
            typedef(name, scalar.into(), true);
        }
        for (name, shape, depth) in Image::KINDS {
            typedef(
                name,
                Kind::Image(Image {
                    shape,
                    depth,
                    access: Access::Read,
                })
                .into(),
                false,
            );
        }
        typedef("sampler_t", Kind::Sampler.into(), false);
        let pipes = language.has(Extension::Pipes);
        let enqueue = language.has(Extension::DeviceEnqueue);
        for (handle, offered) in [
            (Handle::Event, true),
            (Handle::Reservation, pipes),
            (Handle::Queue, enqueue),
            (Handle::DeviceEvent, enqueue),
        ] {
            if offered {
                typedef(handle.name(), Kind::Handle(handle).into(), false);
            }
        }
        typedef("cl_mem_fence_flags", Type::UINT, false);
        if language.c11_atomics {
            self.predeclare_atomics();
        }
    }

    fn predeclare_atomics(&mut self) {
        let language = self.language;
        // OpenCL C 1.2 leaves these names to the program.
        let are_reserved = language.version >= OPENCL_C_2_0;
        let mut declare = |name: &str, binding| {
            let name = self.cx.symbols.intern(name.as_bytes());
            if are_reserved {
                self.names.set(name, binding);
            } else {
                self.names.set_outside(name, binding);
            }
        };
        let typedef = |ty, pointer_sized| Binding::Typedef { ty, pointer_sized };
        let atomic = |scalar| Type::from(Kind::Atomic(scalar));
        let has_longs = language.has(Extension::KhrInt64ExtendedAtomics);
        for (name, scalar, offered) in [
            ("atomic_int", Scalar::Int, true),
            ("atomic_uint", Scalar::UInt, true),
            ("atomic_half", Scalar::Half, language.half),
            ("atomic_float", Scalar::Float, true),
            ("atomic_flag", Scalar::Int, true),
            ("atomic_long", Scalar::Long, has_longs),
            ("atomic_ulong", Scalar::ULong, has_longs),
            (
                "atomic_double",
                Scalar::Double,
                has_longs && language.double,
            ),
        ] {
            if offered {
                declare(name, typedef(atomic(scalar), false));
            }
        }
        for (name, scalar) in POINTER_SIZED.into_iter().filter(|_| has_longs) {
            declare(&format!("atomic_{name}"), typedef(atomic(scalar), true));
        }
        declare("memory_order", typedef(Type::UINT, false));
        declare("memory_scope", typedef(Type::UINT, false));
        for (name, value, offered) in [
            ("memory_order_relaxed", 0, true),
            ("memory_order_acquire", 2, true),
            ("memory_order_release", 3, true),
            ("memory_order_acq_rel", 4, true),
            ("memory_order_seq_cst", 5, true),
            ("memory_scope_work_item", 0, true),
            ("memory_scope_work_group", 1, true),
            ("memory_scope_device", 2, true),
            ("memory_scope_all_svm_devices", 3, true),
            ("memory_scope_all_devices", 3, true),
            ("memory_scope_sub_group", 4, language.has(SUB_GROUPS)),
        ] {
            if offered {
                declare(name, Binding::Enumerator(value, Scalar::Int));
            }
        }
    }
}
