//! Buffers, and what all memory objects share.

use crate::ffi::pointer::{Descriptor, Entries};
use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::device::Device;
use crate::objects::handle_types;
use std::sync::Arc;
use tuff_abi::ImageShape;

pub(crate) struct Mem {
    pub inner: Arc<rt::Mem>,
    pub parent: Option<Shared<Mem>>,
    /// What ties it to the object of OpenGL or EGL that it was made from.
    pub gl: Option<Arc<rt::GlMem>>,
    pub context: Shared<Context>,
    pub properties: Vec<cl_mem_properties>,
}

impl Kind for Mem {
    const TAG: [u8; 8] = *b"memory..";

    fn invalid() -> rt::Error {
        error!(
            CL_INVALID_MEM_OBJECT,
            "a memory object handle is not a live memory object"
        )
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.context.notifier)
    }
}

const IMAGE_TYPES: [(cl_mem_object_type, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::D3),
];

pub(crate) fn type_of(shape: ImageShape) -> cl_mem_object_type {
    IMAGE_TYPES
        .iter()
        .find(|row| row.1 == shape)
        .map_or(0, |row| row.0)
}

pub(crate) fn shape_of(kind: cl_mem_object_type) -> Option<ImageShape> {
    IMAGE_TYPES
        .iter()
        .find(|row| row.0 == kind)
        .map(|row| row.1)
}

/// The memory that an object's properties name.
#[derive(Clone, Copy)]
pub(crate) struct External {
    pub device: &'static rt::Device,
    pub handle: rt::MemoryHandle,
    pub fd: Descriptor,
}

impl External {
    pub fn import<T>(self, host: Bytes, make: impl FnOnce(rt::Import) -> Result<T>) -> Result<T> {
        ensure!(
            host.is_null(),
            CL_INVALID_HOST_PTR,
            "host_ptr is given for external memory"
        );
        self.fd.give(|fd| {
            let fd =
                fd.ok_or_else(|| error!(CL_INVALID_VALUE, "the file descriptor is negative"))?;
            make(rt::Import {
                device: self.device,
                handle: self.handle,
                fd,
            })
        })
    }
}

/// What the properties of a buffer or image ask for.
#[derive(Default)]
pub(crate) struct Properties {
    pub words: Vec<cl_mem_properties>,
    pub addressed: bool,
    pub external: Option<External>,
}

impl Properties {
    pub fn read(context: &Context, properties: In<cl_mem_properties>) -> Result<Self> {
        let Entries { words, entries } = properties
            .entries(&[CL_MEM_DEVICE_HANDLE_LIST_KHR])
            .ok_or_else(|| error!(CL_INVALID_PROPERTY, "properties repeats a name"))?;
        let mut addressed = false;
        let mut handle = None;
        let mut devices = None;
        for (name, values) in entries {
            match (name, &values[..]) {
                (_, &[fd]) if handle.is_none() && handle_types::memory_handle(name).is_some() => {
                    handle = handle_types::memory_handle(name)
                        .map(|kind| (kind, Descriptor::of_property(fd)))
                }
                (CL_MEM_DEVICE_HANDLE_LIST_KHR, _) => {
                    devices = Some(Device::of_properties(&values)?)
                }
                (CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, &[on @ (0 | 1)]) => addressed = on == 1,
                _ => {
                    return Err(error!(
                        CL_INVALID_PROPERTY,
                        "property {name:#x} is not supported, with this value or with the others"
                    ));
                }
            }
        }
        let own = context.inner.devices();
        ensure!(
            devices.iter().flatten().all(|device| own.contains(device)),
            CL_INVALID_DEVICE,
            "properties names a device that is not of the context"
        );
        ensure!(
            if handle.is_some() {
                !addressed
            } else {
                devices.is_none()
            },
            CL_INVALID_PROPERTY,
            "a device list needs an external handle, and a device address excludes one"
        );
        let device = devices
            .and_then(|devices| devices.first().copied())
            .unwrap_or(own[0]);
        Ok(Properties {
            words,
            addressed,
            external: handle.map(|(handle, fd)| External { device, handle, fd }),
        })
    }
}

impl Handle<Mem> {
    pub fn mem<'a>(self) -> Result<&'a Arc<rt::Mem>> {
        Ok(&self.get()?.inner)
    }
}

fn create(
    context: Shared<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    bytes: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    let flags = rt::MemFlags::new(flags)?;
    let bytes = bytes as u64;
    // SAFETY: `host_ptr` holds `size` bytes.
    let contents = unsafe { host.host(bytes) };
    let inner = match properties.external {
        Some(external) => external.import(host, |import| {
            rt::Mem::external_buffer(&context.inner, flags, bytes, import)
        }),
        None if properties.addressed => {
            rt::Mem::addressed_buffer(&context.inner, flags, bytes, contents)
        }
        None => rt::Mem::buffer(&context.inner, flags, bytes, contents),
    }?;
    Ok(Object::create(Mem {
        inner,
        parent: None,
        gl: None,
        context,
        properties: properties.words,
    }))
}

#[entry]
fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    bytes: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    create(context.share()?, Properties::default(), flags, bytes, host)
}

#[entry]
fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    bytes: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    create(
        context.share()?,
        Properties::read(context.get()?, properties)?,
        flags,
        bytes,
        host,
    )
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
    let inner = parent
        .inner
        .sub_buffer(rt::MemFlags::new(flags)?, origin as u64, bytes as u64)?;
    Ok(Object::create(Mem {
        inner,
        context: parent.context.clone(),
        parent: Some(parent),
        gl: None,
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
        CL_MEM_TYPE if matches!(inner.role(), rt::Role::Pipe { .. }) => uint(CL_MEM_OBJECT_PIPE),
        CL_MEM_TYPE => uint(
            inner
                .image_info()
                .map_or(CL_MEM_OBJECT_BUFFER, |info| type_of(info.desc.shape)),
        ),
        CL_MEM_FLAGS => ulong(inner.flags().bits()),
        CL_MEM_SIZE => size(inner.size()),
        CL_MEM_HOST_PTR => size(inner.user_memory().map_or(0, rt::HostMemory::address)),
        CL_MEM_MAP_COUNT => uint(inner.map_count() as u32),
        CL_MEM_REFERENCE_COUNT => uint(mem.references()),
        CL_MEM_CONTEXT => handle(Handle::of(&mem.context)),
        CL_MEM_ASSOCIATED_MEMOBJECT => handle(mem.parent.as_ref().map_or(Handle::NULL, Handle::of)),
        CL_MEM_OFFSET => size(inner.offset()),
        CL_MEM_USES_SVM_POINTER => flag(inner.role() == rt::Role::Shared),
        CL_MEM_DEVICE_ADDRESS_EXT => list(inner.device_addresses()?.into_iter().map(ulong)),
        CL_MEM_PROPERTIES => list(mem.properties.iter().copied().map(ulong)),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
