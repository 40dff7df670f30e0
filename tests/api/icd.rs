//! What a loader of `cl_khr_icd` 2.0 does with the driver, and the call for settings.

use crate::process::in_own_process;
use crate::raw::*;
use std::ffi::{CStr, c_char};

#[test]
fn a_loader_finds_functions_by_name_and_its_data_in_each_object() {
    if !in_own_process("icd::a_loader_finds_functions_by_name_and_its_data_in_each_object") {
        return;
    }
    let gpu = tuff();
    let platform = tuff_tests::platform().raw();
    // SAFETY: an object begins with two pointers, and the first leads to the dispatch table.
    let word = |object: *mut c_void, index| unsafe { *object.cast::<*mut c_void>().add(index) };
    assert_eq!(
        &word(word(platform, 0), 0).addr().to_be_bytes(),
        b"OPENCL31"
    );
    let find = |name: &CStr| -> *mut c_void {
        extended!(
            gpu,
            clIcdGetFunctionAddressForPlatformKHR(platform, name.as_ptr())
        )
    };
    // The table's second slot.
    assert_eq!(find(c"clGetPlatformInfo"), word(word(platform, 0), 1));
    assert!(!find(c"clUnloadCompiler").is_null() && !find(c"clMemFreeINTEL").is_null());
    assert!(find(c"clNoSuchFunction").is_null());

    // The system's loader may have set data of its own, and then needs it.
    let data = word(platform, 1).addr().max(8);
    let code: i32 = extended!(gpu, clIcdSetPlatformDispatchDataKHR(platform, data));
    let buffer = gpu.allocate::<u8>(1).unwrap();
    let objects = [platform, gpu.device().raw(), buffer.raw()];
    assert_eq!(
        (code, objects.map(|object| word(object, 1).addr())),
        (0, [data; 3])
    );
}

#[test]
fn a_setting_can_be_given_until_it_is_read() {
    if !in_own_process("icd::a_setting_can_be_given_until_it_is_read") {
        return;
    }
    type Set = unsafe extern "C" fn(*const c_char, *const c_char) -> i32;
    // SAFETY: the library asks nothing of a program that loads it.
    let library = unsafe { libloading::Library::new(tuff_tests::library()) }.unwrap();
    // SAFETY: this is the function's type, and it gets strings.
    let set = |name: &CStr, value: &CStr| unsafe {
        library.get::<Set>("clSetSettingTUFF").unwrap()(name.as_ptr(), value.as_ptr())
    };
    assert_eq!(set(c"TUFF_NO_SUCH", c"1"), CL_INVALID_VALUE);
    assert_eq!(set(c"TUFF_DEVICE_NAME", c"Chosen"), CL_SUCCESS);
    assert_eq!(tuff().device().name().unwrap(), "Chosen");
    assert_eq!(set(c"TUFF_DEVICE_TYPE", c"gpu"), CL_INVALID_OPERATION);
}
