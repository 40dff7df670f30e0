//! Calls of any entry point, through the driver's dispatch table. Each caller passes live handles, and
//! pointers that are valid for its call.

use std::ffi::c_void;
use tuff_client::Context;
use tuff_client::sys::cl_icd::cl_icd_dispatch;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn dispatch(gpu: &Context) -> &cl_icd_dispatch {
    // SAFETY: under `cl_khr_icd` every object begins with the address of the table.
    unsafe { &**gpu.raw().cast::<*const cl_icd_dispatch>() }
}

pub fn check(call: &'static str, code: i32) -> Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(tuff_client::Error::Call { call, code }.into()),
    }
}

/// An object that is released when this is dropped.
pub struct Object {
    pub raw: *mut c_void,
    pub release: Option<unsafe extern "C" fn(*mut c_void) -> i32>,
}

impl Drop for Object {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: this is the reference that the object was made with.
            unsafe { release(self.raw) };
        }
    }
}

/// What an entry point returns.
macro_rules! invoke {
    ($gpu:expr, $name:ident($($arg:expr),* $(,)?)) => {{
        let function = $crate::raw::dispatch($gpu).$name.expect(stringify!($name));
        // SAFETY: see the module's comment.
        unsafe { function($($arg),*) }
    }};
}

/// Calls an entry point that returns its error code.
macro_rules! call {
    ($gpu:expr, $name:ident($($arg:expr),* $(,)?)) => {
        $crate::raw::check(stringify!($name), invoke!($gpu, $name($($arg),*)))
    };
}

/// Enqueues on the context's queue, with no wait list and no event.
macro_rules! enqueue {
    ($gpu:expr, $name:ident($($arg:expr),* $(,)?)) => {
        call!($gpu, $name($gpu.queue(), $($arg,)* 0, std::ptr::null(), std::ptr::null_mut()))
    };
}

/// Calls an entry point that returns a pointer, and its error code through a last argument.
macro_rules! pointer {
    ($gpu:expr, $name:ident($($arg:expr),* $(,)?)) => {{
        let mut code = 0;
        let pointer = invoke!($gpu, $name($($arg,)* &mut code));
        $crate::raw::check(stringify!($name), code).map(|()| pointer)
    }};
}

/// Makes an [`Object`], which the entry point `$release` will release.
macro_rules! create {
    ($gpu:expr, $release:ident, $($call:tt)*) => {
        pointer!($gpu, $($call)*).map(|raw| $crate::raw::Object {
            raw,
            release: $crate::raw::dispatch($gpu).$release,
        })
    };
}

/// The answer to a query whose size is that of `$type`.
macro_rules! info {
    ($gpu:expr, $type:ty, $name:ident($($arg:expr),* $(,)?)) => {{
        let mut value = <$type>::default();
        let to = (&raw mut value).cast();
        call!($gpu, $name($($arg,)* size_of::<$type>(), to, std::ptr::null_mut())).map(|()| value)
    }};
}

/// The answer to a query for a string.
macro_rules! text {
    ($gpu:expr, $name:ident($($arg:expr),* $(,)?)) => {{
        let mut size = 0;
        call!($gpu, $name($($arg,)* 0, std::ptr::null_mut(), &mut size)).and_then(|()| {
            let mut bytes = vec![0u8; size];
            call!($gpu, $name($($arg,)* size, bytes.as_mut_ptr().cast(), std::ptr::null_mut()))?;
            Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
        })
    }};
}

/// Calls an extension's function. Every argument is as wide as a pointer, which a narrower one may be too.
macro_rules! extended {
    ($gpu:expr, $name:ident($($arg:expr),* $(,)?)) => {
        // SAFETY: see the module's comment.
        unsafe { tuff_client::extension!($gpu.device(), $name($($arg => usize),*)) }
    };
}
