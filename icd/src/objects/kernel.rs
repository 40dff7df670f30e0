//! Kernels.

use crate::ffi::prelude::*;
use crate::objects::device::Device;
use crate::objects::memory::Mem;
use crate::objects::program::Program;
use crate::objects::queue::Queue;
use crate::objects::sampler::Sampler;
use std::ffi::c_char;
use tuff_abi::{Access, ArgKind};

pub(crate) struct Kernel {
    pub inner: rt::Kernel,
    pub program: Shared<Program>,
}

impl Kind for Kernel {
    const TAG: [u8; 8] = *b"kernel..";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_KERNEL, "a kernel handle is not a live kernel")
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.program.context.notifier)
    }
}

#[entry]
fn clCreateKernel(program: Handle<Program>, name: In<c_char>) -> Result<Handle<Kernel>> {
    let program = program.share()?;
    let name = name
        .text()
        .ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is NULL"))?;
    let inner = rt::Kernel::new(&program.inner, &name)?;
    inner.expect_launches();
    Ok(Object::create(Kernel { inner, program }))
}

#[entry]
fn clCreateKernelsInProgram(
    program: Handle<Program>,
    kernels: Room<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> Result<()> {
    let program = program.share()?;
    // A kernel that differs between devices is left out.
    let all: Vec<_> = program
        .inner
        .kernel_names()?
        .iter()
        .flat_map(|name| rt::Kernel::new(&program.inner, name))
        .collect();
    let total = all.len();
    ensure!(
        kernels.is_null() || kernels.count() as usize >= total,
        CL_INVALID_VALUE,
        "num_kernels is less than the program's {total}"
    );
    count.set(total as u32);
    if !kernels.is_null() {
        let create = |inner: rt::Kernel| {
            inner.expect_launches();
            Object::create(Kernel {
                inner,
                program: program.clone(),
            })
        };
        kernels.set_list(&all.into_iter().map(create).collect::<Vec<_>>(), count);
    }
    Ok(())
}

#[entry]
fn clCloneKernel(kernel: Handle<Kernel>) -> Result<Handle<Kernel>> {
    let kernel = kernel.get()?;
    Ok(Object::create(Kernel {
        inner: kernel.inner.clone(),
        program: kernel.program.clone(),
    }))
}

#[entry]
fn clRetainKernel(kernel: Handle<Kernel>) -> Result<()> {
    kernel.retain()
}

#[entry]
fn clReleaseKernel(kernel: Handle<Kernel>) -> Result<()> {
    kernel.release()
}

#[entry]
fn clSetKernelArg(
    kernel: Handle<Kernel>,
    index: cl_uint,
    bytes: usize,
    value: Bytes,
) -> Result<()> {
    set_arg(
        &kernel.get()?.inner,
        Setting {
            key: index,
            bytes,
            value,
        },
    )
}

/// An argument or a piece of execution information, as the application gives it. Also
/// `cl_mutable_dispatch_arg_khr` and `cl_mutable_dispatch_exec_info_khr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    key: cl_uint,
    /// The size of `value`.
    bytes: usize,
    value: Bytes,
}

pub(crate) fn set_arg(
    kernel: &rt::Kernel,
    Setting {
        key: index,
        bytes,
        value,
    }: Setting,
) -> Result<()> {
    let kind = kernel.arg(index)?.kind;
    let name = &kernel.signature().name;
    ensure!(
        matches!(kind, ArgKind::Value(_) | ArgKind::Local) || bytes == size_of::<Handle<Mem>>(),
        CL_INVALID_ARG_SIZE,
        "arg_size is {bytes} for argument {index} of {name}, which takes a handle"
    );
    let value = match kind {
        ArgKind::Value(_) => {
            // SAFETY: a setting has the size that came with its value. One past the limit is refused as too large.
            let given = unsafe { value.slice(bytes.min(isize::MAX as usize)) };
            rt::ArgValue::Bytes(given.ok_or_else(|| {
                error!(
                    CL_INVALID_ARG_VALUE,
                    "arg_value is NULL for argument {index} of {name}"
                )
            })?)
        }
        ArgKind::Local => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "arg_value must be NULL for local argument {index} of {name}"
            );
            rt::ArgValue::Local(bytes as u64)
        }
        ArgKind::Global | ArgKind::Constant | ArgKind::Image(..) | ArgKind::Pipe(_) => {
            // SAFETY: its size has been checked.
            let mem = unsafe { handle_at::<Mem>(value) };
            if mem.is_null() && matches!(kind, ArgKind::Global | ArgKind::Constant) {
                rt::ArgValue::Mem(None)
            } else {
                rt::ArgValue::Mem(Some(mem.mem()?))
            }
        }
        ArgKind::Queue => {
            // SAFETY: its size has been checked.
            let Ok(queue) = unsafe { handle_at::<Queue>(value) }.get() else {
                return Err(error!(
                    CL_INVALID_DEVICE_QUEUE,
                    "argument {index} of {name} needs an on-device queue"
                ));
            };
            rt::ArgValue::Queue(&queue.inner)
        }
        ArgKind::Sampler => {
            // SAFETY: its size has been checked.
            let sampler = unsafe { handle_at::<Sampler>(value) };
            rt::ArgValue::Sampler(&sampler.get()?.inner)
        }
    };
    kernel.set_arg(index, value)
}

/// # Safety
/// `value` must be null, or have the size of a handle.
unsafe fn handle_at<T>(value: Bytes) -> Handle<T> {
    // SAFETY: the caller's promise.
    unsafe { value.as_in() }.optional().unwrap_or(Handle::NULL)
}

/// The setting's value is the pointer itself.
pub(crate) fn set_shared_pointer(kernel: &rt::Kernel, setting: Setting) -> Result<()> {
    kernel.set_arg(
        setting.key,
        rt::ArgValue::Pointer(rt::PointerKind::Shared, setting.value.address()),
    )
}

#[entry]
fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: cl_uint, pointer: Bytes) -> Result<()> {
    set_shared_pointer(
        &kernel.get()?.inner,
        Setting {
            key: index,
            bytes: 0,
            value: pointer,
        },
    )
}

#[entry]
fn clSetKernelArgDevicePointerEXT(
    kernel: Handle<Kernel>,
    index: cl_uint,
    address: cl_ulong,
) -> Result<()> {
    kernel.get()?.inner.set_arg(
        index,
        rt::ArgValue::Pointer(rt::PointerKind::Device, address),
    )
}

pub(crate) fn set_exec_info(
    kernel: &rt::Kernel,
    Setting {
        key: name,
        bytes,
        value,
    }: Setting,
) -> Result<()> {
    use rt::{IndirectAccess, PointerKind};
    let (kind, access) = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            (PointerKind::Shared, None)
        }
        CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR => {
            (PointerKind::Shared, Some(IndirectAccess::All))
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => (PointerKind::Unified, None),
        // DPC++ sets all three for every kernel, so none is refused for want of its kind of allocation.
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL => {
            (PointerKind::Unified, Some(IndirectAccess::Host))
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => {
            (PointerKind::Unified, Some(IndirectAccess::Device))
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            (PointerKind::Unified, Some(IndirectAccess::Migratable))
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => (PointerKind::Device, None),
        _ => return Err(unknown(name)),
    };
    kernel.check_pointers(kind)?;
    let is_flag = access.is_some() || name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;
    let fits = if is_flag {
        bytes == size_of::<cl_bool>()
    } else {
        bytes.is_multiple_of(size_of::<u64>())
    };
    ensure!(
        fits && (bytes == 0 || !value.is_null()),
        CL_INVALID_VALUE,
        "param_value is NULL, or its size {bytes} is wrong"
    );
    if !is_flag {
        // SAFETY: the value has that many bytes.
        let pointers = unsafe { value.as_in().take(bytes / size_of::<u64>()) };
        return kernel.set_indirect(kind, pointers.collect());
    }
    // SAFETY: its size is that of a `cl_bool`.
    let is_on = unsafe { value.as_in() }.optional() != Some(CL_FALSE);
    match access {
        Some(which) => kernel.set_indirect_access(which, is_on),
        None => kernel.set_system_sharing(is_on)?,
    }
    Ok(())
}

#[entry]
fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_uint,
    bytes: usize,
    value: Bytes,
) -> Result<()> {
    set_exec_info(
        &kernel.get()?.inner,
        Setting {
            key: name,
            bytes,
            value,
        },
    )
}

#[entry]
fn clGetKernelInfo(
    kernel: Handle<Kernel>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let kernel = kernel.get()?;
    let signature = kernel.inner.signature();
    let answer = match name {
        CL_KERNEL_FUNCTION_NAME => text(&signature.name),
        CL_KERNEL_NUM_ARGS => uint(signature.args.len() as u32),
        CL_KERNEL_ATTRIBUTES => text(&signature.attributes),
        CL_KERNEL_REFERENCE_COUNT => uint(kernel.references()),
        CL_KERNEL_CONTEXT => handle(Handle::of(&kernel.program.context)),
        CL_KERNEL_PROGRAM => handle(Handle::of(&kernel.program)),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clGetKernelArgInfo(
    kernel: Handle<Kernel>,
    index: cl_uint,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let arg = kernel.get()?.inner.arg(index)?;
    let info = arg.info.as_ref().ok_or_else(|| {
        error!(
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was not built with -cl-kernel-arg-info"
        )
    })?;
    let answer = match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => uint(match arg.kind {
            ArgKind::Global | ArgKind::Image(..) | ArgKind::Pipe(_) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgKind::Value(_) | ArgKind::Sampler | ArgKind::Queue => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => uint(match arg.kind {
            ArgKind::Image(_, Access::Read) | ArgKind::Pipe(Access::Read) => {
                CL_KERNEL_ARG_ACCESS_READ_ONLY
            }
            ArgKind::Image(_, Access::Write) | ArgKind::Pipe(Access::Write) => {
                CL_KERNEL_ARG_ACCESS_WRITE_ONLY
            }
            ArgKind::Image(_, Access::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => ulong(u64::from(
            (u32::from(info.is_const || arg.kind == ArgKind::Constant) * CL_KERNEL_ARG_TYPE_CONST)
                | (u32::from(info.is_restrict) * CL_KERNEL_ARG_TYPE_RESTRICT)
                | (u32::from(info.is_volatile) * CL_KERNEL_ARG_TYPE_VOLATILE)
                | (u32::from(matches!(arg.kind, ArgKind::Pipe(_))) * CL_KERNEL_ARG_TYPE_PIPE),
        )),
        CL_KERNEL_ARG_TYPE_NAME => text(&info.type_name),
        CL_KERNEL_ARG_NAME => text(&info.name),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

const SPILL_MEM_SIZE_INTEL: cl_uint = 0x4109;
const COMPILE_SUB_GROUP_SIZE_INTEL: cl_uint = 0x410a;

/// NULL stands for the only one.
fn device_of(kernel: &rt::Kernel, device: Handle<Device>) -> Result<&'static rt::Device> {
    let wanted = if device.is_null() {
        None
    } else {
        Some(device.get()?.0)
    };
    kernel.device(wanted)
}

#[entry]
fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_uint,
    input_bytes: usize,
    input: In<usize>,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let kernel = &kernel.get()?.inner;
    let device = device_of(kernel, device)?;
    let signature = kernel.signature();
    let sub_group_size = kernel.sub_group_size(device, [1; 3])?;
    let most = kernel.max_group_items(device);
    let word = size_of::<usize>();
    let sides = |most_count: usize| {
        let fits = !input.is_null()
            && input_bytes.is_multiple_of(word)
            && (1..=most_count).contains(&(input_bytes / word));
        ensure!(
            fits,
            CL_INVALID_VALUE,
            "input_value is NULL, or its size {input_bytes} is wrong"
        );
        // SAFETY: the input has that many bytes.
        let mut given = unsafe { input.take(input_bytes / word) };
        Ok([(); 3].map(|()| given.next().unwrap_or(1) as u64))
    };
    let size_in = |sides: [u64; 3]| {
        kernel.sub_group_size(
            device,
            sides.map(|side| side.try_into().unwrap_or(u32::MAX)),
        )
    };
    let answer = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => size(size_in(sides(3)?)?),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
            let sides = sides(3)?;
            let items = sides.into_iter().fold(1, u64::saturating_mul);
            size(items.div_ceil(size_in(sides)?))
        }
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = sides(1)?[0].saturating_mul(sub_group_size);
            let dims = if value.is_null() {
                3
            } else {
                (room / word).clamp(1, 3)
            };
            list(
                if (1..=most).contains(&items) {
                    [items, 1, 1]
                } else {
                    [0; 3]
                }
                .into_iter()
                .take(dims)
                .map(size),
            )
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => size(most.div_ceil(sub_group_size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => size(0),
        COMPILE_SUB_GROUP_SIZE_INTEL => size(signature.required_sub_group_size.unwrap_or(0).into()),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let kernel = &kernel.get()?.inner;
    let device = device_of(kernel, device)?;
    let required = kernel.signature().required_group_size;
    let answer = match name {
        CL_KERNEL_WORK_GROUP_SIZE => size(kernel.max_group_items(device)),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            list(required.unwrap_or_default().map(|side| size(side.into())))
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(device.caps().subgroup_size.into()),
        CL_KERNEL_LOCAL_MEM_SIZE => ulong(kernel.local_bytes(device)?),
        CL_KERNEL_PRIVATE_MEM_SIZE | SPILL_MEM_SIZE_INTEL => ulong(kernel.private_bytes(device)?),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
