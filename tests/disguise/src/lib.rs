//! A Vulkan driver that passes every call to lavapipe, but shows the kind, memory types and queues of a GPU.
//!
//! `DISGUISED_DRIVER` names lavapipe's library, and `DISGUISE` a row of `gpus.rs`. It lies below the validation layer,
//! which therefore checks Tuff against the disguise.

use ash::vk;
use libloading::Library;
use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::{LazyLock, Mutex};

type Function = unsafe extern "system" fn();

/// Defines replacements for Vulkan's functions, and `replacement` to find them. In a body, the name before the
/// function's stands for lavapipe's own.
macro_rules! intercept {
    ($($real:ident = $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        pub fn replacement(name: &str) -> Option<crate::Function> {
            $(if name == stringify!($name) {
                type Own = unsafe extern "system" fn($($type),*) $(-> $result)?;
                unsafe extern "system" fn own($($arg: $type),*) $(-> $result)? {
                    // SAFETY: lavapipe's function has the same type, and the caller keeps Vulkan's rules.
                    unsafe {
                        let $real = std::mem::transmute::<crate::Function, Own>(crate::real(stringify!($name)));
                        $body
                    }
                }
                // SAFETY: the loader gives it its type again.
                return Some(unsafe { std::mem::transmute::<Own, crate::Function>(own) });
            })*
            None
        }
    };
}

mod device;
mod gpus;
mod memory;
mod queues;

static DRIVER: LazyLock<Library> = LazyLock::new(|| {
    let path = std::env::var_os("DISGUISED_DRIVER").expect("DISGUISED_DRIVER is set");
    // SAFETY: it is a Vulkan driver, which the loader would load likewise.
    unsafe { Library::new(path) }.expect("the driver loads")
});

/// lavapipe's functions that have been replaced, by name.
static REAL: LazyLock<Mutex<HashMap<String, Function>>> = LazyLock::new(Mutex::default);

fn real(name: &str) -> Function {
    REAL.lock().unwrap()[name]
}

/// What to give the loader for a function that lavapipe has `found`.
fn choose(name: &CStr, found: Option<Function>) -> Option<Function> {
    let name = name.to_str().ok()?.trim_end_matches("KHR");
    let Some(own) = [
        device::replacement,
        memory::replacement,
        queues::replacement,
    ]
    .iter()
    .find_map(|find| find(name)) else {
        return found;
    };
    REAL.lock().unwrap().entry(name.into()).or_insert(found?);
    Some(own)
}

/// # Safety
/// As for the loader's interface.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(
    version: *mut u32,
) -> vk::Result {
    type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
    // SAFETY: the driver's function has this type.
    unsafe {
        DRIVER
            .get::<Negotiate>(c"vk_icdNegotiateLoaderICDInterfaceVersion")
            .unwrap()(version)
    }
}

/// # Safety
/// As for the loader's interface.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the driver's function has this type, and the name is a C string.
    unsafe {
        let find = DRIVER
            .get::<vk::PFN_vkGetInstanceProcAddr>(c"vk_icdGetInstanceProcAddr")
            .unwrap();
        choose(CStr::from_ptr(name), find(instance, name))
    }
}

/// Without it, the loader takes each function that it does not know for a device's.
///
/// # Safety
/// As for the loader's interface.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the driver's function has this type.
    unsafe {
        let find = DRIVER.get::<vk::PFN_vkGetInstanceProcAddr>(c"vk_icdGetPhysicalDeviceProcAddr");
        find.ok()?(instance, name)
    }
}
