//! The OpenGL side of the tests of sharing: contexts without a window, and brief calls.

use crate::raw::*;
use libloading::Library;
use std::ffi::{CString, c_char};
use std::sync::LazyLock;
use tuff_tests::Context;

pub const EGL_NONE: i32 = 0x3038;
pub const OPENGL_ES: u32 = 0x30A0;
pub const OPENGL: u32 = 0x30A2;
const EGL_CONTEXT_MAJOR_VERSION: i32 = 0x3098;
const EGL_PLATFORM_DEVICE: u32 = 0x313F;

/// Calls a function of OpenGL, EGL, GLX or Xlib. Every argument is as wide as a pointer, which a narrower one may be
/// too, and so is the result.
macro_rules! gl {
    ($name:ident($($arg:expr),* $(,)?)) => {{
        let function = crate::opengl::function(stringify!($name));
        // SAFETY: every test passes pointers that are valid for its call.
        unsafe {
            let function = std::mem::transmute::<usize, unsafe extern "C" fn($(gl!(@word $arg)),*) -> usize>(function);
            function($($arg as usize),*)
        }
    }};
    (@word $arg:expr) => { usize };
}

/// The name from a `glGen` function.
macro_rules! generate {
    ($name:ident) => {{
        let mut name = 0u32;
        gl!($name(1, &raw mut name));
        name
    }};
}

pub fn function(name: &str) -> usize {
    // SAFETY: these are the system's libraries.
    static LIBRARIES: LazyLock<[Library; 3]> = LazyLock::new(|| unsafe {
        ["libEGL.so.1", "libGLX.so.0", "libX11.so.6"].map(|name| Library::new(name).expect(name))
    });
    // SAFETY: the symbols have these types.
    unsafe {
        if let Some(symbol) = LIBRARIES
            .iter()
            .find_map(|library| library.get::<usize>(name.as_bytes()).ok())
        {
            return *symbol;
        }
        let find =
            LIBRARIES[0].get::<unsafe extern "C" fn(*const c_char) -> usize>(b"eglGetProcAddress");
        find.unwrap()(CString::new(name).unwrap().as_ptr())
    }
}

pub fn display() -> usize {
    static DISPLAY: LazyLock<usize> = LazyLock::new(|| {
        // It sets up the environment, which no other thread may read meanwhile.
        tuff_tests::platform();
        let mut devices = [0usize; 16];
        let mut count = 0u32;
        gl!(eglQueryDevicesEXT(16, devices.as_mut_ptr(), &raw mut count));
        let mut displays = devices[..count as usize]
            .iter()
            .map(|&device| gl!(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE, device, 0)));
        displays
            .find(|&display| gl!(eglInitialize(display, 0, 0)) as u32 != 0)
            .expect("an EGL device")
    });
    *DISPLAY
}

/// A context that is current on the test's thread.
pub struct Egl(pub usize);

impl Egl {
    pub fn new(api: u32) -> Self {
        let display = display();
        gl!(eglBindAPI(api));
        let context = gl!(eglCreateContext(
            display,
            0,
            0,
            [EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE].as_ptr()
        ));
        assert_ne!(context, 0);
        gl!(eglMakeCurrent(display, 0, 0, context));
        gl!(glPixelStorei(GL_PACK_ALIGNMENT, 1));
        gl!(glPixelStorei(GL_UNPACK_ALIGNMENT, 1));
        Egl(context)
    }

    pub fn properties(&self) -> [isize; 4] {
        [
            CL_GL_CONTEXT_KHR,
            self.0 as isize,
            CL_EGL_DISPLAY_KHR,
            display() as isize,
        ]
    }

    pub fn share(&self) -> Context {
        context(&self.properties()).unwrap()
    }
}

impl Drop for Egl {
    fn drop(&mut self) {
        let error = gl!(glGetError()) as u32;
        gl!(eglMakeCurrent(display(), 0, 0, 0));
        gl!(eglDestroyContext(display(), self.0));
        gl!(eglReleaseThread());
        tuff_tests::check_validation();
        assert!(
            error == GL_NO_ERROR || std::thread::panicking(),
            "OpenGL's error {error:#x}"
        );
    }
}

/// A context with these properties, or the error code.
pub fn context(properties: &[isize]) -> Result<Context, i32> {
    let device = tuff_tests::platform().first_device().unwrap();
    // SAFETY: each test keeps its OpenGL context for longer.
    unsafe { Context::with_properties(device, properties) }.map_err(|error| match error {
        tuff_tests::Error::Call { code, .. } => code,
        _ => panic!("{error}"),
    })
}

pub const GL_NO_ERROR: u32 = 0;
pub const GL_ARRAY_BUFFER: u32 = 0x8892;
pub const GL_ARRAY_BUFFER_BINDING: u32 = 0x8894;
pub const GL_STATIC_DRAW: u32 = 0x88E4;
pub const GL_MAP_READ_BIT: u32 = 0x0001;
pub const GL_TEXTURE_1D: u32 = 0x0DE0;
pub const GL_TEXTURE_1D_ARRAY: u32 = 0x8C18;
pub const GL_TEXTURE_2D: u32 = 0x0DE1;
pub const GL_TEXTURE_2D_ARRAY: u32 = 0x8C1A;
pub const GL_TEXTURE_3D: u32 = 0x806F;
pub const GL_TEXTURE_RECTANGLE: u32 = 0x84F5;
pub const GL_TEXTURE_BUFFER: u32 = 0x8C2A;
pub const GL_TEXTURE_CUBE_MAP: u32 = 0x8513;
pub const GL_TEXTURE_CUBE_MAP_NEGATIVE_Y: u32 = 0x8518;
pub const GL_TEXTURE_BINDING_2D: u32 = 0x8069;
pub const GL_TEXTURE_MIN_FILTER: u32 = 0x2801;
pub const GL_NEAREST: u32 = 0x2600;
pub const GL_PACK_ALIGNMENT: u32 = 0x0D05;
pub const GL_UNPACK_ALIGNMENT: u32 = 0x0CF5;
pub const GL_RENDERBUFFER: u32 = 0x8D41;
pub const GL_FRAMEBUFFER: u32 = 0x8D40;
pub const GL_COLOR_ATTACHMENT0: u32 = 0x8CE0;
pub const GL_DEPTH_ATTACHMENT: u32 = 0x8D00;
pub const GL_COLOR: u32 = 0x1800;
pub const GL_DEPTH: u32 = 0x1801;
pub const GL_SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
pub const GL_INVALID_ENUM: u32 = 0x0500;

pub const GL_RED: u32 = 0x1903;
pub const GL_RG: u32 = 0x8227;
pub const GL_RGBA: u32 = 0x1908;
pub const GL_RED_INTEGER: u32 = 0x8D94;
pub const GL_RG_INTEGER: u32 = 0x8228;
pub const GL_RGBA_INTEGER: u32 = 0x8D99;
pub const GL_DEPTH_COMPONENT: u32 = 0x1902;
pub const GL_DEPTH_STENCIL: u32 = 0x84F9;
pub const GL_BYTE: u32 = 0x1400;
pub const GL_UNSIGNED_BYTE: u32 = 0x1401;
pub const GL_SHORT: u32 = 0x1402;
pub const GL_UNSIGNED_SHORT: u32 = 0x1403;
pub const GL_INT: u32 = 0x1404;
pub const GL_UNSIGNED_INT: u32 = 0x1405;
pub const GL_HALF_FLOAT: u32 = 0x140B;
pub const GL_FLOAT: u32 = 0x1406;
pub const GL_UNSIGNED_INT_24_8: u32 = 0x84FA;
pub const GL_FLOAT_32_UNSIGNED_INT_24_8_REV: u32 = 0x8DAD;

pub const GL_R8: u32 = 0x8229;
pub const GL_RG8_SNORM: u32 = 0x8F95;
pub const GL_RGBA8: u32 = 0x8058;
pub const GL_RGBA8I: u32 = 0x8D8E;
pub const GL_R16UI: u32 = 0x8234;
pub const GL_RG16: u32 = 0x822C;
pub const GL_RGBA16_SNORM: u32 = 0x8F9B;
pub const GL_RG16F: u32 = 0x822F;
pub const GL_RG32I: u32 = 0x823B;
pub const GL_R32UI: u32 = 0x8236;
pub const GL_RGBA32F: u32 = 0x8814;
pub const GL_RGB565: u32 = 0x8D62;
pub const GL_SRGB8_ALPHA8: u32 = 0x8C43;
pub const GL_DEPTH_COMPONENT16: u32 = 0x81A5;
pub const GL_DEPTH_COMPONENT32F: u32 = 0x8CAC;
pub const GL_DEPTH24_STENCIL8: u32 = 0x88F0;
pub const GL_DEPTH32F_STENCIL8: u32 = 0x8CAD;
