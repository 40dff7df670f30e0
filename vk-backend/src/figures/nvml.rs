//! Facts of an NVIDIA GPU, from the management library that comes with the vendor's driver.

use crate::process::exit;
use libloading::Library;
use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;

const SUCCESS: c_int = 0;
const MULTIPROCESSOR_CLOCK: c_int = 1;

type Handle = *mut c_void;
type Plain = unsafe extern "C" fn() -> c_int;
type Find = unsafe extern "C" fn(*const c_char, *mut Handle) -> c_int;
type MaxClock = unsafe extern "C" fn(Handle, c_int, *mut c_uint) -> c_int;
type Capability = unsafe extern "C" fn(Handle, *mut c_int, *mut c_int) -> c_int;

pub fn clock_mhz(address: [u32; 4]) -> Option<u32> {
    // SAFETY: the type is that of NVML's header, and the handle is live.
    ask(address, |library, handle| unsafe {
        let max_clock = library.get::<MaxClock>(c"nvmlDeviceGetMaxClockInfo").ok()?;
        let mut clock = 0;
        (max_clock(handle, MULTIPROCESSOR_CLOCK, &mut clock) == SUCCESS).then_some(clock)
    })
}

pub fn compute_capability(address: [u32; 4]) -> Option<[u32; 2]> {
    // SAFETY: the type is that of NVML's header, and the handle is live.
    ask(address, |library, handle| unsafe {
        let capability = library
            .get::<Capability>(c"nvmlDeviceGetCudaComputeCapability")
            .ok()?;
        let mut major = 0;
        let mut minor = 0;
        (capability(handle, &mut major, &mut minor) == SUCCESS)
            .then_some([major as u32, minor as u32])
    })
}

fn ask<T>(
    [domain, bus, device, function]: [u32; 4],
    question: impl FnOnce(&Library, Handle) -> Option<T>,
) -> Option<T> {
    if exit::refusal().is_some() {
        return None;
    }
    let address = CString::new(format!("{domain:08x}:{bus:02x}:{device:02x}.{function:x}")).ok()?;
    // SAFETY: the types are those of NVML's header, and the library is never unloaded. It counts its users, so
    // shutting it down leaves the application's own use of it alone.
    unsafe {
        let library = ManuallyDrop::new(Library::new("libnvidia-ml.so.1").ok()?);
        let start = library.get::<Plain>(c"nvmlInit_v2").ok()?;
        let stop = library.get::<Plain>(c"nvmlShutdown").ok()?;
        let find = library
            .get::<Find>(c"nvmlDeviceGetHandleByPciBusId_v2")
            .ok()?;
        if start() != SUCCESS {
            return None;
        }
        let mut handle = std::ptr::null_mut();
        let is_found = find(address.as_ptr(), &mut handle) == SUCCESS;
        let answer = is_found.then(|| question(&library, handle));
        stop();
        answer?
    }
}
