//! Declarations and definitions of functions, and the rules for kernels.

use super::{Binding, Checker, Declared, Storage};
use crate::diagnostics::Result;
use crate::language::OPENCL_C_2_0;
use crate::limits;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::{Function, FunctionId, Hints, Linkage, LocalId, Parameter, Spelling};
use crate::types::{Handle, Kind, Scalar, Space, Type};

impl Checker<'_> {
    /// The type that a parameter has when declared with `ty`.
    pub fn parameter_type(&mut self, ty: Type, loc: Loc) -> Result<Type> {
        if let Some((element, _)) = self.tree.types.element(ty) {
            return self.pointer_to(element, loc);
        }
        if ty.space() != Space::Private && !matches!(ty.kind, Kind::Image(_)) {
            return self.fail(loc, "a parameter cannot have an address space");
        }
        if ty.is_void() || matches!(ty.kind, Kind::Closure(_)) {
            return Err(self.type_error(loc, "a parameter cannot have type", ty));
        }
        self.require_half(ty, loc)?;
        Ok(Type { space: None, ..ty })
    }

    pub fn parameter_variable(&mut self, name: Symbol, ty: Type, loc: Loc) -> LocalId {
        self.new_local(Declared {
            name,
            loc,
            ty,
            storage: Storage::None,
            aligned: None,
        })
    }

    /// Merges `function` with an earlier declaration of it, if there is one.
    pub fn declare_function(
        &mut self,
        mut function: Function,
        defines: bool,
    ) -> Result<FunctionId> {
        let name = function.name;
        let loc = function.loc;
        self.check_signature(&function)?;
        let same_parameters = |other: &Function| {
            let mut pairs = other.parameters.iter().zip(&function.parameters);
            other.parameters.len() == function.parameters.len()
                && pairs.all(|(a, b)| self.tree.types.compatible(a.ty, b.ty))
        };
        let earlier = self
            .functions
            .get(&name)
            .into_iter()
            .flatten()
            .copied()
            .find(|&id| {
                let other = &self.tree[id];
                same_parameters(other) || !(other.hints.overloadable || function.hints.overloadable)
            });
        let Some(id) = earlier else {
            if !defines {
                let overloads = self.builtin_overloads(name);
                let types: Vec<Type> = function
                    .parameters
                    .iter()
                    .map(|parameter| parameter.ty.unqualified())
                    .collect();
                let same = overloads
                    .iter()
                    .find(|o| o.parameters[..] == types && o.result.kind == function.result.kind);
                function.builtin = same.map(|overload| overload.builtin);
            }
            self.bind(name, Binding::Function, loc)?;
            let id = FunctionId(self.tree.functions.len() as u32);
            self.tree.functions.push(function);
            self.functions.entry(name).or_default().push(id);
            return Ok(id);
        };
        let old = &self.tree[id];
        let conflict =
            if !same_parameters(old) || !self.tree.types.compatible(old.result, function.result) {
                Some("conflicting types for")
            } else if defines && old.body.is_some() {
                Some("redefinition of")
            } else if old.linkage == Linkage::External && function.linkage == Linkage::Internal {
                Some("a static declaration follows a non-static declaration of")
            } else {
                None
            };
        if let Some(conflict) = conflict {
            let previous = old.loc;
            self.cx
                .error(loc, format!("{conflict} {}", self.quote(name)));
            return Err(self.cx.note(previous, "the earlier declaration is here"));
        }
        let old = &mut self.tree[id];
        old.inline_only &= function.inline_only;
        old.is_kernel |= function.is_kernel;
        old.hints = merge(old.hints, function.hints);
        if defines {
            old.loc = loc;
            old.parameters = function.parameters;
        }
        self.bind(name, Binding::Function, loc).map(|()| id)
    }

    pub(super) fn check_signature(&mut self, function: &Function) -> Result<()> {
        let result = function.result;
        let loc = function.loc;
        self.check_name(function.name, loc)?;
        self.require_half(result, loc)?;
        if matches!(
            result.kind,
            Kind::Array(_) | Kind::Image(_) | Kind::Pipe(..) | Kind::Closure(_)
        ) || result.space() != Space::Private
        {
            return Err(self.type_error(loc, "a function cannot return type", result));
        }
        let sized = function
            .hints
            .required_group_size
            .or(function.hints.group_size_hint)
            .is_some();
        let known_kernel = || {
            self.functions
                .get(&function.name)
                .is_some_and(|ids| self.tree[ids[0]].is_kernel)
        };
        let reason = match function.is_kernel {
            _ if self.cx.symbols.bytes(function.name) == b"main" => {
                "a function cannot be called 'main'"
            }
            _ if function.parameters.len() > limits::PARAMETERS => {
                "a function cannot have this many parameters"
            }
            true if !result.is_void() => "a kernel must return 'void'",
            true if function.linkage == Linkage::Internal => "a kernel cannot be 'static'",
            false if (sized || function.hints.vector_hint.is_some()) && !known_kernel() => {
                "only a kernel can have work-group size and vector type attributes"
            }
            _ => return Ok(()),
        };
        self.fail(loc, reason)
    }

    /// Declares the parameters in the scope of the function's body.
    pub fn begin_function(&mut self, id: FunctionId) -> Vec<LocalId> {
        self.function = Some(id);
        let function = &self.tree[id];
        let result = function.result;
        let loc = function.loc;
        let is_kernel = function.is_kernel;
        // Each fault is in the log, and the body can still be checked.
        if !result.is_void() {
            let _ = self.check_object_size(result, loc);
        }
        let parameters = self.tree[id].parameters.clone();
        let declare = |parameter: Parameter| {
            let Parameter { name, loc, ty, .. } = parameter;
            let _ = self
                .check_name(name, loc)
                .and_then(|()| self.check_object_size(ty, loc));
            if is_kernel {
                let _ = self.check_kernel_parameter(&parameter);
            }
            let local = self.parameter_variable(name, ty, loc);
            if name != sym::EMPTY {
                let _ = self.bind(name, Binding::Local(local), loc);
            }
            local
        };
        parameters.into_iter().map(declare).collect()
    }

    fn check_kernel_parameter(&mut self, parameter: &Parameter) -> Result<()> {
        let Parameter {
            ty, loc, spelling, ..
        } = *parameter;
        let types = &self.tree.types;
        let old = self.language.version < OPENCL_C_2_0;
        let record = types.as_record(ty);
        let reason = match types.pointee(ty) {
            Some(pointee) if matches!(pointee.space(), Space::Private | Space::Generic) => {
                "a kernel's pointer parameter must point to global, constant or local memory"
            }
            Some(pointee) if pointee.is_pointer() && old => {
                "a kernel's parameter cannot be a pointer to a pointer"
            }
            Some(_) => return Ok(()),
            None if matches!(spelling, Spelling::PointerSized(_)) => {
                "a kernel's parameter cannot be a size_t, ptrdiff_t, intptr_t or uintptr_t"
            }
            None if matches!(
                ty.kind,
                Kind::Handle(Handle::Event | Handle::DeviceEvent | Handle::Reservation)
                    | Kind::Matrix(_)
                    | Kind::Number(Scalar::Bool, _)
            ) =>
            {
                return Err(self.type_error(loc, "a kernel's parameter cannot have type", ty));
            }
            None if record.is_some_and(|record| record.has_bool) => {
                "a kernel's parameter cannot hold a 'bool'"
            }
            None if record.is_some_and(|record| record.has_pointer) && old => {
                "a structure that is a kernel's parameter cannot hold a pointer"
            }
            None => return Ok(()),
        };
        self.fail(loc, reason)
    }
}

fn merge(old: Hints, new: Hints) -> Hints {
    Hints {
        overloadable: old.overloadable || new.overloadable,
        always_inline: old.always_inline || new.always_inline,
        noinline: old.noinline || new.noinline,
        required_group_size: new.required_group_size.or(old.required_group_size),
        group_size_hint: new.group_size_hint.or(old.group_size_hint),
        sub_group_size: new.sub_group_size.or(old.sub_group_size),
        vector_hint: new.vector_hint.or(old.vector_hint),
    }
}
