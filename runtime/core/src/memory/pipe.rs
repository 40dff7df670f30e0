//! Pipes: buffers that only kernels can use, laid out as [`tuff_abi::pipe`] says.

use super::{Mem, MemFlags, Role};
use crate::{Context, Device, Result, cl};
use std::sync::Arc;

impl Mem {
    pub fn pipe(
        context: &Arc<Context>,
        flags: cl::cl_mem_flags,
        packet_bytes: u32,
        packets: u32,
    ) -> Result<Arc<Self>> {
        let all = cl::CL_MEM_READ_WRITE | cl::CL_MEM_HOST_NO_ACCESS;
        ensure!(
            flags & !all == 0,
            CL_INVALID_VALUE,
            "a pipe takes only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS"
        );
        let fits = (1..=Device::MAX_PACKET_BYTES).contains(&packet_bytes) && packets != 0;
        ensure!(
            fits,
            CL_INVALID_PIPE_SIZE,
            "a pipe cannot have {packets} packets of {packet_bytes} bytes"
        );
        let (header, bytes) = tuff_abi::pipe::empty(packet_bytes, packets)
            .filter(|&(_, bytes)| Self::check_size(context, bytes).is_ok())
            .ok_or_else(|| {
                error!(
                    CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "{packets} packets of {packet_bytes} bytes do not fit a buffer"
                )
            })?;
        let flags = MemFlags::new(if flags == 0 { all } else { flags })?;
        let pipe = Self::buffer_as(
            Role::Pipe {
                packet_bytes,
                packets,
            },
            context,
            flags,
            bytes,
            None,
        )?;
        context.scheduler.with_lanes(|lanes| -> Result<()> {
            let mut buffer = pipe.storage.acquire(lanes, 0, true)?.buffer().into_iter();
            Ok(buffer.try_for_each(|buffer| {
                lanes[0]
                    .stream
                    .write_bytes(bytemuck::cast_slice(&header), buffer, 0)
            })?)
        })?;
        Ok(pipe)
    }
}
