//! Recorded launches that can be updated.

use super::{CommandBuffer, entries, unfit};
use crate::kernel::{self, Kernel};
use crate::prelude::*;
use crate::{enqueue::control, svm};
use std::collections::BTreeMap;

pub(crate) const ALL_FIELDS: u64 = 0x1f;
const ASSERTS: u64 = 0x12b8;

/// It lives as long as its command buffer.
pub(crate) struct Mutable {
    pub owner: Handle<CommandBuffer>,
    pub index: usize,
    pub kernel: Shared<Kernel>,
    pub terms: Terms,
}

impl Kind for Mutable {
    const TAG: [u8; 8] = *b"mutable.";

    fn invalid() -> rt::Error {
        error!(
            CL_INVALID_MUTABLE_COMMAND_KHR,
            "a mutable command handle is not a command of a live command buffer"
        )
    }
}

/// The properties of a recorded launch.
pub(crate) struct Terms {
    pub fields: u64,
    pub sized: bool,
    words: Vec<u64>,
}

impl Terms {
    pub fn read(properties: In<u64>) -> Result<Self> {
        let given = entries(properties)?;
        let mut terms = Terms {
            fields: ALL_FIELDS,
            sized: false,
            words: given.words,
        };
        for (name, values) in given.entries {
            match (name, &values[..]) {
                (CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, &[fields @ 0..=ALL_FIELDS]) => {
                    terms.fields = fields
                }
                (ASSERTS, &[asserts @ 0..2]) => terms.sized = asserts != 0,
                _ => return Err(unfit(name)),
            }
        }
        Ok(terms)
    }
}

/// `cl_mutable_dispatch_arg_khr`, or `cl_mutable_dispatch_exec_info_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    key: cl_uint,
    bytes: usize,
    value: Bytes,
}

/// `cl_mutable_dispatch_config_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Config {
    command: Handle<Mutable>,
    /// Of arguments, shared pointers and execution information.
    counts: [cl_uint; 3],
    dims: cl_uint,
    lists: [In<Setting>; 3],
    /// The offset, the global size and the local size.
    sizes: [In<usize>; 3],
}

impl Config {
    fn apply(
        &self,
        command: &Mutable,
        rt::Dispatch { kernel, range }: &mut rt::Dispatch,
    ) -> Result<()> {
        let ([offset, global, local], [args, pointers, infos]) = (
            self.sizes.map(|sizes| !sizes.is_null()),
            self.counts.map(|count| count != 0),
        );
        let touched = (0..)
            .zip([offset, global, local, args || pointers, infos])
            .fold(0, |all, (bit, on)| all | u64::from(on) << bit);
        ensure!(
            touched & !command.terms.fields == 0,
            CL_INVALID_OPERATION,
            "the command was recorded without the updatable fields {touched:#x}"
        );
        ensure!(
            [0, range.dims].contains(&self.dims),
            CL_INVALID_OPERATION,
            "work_dim cannot be changed"
        );
        let (context, settings) = (&command.kernel.program.context, |at: usize, name| {
            self.lists[at].counted(name, self.counts[at])
        });
        settings(0, "arg_list")?
            .try_for_each(|arg| kernel::set_arg(kernel, context, arg.key, arg.bytes, arg.value))?;
        settings(1, "arg_svm_list")?
            .try_for_each(|arg| svm::set_pointer(kernel, context, arg.key, arg.value))?;
        settings(2, "exec_info_list")?.try_for_each(|info| {
            svm::set_exec_info(kernel, context, info.key, info.bytes, info.value)
        })?;
        let new = control::range(range.dims, self.sizes[0], self.sizes[1], self.sizes[2])?;
        let was_uniform = range.is_uniform();
        range.offset = if offset { new.offset } else { range.offset };
        range.global = if global { new.global } else { range.global };
        range.local = new.local.or(range.local);
        ensure!(
            range.is_uniform() == was_uniform,
            CL_INVALID_OPERATION,
            "the sizes change whether the work-groups are uniform"
        );
        Ok(())
    }
}

#[entry]
fn clUpdateMutableCommandsKHR(
    owner: Handle<CommandBuffer>,
    count: cl_uint,
    kinds: In<cl_uint>,
    configs: In<In<Config>>,
) -> Result<()> {
    let buffer = owner.get()?;
    ensure!(
        buffer.inner.is_finalized() && buffer.mutable,
        CL_INVALID_OPERATION,
        "command_buffer is not both finalized and mutable"
    );
    let mut dispatches = BTreeMap::new();
    for (kind, config) in kinds
        .counted("config_types", count)?
        .zip(configs.counted("configs", count)?)
    {
        ensure!(
            kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
            CL_INVALID_VALUE,
            "{kind} is not a type of update"
        );
        let config = config.required("one of configs")?;
        let command = config
            .command
            .get()
            .ok()
            .filter(|command| command.owner.as_ptr() == owner.as_ptr())
            .ok_or_else(Mutable::invalid)?;
        let mut dispatch = dispatches
            .remove(&command.index)
            .or_else(|| buffer.inner.dispatch(command.index))
            .ok_or_else(Mutable::invalid)?;
        config.apply(command, &mut dispatch)?;
        dispatches.insert(command.index, dispatch);
    }
    buffer.inner.update(&buffer.queue.inner, dispatches)
}

#[entry]
fn clGetMutableCommandInfoKHR(
    command: Handle<Mutable>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let command = command.get()?;
    let buffer = command.owner.get()?;
    let range = buffer
        .inner
        .dispatch(command.index)
        .ok_or_else(Mutable::invalid)?
        .range;
    let sizes = |sizes: [u64; 3]| list(sizes.into_iter().take(range.dims as usize).map(size));
    let answer = match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => handle(Handle::of(&buffer.queue)),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => handle(command.owner),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => uint(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => {
            list(command.terms.words.iter().copied().map(ulong))
        }
        CL_MUTABLE_DISPATCH_KERNEL_KHR => handle(Handle::of(&command.kernel)),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => uint(range.dims),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(range.offset),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(range.global),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(range.local.unwrap_or_default()),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
