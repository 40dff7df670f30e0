//! Entry points. Each calls its kernel's function, which other kernels and modules may call too.

use super::Emitter;
use super::builder::{Id, push, string};
use crate::tree::{Function, FunctionId, Parameter, Spelling};
use crate::types::{Kind, Scalar, Space, Type};
use rustc_hash::FxHashSet;
use spirv::{
    Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute as Attribute, Op,
};
use std::collections::BTreeSet;

/// Each must fit in one instruction, which has at most 65,535 words.
const INTERFACE_VARIABLES: usize = 60_000;
const STRING_BYTES: usize = 200_000;

impl Emitter<'_> {
    pub(super) fn entry_point(&mut self, kernel: FunctionId, arg_info: bool) {
        let id = self.module.id();
        let declared = &self.tree[kernel];
        let (header, parameters) = self.header(id, declared);
        self.module.definitions.extend(header);
        self.enter_first_block();
        let void = self.value_type(Type::VOID);
        let callee = self.function_id(kernel);
        self.op(
            Op::FunctionCall,
            void,
            &[&[callee], &parameters[..]].concat(),
        );
        self.terminate(Op::Return, &[], &[]);
        self.finish_body();

        let name = self.cx.name(declared.name);
        let interface = self.interface(kernel);
        if interface.len() > INTERFACE_VARIABLES {
            self.cx.error(
                declared.loc,
                format!(
                    "the kernel uses more than {INTERFACE_VARIABLES} constant variables and strings"
                ),
            );
            return;
        }
        push(
            &mut self.module.entry_points,
            Op::EntryPoint,
            &[
                &[ExecutionModel::Kernel as u32, id],
                &string(&name),
                &interface,
            ],
        );
        if declared.hints.sub_group_size.is_some() {
            self.module.require(spirv::Capability::SubgroupDispatch);
        }
        self.execution_modes(id, declared);
        for (&id, parameter) in parameters.iter().zip(&declared.parameters) {
            self.describe_parameter(id, parameter);
        }
        let types: String = declared
            .parameters
            .iter()
            .map(|parameter| self.type_name(parameter) + ",")
            .collect();
        let qualifiers: String = declared
            .parameters
            .iter()
            .map(|parameter| self.qualifiers(parameter.ty) + ",")
            .collect();
        // The strings in which llvm-spirv keeps what `clGetKernelArgInfo` asks for.
        let mut texts = Vec::new();
        if arg_info {
            texts.push(format!("kernel_arg_type.{name}.{types}"));
        }
        // The qualifiers also tell which parameters can take an immutable buffer.
        texts.push(format!("kernel_arg_type_qual.{name}.{qualifiers}"));
        // The execution mode cannot say that a hinted type is unsigned.
        texts.extend(declared.hints.vector_hint.map(|(element, lanes)| {
            let hinted = self
                .tree
                .types
                .name(Type::number(element, lanes), &self.cx.symbols);
            format!("kernel_vec_type_hint.{name}.{hinted},")
        }));
        for text in texts {
            if text.len() > STRING_BYTES {
                self.cx.error(
                    declared.loc,
                    "the names of the kernel's parameter types are too long",
                );
                return;
            }
            let id = self.module.id();
            push(
                &mut self.module.strings,
                Op::String,
                &[&[id], &string(&text)],
            );
        }
    }

    /// The module's variables that a kernel's functions name, and those that their initialisers do.
    fn interface(&self, kernel: FunctionId) -> Vec<Id> {
        let mut seen = FxHashSet::default();
        let mut waiting = vec![kernel];
        let mut variables = BTreeSet::new();
        while let Some(function) = waiting.pop() {
            let emitted = &self.functions[function.0 as usize];
            variables.extend(emitted.variables.iter().copied());
            waiting.extend(
                emitted
                    .callees
                    .iter()
                    .filter(|&&callee| seen.insert(callee)),
            );
        }
        let mut holders: Vec<Id> = variables.iter().copied().collect();
        while let Some(holder) = holders.pop() {
            let pointees = self.variables.pointees.get(&holder).into_iter().flatten();
            holders.extend(pointees.filter(|&&pointee| variables.insert(pointee)));
        }
        variables.into_iter().collect()
    }

    fn execution_modes(&mut self, id: Id, kernel: &Function) {
        let mut mode = |mode: ExecutionMode, operands: &[u32]| {
            push(
                &mut self.module.execution_modes,
                Op::ExecutionMode,
                &[&[id, mode as u32], operands],
            );
        };
        if let Some(size) = kernel.hints.required_group_size {
            mode(ExecutionMode::LocalSize, &size);
        }
        if let Some(size) = kernel.hints.group_size_hint {
            mode(ExecutionMode::LocalSizeHint, &size);
        }
        if let Some(size) = kernel.hints.sub_group_size {
            mode(ExecutionMode::SubgroupSize, &[size]);
        }
        if let Some((element, lanes)) = kernel.hints.vector_hint {
            // SPIR-V numbers the integers from 0 by size, and then half, float and double from 4.
            let code = element.bytes().ilog2() + if element >= Scalar::Half { 3 } else { 0 };
            mode(ExecutionMode::VecTypeHint, &[u32::from(lanes) << 16 | code]);
        }
    }

    fn describe_parameter(&mut self, id: Id, parameter: &Parameter) {
        self.module.name(id, &self.cx.symbols.text(parameter.name));
        let Some(pointee) = self.tree.types.pointee(parameter.ty) else {
            return;
        };
        if !pointee.is_void() {
            self.module.decorate(
                id,
                Decoration::Alignment,
                &[self.tree.types.alignment(pointee)],
            );
        }
        if pointee.has(Type::VOLATILE) {
            self.module.decorate(id, Decoration::Volatile, &[]);
        }
        if parameter.ty.has(Type::RESTRICT) {
            self.module
                .decorate(id, Decoration::FuncParamAttr, &[Attribute::NoAlias as u32]);
            // Without `restrict`, a kernel may cast `const` away and write.
            if pointee.has(Type::CONST) {
                self.module
                    .decorate(id, Decoration::FuncParamAttr, &[Attribute::NoWrite as u32]);
            }
        }
    }

    /// `CL_KERNEL_ARG_TYPE_NAME`.
    fn type_name(&self, parameter: &Parameter) -> String {
        let types = &self.tree.types;
        let mut ty = types.packet(parameter.ty).unwrap_or(parameter.ty);
        let mut stars = String::new();
        while let Some(pointee) = types.pointee(ty) {
            ty = pointee;
            stars.push('*');
        }
        let name = match (parameter.spelling, ty.kind) {
            (_, Kind::Image(image)) => image.name().into(),
            (Spelling::Typedef(name) | Spelling::PointerSized(name), _) if stars.len() < 2 => {
                self.cx.name(name)
            }
            (Spelling::Enum(name), _) => format!("enum {}", self.cx.name(name)),
            _ => types.name(ty.unqualified(), &self.cx.symbols),
        };
        name + &stars
    }

    /// `CL_KERNEL_ARG_TYPE_QUALIFIER`, in words.
    fn qualifiers(&self, ty: Type) -> String {
        let Some(pointee) = self.tree.types.pointee(ty) else {
            return String::new();
        };
        let words = [
            ("restrict", ty.has(Type::RESTRICT)),
            (
                "const",
                pointee.has(Type::CONST) || pointee.space() == Space::Constant,
            ),
            ("volatile", pointee.has(Type::VOLATILE)),
        ];
        words
            .iter()
            .filter(|(_, applies)| *applies)
            .map(|(word, _)| *word)
            .collect::<Vec<_>>()
            .join(" ")
    }
}
