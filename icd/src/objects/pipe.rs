//! Pipes.

use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::memory::Mem;

#[entry]
fn clCreatePipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_bytes: cl_uint,
    packets: cl_uint,
    properties: Bytes,
) -> Result<Handle<Mem>> {
    let context = context.share()?;
    ensure!(
        properties.is_null(),
        CL_INVALID_VALUE,
        "properties must be NULL"
    );
    Ok(Object::create(Mem {
        inner: rt::Mem::pipe(&context.inner, flags, packet_bytes, packets)?,
        parent: None,
        gl: None,
        context,
        properties: Vec::new(),
    }))
}

#[entry]
fn clGetPipeInfo(
    pipe: Handle<Mem>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let rt::Role::Pipe {
        packet_bytes,
        packets,
    } = pipe.mem()?.role()
    else {
        return Err(error!(CL_INVALID_MEM_OBJECT, "pipe is not a pipe"));
    };
    let answer = match name {
        CL_PIPE_PACKET_SIZE => uint(packet_bytes),
        CL_PIPE_MAX_PACKETS => uint(packets),
        CL_PIPE_PROPERTIES => list([]),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
