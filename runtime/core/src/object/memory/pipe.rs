//! Pipes: buffers that only kernels can use, laid out as [`tuff_abi::pipe`] says.

use super::flags::MemFlags;
use super::mem::{Mem, Role};
use crate::error::Result;
use crate::object::context::Context;
use crate::object::device::Device;
use opencl_sys as cl;
use std::sync::Arc;
use tuff_vk_backend::{HostMemory, Layout};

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
        let header = HostMemory::from_vec(bytemuck::cast_slice(&header).to_vec());
        pipe.storage
            .upload(context, &header, Layout::default(), [header.len(), 1, 1])?;
        Ok(pipe)
    }
}
