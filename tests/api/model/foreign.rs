//! Buffers that OpenGL or another user of the Vulkan device owns.

use super::Owner;
use crate::gl::{bound_buffer, gl_buffer};
use crate::opengl::*;
use crate::raw::*;
use std::os::fd::IntoRawFd;
use std::sync::{Arc, LazyLock};
use tuff_vk_backend::{Adapter, Buffer, Pool};

struct OpenGl {
    name: u32,
    mem: cl_mem,
}

/// The thread must have a context of OpenGL.
pub fn opengl_buffer(gpu: &Gpu, words: &[u32]) -> Option<(cl_mem, Box<dyn Owner>)> {
    let name = gl_buffer(bytemuck::cast_slice(words));
    let mem = make!(clCreateFromGLBuffer(gpu.raw(), CL_MEM_READ_WRITE, name));
    Some((mem, Box::new(OpenGl { name, mem })))
}

impl Owner for OpenGl {
    fn hand_over(
        &self,
        _: &Gpu,
        queue: cl_command_queue,
        take: bool,
        waits: &[cl_event],
    ) -> cl_event {
        if take {
            after!(waits, clEnqueueAcquireGLObjects(queue, 1, &self.mem))
        } else {
            after!(waits, clEnqueueReleaseGLObjects(queue, 1, &self.mem))
        }
    }

    fn exchange(&self, _: &Gpu, words: &[u32]) -> Vec<u32> {
        gl!(glBindBuffer(GL_ARRAY_BUFFER, self.name));
        let old = bound_buffer(size_of_val(words));
        gl!(glBufferSubData(
            GL_ARRAY_BUFFER,
            0,
            size_of_val(words),
            words.as_ptr()
        ));
        old.chunks(4).map(bytemuck::pod_read_unaligned).collect()
    }
}

impl Drop for OpenGl {
    fn drop(&mut self) {
        gl!(glDeleteBuffers(1, &raw const self.name));
    }
}

/// Two imports of the same memory. The second stands for the other user.
struct External([cl_mem; 2]);

pub fn external_buffer(gpu: &Gpu, words: &[u32]) -> Option<(cl_mem, Box<dyn Owner>)> {
    static EXPORTER: LazyLock<Arc<Pool>> = LazyLock::new(|| {
        let adapters = Adapter::enumerate(&|_| {}, &|_| {}).unwrap();
        Pool::new(adapters[0].open().unwrap(), Default::default()).unwrap()
    });
    if !gpu
        .device()
        .has_extension("cl_khr_external_memory_opaque_fd")
    {
        return None;
    }
    let bytes = size_of_val(words);
    let (_, exported) = Buffer::exported(&EXPORTER, bytes as u64).unwrap();
    let create = gpu.api().clCreateBufferWithProperties.unwrap();
    let mems = [exported.fd.try_clone().unwrap(), exported.fd].map(|fd| {
        let properties = [
            CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR.into(),
            fd.into_raw_fd() as u64,
            0,
        ];
        let mut code = 1;
        // SAFETY: the list ends in 0.
        let mem = unsafe {
            create(
                gpu.raw(),
                properties.as_ptr(),
                0,
                bytes,
                null_mut(),
                &mut code,
            )
        };
        assert_eq!(code, CL_SUCCESS);
        mem
    });
    let owner = External(mems);
    owner.exchange(gpu, words);
    Some((mems[0], Box::new(owner)))
}

fn hand_over(
    gpu: &Gpu,
    queue: cl_command_queue,
    mem: cl_mem,
    take: bool,
    waits: &[cl_event],
) -> cl_event {
    if take {
        extended_after!(
            gpu,
            waits,
            clEnqueueAcquireExternalMemObjectsKHR(queue, 1, &raw const mem)
        )
    } else {
        extended_after!(
            gpu,
            waits,
            clEnqueueReleaseExternalMemObjectsKHR(queue, 1, &raw const mem)
        )
    }
}

impl Owner for External {
    fn hand_over(
        &self,
        gpu: &Gpu,
        queue: cl_command_queue,
        take: bool,
        waits: &[cl_event],
    ) -> cl_event {
        hand_over(gpu, queue, self.0[0], take, waits)
    }

    fn exchange(&self, gpu: &Gpu, words: &[u32]) -> Vec<u32> {
        let queue = new_queue(gpu, 0);
        let mem = self.0[1];
        let bytes = size_of_val(words);
        let acquired = hand_over(gpu, queue, mem, true, &[]);
        let old = read(queue, mem, bytes);
        enqueue!(clEnqueueWriteBuffer(
            queue,
            mem,
            CL_FALSE,
            0,
            bytes,
            source(words)
        ));
        let released = hand_over(gpu, queue, mem, false, &[]);
        call!(clFinish(queue));
        release!(clReleaseEvent, [acquired, released]);
        call!(clReleaseCommandQueue(queue));
        old.chunks(4).map(bytemuck::pod_read_unaligned).collect()
    }
}

impl Drop for External {
    fn drop(&mut self) {
        call!(clReleaseMemObject(self.0[1]));
    }
}
