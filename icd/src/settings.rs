//! `clSetSettingTUFF`, for applications that have no environment. `icd/packaging/tuff.h` declares it.

use crate::ffi::prelude::*;
use std::ffi::c_char;

/// It is no `#[entry]`, since those read the settings for tracing and logging.
#[unsafe(no_mangle)]
extern "C" fn clSetSettingTUFF(name: In<c_char>, value: In<c_char>) -> cl_int {
    let (Some(name), Some(value)) = (name.text(), value.text()) else {
        return CL_INVALID_VALUE;
    };
    match rt::settings::ALL
        .iter()
        .find(|setting| setting.name == name)
    {
        None => CL_INVALID_VALUE,
        Some(setting) if setting.set(value) => CL_SUCCESS,
        Some(_) => CL_INVALID_OPERATION,
    }
}
