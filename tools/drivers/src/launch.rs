//! Launches any kernel once, so that the driver compiles it.

use crate::host::images;
use crate::raw::{Object, Result};
use std::ptr::{null, null_mut};
use tuff_client::sys::*;
use tuff_client::{Context, Kernel};

const BUFFER_BYTES: usize = 4096;
const LOCAL_BYTES: usize = 1024;
const LARGEST_VALUE: usize = 4096;
/// Along each dimension.
const GROUPS: usize = 4;

pub fn once(gpu: &Context, kernel: &Kernel, group: &str) -> Result<()> {
    let count = info!(gpu, u32, clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS))?;
    let mut objects = Vec::new();
    for index in 0..count {
        objects.extend(set_argument(gpu, kernel.raw(), index)?);
    }
    let local = group_size(gpu, kernel.raw(), group)?;
    let global: Vec<usize> = local.iter().map(|size| size * GROUPS).collect();
    gpu.enqueue(kernel, &global, &local)?;
    Ok(gpu.finish()?)
}

/// The size that the kernel requires, if it has one, and otherwise the size asked for, narrowed until the device has it.
fn group_size(gpu: &Context, kernel: cl_kernel, asked: &str) -> Result<Vec<usize>> {
    let device = gpu.device().raw();
    let required = info!(
        gpu,
        [usize; 3],
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
    )?;
    if required[0] != 0 {
        return Ok(required.to_vec());
    }
    if asked == "largest" {
        let largest = info!(
            gpu,
            usize,
            clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE)
        )?;
        return Ok(vec![largest]);
    }
    let mut sizes = asked
        .split('x')
        .map(|size| Ok(size.parse()?))
        .collect::<Result<Vec<usize>>>()?;
    let most: usize = gpu.device().info(CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    while sizes.iter().product::<usize>() > most {
        sizes[0] /= 2;
    }
    Ok(sizes)
}

/// Gives the object that was made for the argument, if it needs one. No two arguments share an object.
fn set_argument(gpu: &Context, kernel: cl_kernel, index: u32) -> Result<Option<Object>> {
    let space = info!(
        gpu,
        u32,
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)
    )?;
    let qualifiers = info!(
        gpu,
        u64,
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER)
    )?;
    let type_name = text!(
        gpu,
        clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME)
    )?;
    let context = gpu.raw();
    let object = if let Some(kind) = images::kind_named(&type_name) {
        images::create(gpu, kind, images::FLOAT4)?.image
    } else if type_name == "sampler_t" {
        create!(
            gpu,
            clReleaseSampler,
            clCreateSamplerWithProperties(context, null())
        )?
    } else if qualifiers & u64::from(CL_KERNEL_ARG_TYPE_PIPE) != 0 {
        create!(
            gpu,
            clReleaseMemObject,
            clCreatePipe(context, 0, 4, 64, null())
        )?
    } else if space == CL_KERNEL_ARG_ADDRESS_LOCAL {
        call!(gpu, clSetKernelArg(kernel, index, LOCAL_BYTES, null()))?;
        return Ok(None);
    } else if space == CL_KERNEL_ARG_ADDRESS_PRIVATE {
        set_zeros(gpu, kernel, index)?;
        return Ok(None);
    } else {
        create!(
            gpu,
            clReleaseMemObject,
            clCreateBuffer(context, 0, BUFFER_BYTES, null_mut())
        )?
    };
    let handle = (&raw const object.raw).cast();
    call!(
        gpu,
        clSetKernelArg(kernel, index, size_of::<cl_mem>(), handle)
    )?;
    Ok(Some(object))
}

/// OpenCL has no query for an argument's size, but it refuses each wrong one.
fn set_zeros(gpu: &Context, kernel: cl_kernel, index: u32) -> Result<()> {
    let zeros = [0u8; LARGEST_VALUE];
    let value = zeros.as_ptr().cast();
    (1..=LARGEST_VALUE)
        .find(|&size| call!(gpu, clSetKernelArg(kernel, index, size, value)).is_ok())
        .ok_or(format!("argument {index} takes no size"))?;
    Ok(())
}
