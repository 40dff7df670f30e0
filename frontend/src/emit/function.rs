//! Functions and calls. A structure is passed as a pointer that the callee copies from, and returned
//! through a pointer that comes before the parameters.

use super::builder::{Id, push};
use super::place::{Memory, Place};
use super::{Emitter, is_exported};
use crate::source::Loc;
use crate::tree::{Body, ExprId, Function, FunctionId};
use crate::types::{Kind, Space, Type};
use smallvec::SmallVec;
use spirv::{
    Decoration, FunctionControl, FunctionParameterAttribute as Attribute, LinkageType, Op,
};

impl Emitter<'_> {
    /// Writes a definition or an import. `used` is where the function is first needed.
    pub(super) fn function(&mut self, function: FunctionId, used: Loc) {
        let id = self.function_id(function);
        let declared = &self.tree[function];
        let name = self.link_name(declared);
        self.module.name(id, &name);
        let Some(Body {
            parameters: variables,
            statement,
        }) = &declared.body
        else {
            if !(self.linkable && is_exported(self.tree, function))
                && tuff_abi::imported_builtin(&name).is_none()
            {
                self.cx.error(
                    used,
                    format!(
                        "function '{}' is used but never defined",
                        self.cx.name(declared.name)
                    ),
                );
            }
            self.module.link(id, &name, LinkageType::Import);
            let (header, _) = self.header(id, declared);
            self.module.declarations.extend(header);
            return push(&mut self.module.declarations, Op::FunctionEnd, &[]);
        };
        if self.linkable && is_exported(self.tree, function) {
            self.module.link(id, &name, LinkageType::Export);
        }
        let (header, mut parameters) = self.header(id, declared);
        self.module.definitions.extend(header);
        self.enter_first_block();
        if declared.result.is_aggregate() {
            self.body.result = parameters.remove(0);
        }
        for (&variable, &parameter) in variables.iter().zip(&parameters) {
            let local = &self.tree[variable];
            if local.ty.is_aggregate() {
                self.locals[variable.0 as usize] = Some(Place::Memory(Memory::new(
                    parameter,
                    local.ty,
                    local.alignment,
                )));
            } else {
                self.define_local(variable, parameter);
            }
        }
        self.statement(statement);
        if declared.result.is_void() || declared.result.is_aggregate() {
            self.terminate(Op::Return, &[], &[]);
        } else {
            let ty = self.value_type(declared.result);
            let undefined = self.op(Op::Undef, ty, &[]);
            self.terminate(Op::ReturnValue, &[undefined], &[]);
        }
        let (calls, variables) = self.finish_body();
        for &(callee, loc) in &calls {
            self.need(callee, loc);
        }
        let emitted = &mut self.functions[function.0 as usize];
        emitted.callees = calls.iter().map(|&(callee, _)| callee).collect();
        emitted.variables = variables;
    }

    /// `OpFunction` and its parameters, and their ids.
    pub(super) fn header(&mut self, id: Id, function: &Function) -> (Vec<u32>, Vec<Id>) {
        let result = self.value_type(if function.result.is_aggregate() {
            Type::VOID
        } else {
            function.result
        });
        let hidden = function
            .result
            .is_aggregate()
            .then_some((function.result, Attribute::Sret));
        let mut signature = vec![result];
        let mut parameters = Vec::new();
        for (ty, attribute) in hidden
            .into_iter()
            .chain(function.parameters.iter().map(|p| (p.ty, Attribute::ByVal)))
        {
            let parameter = self.module.id();
            parameters.push(parameter);
            signature.push(if ty.is_aggregate() {
                self.pointer_to(ty.unqualified())
            } else {
                self.value_type(ty)
            });
            if ty.is_aggregate() {
                self.module
                    .decorate(parameter, Decoration::FuncParamAttr, &[attribute as u32]);
                self.module.decorate(
                    parameter,
                    Decoration::Alignment,
                    &[self.tree.types.alignment(ty)],
                );
            }
        }
        let control = match function.hints {
            hints if hints.noinline => FunctionControl::DONT_INLINE,
            hints if hints.always_inline => FunctionControl::INLINE,
            _ => FunctionControl::NONE,
        };
        let ty = self.module.intern(Op::TypeFunction, None, &signature);
        let mut words = Vec::new();
        push(
            &mut words,
            Op::Function,
            &[&[result, id, control.bits(), ty]],
        );
        for (&parameter, &ty) in parameters.iter().zip(&signature[1..]) {
            push(&mut words, Op::FunctionParameter, &[&[ty, parameter]]);
        }
        (words, parameters)
    }

    /// A structure result is written to `result`.
    pub(super) fn call(
        &mut self,
        function: FunctionId,
        arguments: &[ExprId],
        result: Option<Memory>,
        loc: Loc,
    ) -> Id {
        let declared = &self.tree[function];
        if let (Some(builtin), None) = (declared.builtin, &declared.body) {
            return self.builtin(builtin, arguments, declared.result);
        }
        let mut operands = SmallVec::<[Id; 8]>::from_slice(&[self.function_id(function)]);
        operands.extend(result.map(|memory| memory.pointer));
        for (&argument, parameter) in arguments.iter().zip(&declared.parameters) {
            operands.push(if parameter.ty.is_aggregate() {
                self.by_value(argument, parameter.ty)
            } else {
                self.value(argument)
            });
        }
        self.body.note_call(function, loc);
        let ty = self.value_type(if result.is_some() {
            Type::VOID
        } else {
            declared.result
        });
        self.op(Op::FunctionCall, ty, &operands)
    }

    fn by_value(&mut self, argument: ExprId, ty: Type) -> Id {
        let source = self.memory(argument);
        if source.ty.space() == Space::Private && source.alignment >= self.tree.types.alignment(ty)
        {
            return source.pointer;
        }
        let copy = self.temporary(ty);
        self.copy(copy, source);
        copy.pointer
    }

    /// Overloads are told apart by their parameters. Objects of every release link by these names.
    fn link_name(&self, function: &Function) -> String {
        let name = self.cx.name(function.name);
        if !function.hints.overloadable {
            return name;
        }
        let parameters: String = function
            .parameters
            .iter()
            .map(|parameter| self.mangle(parameter.ty))
            .collect();
        format!(
            "_Z{}{name}{}",
            name.len(),
            if parameters.is_empty() {
                "v"
            } else {
                &parameters
            }
        )
    }

    /// After the Itanium C++ ABI, without its substitutions.
    fn mangle(&self, ty: Type) -> String {
        let types = &self.tree.types;
        let code =
            |scalar| ["b", "c", "h", "s", "t", "i", "j", "l", "m", "Dh", "f", "d"][scalar as usize];
        if let Some(pointee) = types.pointee(ty) {
            let space = ["", "U3AS1", "U3AS3", "U3AS2", "U3AS4"][pointee.space() as usize];
            let qualifiers = ["", "K", "V", "VK"]
                [usize::from(pointee.qualifiers & (Type::CONST | Type::VOLATILE))];
            return format!("P{space}{qualifiers}{}", self.mangle(pointee));
        }
        if let Some((element, length)) = types.element(ty) {
            return format!("A{}_{}", length.unwrap_or(0), self.mangle(element));
        }
        match ty.kind {
            Kind::Void => "v".into(),
            Kind::Number(scalar, 1) => code(scalar).into(),
            Kind::Number(scalar, lanes) => format!("Dv{lanes}_{}", code(scalar)),
            Kind::Atomic(scalar) => format!("U7_Atomic{}", code(scalar)),
            _ => {
                let name = match types.as_record(ty) {
                    Some(record) => self.cx.name(record.name),
                    None => types
                        .name(ty.unqualified(), &self.cx.symbols)
                        .replace(' ', "_"),
                };
                format!("{}{name}", name.len())
            }
        }
    }
}
