//! Buffers and images that stand for an object of OpenGL or EGL.
//!
//! Each is an ordinary memory object. Acquiring copies the other API's object to it, and releasing copies it back if it
//! has been written. Both copies pass through *staging*, where the contents lie packed.

use super::flags::MemFlags;
use super::format::ImageFormat;
use super::image_info::ImageDesc;
use super::mem::Mem;
use super::storage::{Replica, Storage};
use crate::error::{Error, Result};
use crate::object::context::Context;
use crate::settings;
use opencl_sys as cl;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tuff_abi::ImageShape;
use tuff_gl as gl;
use tuff_vk_backend::{self as vk, HostMemory};

pub(crate) enum Staging {
    /// A buffer that OpenGL has imported. Between commands it belongs to OpenGL.
    Device(Arc<Mem>),
    Host(HostMemory),
}

pub struct GlMem {
    /// It is dropped before the staging, whose memory it may have imported.
    bridge: gl::Bridge,
    pub(crate) staging: Staging,
    pub mem: Arc<Mem>,
    /// The version of the storage that the other API's object has too.
    shared_version: AtomicU64,
}

impl From<gl::Error> for Error {
    fn from(fault: gl::Error) -> Self {
        match fault {
            gl::Error::Unsupported(text) => error!(CL_INVALID_OPERATION, "{text}"),
            gl::Error::Context(text) => error!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "{text}"),
            gl::Error::Object(text) => error!(CL_INVALID_GL_OBJECT, "{text}"),
            gl::Error::Target(target) => error!(
                CL_INVALID_VALUE,
                "texture_target {target:#x} cannot be shared"
            ),
            gl::Error::MipLevel(level) => error!(
                CL_INVALID_MIP_LEVEL,
                "miplevel {level} is not a level of texture"
            ),
            gl::Error::Format(format) => {
                error!(
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "OpenCL has no format for the internal format {format:#x}"
                )
            }
            gl::Error::Unreadable(format) => error!(
                CL_IMAGE_FORMAT_NOT_SUPPORTED,
                "the OpenGL driver cannot read such an image of the internal format {format:#x}"
            ),
            gl::Error::Driver(code) => {
                error!(CL_OUT_OF_RESOURCES, "OpenGL gave the error {code:#x}")
            }
        }
    }
}

impl Error {
    /// A failure of a call on an object of EGL, which has other codes than OpenGL.
    pub fn of_egl(fault: gl::Error) -> Self {
        match fault {
            gl::Error::Context(text) => error!(CL_INVALID_VALUE, "{text}"),
            gl::Error::Object(text) => Error {
                code: cl::cl_egl::CL_INVALID_EGL_OBJECT_KHR,
                name: "CL_INVALID_EGL_OBJECT_KHR",
                message: text.into(),
            },
            gl::Error::Format(_) | gl::Error::Unreadable(_) => {
                error!(
                    CL_IMAGE_FORMAT_NOT_SUPPORTED,
                    "image needs colour channels of one size that OpenGL ES can render to and read"
                )
            }
            _ => fault.into(),
        }
    }
}

/// A memory object like `object`.
fn counterpart(context: &Arc<Context>, flags: MemFlags, object: &gl::Object) -> Result<Arc<Mem>> {
    let Some((
        shape,
        gl::Format {
            order, data_type, ..
        },
    )) = object.image
    else {
        return Mem::buffer(context, flags, object.bytes, None);
    };
    let count = object.levels.len() as u32;
    let mut desc = ImageDesc {
        shape,
        format: ImageFormat { order, data_type },
        size: object.levels[0].size,
        levels: if count > 1 { count } else { 0 },
        row_pitch: 0,
        slice_pitch: 0,
    };
    if shape == ImageShape::D1Buffer {
        return Mem::buffer(context, flags, object.bytes, None)?.image_view(context, flags, desc);
    }
    if order != gl::CL_DEPTH_STENCIL {
        return Mem::image(context, flags, desc, None);
    }
    ensure!(
        !flags.kernel_writes(),
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "a texture with a stencil needs CL_MEM_READ_ONLY"
    );
    let shown = std::mem::replace(&mut desc.format, ImageFormat::STENCIL_STAND_IN);
    let mut mem = Mem::image(context, flags, desc, None)?;
    let info = Arc::get_mut(&mut mem).and_then(|mem| mem.image.as_mut());
    info.expect("it is a new image").depth_stencil = Some(shown);
    Ok(mem)
}

/// A buffer for OpenGL to import, or why there is none.
fn export(
    context: &Context,
    object: &gl::Object,
) -> std::result::Result<(Arc<vk::Buffer>, vk::Exported), &'static str> {
    let [pool] = &context.pools[..] else {
        return Err("the context has several devices");
    };
    let caps = &pool.device.caps;
    if settings::GL_HOST_COPY.is_on() {
        Err("TUFF_GL_HOST_COPY is set")
    } else if !object.context().imports_from(caps.uuid, caps.driver_uuid) {
        Err("OpenGL imports no memory from this Vulkan device and driver")
    } else {
        vk::Buffer::exported(pool, gl::Bridge::memory_bytes(object))
            .map_err(|_| "Vulkan exports no memory for it")
    }
}

impl GlMem {
    pub fn new(
        context: &Arc<Context>,
        flags: cl::cl_mem_flags,
        object: gl::Object,
    ) -> Result<Arc<Self>> {
        let mut allowed = cl::CL_MEM_READ_WRITE | cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_ONLY;
        if matches!(object.source, gl::Source::EglImage) {
            allowed |=
                cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
        }
        ensure!(
            flags & !allowed == 0,
            CL_INVALID_VALUE,
            "a shared object takes none of the flags {:#x}",
            flags & !allowed
        );
        let mem = counterpart(context, MemFlags::new(flags)?, &object)?;
        // A write to a buffer that has no memory yet would not count as a version.
        mem.storage.allocate(context, 0)?;

        let bytes = object.bytes;
        let (buffer, exported) = match export(context, &object) {
            Ok((buffer, exported)) => (Ok(buffer), Some(exported)),
            Err(reason) => (Err(reason), None),
        };
        let bridge = gl::Bridge::new(object, exported)?;
        let staging = match buffer {
            Ok(buffer) if bridge.is_imported() => {
                log::info!("an OpenGL object of {bytes} bytes is copied on the device");
                let storage = Storage::new(context, None, [bytes, 1, 1], None)
                    .adopting(0, Replica::Buffer(buffer));
                Staging::Device(Arc::new(Mem::over(
                    context,
                    storage.into(),
                    MemFlags::default(),
                    bytes,
                )))
            }
            _ => {
                let reason = buffer.err().unwrap_or("OpenGL refuses Vulkan's memory");
                log::info!(
                    "an OpenGL object of {bytes} bytes is copied through the host: {reason}"
                );
                let host = HostMemory::zeroed(bytes);
                Staging::Host(host.ok_or_else(|| {
                    error!(CL_OUT_OF_HOST_MEMORY, "the host has no room for the object")
                })?)
            }
        };
        let shared_version = mem.storage.version().into();
        Ok(Arc::new(GlMem {
            bridge,
            staging,
            mem,
            shared_version,
        }))
    }

    pub fn object(&self) -> &gl::Object {
        &self.bridge.object
    }

    /// Whether OpenCL has written it since the two sides were last alike.
    pub(crate) fn is_written(&self) -> bool {
        self.shared_version.load(Relaxed) != self.mem.storage.version()
    }

    pub(crate) fn mark_alike(&self) {
        self.shared_version
            .store(self.mem.storage.version(), Relaxed);
    }

    fn host(&self) -> Option<&HostMemory> {
        match &self.staging {
            Staging::Host(host) => Some(host),
            Staging::Device(_) => None,
        }
    }

    /// Copies the other API's object to the staging, and waits for that.
    pub(crate) fn fetch(&self) -> Result<()> {
        Ok(self.bridge.read(self.host())?)
    }

    /// Copies the staging to the other API's object, and waits for that.
    pub(crate) fn store(&self) -> Result<()> {
        self.bridge.write(self.host())?;
        self.mark_alike();
        Ok(())
    }
}
