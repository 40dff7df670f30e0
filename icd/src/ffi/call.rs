//! What surrounds every entry point: no panic gets past it, and every error is explained.

use super::handle::Handle;
use super::notifier::Notifier;
use super::pointer::Out;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tuff_core::cl::{CL_SUCCESS, cl_int};
use tuff_core::{self as rt, Result};

/// What a creating entry point gives.
pub(crate) trait Created {
    /// The pointer to return, and an error to report even so.
    fn into_parts(self) -> (*mut c_void, Result<()>);
}

impl<T> Created for Handle<T> {
    fn into_parts(self) -> (*mut c_void, Result<()>) {
        (self.as_ptr(), Ok(()))
    }
}

impl<T> Created for (Handle<T>, Result<()>) {
    fn into_parts(self) -> (*mut c_void, Result<()>) {
        (self.0.as_ptr(), self.1)
    }
}

impl Created for rt::HostMemory {
    fn into_parts(self) -> (*mut c_void, Result<()>) {
        (self.as_ptr().cast(), Ok(()))
    }
}

pub(crate) fn status(
    name: &'static str,
    notifier: impl FnOnce() -> Option<Notifier>,
    body: impl FnOnce() -> Result<()>,
) -> cl_int {
    if let Err(error) = rt::check_process()
        && !describes_the_platform(name)
    {
        return refuse_in_fork(name, notifier(), &error);
    }
    let start = rt::trace::is_on().then(rt::now);
    let result = catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|panic| Err(rt::Error::of_panic(&*panic)));
    if let Some(start) = start {
        trace(name, start, &result);
    }
    match result {
        Ok(()) => CL_SUCCESS,
        Err(error) => report(name, notifier(), &error),
    }
}

pub(crate) fn create<T: Created>(
    name: &'static str,
    notifier: impl FnOnce() -> Option<Notifier>,
    body: impl FnOnce() -> Result<T>,
    errcode_ret: Out<cl_int>,
) -> *mut c_void {
    let mut pointer = std::ptr::null_mut();
    errcode_ret.set(status(name, notifier, || {
        let result;
        (pointer, result) = body()?.into_parts();
        result
    }));
    pointer
}

/// These calls take no lock, and so work in the child of a fork.
#[cold]
fn describes_the_platform(name: &str) -> bool {
    ["clGetPlatform", "clIcdGetPlatform", "clGetDevice"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// A child's destructors may retain and release what it has inherited, which then does nothing.
#[cold]
fn refuse_in_fork(name: &str, notifier: Option<Notifier>, error: &rt::Error) -> cl_int {
    if name.starts_with("clRetain") || name.starts_with("clRelease") {
        CL_SUCCESS
    } else {
        report(name, notifier, error)
    }
}

#[cold]
fn trace(name: &str, start: u64, result: &Result<()>) {
    extern "C" fn finish() {
        rt::trace::finish();
    }
    static AT_EXIT: std::sync::Once = std::sync::Once::new();
    AT_EXIT.call_once(|| rt::os::at_exit(finish));
    rt::trace::call(
        name,
        start,
        &result
            .as_ref()
            .map_or_else(ToString::to_string, |()| "CL_SUCCESS".into()),
    );
}

#[cold]
fn report(name: &str, notifier: Option<Notifier>, error: &rt::Error) -> cl_int {
    let sentence = format!("{name}: {error}");
    rt::start_logging();
    log::warn!("{sentence}");
    if let Some(notifier) = notifier {
        notifier.tell(sentence);
    }
    error.code
}
