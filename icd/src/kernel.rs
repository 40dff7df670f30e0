//! Kernels.

use crate::prelude::*;
use crate::{program::Program, sampler::Sampler};
use std::ffi::c_char;
use std::sync::Arc;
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

    fn context(&self) -> Option<&Context> {
        Some(&self.program.context)
    }
}

#[entry]
fn clCreateKernel(program: Handle<Program>, name: In<c_char>) -> Result<Handle<Kernel>> {
    let program = program.share()?;
    let name = name
        .text()
        .ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is NULL"))?;
    Ok(Object::create(Kernel {
        inner: rt::Kernel::new(&program.inner, &name)?,
        program,
    }))
}

#[entry]
fn clCreateKernelsInProgram(
    program: Handle<Program>,
    room: cl_uint,
    kernels: Out<Handle<Kernel>>,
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
        kernels.is_null() || room as usize >= total,
        CL_INVALID_VALUE,
        "num_kernels is less than the program's {total}"
    );
    count.set(total as u32);
    for (index, inner) in all.into_iter().enumerate().filter(|_| !kernels.is_null()) {
        kernels.set_at(
            index,
            Object::create(Kernel {
                inner,
                program: program.clone(),
            }),
        );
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
    let kernel = kernel.get()?;
    set_arg(&kernel.inner, &kernel.program.context, index, bytes, value)
}

pub(crate) fn set_arg(
    kernel: &rt::Kernel,
    context: &Shared<Context>,
    index: cl_uint,
    bytes: usize,
    value: Bytes,
) -> Result<()> {
    let (kind, name) = (kernel.arg(index)?.kind, &kernel.signature().name);
    let null = || {
        error!(
            CL_INVALID_ARG_VALUE,
            "arg_value is NULL for argument {index} of {name}"
        )
    };
    ensure!(
        matches!(kind, ArgKind::Value(_) | ArgKind::Local) || bytes == size_of::<Handle<Mem>>(),
        CL_INVALID_ARG_SIZE,
        "arg_size is {bytes} for argument {index} of {name}, which takes a handle"
    );
    let value = match kind {
        ArgKind::Value(_) => rt::ArgValue::Bytes(
            value
                .slice(bytes.min(isize::MAX as usize))
                .ok_or_else(null)?,
        ),
        ArgKind::Local => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "arg_value must be NULL for local argument {index} of {name}"
            );
            rt::ArgValue::Local(bytes as u64)
        }
        ArgKind::Global | ArgKind::Constant => {
            let buffer = value
                .as_in::<Handle<Mem>>()
                .optional()
                .filter(|buffer| !buffer.is_null());
            rt::ArgValue::Mem(buffer.map(Handle::mem).transpose()?)
        }
        ArgKind::Queue => {
            let queue = value
                .as_in::<Handle<Queue>>()
                .optional()
                .unwrap_or(Handle::NULL)
                .get();
            rt::ArgValue::Queue(
                &queue
                    .map_err(|_| {
                        error!(
                            CL_INVALID_DEVICE_QUEUE,
                            "argument {index} of {name} needs an on-device queue"
                        )
                    })?
                    .inner,
            )
        }
        ArgKind::Image(..) | ArgKind::Pipe(_) => rt::ArgValue::Mem(Some(
            value
                .as_in::<Handle<Mem>>()
                .optional()
                .unwrap_or(Handle::NULL)
                .mem()?,
        )),
        ArgKind::Sampler => {
            let sampler = value
                .as_in::<Handle<Sampler>>()
                .optional()
                .unwrap_or(Handle::NULL)
                .get()?;
            let own = Arc::ptr_eq(&sampler.context, context);
            ensure!(
                own,
                CL_INVALID_CONTEXT,
                "the sampler for argument {index} of {name} is of another context"
            );
            rt::ArgValue::Sampler(sampler.value)
        }
    };
    kernel.set_arg(index, value)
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
        CL_KERNEL_REFERENCE_COUNT => kernel.references(),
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
    match kernel.devices()[..] {
        [only] if device.is_null() => Ok(only),
        ref all if all.contains(&device.get()?.0) => Ok(device.get()?.0),
        _ => Err(error!(
            CL_INVALID_DEVICE,
            "the kernel was not built for device"
        )),
    }
}

fn most_items(signature: &tuff_abi::Kernel, device: &rt::Device) -> u64 {
    let required = signature
        .required_group_size
        .map(|size| size.into_iter().map(u64::from).fold(1, u64::saturating_mul));
    required
        .unwrap_or(u64::MAX)
        .min(device.target().most_items(signature).into())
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
    let (device, signature) = (device_of(kernel, device)?, kernel.signature());
    let lanes = u64::from(
        device
            .target()
            .sub_group_size(signature)
            .ok_or_else(|| error!(CL_INVALID_OPERATION, "the device has no sub-groups"))?,
    );
    let (most, word) = (most_items(signature, device), size_of::<usize>());
    let product = |most_count: usize| {
        let fits = !input.is_null()
            && input_bytes.is_multiple_of(word)
            && (1..=most_count).contains(&(input_bytes / word));
        ensure!(
            fits,
            CL_INVALID_VALUE,
            "input_value is NULL, or its size {input_bytes} is wrong"
        );
        Ok(input
            .take(input_bytes / word)
            .map(|side| side as u64)
            .fold(1, u64::saturating_mul))
    };
    let answer = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product(3).map(|_| size(lanes))?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => size(product(3)?.div_ceil(lanes)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let (items, dims) = (
                product(1)?.saturating_mul(lanes),
                if value.is_null() {
                    3
                } else {
                    (room / word).clamp(1, 3)
                },
            );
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
        CL_KERNEL_MAX_NUM_SUB_GROUPS => size(most.div_ceil(lanes)),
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
    let (device, required) = (
        device_of(kernel, device)?,
        kernel.signature().required_group_size,
    );
    let answer = match name {
        CL_KERNEL_WORK_GROUP_SIZE => size(most_items(kernel.signature(), device)),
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
