//! Variables, and the objects that have no name.

use super::{Binding, Checker};
use crate::diagnostics::Result;
use crate::limits;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::{Data, ExprId, ExprKind, Global, GlobalId, Initializer, Linkage, Local, LocalId};
use crate::types::{Handle, Kind, Scalar, Space, Type};
use tuff_abi::Extension;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    None,
    Typedef,
    Extern,
    Static,
}

/// A name, and what its declaration says of it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub name: Symbol,
    pub loc: Loc,
    pub ty: Type,
    pub storage: Storage,
    pub aligned: Option<u32>,
}

impl Checker<'_> {
    /// Brings a variable into scope, which happens before its initialiser is read.
    pub fn declare_variable(
        &mut self,
        mut declared: Declared,
        initialized: bool,
    ) -> Result<Binding> {
        let Declared {
            name,
            loc,
            ty,
            storage,
            ..
        } = declared;
        let lasting = self.function.is_none() || storage != Storage::None;
        let space = self.variable_space(&declared, lasting)?;
        declared.ty = ty.within(space);
        self.require_half(ty, loc)?;
        if storage != Storage::Extern && !(initialized && matches!(ty.kind, Kind::Array(_))) {
            self.check_object_size(ty, loc)?;
        }
        match space {
            Space::Local if initialized => {
                return self.fail(loc, "a 'local' variable cannot have an initializer");
            }
            Space::Constant if !initialized && storage != Storage::Extern => {
                return self.fail(
                    loc,
                    "a variable in the constant address space must be initialized",
                );
            }
            _ if initialized && storage == Storage::Extern && self.function.is_some() => {
                return self.fail(
                    loc,
                    "an 'extern' variable in a function cannot have an initializer",
                );
            }
            _ => {}
        }
        let binding = match space {
            Space::Private => Binding::Local(self.new_local(declared)),
            _ if self.function.is_none() || storage == Storage::Extern => {
                Binding::Global(self.linked_variable(declared, initialized)?)
            }
            _ => Binding::Global(self.new_global(declared)),
        };
        if let Binding::Local(id) = binding {
            self.dominating.push(id);
        }
        self.bind(name, binding, loc).map(|()| binding)
    }

    fn variable_space(&mut self, declared: &Declared, lasting: bool) -> Result<Space> {
        let Declared { ty, loc, .. } = *declared;
        let in_kernel = self
            .function
            .is_some_and(|function| self.tree[function].is_kernel);
        let globals = self.language.has(Extension::ProgramScopeGlobalVariables);
        let reason = match (self.tree.types.base(ty).kind, ty.space) {
            (Kind::Image(_), _) => "an image can only be a parameter",
            (Kind::Pipe(..), _) => "a pipe can only be a parameter",
            (Kind::Sampler, Some(Space::Local | Space::Global)) => {
                "a sampler cannot be in local or global memory"
            }
            (Kind::Sampler, None) if lasting && !ty.has(Type::CONST) => {
                "a sampler at program scope must be constant"
            }
            (Kind::Sampler, Some(Space::Constant)) => return Ok(Space::Constant),
            (Kind::Sampler, None) if lasting => return Ok(Space::Constant),
            (Kind::Handle(Handle::Event), space)
                if lasting || space.is_some_and(|space| space != Space::Private) =>
            {
                "an event can only be a private variable of a function"
            }
            (Kind::Matrix(_), space)
                if lasting || space.is_some_and(|space| space != Space::Private) =>
            {
                "a cooperative matrix can only be a private variable of a function"
            }
            (_, Some(Space::Constant)) if lasting => return Ok(Space::Constant),
            (_, None | Some(Space::Global)) if lasting && globals => return Ok(Space::Global),
            _ if lasting && globals => {
                "a program-scope or static variable must be in global or constant memory"
            }
            _ if lasting => {
                "a program-scope or static variable must be in the constant address space"
            }
            (_, None | Some(Space::Private)) => return Ok(Space::Private),
            (_, Some(Space::Global | Space::Generic)) => {
                "a function's variable cannot be in this address space"
            }
            _ if !in_kernel => {
                "only a kernel can declare a variable in the local or constant address space"
            }
            _ if self.names.depth() > 1 => {
                "a variable in the local or constant address space must be in the outermost scope of a kernel"
            }
            _ => return Ok(ty.space()),
        };
        self.fail(loc, reason)
    }

    pub fn check_object_size(&mut self, ty: Type, loc: Loc) -> Result<()> {
        if self.size_of(ty, loc)? > limits::OBJECT_BYTES {
            return self.fail(
                loc,
                format!(
                    "a variable cannot be larger than {} MiB",
                    limits::OBJECT_BYTES >> 20
                ),
            );
        }
        Ok(())
    }

    fn alignment(&self, declared: &Declared) -> u32 {
        self.tree
            .types
            .alignment(declared.ty)
            .max(declared.aligned.unwrap_or(1))
    }

    pub(super) fn new_local(&mut self, declared: Declared) -> LocalId {
        self.tree.locals.push(Local {
            ty: declared.ty.within(Space::Private),
            alignment: self.alignment(&declared),
            initializer: None,
            constant: None,
            needs_memory: declared.ty.has(Type::VOLATILE),
        });
        LocalId(self.tree.locals.len() as u32 - 1)
    }

    fn new_global(&mut self, declared: Declared) -> GlobalId {
        let Declared { name, loc, ty, .. } = declared;
        let alignment = self.alignment(&declared);
        let linkage = Linkage::Internal;
        self.tree.globals.push(Global {
            name,
            loc,
            ty,
            alignment,
            linkage,
            defined: true,
            is_string: false,
            data: None,
        });
        GlobalId(self.tree.globals.len() as u32 - 1)
    }

    /// A variable that other declarations may also name.
    fn linked_variable(&mut self, declared: Declared, initialized: bool) -> Result<GlobalId> {
        let Declared {
            name,
            loc,
            ty,
            storage,
            ..
        } = declared;
        let defines = initialized || storage != Storage::Extern;
        self.check_name(name, loc)?;
        let Some(&id) = self.linked.get(&name) else {
            let id = self.new_global(declared);
            self.tree[id].defined = defines;
            if storage != Storage::Static && ty.kind != Kind::Sampler {
                self.tree[id].linkage = Linkage::External;
            }
            self.linked.insert(name, id);
            return Ok(id);
        };
        let old = &self.tree[id];
        if !self.tree.types.compatible(old.ty, ty) || old.ty.space != ty.space {
            let types = format!("{} vs {}", self.show(ty), self.show(old.ty));
            return self.fail(
                loc,
                format!(
                    "redefinition of {} with a different type ({types})",
                    self.quote(name)
                ),
            );
        }
        if initialized && old.data.is_some() {
            return self.fail(loc, format!("redefinition of {}", self.quote(name)));
        }
        let alignment = self.alignment(&declared);
        let complete = self.tree.types.size(ty).is_some();
        let global = &mut self.tree[id];
        global.defined |= defines;
        global.alignment = global.alignment.max(alignment);
        global.ty = if complete { ty } else { global.ty };
        Ok(id)
    }

    pub(super) fn check_name(&mut self, name: Symbol, loc: Loc) -> Result<()> {
        if self.cx.symbols.bytes(name).len() > limits::NAME_BYTES {
            return self.fail(
                loc,
                format!("this name is longer than {} bytes", limits::NAME_BYTES),
            );
        }
        Ok(())
    }

    /// The alignment of the variable that `expr` names, if it names one.
    pub fn declared_alignment(&self, expr: ExprId) -> Option<u32> {
        match self.tree[expr].kind {
            ExprKind::Local(id) => Some(self.tree[id].alignment),
            ExprKind::Global(id) => Some(self.tree[id].alignment),
            _ => None,
        }
    }

    pub fn variable_type(&self, variable: Binding) -> Type {
        match variable {
            Binding::Local(id) => self.tree[id].ty,
            Binding::Global(id) => self.tree[id].ty,
            _ => Type::VOID,
        }
    }

    /// `ty` is the variable's type, with the length that the initialiser gave an array.
    pub fn initialize(
        &mut self,
        variable: Binding,
        ty: Type,
        initializer: Initializer,
        loc: Loc,
    ) -> Result<()> {
        self.check_object_size(ty, loc)?;
        match variable {
            Binding::Global(id) => {
                self.tree[id].ty = ty;
                self.tree[id].data = Some(self.static_data(&initializer)?);
            }
            Binding::Local(id) => {
                let fixed =
                    (ty.has(Type::CONST) && ty.scalar().is_some()) || ty.kind == Kind::Sampler;
                let constant = match initializer[..] {
                    [(_, value)] if fixed && !ty.has(Type::VOLATILE) => self.bits(value),
                    _ => None,
                };
                let local = &mut self.tree[id];
                local.ty = ty;
                local.constant = constant;
                local.initializer = Some(initializer);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn compound_literal(
        &mut self,
        ty: Type,
        initializer: Initializer,
        loc: Loc,
    ) -> Result<ExprId> {
        let mut declared = Declared {
            name: sym::EMPTY,
            loc,
            ty,
            storage: Storage::None,
            aligned: None,
        };
        let (variable, kind) = if self.function.is_none() || self.in_static_initializer {
            declared.ty = ty.within(ty.space.filter(|&space| space != Space::Private).unwrap_or(
                if self.language.generic_space {
                    Space::Global
                } else {
                    Space::Constant
                },
            ));
            let id = self.new_global(declared);
            (Binding::Global(id), ExprKind::Global(id))
        } else if ty.space() == Space::Private {
            let id = self.new_local(declared);
            (Binding::Local(id), ExprKind::Literal(id))
        } else {
            return self.fail(
                loc,
                "a compound literal in a function cannot have an address space",
            );
        };
        let ty = self.variable_type(variable);
        self.initialize(variable, ty, initializer, loc)?;
        Ok(self.add_place(kind, ty, loc, true))
    }

    /// `bytes` lacks the final zero.
    pub fn string(&mut self, bytes: Vec<u8>, loc: Loc) -> ExprId {
        let character = Type::from(Scalar::Char).within(Space::Constant);
        let ty = self
            .tree
            .types
            .array(character, Some(bytes.len() as u64 + 1));
        let id = self.strings.get(&bytes).copied().unwrap_or_else(|| {
            let id = self.new_global(Declared {
                name: sym::EMPTY,
                loc,
                ty,
                storage: Storage::Static,
                aligned: None,
            });
            self.tree[id].is_string = true;
            self.tree[id].data = Some(Data {
                bytes: bytes.clone(),
                addresses: Vec::new(),
            });
            self.strings.insert(bytes, id);
            id
        });
        self.add_place(ExprKind::Global(id), ty, loc, true)
    }

    /// The bytes of a string literal, without the final zero.
    pub fn string_bytes(&self, expr: ExprId) -> Option<&[u8]> {
        let ExprKind::Global(id) = self.tree[expr].kind else {
            return None;
        };
        self.tree[id]
            .data
            .as_ref()
            .filter(|_| self.tree[id].is_string)
            .map(|data| &data.bytes[..])
    }

    /// An expression that keeps `value` and gives it, and one that gives it again.
    pub fn temporary(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let ty = self.ty(value);
        let loc = self.loc(value);
        if ty.is_void() {
            return (value, value);
        }
        let id = self.new_local(Declared {
            name: sym::EMPTY,
            loc,
            ty,
            storage: Storage::None,
            aligned: None,
        });
        self.tree[id].needs_memory = true;
        let place = self.add_place(ExprKind::Local(id), self.tree[id].ty, loc, true);
        (
            self.add(ExprKind::Assign(place, value), ty, loc),
            self.add(ExprKind::Load(place), ty, loc),
        )
    }
}
