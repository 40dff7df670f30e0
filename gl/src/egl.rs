//! Contexts and fences of EGL.

use crate::error::{Error, Result, require};
use crate::functions::{self, Pointer};
use crate::opengl::{Gl, output};
use crate::os;
use std::ffi::c_char;
use std::ptr::null_mut;
use std::sync::LazyLock;

const NONE: i32 = 0x3038;
const VERSION: i32 = 0x3054;
const CONFIG_ID: i32 = 0x3028;
const SURFACE_TYPE: i32 = 0x3033;
const RENDERABLE_TYPE: i32 = 0x3040;
const OPENGL_ES3_BIT: i32 = 0x40;
const OPENGL_ES_API: i32 = 0x30A0;
const CONTEXT_CLIENT_TYPE: i32 = 0x3097;
const CONTEXT_MAJOR_VERSION: i32 = 0x3098;
const CONTEXT_MINOR_VERSION: i32 = 0x30FB;
const CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY: i32 = 0x31BD;
const CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT: i32 = 0x3138;
const LOSE_CONTEXT_ON_RESET: i32 = 0x31BF;
const SYNC_TYPE: i32 = 0x30F7;
const SYNC_FENCE: i32 = 0x30F9;
const SYNC_FLUSH_COMMANDS_BIT: i32 = 1;
const CONDITION_SATISFIED: i32 = 0x30F6;
const FOREVER: u64 = u64::MAX;

functions! {
    Functions, "egl":
    GetProcAddress(name: *const c_char) -> Pointer;
    QueryString(display: Pointer, name: i32) -> *const c_char;
    QueryContext(display: Pointer, context: Pointer, name: i32, value: &mut i32) -> u32;
    ChooseConfig(display: Pointer, wishes: *const i32, config: &mut Pointer, room: i32, count: &mut i32) -> u32;
    BindAPI(api: i32) -> u32;
    CreateContext(display: Pointer, config: Pointer, share: Pointer, attributes: *const i32) -> Pointer;
    DestroyContext(display: Pointer, context: Pointer) -> u32;
    MakeCurrent(display: Pointer, draw: Pointer, read: Pointer, context: Pointer) -> u32;
    GetCurrentContext() -> Pointer;
    ReleaseThread() -> u32;
}

functions! {
    Fences, "egl":
    GetSyncAttribKHR(display: Pointer, sync: Pointer, name: i32, value: &mut i32) -> u32;
    ClientWaitSyncKHR(display: Pointer, sync: Pointer, flags: i32, nanoseconds: u64) -> i32;
}

pub(crate) struct Egl {
    functions: Functions,
    fences: Fences,
    pub gl: Gl,
}

impl Egl {
    pub fn get() -> Result<&'static Self> {
        static EGL: LazyLock<Option<Egl>> = LazyLock::new(|| {
            let functions = Functions::load(&functions::open(os::EGL)?);
            // SAFETY: the name ends in NUL.
            let find = |name: &std::ffi::CStr| unsafe { functions.GetProcAddress(name.as_ptr()) };
            Some(Egl {
                fences: Fences::load(&find),
                gl: Gl::load(&find),
                functions,
            })
        });
        EGL.as_ref()
            .ok_or(Error::Unsupported("this system has no EGL"))
    }

    pub fn has_current_context(&self) -> bool {
        // SAFETY: it asks only about the calling thread.
        !unsafe { self.functions.GetCurrentContext() }.is_null()
    }

    /// Makes a context, and makes it current. With a null `share` it is one of OpenGL ES, in a group of its own.
    ///
    /// # Safety
    /// The handles must be EGL's, or ones that it can tell are not.
    pub unsafe fn enter(&self, display: Pointer, share: Pointer) -> Result<Pointer> {
        let egl = &self.functions;
        // SAFETY: the caller's promise. Each list ends in `NONE`.
        unsafe {
            let is_display = !egl.QueryString(display, VERSION).is_null();
            require(
                is_display,
                Error::Context("the display is not an initialised EGLDisplay"),
            )?;
            let mut api = OPENGL_ES_API;
            let mut wishes = [RENDERABLE_TYPE, OPENGL_ES3_BIT, SURFACE_TYPE, 0, NONE];
            if !share.is_null() {
                let is_context =
                    egl.QueryContext(display, share, CONTEXT_CLIENT_TYPE, &mut api) != 0;
                require(
                    is_context,
                    Error::Context("the context is not an EGLContext of the display"),
                )?;
                wishes[0] = CONFIG_ID;
                egl.QueryContext(display, share, CONFIG_ID, &mut wishes[1]);
            }
            // A context that was made without a configuration matches none, and ours then has none either.
            let mut config = null_mut();
            egl.ChooseConfig(display, wishes.as_ptr(), &mut config, 1, &mut 0);
            egl.BindAPI(api);
            let (minor, strategy) = match api {
                OPENGL_ES_API => (1, CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT),
                _ => (2, CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY),
            };
            // The contexts of a group must agree on what a reset does, and EGL does not tell.
            for end in [NONE, strategy] {
                let attributes = [
                    CONTEXT_MAJOR_VERSION,
                    3,
                    CONTEXT_MINOR_VERSION,
                    minor,
                    end,
                    LOSE_CONTEXT_ON_RESET,
                    NONE,
                ];
                let context = egl.CreateContext(display, config, share, attributes.as_ptr());
                if context.is_null() {
                    continue;
                }
                if egl.MakeCurrent(display, null_mut(), null_mut(), context) != 0 {
                    return Ok(context);
                }
                self.leave(display, context);
            }
        }
        Err(Error::Context(
            "EGL gives no context of OpenGL 3.2 or OpenGL ES 3.1 that needs no surface",
        ))
    }

    /// # Safety
    /// `context` must be from [`Self::enter`] on this thread.
    pub unsafe fn leave(&self, display: Pointer, context: Pointer) {
        // SAFETY: the caller's promise.
        unsafe {
            self.functions
                .MakeCurrent(display, null_mut(), null_mut(), null_mut());
            self.functions.DestroyContext(display, context);
            self.functions.ReleaseThread();
        }
    }
}

/// Returns when the fence has been passed.
///
/// # Safety
/// The handles must be EGL's, or ones that it can tell are not.
pub unsafe fn wait_for_egl_fence(display: Pointer, sync: Pointer) -> Result<()> {
    let fences = &Egl::get()?.fences;
    // SAFETY: the caller's promise.
    let has_passed = unsafe {
        output(|kind| _ = fences.GetSyncAttribKHR(display, sync, SYNC_TYPE, kind)) == SYNC_FENCE
            && fences.ClientWaitSyncKHR(display, sync, SYNC_FLUSH_COMMANDS_BIT, FOREVER)
                == CONDITION_SATISFIED
    };
    require(
        has_passed,
        Error::Object("sync is not a fence of the display"),
    )
}
