//! Work on memory that the host or another API has too. A kernel adds 1 to each of its bytes.

#[macro_use]
#[path = "../../../examples/opengl/egl.rs"]
mod egl;

use std::os::fd::AsFd;
use std::sync::Arc;
use tuff_core::{self as rt, ArgValue, HostMemory, Order, Result, SharedKind, cl, gl};
use tuff_vk_backend::{Adapter, Buffer, Pool};

const BYTES: usize = 64;
const GL_ARRAY_BUFFER: u32 = 0x8892;
const GL_STATIC_DRAW: u32 = 0x88E4;
const GL_MAP_READ_BIT: u32 = 1;

const BLOCKING: Order = Order {
    after: &[],
    event: false,
    blocking: true,
};

fn open() -> Result<(Arc<rt::Context>, Arc<rt::Queue>)> {
    let device = &rt::devices()[0];
    let context = rt::Context::new(&[device])?;
    let queue = rt::Queue::new(&context, device, Default::default())?;
    Ok((context, queue))
}

fn add_one(context: &Arc<rt::Context>, queue: &rt::Queue, bytes: ArgValue) -> Result<()> {
    let source =
        format!("kernel void add(global uchar *p) {{ for (int i = 0; i < {BYTES}; i++) p[i]++; }}");
    let program = rt::Program::from_source(context, source.into());
    program.build(&[], "")?;
    let kernel = rt::Kernel::new(&program, "add")?;
    kernel.set_arg(0, bytes)?;
    // SAFETY: the kernel stays inside its argument.
    let checks = unsafe { rt::Checks::none() };
    queue
        .enqueue(
            queue.launch(&kernel, rt::Range::ONE_ITEM, checks)?,
            BLOCKING,
        )
        .map(drop)
}

pub fn unified_memory() -> Result<()> {
    let device = &rt::devices()[0];
    let (context, queue) = open()?;
    let allocations = rt::SharedAllocations::new(&context);
    for kind in [SharedKind::Device, SharedKind::Host] {
        if !device.has_unified_memory_calls() || device.shared_capabilities(kind) == 0 {
            continue;
        }
        let owner = (kind == SharedKind::Device).then_some(device);
        let address = allocations.allocate(
            rt::SharedRequest::new(kind, owner, BYTES as u64),
            Vec::new(),
        )?;
        queue.enqueue(
            queue.fill_shared(address, &[5], BYTES as u64)?,
            Order::default(),
        )?;
        add_one(
            &context,
            &queue,
            ArgValue::Pointer(rt::PointerKind::Unified, address),
        )?;
        let seen = HostMemory::from_vec(vec![0; BYTES]);
        // SAFETY: the allocation has that size, and outlives the command.
        let source = unsafe { HostMemory::new(address as *mut u8, BYTES as u64) };
        queue.enqueue(queue.copy_shared(source, seen.clone())?, BLOCKING)?;
        assert_eq!(seen.to_vec(), [6; BYTES]);
        allocations.free_blocking(address)?;
    }
    Ok(())
}

/// One import writes the memory, and another reads it.
pub fn external_memory() -> Result<()> {
    let device = &rt::devices()[0];
    let handle = rt::MemoryHandle::Opaque;
    if !device.caps().externals.memory.contains(&handle) {
        return Ok(());
    }
    let adapters = Adapter::enumerate(&|_| {}, &|_| {})?;
    let pool = Pool::new(adapters[0].open()?, Default::default())?;
    let (_, exported) = Buffer::exported(&pool, BYTES as u64)?;
    let (context, queue) = open()?;
    let import = || {
        let fd = exported.fd.as_fd();
        rt::Mem::external_buffer(
            &context,
            rt::MemFlags::new(0)?,
            BYTES as u64,
            rt::Import { device, handle, fd },
        )
    };
    let hand_over = |mem: &Arc<rt::Mem>, take| {
        queue.enqueue(queue.hand_over(vec![mem.clone()], take)?, BLOCKING)
    };
    let written = import()?;
    hand_over(&written, true)?;
    queue.enqueue(
        queue.fill_buffer(&written, &[5], 0, BYTES as u64)?,
        Order::default(),
    )?;
    add_one(&context, &queue, ArgValue::Mem(Some(&written)))?;
    hand_over(&written, false)?;

    let read = import()?;
    hand_over(&read, true)?;
    let mapped = queue.map_buffer(
        &read,
        rt::MapAccess::new(cl::CL_MAP_READ)?,
        0,
        BYTES as u64,
        BLOCKING,
    )?;
    assert_eq!(mapped.memory.to_vec(), [6; BYTES]);
    Ok(())
}

pub struct OpenGl {
    egl: egl::Egl,
    shared: Arc<gl::Context>,
    /// It stays bound.
    buffer: u32,
}

impl OpenGl {
    /// Makes a context, which stays current on this thread.
    pub fn new() -> Self {
        let egl = egl::Egl::new().unwrap();
        let mut buffer = 0;
        // SAFETY: the context is current and is never destroyed, and each call has the function's signature.
        let shared = unsafe {
            call!(egl, glGenBuffers(1 => i32, &raw mut buffer => *mut u32));
            call!(egl, glBindBuffer(GL_ARRAY_BUFFER => u32, buffer => u32));
            gl::Context::new(gl::Display::Egl(egl.display as usize), egl.context as usize)
        };
        OpenGl {
            shared: shared.unwrap(),
            egl,
            buffer,
        }
    }

    pub fn buffer(&self) -> Result<()> {
        // SAFETY: as above, and the data has that size.
        unsafe {
            call!(self.egl, glBufferData(
                GL_ARRAY_BUFFER => u32, BYTES => usize, [5u8; BYTES].as_ptr() => *const u8, GL_STATIC_DRAW => u32,
            ));
        }
        let (context, queue) = open()?;
        let object = gl::Object::new(&self.shared, gl::Source::Buffer(self.buffer))?;
        let objects = [rt::GlMem::new(&context, cl::CL_MEM_READ_WRITE, object)?];
        queue.acquire_gl(&objects, BLOCKING)?;
        add_one(&context, &queue, ArgValue::Mem(Some(&objects[0].mem)))?;
        queue.release_gl(&objects, BLOCKING)?;
        // SAFETY: as above, and the mapping has that size.
        let seen = unsafe {
            let mapping = call!(self.egl, glMapBufferRange(
                GL_ARRAY_BUFFER => u32, 0 => usize, BYTES => usize, GL_MAP_READ_BIT => u32,
            ) -> *const [u8; BYTES]);
            let seen = *mapping;
            call!(self.egl, glUnmapBuffer(GL_ARRAY_BUFFER => u32) -> u8);
            seen
        };
        assert_eq!(seen, [6; BYTES]);
        Ok(())
    }
}
