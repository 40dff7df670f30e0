//! The built-ins that take pointers, pipes or blocks of any type.

use super::{Checker, Purpose};
use crate::builtins::Builtin;
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Handle, Kind, Space, Type};
use spirv::{Op, Scope};
use tuff_abi::Access;
use tuff_abi::Extension;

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
                    pipe_instruction(stem, scope.is_some(), given.len())?,
                    scope,
                    given,
                    loc,
                )
            }
            _ => return None,
        })
    }

    fn builtin(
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
        let Some(pointee) = self.program.types.pointee(self.ty(pointer)) else {
            return Err(self.type_error(
                self.loc(pointer),
                "a pointer is needed here, not",
                self.ty(pointer),
            ));
        };
        let generic = self.program.types.pointer(pointee.within(Space::Generic));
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
            self.program.types.pointer(pointee.within(space))
        });
        Ok(self.builtin(Builtin::SpaceOf, &[pointer], result, loc))
    }

    fn pipe_call(
        &mut self,
        name: Symbol,
        (op, end, words): PipeInstruction,
        scope: Option<Scope>,
        given: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let (result, parameters) = words.split_at(1);
        self.expect_arguments(name, parameters.len() + 1, given.len(), loc)?;
        let pipe = self.ty(given[0]);
        let fits =
            matches!(pipe.kind, Kind::Pipe(_, access) if end.is_none_or(|end| end == access));
        let Some(packet) = self.program.types.packet(pipe).filter(|_| fits) else {
            return Err(self.type_error(
                loc,
                &format!("{} cannot take a first argument of type", self.quote(name)),
                pipe,
            ));
        };
        let type_of = |letter: char| match letter {
            'r' => Kind::Handle(Handle::Reservation).into(),
            'u' => Type::UINT,
            'i' => Type::INT,
            _ => Type::VOID,
        };
        let mut arguments = vec![given[0]];
        for (letter, &argument) in parameters.chars().zip(&given[1..]) {
            let ty = match letter {
                'p' => self.program.types.pointer(
                    packet
                        .with(if end == Some(Access::Write) {
                            Type::CONST
                        } else {
                            0
                        })
                        .within(Space::Generic),
                ),
                _ => type_of(letter),
            };
            arguments.push(self.assignment_conversion(argument, ty, Purpose::Passing)?);
        }
        let size = self.size_of(packet, loc)?;
        let alignment = self.program.types.alignment(packet);
        arguments
            .extend([size, alignment.into()].map(|number| self.constant(number, Type::UINT, loc)));
        if let Some(scope) = scope {
            arguments.insert(0, self.constant(scope as u64, Type::UINT, loc));
        }
        Ok(self.builtin(
            Builtin::Core(op),
            &arguments,
            result.chars().map(type_of).next().unwrap_or(Type::VOID),
            loc,
        ))
    }

    /// The address of a copy of an `ndrange_t`.
    fn range(&mut self, value: ExprId) -> Result<ExprId> {
        let ty = self.ty(value);
        let loc = self.loc(value);
        if self
            .program
            .types
            .as_record(ty)
            .is_none_or(|record| self.cx.symbols.bytes(record.name) != b"ndrange_t")
            || self.program.types.size(ty) != Some(80)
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
        let types = &self.program.types;
        let declared = &self.program[function];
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
        let [size, alignment] = [size, 8].map(|number| self.constant(number, Type::UINT, loc));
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
            [Type::CONST, 0].map(|qualifiers| self.program.types.pointer(event.with(qualifiers)));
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

/// With the end of the pipe that it needs, and a letter for its result and for each parameter after the pipe:
/// `r`eservation, `u`int, `i`nt, `v`oid, or a `p`ointer to a packet.
type PipeInstruction = (Op, Option<Access>, &'static str);

fn pipe_instruction(name: &str, in_group: bool, arguments: usize) -> Option<PipeInstruction> {
    let read = Some(Access::Read);
    let write = Some(Access::Write);
    Some(match (name, in_group) {
        ("read_pipe", false) if arguments > 2 => (Op::ReservedReadPipe, read, "irup"),
        ("write_pipe", false) if arguments > 2 => (Op::ReservedWritePipe, write, "irup"),
        ("read_pipe", false) => (Op::ReadPipe, read, "ip"),
        ("write_pipe", false) => (Op::WritePipe, write, "ip"),
        ("reserve_read_pipe", false) => (Op::ReserveReadPipePackets, read, "ru"),
        ("reserve_write_pipe", false) => (Op::ReserveWritePipePackets, write, "ru"),
        ("reserve_read_pipe", true) => (Op::GroupReserveReadPipePackets, read, "ru"),
        ("reserve_write_pipe", true) => (Op::GroupReserveWritePipePackets, write, "ru"),
        ("commit_read_pipe", false) => (Op::CommitReadPipe, read, "vr"),
        ("commit_write_pipe", false) => (Op::CommitWritePipe, write, "vr"),
        ("commit_read_pipe", true) => (Op::GroupCommitReadPipe, read, "vr"),
        ("commit_write_pipe", true) => (Op::GroupCommitWritePipe, write, "vr"),
        ("get_pipe_num_packets", false) => (Op::GetNumPipePackets, None, "u"),
        ("get_pipe_max_packets", false) => (Op::GetMaxPipePackets, None, "u"),
        _ => return None,
    })
}
