//! The clock of an NVIDIA GPU, from the management library that comes with the vendor's driver.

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

pub fn clock_mhz([domain, bus, device, function]: [u32; 4]) -> Option<u32> {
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
        let max_clock = library.get::<MaxClock>(c"nvmlDeviceGetMaxClockInfo").ok()?;
        if start() != SUCCESS {
            return None;
        }
        let mut handle = std::ptr::null_mut();
        let mut clock = 0;
        let is_known = find(address.as_ptr(), &mut handle) == SUCCESS
            && max_clock(handle, MULTIPROCESSOR_CLOCK, &mut clock) == SUCCESS;
        stop();
        is_known.then_some(clock)
    }
}
