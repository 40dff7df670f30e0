//! What orders and repeats commands: events, command buffers, semaphores and the device's own queue.

use super::increment;
use crate::raw::{Object, Result, check};
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use tuff_client::sys::*;
use tuff_client::{CommandBuffer, Context};

const ITEMS: usize = 1024;

fn new_queue(gpu: &Context, bits: cl_command_queue_properties) -> Result<Object> {
    let properties = [CL_QUEUE_PROPERTIES.into(), bits, 0];
    create!(
        gpu,
        clReleaseCommandQueue,
        clCreateCommandQueueWithProperties(gpu.raw(), gpu.device().raw(), properties.as_ptr())
    )
}

/// A chain of events from the host, through an out-of-order queue, to a queue that profiles.
pub fn events(gpu: &Context) -> Result<()> {
    let kernel = increment(gpu)?;
    let buffer = gpu.allocate::<i32>(ITEMS)?;
    let unordered = gpu.new_queue(true)?;
    let start = gpu.user_event()?;
    let first = unordered.set_element(&buffer, 0, 1, &start)?;
    unordered.set_element(&buffer, 0, 2, &first)?;
    start.complete()?;
    unordered.finish()?;

    // Enough launches for several submissions.
    for _ in 0..600 {
        gpu.launch(&kernel, &[&buffer], &[ITEMS], &[])?;
    }
    let mut marker = null_mut();
    call!(
        gpu,
        clEnqueueMarkerWithWaitList(gpu.queue(), 0, null(), &mut marker)
    )?;
    let profiling = new_queue(gpu, CL_QUEUE_PROFILING_ENABLE)?;
    let mut timed = null_mut();
    call!(
        gpu,
        clEnqueueNDRangeKernel(
            profiling.raw,
            kernel.raw(),
            1,
            null(),
            &ITEMS,
            null(),
            1,
            &marker,
            &mut timed
        )
    )?;
    call!(gpu, clWaitForEvents(1, &timed))?;
    info!(
        gpu,
        u64,
        clGetEventProfilingInfo(timed, CL_PROFILING_COMMAND_END)
    )?;
    call!(gpu, clReleaseEvent(marker))?;
    call!(gpu, clReleaseEvent(timed))
}

pub fn command_buffers(gpu: &Context) -> Result<()> {
    let kernel = increment(gpu)?;
    let buffer = gpu.allocate::<i32>(ITEMS)?;
    kernel.set_args(&[&buffer])?;
    let commands = CommandBuffer::new(gpu, 0)?;
    for _ in 0..3 {
        commands.launch(&kernel, ITEMS, 64)?;
    }
    commands.finalize()?;
    for _ in 0..3 {
        commands.enqueue()?;
        gpu.read(&buffer)?;
    }
    Ok(())
}

/// The example `interop` shares semaphores and memory with Vulkan.
pub fn semaphores(gpu: &Context) -> Result<()> {
    let kernel = increment(gpu)?;
    let buffer = gpu.allocate::<i32>(ITEMS)?;
    let waiting = new_queue(gpu, 0)?;
    let properties = [CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0].map(u64::from);
    let mut code = 0;
    let semaphore: *mut c_void = extended!(
        gpu,
        clCreateSemaphoreWithPropertiesKHR(gpu.raw(), properties.as_ptr(), &raw mut code)
    )?;
    check("clCreateSemaphoreWithPropertiesKHR", code)?;
    let list = &raw const semaphore;

    gpu.launch(&kernel, &[&buffer], &[ITEMS], &[])?;
    let code = extended!(
        gpu,
        clEnqueueSignalSemaphoresKHR(gpu.queue(), 1, list, 0, 0, 0, 0)
    )?;
    check("clEnqueueSignalSemaphoresKHR", code)?;
    let code = extended!(
        gpu,
        clEnqueueWaitSemaphoresKHR(waiting.raw, 1, list, 0, 0, 0, 0)
    )?;
    check("clEnqueueWaitSemaphoresKHR", code)?;
    call!(gpu, clFinish(waiting.raw))?;
    let code = extended!(gpu, clReleaseSemaphoreKHR(semaphore))?;
    check("clReleaseSemaphoreKHR", code)
}

pub fn child_kernels(gpu: &Context) -> Result<()> {
    let offered: u64 = gpu.device().info(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)?;
    if offered == 0 {
        return Ok(());
    }
    let source = "kernel void parent(global int *x) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(64), ^{ x[get_global_id(0)]++; });
    }";
    let kernel = gpu.build(source, "-cl-std=CL3.0")?.kernel("parent")?;
    let buffer = gpu.allocate::<i32>(ITEMS)?;
    let _default = new_queue(
        gpu,
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    )?;
    gpu.launch(&kernel, &[&buffer], &[1], &[])?;
    Ok(gpu.finish()?)
}
