//! Contexts of GLX.

use crate::error::{Error, Result, require};
use crate::functions::{self, Pointer};
use crate::opengl::Gl;
use crate::os;
use parking_lot::Mutex;
use std::ffi::{c_char, c_ulong};
use std::sync::LazyLock;

const SCREEN: i32 = 0x800C;
const CONTEXT_MAJOR_VERSION: i32 = 0x2091;
const CONTEXT_MINOR_VERSION: i32 = 0x2092;
const CONTEXT_RESET_NOTIFICATION_STRATEGY: i32 = 0x8256;
const LOSE_CONTEXT_ON_RESET: i32 = 0x8252;

type ErrorHandler = Option<extern "C" fn(display: Pointer, event: Pointer) -> i32>;

functions! {
    Xlib, "X":
    Sync(display: Pointer, discard: i32) -> i32;
    SetErrorHandler(handler: ErrorHandler) -> ErrorHandler;
    Free(memory: *const Pointer) -> i32;
}

functions! {
    Functions, "glX":
    GetProcAddressARB(name: *const c_char) -> Pointer;
    QueryContext(display: Pointer, context: Pointer, name: i32, value: &mut i32) -> i32;
    ChooseFBConfig(display: Pointer, screen: i32, wishes: &i32, count: &mut i32) -> *const Pointer;
    DestroyContext(display: Pointer, context: Pointer);
    MakeContextCurrent(display: Pointer, draw: c_ulong, read: c_ulong, context: Pointer) -> i32;
    GetCurrentContext() -> Pointer;
}

functions! {
    Extensions, "glX":
    CreateContextAttribsARB(display: Pointer, config: Pointer, share: Pointer, direct: i32, attributes: *const i32)
        -> Pointer;
}

pub(crate) struct Glx {
    xlib: Xlib,
    functions: Functions,
    extensions: Extensions,
    pub gl: Gl,
}

impl Glx {
    pub fn get() -> Result<&'static Self> {
        static GLX: LazyLock<Option<Glx>> = LazyLock::new(|| {
            let xlib = Xlib::load(&functions::open(os::XLIB)?);
            let functions = Functions::load(&functions::open(os::GLX)?);
            // SAFETY: the name ends in NUL.
            let find =
                |name: &std::ffi::CStr| unsafe { functions.GetProcAddressARB(name.as_ptr()) };
            Some(Glx {
                xlib,
                extensions: Extensions::load(&find),
                gl: Gl::load(&find),
                functions,
            })
        });
        GLX.as_ref()
            .ok_or(Error::Unsupported("this system has no GLX"))
    }

    pub fn has_current_context(&self) -> bool {
        // SAFETY: it asks only about the calling thread.
        !unsafe { self.functions.GetCurrentContext() }.is_null()
    }

    /// Makes a context in the group of `share`, and makes it current.
    ///
    /// # Safety
    /// `display` must be open, and in use by no other thread unless Xlib locks it.
    pub unsafe fn enter(&self, display: Pointer, share: Pointer) -> Result<Pointer> {
        // GLX reports a failure as an X error too, and Xlib's own handler for those ends the process.
        extern "C" fn ignore(_: Pointer, _: Pointer) -> i32 {
            0
        }
        static HANDLER: Mutex<()> = Mutex::new(());
        let _handler = HANDLER.lock();
        // SAFETY: the caller's promise. The application's earlier errors still go to its own handler.
        unsafe {
            self.xlib.Sync(display, 0);
            let handler = self.xlib.SetErrorHandler(Some(ignore));
            let context = self.create(display, share);
            self.xlib.Sync(display, 0);
            self.xlib.SetErrorHandler(handler);
            context
        }
    }

    unsafe fn create(&self, display: Pointer, share: Pointer) -> Result<Pointer> {
        const REFUSED: Error =
            Error::Context("GLX gives no context of OpenGL 3.2 in the same group");
        let glx = &self.functions;
        // SAFETY: as for `enter`. Each list ends in 0.
        unsafe {
            let mut screen = -1;
            glx.QueryContext(display, share, SCREEN, &mut screen);
            require(
                screen >= 0,
                Error::Context("the context is not a GLXContext of the display"),
            )?;
            let configs = glx.ChooseFBConfig(display, screen, &0, &mut 0);
            let config = *configs.as_ref().ok_or(REFUSED)?;
            self.xlib.Free(configs);
            // The contexts of a group must agree on what a reset does, and GLX does not tell.
            for end in [0, CONTEXT_RESET_NOTIFICATION_STRATEGY] {
                let attributes = [
                    CONTEXT_MAJOR_VERSION,
                    3,
                    CONTEXT_MINOR_VERSION,
                    2,
                    end,
                    LOSE_CONTEXT_ON_RESET,
                    0,
                ];
                let context = self.extensions.CreateContextAttribsARB(
                    display,
                    config,
                    share,
                    1,
                    attributes.as_ptr(),
                );
                if context.is_null() {
                    continue;
                }
                if glx.MakeContextCurrent(display, 0, 0, context) != 0 {
                    return Ok(context);
                }
                glx.DestroyContext(display, context);
            }
        }
        Err(REFUSED)
    }

    /// # Safety
    /// `context` must be from [`Self::enter`] on this thread, whose rule for `display` holds here too.
    pub unsafe fn leave(&self, display: Pointer, context: Pointer) {
        // SAFETY: the caller's promise.
        unsafe {
            self.functions
                .MakeContextCurrent(display, 0, 0, std::ptr::null_mut());
            self.functions.DestroyContext(display, context);
        }
    }
}
