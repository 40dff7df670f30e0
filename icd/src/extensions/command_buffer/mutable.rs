//! Updating recorded launches.

use crate::enqueue::control::sizes;
use crate::extensions::command_buffer::object::{CommandBuffer, Mutable};
use crate::ffi::prelude::*;
use crate::objects::kernel::{Setting, set_arg, set_exec_info, set_shared_pointer};

/// `cl_mutable_dispatch_config_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Config {
    command: Handle<Mutable>,
    arg_count: cl_uint,
    pointer_count: cl_uint,
    info_count: cl_uint,
    dims: cl_uint,
    args: In<Setting>,
    pointers: In<Setting>,
    infos: In<Setting>,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
}

impl Config {
    fn apply(&self, mut edit: rt::DispatchEdit) -> Result<()> {
        // SAFETY: the application gave each array with its count.
        let (args, pointers, infos) = unsafe {
            (
                self.args.with_count(self.arg_count),
                self.pointers.with_count(self.pointer_count),
                self.infos.with_count(self.info_count),
            )
        };
        for arg in args.checked("arg_list")? {
            set_arg(edit.arguments()?, arg)?;
        }
        for pointer in pointers.checked("arg_svm_list")? {
            set_shared_pointer(edit.arguments()?, pointer)?;
        }
        for info in infos.checked("exec_info_list")? {
            set_exec_info(edit.exec_info()?, info)?;
        }
        // SAFETY: each array has the dimensions of the recorded command.
        let sizes = |values, unused| unsafe { sizes(edit.dims(), values, unused) };
        let offset = sizes(self.offset, 0);
        let global = sizes(self.global, 1);
        let local = sizes(self.local, 1);
        edit.set_range(offset, global, local)
    }
}

#[entry]
fn clUpdateMutableCommandsKHR(
    owner: Handle<CommandBuffer>,
    kinds: List<cl_uint>,
    configs: In<In<Config>>,
) -> Result<()> {
    let mut update = owner.get()?.inner.begin_update()?;
    // SAFETY: there is a structure for each type.
    let configs = unsafe { configs.with_count(kinds.count()) };
    let kinds = kinds.checked("config_types")?;
    for (kind, config) in kinds.zip(configs.checked("configs")?) {
        ensure!(
            kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
            CL_INVALID_VALUE,
            "{kind} is not a type of update"
        );
        let config = config.required("one of configs")?;
        let command = config.command.get()?;
        if command.owner.as_ptr() != owner.as_ptr() {
            return Err(Mutable::invalid());
        }
        config.apply(update.edit(command.index, config.dims)?)?;
    }
    update.commit()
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
        .range(command.index)
        .ok_or_else(Mutable::invalid)?;
    let sizes = |sizes: [u64; 3]| list(sizes.into_iter().take(range.dims as usize).map(size));
    let answer = match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => handle(Handle::of(&buffer.queue)),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => handle(command.owner),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => uint(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => {
            list(command.properties.iter().copied().map(ulong))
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
