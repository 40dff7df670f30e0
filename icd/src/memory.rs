//! Buffers, and what all memory objects share.

use crate::prelude::*;
use std::sync::Arc;

pub(crate) struct Mem {
    pub inner: Arc<rt::Mem>,
    pub parent: Option<Shared<Mem>>,
    pub context: Shared<Context>,
    pub properties: Vec<cl_mem_properties>,
}

impl Kind for Mem {
    const TAG: [u8; 8] = *b"memory..";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_MEM_OBJECT, "a memory object handle is not a live memory object")
    }

    fn context(&self) -> Option<&Context> {
        Some(&self.context)
    }
}

impl Mem {
    /// No property is supported, so the list is empty or holds only its end.
    pub fn check_properties(properties: In<cl_mem_properties>) -> Result<Vec<cl_mem_properties>> {
        let first = properties.optional();
        ensure!(
            first.unwrap_or(0) == 0,
            CL_INVALID_PROPERTY,
            "property {:#x} is not supported",
            first.unwrap_or(0)
        );
        Ok(first.into_iter().collect())
    }
}

impl Handle<Mem> {
    pub fn mem<'a>(self) -> Result<&'a Arc<rt::Mem>> {
        Ok(&self.get()?.inner)
    }
}

fn create(
    context: Shared<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    bytes: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    let inner =
        rt::Mem::buffer(&context.inner, rt::MemFlags::new(flags)?, bytes as u64, host.host(bytes as u64))?;
    Ok(Object::create(Mem { inner, parent: None, context, properties }))
}

#[entry]
fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    bytes: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    create(context.share()?, Vec::new(), flags, bytes, host)
}

#[entry]
fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    bytes: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    create(context.share()?, Mem::check_properties(properties)?, flags, bytes, host)
}

#[entry]
fn clCreateSubBuffer(
    buffer: Handle<Mem>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<[usize; 2]>,
) -> Result<Handle<Mem>> {
    let parent = buffer.share()?;
    ensure!(
        kind == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "buffer_create_type {kind:#x} is not known"
    );
    let [origin, bytes] = region.required("buffer_create_info")?;
    let inner = parent.inner.sub_buffer(rt::MemFlags::new(flags)?, origin as u64, bytes as u64)?;
    Ok(Object::create(Mem {
        inner,
        context: parent.context.clone(),
        parent: Some(parent),
        properties: Vec::new(),
    }))
}

#[entry]
fn clRetainMemObject(mem: Handle<Mem>) -> Result<()> {
    mem.retain()
}

#[entry]
fn clReleaseMemObject(mem: Handle<Mem>) -> Result<()> {
    mem.release()
}

#[entry]
fn clSetMemObjectDestructorCallback(
    mem: Handle<Mem>,
    notify: Option<extern "C" fn(Handle<Mem>, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let inner = mem.mem()?;
    let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is NULL"))?;
    inner.on_destroy(Box::new(move || notify(mem, user_data)));
    Ok(())
}

#[entry]
fn clGetMemObjectInfo(
    mem: Handle<Mem>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let mem = mem.get()?;
    let inner = &mem.inner;
    let answer = match name {
        CL_MEM_TYPE => uint(
            inner.image_info().map_or(CL_MEM_OBJECT_BUFFER, |info| crate::image::type_of(info.desc.shape)),
        ),
        CL_MEM_FLAGS => ulong(inner.flags().bits()),
        CL_MEM_SIZE => size(inner.size()),
        CL_MEM_HOST_PTR => size(inner.user_memory().map_or(0, rt::HostMemory::address)),
        CL_MEM_MAP_COUNT => uint(inner.map_count() as u32),
        CL_MEM_REFERENCE_COUNT => mem.references(),
        CL_MEM_CONTEXT => handle(Handle::of(&mem.context)),
        CL_MEM_ASSOCIATED_MEMOBJECT => handle(mem.parent.as_ref().map_or(Handle::NULL, Handle::of)),
        CL_MEM_OFFSET => size(inner.offset()),
        CL_MEM_USES_SVM_POINTER => flag(false),
        CL_MEM_PROPERTIES => list(mem.properties.iter().copied().map(ulong)),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
