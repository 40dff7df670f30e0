//! The built-ins that take pointers, pipes or blocks of any type.

use super::{Checker, Purpose};
use crate::builtins::Builtin;
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Handle, Kind, Scalar, Space, Type};
use spirv::{Op, Scope};
use tuff_abi::Access;
use tuff_abi::Extension;

/// The size of `ndrange_t` in `predefined.h`. A program's own structure of that name may have another.
const NDRANGE_BYTES: u64 = 80;

impl Checker<'_> {
    /// `None` if `name` is none of them.
    pub(super) fn call_polymorphic(
        &mut self,
        name: Symbol,
        given: &[ExprId],
        loc: Loc,
    ) -> Option<Result<ExprId>> {
        let text = self.cx.name(name);
        let language = self.language;
        let enqueue = language.has(Extension::DeviceEnqueue);
        let sub_groups = language.has(Extension::Subgroups);
        Some(match &*text {
            "to_global" if language.generic_space => {
                self.named_pointer(name, Some(Space::Global), given, loc)
            }
            "to_local" if language.generic_space => {
                self.named_pointer(name, Some(Space::Local), given, loc)
            }
            "to_private" if language.generic_space => {
                self.named_pointer(name, Some(Space::Private), given, loc)
            }
            "get_fence" if language.generic_space => self.named_pointer(name, None, given, loc),
            "enqueue_kernel" if enqueue => self.enqueue_kernel(given, loc),
            "get_kernel_work_group_size" if enqueue => {
                self.ask_of_block(Op::GetKernelWorkGroupSize, name, given, loc)
            }
            "get_kernel_preferred_work_group_size_multiple" if enqueue => self.ask_of_block(
                Op::GetKernelPreferredWorkGroupSizeMultiple,
                name,
                given,
                loc,
            ),
            "get_kernel_sub_group_count_for_ndrange" if enqueue && sub_groups => {
                self.ask_of_block(Op::GetKernelNDrangeSubGroupCount, name, given, loc)
            }
            "get_kernel_max_sub_group_size_for_ndrange" if enqueue && sub_groups => {
                self.ask_of_block(Op::GetKernelNDrangeMaxSubGroupSize, name, given, loc)
            }
            _ if language.has(Extension::Pipes) => {
                let (scope, stem) = match (
                    text.strip_prefix("work_group_"),
                    text.strip_prefix("sub_group_"),
                ) {
                    (Some(stem), _) => (Some(Scope::Workgroup), stem),
                    (_, Some(stem)) if sub_groups => (Some(Scope::Subgroup), stem),
                    _ => (None, &*text),
                };
                self.pipe_call(
                    name,
                    pipe_function(stem, scope.is_some(), given.len())?,
                    scope,
                    given,
                    loc,
                )
            }
            _ => return None,
        })
    }

    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[ExprId],
        result: Type,
        loc: Loc,
    ) -> ExprId {
        let list = self.list(arguments);
        self.add(ExprKind::Builtin(builtin, list), result, loc)
    }

    /// `pointer` as a generic one, and what it points to.
    fn generic_pointer(&mut self, pointer: ExprId) -> Result<(ExprId, Type)> {
        let Some(pointee) = self.tree.types.pointee(self.ty(pointer)) else {
            return Err(self.type_error(
                self.loc(pointer),
                "a pointer is needed here, not",
                self.ty(pointer),
            ));
        };
        let generic = self.tree.types.pointer(pointee.within(Space::Generic));
        Ok((
            self.assignment_conversion(pointer, generic, Purpose::Passing)?,
            pointee,
        ))
    }

    /// With no space, `get_fence`.
    fn named_pointer(
        &mut self,
        name: Symbol,
        space: Option<Space>,
        given: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        self.expect_arguments(name, 1, given.len(), loc)?;
        let (pointer, pointee) = self.generic_pointer(given[0])?;
        let result = space.map_or(Type::UINT, |space| {
            self.tree.types.pointer(pointee.within(space))
        });
        Ok(self.builtin(Builtin::SpaceOf, &[pointer], result, loc))
    }

    fn pipe_call(
        &mut self,
        name: Symbol,
        function: PipeFunction,
        scope: Option<Scope>,
        given: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let PipeFunction {
            op,
            end,
            result,
            parameters,
        } = function;
        self.expect_arguments(name, parameters.len() + 1, given.len(), loc)?;
        let pipe = self.ty(given[0]);
        let fits =
            matches!(pipe.kind, Kind::Pipe(_, access) if end.is_none_or(|end| end == access));
        let Some(packet) = self.tree.types.packet(pipe).filter(|_| fits) else {
            return Err(self.type_error(
                loc,
                &format!("{} cannot take a first argument of type", self.quote(name)),
                pipe,
            ));
        };
        let qualifiers = if end == Some(Access::Write) {
            Type::CONST
        } else {
            0
        };
        let pointer = self
            .tree
            .types
            .pointer(packet.with(qualifiers).within(Space::Generic));
        let type_of = |operand| match operand {
            PipeOperand::Void => Type::VOID,
            PipeOperand::Status => Type::INT,
            PipeOperand::Count => Type::UINT,
            PipeOperand::Reservation => Kind::Handle(Handle::Reservation).into(),
            PipeOperand::Packet => pointer,
        };
        let mut arguments = vec![given[0]];
        for (&parameter, &argument) in parameters.iter().zip(&given[1..]) {
            arguments.push(self.assignment_conversion(
                argument,
                type_of(parameter),
                Purpose::Passing,
            )?);
        }
        // SPIR-V's instructions end with the packet's size and alignment.
        let size = self.size_of(packet, loc)?;
        let alignment = self.tree.types.alignment(packet);
        arguments
            .extend([size, alignment.into()].map(|number| self.constant(number, Type::UINT, loc)));
        if let Some(scope) = scope {
            arguments.insert(0, self.constant(scope as u64, Type::UINT, loc));
        }
        Ok(self.builtin(Builtin::Core(op), &arguments, type_of(result), loc))
    }

    /// The address of a copy of an `ndrange_t`.
    fn range(&mut self, value: ExprId) -> Result<ExprId> {
        let ty = self.ty(value);
        let loc = self.loc(value);
        if self
            .tree
            .types
            .as_record(ty)
            .is_none_or(|record| self.cx.symbols.bytes(record.name) != b"ndrange_t")
            || self.tree.types.size(ty) != Some(NDRANGE_BYTES)
        {
            return Err(self.type_error(loc, "an 'ndrange_t' is needed here, not", ty));
        }
        let copy = self.compound_literal(ty, vec![(0, value)], loc)?;
        self.address(copy, loc)
    }

    /// The instruction `op` with the block's operands after `before`, and the number of the block's parameters.
    fn with_block(
        &mut self,
        op: Op,
        before: &[ExprId],
        block: ExprId,
    ) -> Result<(Builtin, Vec<ExprId>, usize)> {
        let ty = self.ty(block);
        let loc = self.loc(block);
        let Some((function, captures, size)) = self.open_closure(block) else {
            return Err(self.type_error(loc, "a block is needed here, not", ty));
        };
        let types = &self.tree.types;
        let declared = &self.tree[function];
        let is_local = |ty: Type| {
            types
                .pointee(ty)
                .is_some_and(|pointee| pointee.space() == Space::Local)
        };
        if !declared.result.is_void()
            || !declared.parameters[1..]
                .iter()
                .all(|parameter| is_local(parameter.ty))
        {
            return self.fail(
                loc,
                "a block that is enqueued returns 'void' and takes only 'local' pointers",
            );
        }
        let count = declared.parameters.len() - 1;
        let size = self.constant(size, Type::UINT, loc);
        // Captures are held in an array of `ulong`.
        let alignment = self.constant(Scalar::ULong.bytes().into(), Type::UINT, loc);
        Ok((
            Builtin::WithBlock(op, function, before.len() as u8),
            [before, &[captures, size, alignment]].concat(),
            count,
        ))
    }

    fn ask_of_block(&mut self, op: Op, name: Symbol, given: &[ExprId], loc: Loc) -> Result<ExprId> {
        let ranges = usize::from(matches!(
            op,
            Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize
        ));
        self.expect_arguments(name, ranges + 1, given.len(), loc)?;
        let before = given[..ranges]
            .iter()
            .map(|&range| self.range(range))
            .collect::<Result<Vec<_>>>()?;
        let (builtin, arguments, _) = self.with_block(op, &before, given[ranges])?;
        Ok(self.builtin(builtin, &arguments, Type::UINT, loc))
    }

    fn enqueue_kernel(&mut self, given: &[ExprId], loc: Loc) -> Result<ExprId> {
        let Some(at @ (3 | 6)) = given
            .iter()
            .position(|&argument| matches!(self.ty(argument).kind, Kind::Closure(_)))
        else {
            return self.fail(
                loc,
                "enqueue_kernel needs a block as its fourth or seventh argument",
            );
        };
        let event = Type::from(Kind::Handle(Handle::DeviceEvent)).within(Space::Generic);
        let zero = self.constant(0, Type::INT, loc);
        let [waits, result] =
            [Type::CONST, 0].map(|qualifiers| self.tree.types.pointer(event.with(qualifiers)));
        // The short form has no events; the instruction then takes a count of 0 and two null pointers.
        let events = if at == 6 { &given[3..6] } else { &[zero; 3] };
        let mut before = Vec::new();
        for (&argument, ty) in given[..2].iter().chain(events).zip([
            Kind::Handle(Handle::Queue).into(),
            Type::INT,
            Type::UINT,
            waits,
            result,
        ]) {
            before.push(self.assignment_conversion(argument, ty, Purpose::Passing)?);
        }
        before.insert(2, self.range(given[2])?);
        let (builtin, mut arguments, locals) =
            self.with_block(Op::EnqueueKernel, &before, given[at])?;
        if locals != given.len() - at - 1 {
            return self.fail(
                loc,
                format!("enqueue_kernel needs a size for each of the block's {locals} parameters"),
            );
        }
        for &size in &given[at + 1..] {
            arguments.push(self.assignment_conversion(size, Type::UINT, Purpose::Passing)?);
        }
        Ok(self.builtin(builtin, &arguments, Type::INT, loc))
    }
}

/// The result of a pipe function, or one of its parameters after the pipe.
#[derive(Clone, Copy)]
enum PipeOperand {
    Void,
    Status,
    Count,
    Reservation,
    /// A pointer to a packet.
    Packet,
}

struct PipeFunction {
    op: Op,
    /// The end of the pipe that it needs.
    end: Option<Access>,
    result: PipeOperand,
    parameters: &'static [PipeOperand],
}

#[rustfmt::skip]
fn pipe_function(name: &str, in_group: bool, arguments: usize) -> Option<PipeFunction> {
    use PipeOperand::*;
    const READ: Option<Access> = Some(Access::Read);
    const WRITE: Option<Access> = Some(Access::Write);
    let function = |op, end, result, parameters| Some(PipeFunction { op, end, result, parameters });
    let reserved = arguments > 2;
    match (name, in_group) {
        ("read_pipe", false) if reserved => function(Op::ReservedReadPipe, READ, Status, &[Reservation, Count, Packet]),
        ("write_pipe", false) if reserved => function(Op::ReservedWritePipe, WRITE, Status, &[Reservation, Count, Packet]),
        ("read_pipe", false) => function(Op::ReadPipe, READ, Status, &[Packet]),
        ("write_pipe", false) => function(Op::WritePipe, WRITE, Status, &[Packet]),
        ("reserve_read_pipe", false) => function(Op::ReserveReadPipePackets, READ, Reservation, &[Count]),
        ("reserve_write_pipe", false) => function(Op::ReserveWritePipePackets, WRITE, Reservation, &[Count]),
        ("reserve_read_pipe", true) => function(Op::GroupReserveReadPipePackets, READ, Reservation, &[Count]),
        ("reserve_write_pipe", true) => function(Op::GroupReserveWritePipePackets, WRITE, Reservation, &[Count]),
        ("commit_read_pipe", false) => function(Op::CommitReadPipe, READ, Void, &[Reservation]),
        ("commit_write_pipe", false) => function(Op::CommitWritePipe, WRITE, Void, &[Reservation]),
        ("commit_read_pipe", true) => function(Op::GroupCommitReadPipe, READ, Void, &[Reservation]),
        ("commit_write_pipe", true) => function(Op::GroupCommitWritePipe, WRITE, Void, &[Reservation]),
        ("get_pipe_num_packets", false) => function(Op::GetNumPipePackets, None, Count, &[]),
        ("get_pipe_max_packets", false) => function(Op::GetMaxPipePackets, None, Count, &[]),
        _ => None,
    }
}
