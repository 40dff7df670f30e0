//! Contexts.

use crate::platform::Platform;
use crate::prelude::*;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

type Notify = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

pub(crate) struct Context {
    pub inner: Arc<rt::Context>,
    /// The shared allocations that have not been freed, by pointer.
    pub shared: Mutex<HashMap<u64, Arc<rt::Mem>>>,
    properties: Vec<cl_context_properties>,
    notify: Notify,
    user_data: UserData,
}

impl Kind for Context {
    const TAG: [u8; 8] = *b"context.";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_CONTEXT, "a context handle is not a live context")
    }

    fn context(&self) -> Option<&Context> {
        Some(self)
    }
}

impl Context {
    pub fn notify(&self, sentence: String) {
        tell(self.notify, self.user_data, sentence);
    }
}

fn tell(notify: Notify, user_data: UserData, sentence: String) {
    if let Some(notify) = notify {
        let sentence = sentence + "\0";
        notify(sentence.as_ptr().cast(), std::ptr::null(), 0, user_data);
    }
}

fn create(
    properties: In<cl_context_properties>,
    devices: impl FnOnce() -> Result<Vec<&'static rt::Device>>,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<Context>> {
    let properties = properties.properties();
    for (name, value) in crate::pointer::distinct(&properties)
        .ok_or_else(|| error!(CL_INVALID_PROPERTY, "properties repeats a name"))?
    {
        match name {
            CL_CONTEXT_PLATFORM if value == Platform::handle().as_ptr() as isize => {}
            CL_CONTEXT_PLATFORM => return Err(Platform::invalid()),
            CL_CONTEXT_INTEROP_USER_SYNC if value == 0 || value == 1 => {}
            _ => {
                return Err(error!(
                    CL_INVALID_PROPERTY,
                    "property {name:#x} with value {value:#x} is not supported"
                ));
            }
        }
    }
    user_data.check_callback(&notify)?;
    let inner = rt::Context::new(&devices()?)?;
    if notify.is_some() {
        inner.on_failure(move |error| {
            tell(
                notify,
                user_data,
                format!("an enqueued command failed: {error}"),
            )
        });
    }
    Ok(Object::create(Context {
        inner,
        shared: Mutex::default(),
        properties,
        notify,
        user_data,
    }))
}

#[entry]
fn clCreateContext(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<Context>> {
    create(
        properties,
        || Device::list(count, devices),
        notify,
        user_data,
    )
}

#[entry]
fn clCreateContextFromType(
    properties: In<cl_context_properties>,
    kind: cl_device_type,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<Context>> {
    create(properties, || Device::of_type(kind), notify, user_data)
}

#[entry]
fn clRetainContext(context: Handle<Context>) -> Result<()> {
    context.retain()
}

#[entry]
fn clReleaseContext(context: Handle<Context>) -> Result<()> {
    context.release()
}

#[entry]
fn clGetContextInfo(
    context: Handle<Context>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let context = context.get()?;
    let answer = match name {
        CL_CONTEXT_REFERENCE_COUNT => context.references(),
        CL_CONTEXT_NUM_DEVICES => uint(context.inner.devices().len() as u32),
        CL_CONTEXT_DEVICES => Device::handles(context.inner.devices()),
        CL_CONTEXT_PROPERTIES => list(
            context
                .properties
                .iter()
                .map(|&word| size(word as usize as u64)),
        ),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clSetContextDestructorCallback(
    context: Handle<Context>,
    notify: Option<extern "C" fn(Handle<Context>, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let inner = &context.get()?.inner;
    let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is NULL"))?;
    inner.on_destroy(Box::new(move || notify(context, user_data)));
    Ok(())
}
