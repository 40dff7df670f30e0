//! An OpenGL ES context without a window, and calls to it.

use libloading::Library;
use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;

type Pointer = *mut c_void;

const EGL_NONE: i32 = 0x3038;
const EGL_CONTEXT_MAJOR_VERSION: i32 = 0x3098;
const EGL_PLATFORM_DEVICE_EXT: u32 = 0x313F;

/// Calls a function of EGL or OpenGL, which is unsafe. Each argument is cast to the type given.
macro_rules! call {
    ($egl:expr, $name:ident($($arg:expr => $type:ty),* $(,)?) $(-> $result:ty)?) => {
        std::mem::transmute::<*mut std::ffi::c_void, unsafe extern "system" fn($($type),*) $(-> $result)?>(
            $egl.function(stringify!($name)),
        )($($arg as $type),*)
    };
}

pub struct Egl {
    find: unsafe extern "system" fn(*const c_char) -> Pointer,
    pub display: Pointer,
    pub context: Pointer,
}

impl Egl {
    /// Makes a context on the first device that has one, and makes it current.
    pub fn new() -> Result<Self, Box<dyn std::error::Error>> {
        // SAFETY: the library is the system's EGL and stays loaded. Each call has the function's signature.
        unsafe {
            let library = Box::leak(Box::new(Library::new("libEGL.so.1")?));
            let mut egl = Egl {
                find: *library.get(b"eglGetProcAddress")?,
                display: null_mut(),
                context: null_mut(),
            };
            let mut devices = [null_mut(); 16];
            let mut count = 0;
            call!(egl, eglQueryDevicesEXT(
                16 => i32, devices.as_mut_ptr() => *mut Pointer, &mut count => *mut i32,
            ) -> u32);
            for &device in &devices[..count as usize] {
                egl.display = call!(egl, eglGetPlatformDisplayEXT(
                    EGL_PLATFORM_DEVICE_EXT => u32, device => Pointer, 0 => usize,
                ) -> Pointer);
                call!(egl, eglInitialize(egl.display => Pointer, 0 => usize, 0 => usize) -> u32);
                let attributes = [EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE];
                egl.context = call!(egl, eglCreateContext(
                    egl.display => Pointer, 0 => usize, 0 => usize, attributes.as_ptr() => *const i32,
                ) -> Pointer);
                if !egl.context.is_null() {
                    call!(egl, eglMakeCurrent(
                        egl.display => Pointer, 0 => usize, 0 => usize, egl.context => Pointer,
                    ) -> u32);
                    return Ok(egl);
                }
            }
        }
        Err("no EGL device has OpenGL ES 3".into())
    }

    pub fn function(&self, name: &str) -> Pointer {
        let text = CString::new(name).expect("a name has no NUL");
        // SAFETY: the name ends in NUL.
        let function = unsafe { (self.find)(text.as_ptr()) };
        assert!(!function.is_null(), "the driver lacks {name}");
        function
    }
}
