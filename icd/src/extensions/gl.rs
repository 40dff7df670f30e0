//! Sharing with OpenGL and EGL.

use crate::enqueue::request::{NewEvent, Request};
use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::device::Device;
use crate::objects::event::{Event, Source};
use crate::objects::memory::Mem;
use crate::objects::platform::Platform;
use crate::objects::queue::Queue;
use crate::objects::share_group::ShareGroup;
use cl_egl::*;
use std::ffi::c_void;
use std::sync::Arc;
use tuff_abi::ImageShape;

const GL_TEXTURE_2D: u32 = 0x0DE1;
const GL_TEXTURE_3D: u32 = 0x806F;
const GL_TEXTURE_RECTANGLE: u32 = 0x84F5;
const GL_CUBE_MAP_FACES: std::ops::RangeInclusive<u32> = 0x8515..=0x851A;

impl Context {
    fn share_group(&self) -> Result<&Arc<gl::Context>> {
        let group = self.share_group.as_ref();
        group.ok_or_else(|| {
            error!(
                CL_INVALID_CONTEXT,
                "the context was not made from an OpenGL context"
            )
        })
    }

    /// An OpenGL context through which the display's images can be reached.
    fn on_egl_display(&self, display: Bytes) -> gl::Result<Arc<gl::Context>> {
        let display = gl::Display::Egl(display.address() as usize);
        let mut others = self.egl_contexts.lock();
        let mut known = self.share_group.iter().chain(others.iter());
        if let Some(found) = known.find(|context| context.display() == display) {
            return Ok(found.clone());
        }
        // SAFETY: EGL checks the handle, and never frees a display.
        let context = unsafe { gl::Context::new(display, 0) }?;
        others.push(context.clone());
        Ok(context)
    }
}

#[entry]
fn clGetGLContextInfoKHR(
    properties: In<cl_context_properties>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let mut group = ShareGroup::default();
    for &[name, value] in properties.properties().as_chunks().0 {
        let is_known = group.read(name, value)
            || (name == CL_CONTEXT_PLATFORM && value == Platform::handle().as_ptr() as isize);
        ensure!(
            is_known,
            CL_INVALID_VALUE,
            "property {name:#x} with value {value:#x} is not supported"
        );
    }
    let group = group.join()?;
    let group = group.ok_or_else(|| {
        error!(
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
            "properties names no OpenGL context"
        )
    })?;
    // Any device can share through the host.
    let all: Vec<&rt::Device> = rt::devices().iter().collect();
    let answer = match name {
        CL_DEVICES_FOR_GL_CONTEXT_KHR => Device::handles(&all),
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => {
            let own = all.iter().find(|device| group.is_on(device.caps().uuid));
            Device::handles(own.or(all.first()).copied().as_slice())
        }
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

fn wrap(context: Shared<Context>, flags: cl_mem_flags, object: gl::Object) -> Result<Handle<Mem>> {
    let shared = rt::GlMem::new(&context.inner, flags, object)?;
    Ok(Object::create(Mem {
        inner: shared.mem.clone(),
        parent: None,
        gl: Some(shared),
        context,
        properties: Vec::new(),
    }))
}

fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    source: gl::Source,
) -> Result<Handle<Mem>> {
    let context = context.share()?;
    let object = gl::Object::new(context.share_group()?, source)?;
    wrap(context, flags, object)
}

#[entry]
fn clCreateFromGLBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    name: u32,
) -> Result<Handle<Mem>> {
    create(context, flags, gl::Source::Buffer(name))
}

#[entry]
fn clCreateFromGLRenderbuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    name: u32,
) -> Result<Handle<Mem>> {
    create(context, flags, gl::Source::Renderbuffer(name))
}

#[entry]
fn clCreateFromGLTexture(
    context: Handle<Context>,
    flags: cl_mem_flags,
    target: u32,
    level: i32,
    name: u32,
) -> Result<Handle<Mem>> {
    create(
        context,
        flags,
        gl::Source::Texture {
            name,
            target,
            level,
        },
    )
}

#[entry]
fn clCreateFromGLTexture2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    target: u32,
    level: i32,
    name: u32,
) -> Result<Handle<Mem>> {
    let is_2d = matches!(target, GL_TEXTURE_2D | GL_TEXTURE_RECTANGLE)
        || GL_CUBE_MAP_FACES.contains(&target);
    ensure!(
        is_2d,
        CL_INVALID_VALUE,
        "texture_target {target:#x} is not that of a 2D image"
    );
    create(
        context,
        flags,
        gl::Source::Texture {
            name,
            target,
            level,
        },
    )
}

#[entry]
fn clCreateFromGLTexture3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    target: u32,
    level: i32,
    name: u32,
) -> Result<Handle<Mem>> {
    ensure!(
        target == GL_TEXTURE_3D,
        CL_INVALID_VALUE,
        "texture_target is not GL_TEXTURE_3D"
    );
    create(
        context,
        flags,
        gl::Source::Texture {
            name,
            target,
            level,
        },
    )
}

#[entry]
fn clCreateFromEGLImageKHR(
    context: Handle<Context>,
    display: Bytes,
    image: Bytes,
    flags: cl_mem_flags,
    properties: In<cl_egl_image_properties_khr>,
) -> Result<Handle<Mem>> {
    let context = context.share()?;
    ensure!(
        properties.optional().unwrap_or(0) == 0,
        CL_INVALID_VALUE,
        "properties is not empty"
    );
    let object = context.on_egl_display(display).and_then(|on_display| {
        // SAFETY: the specification asks for an image of the display.
        unsafe { gl::Object::of_egl_image(&on_display, image.address() as usize) }
    });
    wrap(context, flags, object.map_err(rt::Error::of_egl)?)
}

fn source(mem: &Mem) -> Option<gl::Source> {
    Some(mem.gl.as_ref()?.object().source)
}

#[entry]
fn clGetGLObjectInfo(
    mem: Handle<Mem>,
    kind_ret: Out<cl_gl_object_type>,
    name_ret: Out<u32>,
) -> Result<()> {
    let mem = mem.get()?;
    let (kind, name) = match (source(mem), mem.inner.image_info()) {
        (Some(gl::Source::Buffer(name)), _) => (CL_GL_OBJECT_BUFFER, name),
        (Some(gl::Source::Renderbuffer(name)), _) => (CL_GL_OBJECT_RENDERBUFFER, name),
        (Some(gl::Source::Texture { name, .. }), Some(info)) => {
            let kind = match info.desc.shape {
                ImageShape::D1 => CL_GL_OBJECT_TEXTURE1D,
                ImageShape::D1Buffer => CL_GL_OBJECT_TEXTURE_BUFFER,
                ImageShape::D1Array => CL_GL_OBJECT_TEXTURE1D_ARRAY,
                ImageShape::D2 => CL_GL_OBJECT_TEXTURE2D,
                ImageShape::D2Array => CL_GL_OBJECT_TEXTURE2D_ARRAY,
                ImageShape::D3 => CL_GL_OBJECT_TEXTURE3D,
            };
            (kind, name)
        }
        _ => {
            return Err(error!(
                CL_INVALID_GL_OBJECT,
                "memobj was not made from an OpenGL object"
            ));
        }
    };
    kind_ret.set(kind);
    name_ret.set(name);
    Ok(())
}

#[entry]
fn clGetGLTextureInfo(
    mem: Handle<Mem>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let Some(gl::Source::Texture { target, level, .. }) = source(mem.get()?) else {
        return Err(error!(
            CL_INVALID_GL_OBJECT,
            "memobj was not made from a texture"
        ));
    };
    ensure!(
        !value.is_null() || !size_ret.is_null(),
        CL_INVALID_VALUE,
        "param_value and param_value_size_ret are both NULL"
    );
    let answer = match name {
        CL_GL_TEXTURE_TARGET => uint(target),
        CL_GL_MIPMAP_LEVEL => uint(level as u32),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

/// Acquires or releases, as `kind` says.
fn hand_over(
    kind: cl_command_type,
    queue: Handle<Queue>,
    mems: List<Handle<Mem>>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let is_egl = matches!(
        kind,
        CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR | CL_COMMAND_RELEASE_EGL_OBJECTS_KHR
    );
    let request = Request::after_fences(queue, wait_list, event)?;
    let has_objects = mems.count() != 0;
    let mems = mems.checked("mem_objects")?;
    if !is_egl && has_objects {
        queue.get()?.context.share_group()?;
    }
    let mut objects = Vec::new();
    for mem in mems {
        match &mem.get()?.gl {
            Some(shared) if matches!(shared.object().source, gl::Source::EglImage) == is_egl => {
                objects.push(shared.clone())
            }
            _ if is_egl => {
                return Err(rt::Error::of_egl(gl::Error::Object(
                    "one of mem_objects was not made from an EGL image",
                )));
            }
            _ => {
                return Err(error!(
                    CL_INVALID_GL_OBJECT,
                    "one of mem_objects was not made from an OpenGL object"
                ));
            }
        }
    }
    let event = match kind {
        CL_COMMAND_ACQUIRE_GL_OBJECTS | CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR => {
            request.queue.acquire_gl(&objects, request.order())
        }
        _ => request.queue.release_gl(&objects, request.order()),
    };
    request.publish(kind, event?)
}

macro_rules! hand_over_entries {
    ($($name:ident = $kind:ident;)*) => {$(
        #[entry]
        fn $name(
            queue: Handle<Queue>,
            mems: List<Handle<Mem>>,
            wait_list: List<Handle<Event>>,
            event: NewEvent,
        ) -> Result<()> {
            hand_over($kind, queue, mems, wait_list, event)
        }
    )*};
}

hand_over_entries! {
    clEnqueueAcquireGLObjects = CL_COMMAND_ACQUIRE_GL_OBJECTS;
    clEnqueueReleaseGLObjects = CL_COMMAND_RELEASE_GL_OBJECTS;
    clEnqueueAcquireEGLObjectsKHR = CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR;
    clEnqueueReleaseEGLObjectsKHR = CL_COMMAND_RELEASE_EGL_OBJECTS_KHR;
}

/// The event of a fence that has been passed. The calls below wait for their fence, because the application may delete
/// it as soon as they return, and neither OpenGL nor EGL lets anyone else hold one.
fn passed_fence(context: Shared<Context>, kind: cl_command_type) -> Result<Handle<Event>> {
    let inner = rt::Event::user(&context.inner);
    inner.set_status(CL_COMPLETE)?;
    Ok(Object::create(Event {
        inner,
        source: Source::Fence(context, kind),
    }))
}

#[entry]
fn clCreateEventFromGLsyncKHR(context: Handle<Context>, sync: Bytes) -> Result<Handle<Event>> {
    let context = context.share()?;
    context
        .share_group()?
        .wait_for_fence(sync.address() as usize)?;
    passed_fence(context, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR)
}

#[entry]
fn clCreateEventFromEGLSyncKHR(
    context: Handle<Context>,
    sync: Bytes,
    display: Bytes,
) -> Result<Handle<Event>> {
    let context = context.share()?;
    // SAFETY: EGL checks both handles.
    let passed = unsafe {
        gl::wait_for_egl_fence(
            display.address() as *mut c_void,
            sync.address() as *mut c_void,
        )
    };
    passed.map_err(rt::Error::of_egl)?;
    passed_fence(context, CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR)
}
