//! The host's access to a program's variables: `cl_intel_global_variable_access`, and Intel's query for a pointer.

use crate::enqueue::control::UNCHECKED;
use crate::enqueue::request::{NewEvent, Request, host};
use crate::ffi::prelude::*;
use crate::objects::device::Device;
use crate::objects::event::Event;
use crate::objects::program::Program;
use crate::objects::queue::Queue;
use std::ffi::c_char;
use std::sync::Arc;

const COMMAND_READ_GLOBAL_VARIABLE: cl_command_type = 0x418e;
const COMMAND_WRITE_GLOBAL_VARIABLE: cl_command_type = 0x418f;

fn find(program: &Program, device: &rt::Device, name: In<c_char>) -> Result<rt::Variable> {
    let name = name.text();
    let name = name.ok_or_else(|| error!(CL_INVALID_VALUE, "name is NULL"))?;
    program.inner.variable(device, &name, UNCHECKED)
}

/// The instance on the queue's device.
fn find_for(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: In<c_char>,
) -> Result<rt::Variable> {
    let queue = queue.get()?;
    let program = program.get()?;
    ensure!(
        Arc::ptr_eq(&queue.context, &program.context),
        CL_INVALID_CONTEXT,
        "program and command_queue are of different contexts"
    );
    find(program, queue.inner.device(), name)
}

#[entry]
fn clEnqueueReadGlobalVariableINTEL(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: In<c_char>,
    blocking: cl_bool,
    bytes: usize,
    offset: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let variable = find_for(queue, program, name)?;
    // SAFETY: the size came with the pointer.
    let host = unsafe { host(pointer, bytes) }?;
    let command = (request.queue).read_variable(&variable, offset as u64, host)?;
    request.submit(COMMAND_READ_GLOBAL_VARIABLE, command)
}

#[entry]
fn clEnqueueWriteGlobalVariableINTEL(
    queue: Handle<Queue>,
    program: Handle<Program>,
    name: In<c_char>,
    blocking: cl_bool,
    bytes: usize,
    offset: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let variable = find_for(queue, program, name)?;
    // SAFETY: the size came with the pointer.
    let host = unsafe { host(pointer, bytes) }?;
    let command = (request.queue).write_variable(&variable, offset as u64, host)?;
    request.submit(COMMAND_WRITE_GLOBAL_VARIABLE, command)
}

#[entry]
fn clGetDeviceGlobalVariablePointerINTEL(
    device: Handle<Device>,
    program: Handle<Program>,
    name: In<c_char>,
    size_ret: Out<usize>,
    pointer_ret: Out<usize>,
) -> Result<()> {
    // Its name is like those of the calls that a forked child may make.
    rt::check_process()?;
    let variable = find(program.get()?, device.get()?.0, name)?;
    ensure!(
        !pointer_ret.is_null(),
        CL_INVALID_ARG_VALUE,
        "global_variable_pointer_ret is NULL"
    );
    pointer_ret.set(variable.pointer()? as usize);
    size_ret.set(variable.size() as usize);
    Ok(())
}
