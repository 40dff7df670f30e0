//! Contexts.

use crate::ffi::notifier::Notify;
use crate::ffi::pointer::distinct;
use crate::ffi::prelude::*;
use crate::objects::device::Device;
use crate::objects::platform::Platform;
use crate::objects::share_group::ShareGroup;
use parking_lot::Mutex;
use std::ffi::c_char;
use std::sync::Arc;

const MEMORY_INITIALIZE: cl_context_properties = CL_CONTEXT_MEMORY_INITIALIZE_KHR as _;
const PRINTF_CALLBACK: cl_context_properties = CL_PRINTF_CALLBACK_ARM as _;
const PRINTF_BUFFER_SIZE: cl_context_properties = CL_PRINTF_BUFFERSIZE_ARM as _;

/// `cl_arm_printf`'s. It takes the text, its length, and whether that is all there is.
type PrintCallback = extern "C" fn(*const c_char, usize, usize, UserData);

pub(crate) struct Context {
    pub inner: Arc<rt::Context>,
    pub shared: rt::SharedAllocations,
    pub notifier: Notifier,
    /// Tuff's own context among the application's OpenGL contexts.
    pub share_group: Option<Arc<gl::Context>>,
    /// One for each other EGL display whose images have been used.
    pub egl_contexts: Mutex<Vec<Arc<gl::Context>>>,
    properties: Vec<cl_context_properties>,
}

impl Kind for Context {
    const TAG: [u8; 8] = *b"context.";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_CONTEXT, "a context handle is not a live context")
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.notifier)
    }
}

pub(crate) fn create_context(
    properties: In<cl_context_properties>,
    devices: impl FnOnce() -> Result<Vec<&'static rt::Device>>,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<Context>> {
    let properties = properties.properties();
    let mut print = None;
    let mut zeroed = 0;
    let mut group = ShareGroup::default();
    let mut names_user_sync = false;
    for (name, value) in distinct(&properties)
        .ok_or_else(|| error!(CL_INVALID_PROPERTY, "properties repeats a name"))?
    {
        match name {
            CL_CONTEXT_PLATFORM if value == Platform::handle().as_ptr() as isize => {}
            CL_CONTEXT_PLATFORM => return Err(Platform::invalid()),
            MEMORY_INITIALIZE => zeroed = value as u64,
            CL_CONTEXT_INTEROP_USER_SYNC if value == 0 || value == 1 => names_user_sync = true,
            PRINTF_CALLBACK if value != 0 => {
                // SAFETY: the extension requires the value to be a function of this type.
                print = Some(unsafe { std::mem::transmute::<isize, PrintCallback>(value) });
            }
            // The extension lets a driver keep its own size. A launch that fills the buffer says so.
            PRINTF_BUFFER_SIZE => {}
            _ if group.read(name, value) => {}
            _ => {
                return Err(error!(
                    CL_INVALID_PROPERTY,
                    "property {name:#x} with value {value:#x} is not supported"
                ));
            }
        }
    }
    // Both callbacks get `user_data`.
    if print.is_none() {
        user_data.check_callback(&notify)?;
    }
    let inner = rt::Context::new(&devices()?)?;
    inner.zero_memory(zeroed)?;
    let share_group = group.join()?;
    ensure!(
        share_group.is_none() || !names_user_sync,
        CL_INVALID_PROPERTY,
        "sharing with OpenGL excludes CL_CONTEXT_INTEROP_USER_SYNC"
    );
    let notifier = Notifier { notify, user_data };
    if notify.is_some() {
        inner
            .on_failure(move |error| notifier.tell(format!("an enqueued command failed: {error}")));
    }
    if let Some(print) = print {
        inner.on_print(move |mut text| {
            let length = text.len();
            // Some callbacks take it for a C string.
            text.push(0);
            print(text.as_ptr().cast(), length, true.into(), user_data);
        });
    }
    Ok(Object::create(Context {
        shared: rt::SharedAllocations::new(&inner),
        inner,
        notifier,
        share_group,
        egl_contexts: Mutex::default(),
        properties,
    }))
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
        CL_CONTEXT_REFERENCE_COUNT => uint(context.references()),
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
