//! Kernels.

use crate::prelude::*;
use crate::{program::Program, sampler::Sampler};
use std::ffi::c_char;
use std::sync::Arc;
use tuff_abi::{Access, ArgKind};

pub(crate) struct Kernel {
    pub inner: rt::Kernel,
    program: Shared<Program>,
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
    let name = name.text().ok_or_else(|| error!(CL_INVALID_VALUE, "kernel_name is NULL"))?;
    Ok(Object::create(Kernel { inner: rt::Kernel::new(&program.inner, &name)?, program }))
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
    let all: Vec<_> =
        program.inner.kernel_names()?.iter().flat_map(|name| rt::Kernel::new(&program.inner, name)).collect();
    let total = all.len();
    ensure!(
        kernels.is_null() || room as usize >= total,
        CL_INVALID_VALUE,
        "num_kernels is less than the program's {total}"
    );
    count.set(total as u32);
    for (index, inner) in all.into_iter().enumerate().filter(|_| !kernels.is_null()) {
        kernels.set_at(index, Object::create(Kernel { inner, program: program.clone() }));
    }
    Ok(())
}

#[entry]
fn clCloneKernel(kernel: Handle<Kernel>) -> Result<Handle<Kernel>> {
    let kernel = kernel.get()?;
    Ok(Object::create(Kernel { inner: kernel.inner.clone(), program: kernel.program.clone() }))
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
fn clSetKernelArg(kernel: Handle<Kernel>, index: cl_uint, bytes: usize, value: Bytes) -> Result<()> {
    let Kernel { inner: kernel, program } = &**kernel.get()?;
    let (kind, name) = (kernel.arg(index)?.kind, &kernel.signature().name);
    let null = || error!(CL_INVALID_ARG_VALUE, "arg_value is NULL for argument {index} of {name}");
    ensure!(
        matches!(kind, ArgKind::Value(_) | ArgKind::Local) || bytes == size_of::<Handle<Mem>>(),
        CL_INVALID_ARG_SIZE,
        "arg_size is {bytes} for argument {index} of {name}, which takes a handle"
    );
    let value = match kind {
        ArgKind::Value(_) => {
            rt::ArgValue::Bytes(value.slice(bytes.min(isize::MAX as usize)).ok_or_else(null)?)
        }
        ArgKind::Local => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "arg_value must be NULL for local argument {index} of {name}"
            );
            rt::ArgValue::Local(bytes as u64)
        }
        ArgKind::Global | ArgKind::Constant => {
            let buffer = value.as_in::<Handle<Mem>>().optional().filter(|buffer| !buffer.is_null());
            rt::ArgValue::Mem(buffer.map(Handle::mem).transpose()?)
        }
        ArgKind::Image(..) => {
            rt::ArgValue::Mem(Some(value.as_in::<Handle<Mem>>().optional().unwrap_or(Handle::NULL).mem()?))
        }
        ArgKind::Sampler => {
            let sampler = value.as_in::<Handle<Sampler>>().optional().unwrap_or(Handle::NULL).get()?;
            let own = Arc::ptr_eq(&sampler.context, &program.context);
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
        error!(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was not built with -cl-kernel-arg-info")
    })?;
    let answer = match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => uint(match arg.kind {
            ArgKind::Global | ArgKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgKind::Value(_) | ArgKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => uint(match arg.kind {
            ArgKind::Image(_, Access::Read) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgKind::Image(_, Access::Write) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgKind::Image(_, Access::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => ulong(u64::from(
            (u32::from(info.is_const || arg.kind == ArgKind::Constant) * CL_KERNEL_ARG_TYPE_CONST)
                | (u32::from(info.is_restrict) * CL_KERNEL_ARG_TYPE_RESTRICT)
                | (u32::from(info.is_volatile) * CL_KERNEL_ARG_TYPE_VOLATILE),
        )),
        CL_KERNEL_ARG_TYPE_NAME => text(&info.type_name),
        CL_KERNEL_ARG_NAME => text(&info.name),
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
    let device = match kernel.devices()[..] {
        [only] if device.is_null() => only,
        ref all if all.contains(&device.get()?.0) => device.get()?.0,
        _ => return Err(error!(CL_INVALID_DEVICE, "the kernel was not built for device")),
    };
    let required = kernel.signature().required_group_size;
    let most = u64::from(device.target().max_group_size);
    let answer = match name {
        CL_KERNEL_WORK_GROUP_SIZE => size(required.map_or(most, |size| {
            size.into_iter().fold(1, |all: u64, side| all.saturating_mul(side.into())).min(most)
        })),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => list(required.unwrap_or_default().map(|side| size(side.into()))),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(device.caps().subgroup_size.into()),
        CL_KERNEL_LOCAL_MEM_SIZE => ulong(kernel.local_bytes(device)?),
        CL_KERNEL_PRIVATE_MEM_SIZE => ulong(kernel.private_bytes(device)?),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
