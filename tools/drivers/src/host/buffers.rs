//! Buffers: transfers, fills, maps and launches.

use super::increment;
use crate::raw::{Object, Result};
use std::ptr::{null, null_mut};
use tuff_client::sys::*;
use tuff_client::{Context, Kernel};

const PAGE: usize = 4096;
const KINDS: [cl_mem_flags; 4] = [
    CL_MEM_READ_WRITE,
    CL_MEM_COPY_HOST_PTR,
    CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_USE_HOST_PTR,
];

pub fn of_each_kind(gpu: &Context) -> Result<()> {
    let kernel = increment(gpu)?;
    for flags in KINDS {
        for bytes in [PAGE, 256 * PAGE + 3] {
            exercise(gpu, &kernel, flags, bytes)?;
        }
    }
    Ok(())
}

/// Large enough for an allocation of its own, and for transfers in several pieces.
pub fn large(gpu: &Context) -> Result<()> {
    exercise(gpu, &increment(gpu)?, CL_MEM_READ_WRITE, 72 << 20)
}

fn exercise(gpu: &Context, kernel: &Kernel, flags: cl_mem_flags, bytes: usize) -> Result<()> {
    // A driver can import only whole pages.
    let mut pages = vec![0u8; bytes + 2 * PAGE];
    let to_page = pages.as_ptr().align_offset(PAGE);
    let contents = match flags {
        CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR => pages[to_page..].as_mut_ptr().cast(),
        _ => null_mut(),
    };
    let buffer = create!(
        gpu,
        clReleaseMemObject,
        clCreateBuffer(gpu.raw(), flags, bytes, contents)
    )?;
    let outcome = transfer(gpu, &buffer, bytes)
        .and_then(|()| fill(gpu, &buffer))
        .and_then(|()| launch_and_map(gpu, kernel, &buffer, bytes));
    // The commands may use `pages`, even after a failure.
    gpu.finish()?;
    outcome
}

fn transfer(gpu: &Context, buffer: &Object, bytes: usize) -> Result<()> {
    let other = gpu.allocate::<u8>(bytes)?;
    let mut memory = vec![0u8; bytes];
    let host = memory.as_mut_ptr().cast();
    for (offset, size) in [(0, bytes), (3, 1001)] {
        enqueue!(
            gpu,
            clEnqueueWriteBuffer(buffer.raw, CL_TRUE, offset, size, host)
        )?;
        enqueue!(
            gpu,
            clEnqueueCopyBuffer(buffer.raw, other.raw(), offset, 0, size)
        )?;
        enqueue!(
            gpu,
            clEnqueueReadBuffer(other.raw(), CL_TRUE, offset, size, host)
        )?;
    }

    let origin = [1usize, 1, 0];
    let region = [13usize, 5, 2];
    let at = origin.as_ptr();
    let size = region.as_ptr();
    enqueue!(
        gpu,
        clEnqueueWriteBufferRect(buffer.raw, CL_TRUE, at, at, size, 32, 512, 20, 200, host)
    )?;
    enqueue!(
        gpu,
        clEnqueueCopyBufferRect(buffer.raw, other.raw(), at, at, size, 32, 512, 20, 200)
    )?;
    enqueue!(
        gpu,
        clEnqueueReadBufferRect(buffer.raw, CL_TRUE, at, at, size, 32, 512, 20, 200, host)
    )?;
    enqueue!(
        gpu,
        clEnqueueMigrateMemObjects(1, &buffer.raw, CL_MIGRATE_MEM_OBJECT_HOST)
    )
}

fn fill(gpu: &Context, buffer: &Object) -> Result<()> {
    let bytes: Vec<u8> = (0..128).collect();
    let pattern = bytes.as_ptr().cast();
    for size in [1, 2, 4, 16, 128] {
        enqueue!(
            gpu,
            clEnqueueFillBuffer(buffer.raw, pattern, size, size, 7 * size)
        )?;
    }
    Ok(())
}

fn launch_and_map(gpu: &Context, kernel: &Kernel, buffer: &Object, bytes: usize) -> Result<()> {
    let half = cl_buffer_region {
        origin: PAGE / 2,
        size: PAGE / 2,
    };
    let half = (&raw const half).cast();
    let part = create!(
        gpu,
        clReleaseMemObject,
        clCreateSubBuffer(buffer.raw, 0, CL_BUFFER_CREATE_TYPE_REGION, half)
    )?;
    let queue = gpu.queue();
    for (target, size) in [(buffer.raw, bytes), (part.raw, PAGE / 2)] {
        for flags in [CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION] {
            gpu.launch(kernel, &[&[target as usize]], &[size / 4], &[])?;
            let start = pointer!(
                gpu,
                clEnqueueMapBuffer(
                    queue,
                    target,
                    CL_TRUE,
                    flags,
                    0,
                    size,
                    0,
                    null(),
                    null_mut()
                )
            )?;
            enqueue!(gpu, clEnqueueUnmapMemObject(target, start))?;
        }
    }
    Ok(())
}
