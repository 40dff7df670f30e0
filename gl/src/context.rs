//! Tuff's own OpenGL context, and the thread on which it is current.

use crate::egl::Egl;
use crate::error::{Error, Result, require};
use crate::functions::Pointer;
use crate::glx::Glx;
use crate::opengl::*;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use tuff_vk_backend::BackgroundWork;

/// A main thread's, since the driver may run its compiler.
const STACK_BYTES: usize = 8 << 20;
/// A wait for a fence lets other work use the context this often.
const WAIT_NANOSECONDS: u64 = 10_000_000;

/// The address of an `EGLDisplay`, or of Xlib's `Display`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Display {
    Egl(usize),
    Glx(usize),
}

#[derive(Clone, Copy)]
enum WindowSystem {
    Egl(&'static Egl),
    Glx(&'static Glx),
}

/// What tells whether a Vulkan device's memory can be imported.
#[derive(Default)]
struct Identity {
    device: [u8; 16],
    driver: [u8; 16],
    imports_memory: bool,
}

pub struct Context {
    /// Its one thread has the context current.
    thread: ManuallyDrop<ThreadPool>,
    system: WindowSystem,
    gl: &'static Gl,
    display: Display,
    /// The context's address. It is 0 until there is one.
    handle: usize,
    pub(crate) is_es: bool,
    pub(crate) has_egl_images: bool,
    identity: Identity,
}

impl Context {
    /// A context in the share group of the context at `share`. On an EGL display, 0 gives it a group of its own.
    ///
    /// # Safety
    /// The handles must be valid, or ones that the window system can tell are not. The display must outlive the value.
    pub unsafe fn new(display: Display, share: usize) -> Result<Arc<Self>> {
        let (system, gl) = match display {
            Display::Egl(_) => Egl::get().map(|egl| (WindowSystem::Egl(egl), &egl.gl))?,
            Display::Glx(_) => Glx::get().map(|glx| (WindowSystem::Glx(glx), &glx.gl))?,
        };
        let thread = ThreadPoolBuilder::new()
            .num_threads(1)
            .stack_size(STACK_BYTES)
            .thread_name(|_| "tuff-opengl".into())
            .build()
            .map_err(|_| Error::Context("no thread can be started"))?;
        let mut context = Context {
            thread: ManuallyDrop::new(thread),
            system,
            gl,
            display,
            handle: 0,
            is_es: false,
            has_egl_images: false,
            identity: Identity::default(),
        };
        let (Display::Egl(display) | Display::Glx(display)) = display;
        // SAFETY: the caller's promise. Its thread waits meanwhile, and so does not use the display.
        context.handle = context.on_thread(|| unsafe {
            match system {
                WindowSystem::Egl(egl) => egl.enter(display as Pointer, share as Pointer),
                WindowSystem::Glx(glx) => glx.enter(display as Pointer, share as Pointer),
            }
            .map(|handle| handle as usize)
        })?;
        // SAFETY: the context is current.
        (context.is_es, context.has_egl_images, context.identity) =
            context.run(|gl| Ok(unsafe { set_up(gl) }))?;
        Ok(Arc::new(context))
    }

    fn on_thread<T: Send>(&self, task: impl FnOnce() -> T + Send) -> T {
        // One instance of the pool's generic code serves all tasks.
        fn install(thread: &ThreadPool, task: &mut (dyn FnMut() + Send)) {
            thread.install(task);
        }
        let mut task = Some(task);
        let mut result = None;
        install(&self.thread, &mut || {
            result = task.take().map(|task| task())
        });
        result.expect("the task has run")
    }

    /// Runs `task` with the context current. It starts with no error on record, and must leave nothing bound: a
    /// binding would keep alive an object that the application deletes.
    pub(crate) fn run<T: Send>(&self, task: impl FnOnce(&Gl) -> Result<T> + Send) -> Result<T> {
        self.on_thread(|| {
            // SAFETY: the context is current.
            let _ = unsafe { self.gl.check() };
            task(self.gl)
        })
    }

    /// Deletes objects, unless the process is ending or is a fork: the driver may then be gone.
    pub(crate) fn clean_up(&self, task: &(dyn Fn(&Gl) + Sync)) -> bool {
        let work = BackgroundWork::unless_ending();
        if work.is_some() {
            self.on_thread(|| task(self.gl));
        }
        work.is_some()
    }

    pub fn display(&self) -> Display {
        self.display
    }

    /// Whether it runs on the device that Vulkan knows by this UUID.
    pub fn is_on(&self, device: [u8; 16]) -> bool {
        self.identity.imports_memory && self.identity.device == device
    }

    /// Whether it can import the memory of the Vulkan device and driver with these UUIDs.
    pub fn imports_from(&self, device: [u8; 16], driver: [u8; 16]) -> bool {
        self.is_on(device) && self.identity.driver == driver
    }

    /// Whether the calling thread has a context of the application's current.
    pub fn caller_has_context(&self) -> bool {
        match self.system {
            WindowSystem::Egl(egl) => egl.has_current_context(),
            WindowSystem::Glx(glx) => glx.has_current_context(),
        }
    }

    /// Waits for the commands of the calling thread's context, if it has one. Only then do other contexts see what
    /// they did.
    pub fn finish_caller(&self) {
        if self.caller_has_context() {
            // SAFETY: a context is current, and the call changes none of its state.
            unsafe { self.gl.Finish() }
        }
    }

    /// Returns when the fence of this `GLsync` has been passed.
    pub fn wait_for_fence(&self, sync: usize) -> Result<()> {
        if self.caller_has_context() {
            // SAFETY: a context is current, and the call changes none of its state.
            unsafe { self.gl.Flush() }
        }
        // SAFETY: the context is current, and OpenGL checks the handle.
        let wait = |gl: &Gl| unsafe {
            require(
                gl.IsSync(sync) != 0,
                Error::Object("sync is not a sync object of the share group"),
            )?;
            match gl.ClientWaitSync(sync, 0, WAIT_NANOSECONDS) {
                WAIT_FAILED => gl.check().map(|()| true),
                status => Ok(status != TIMEOUT_EXPIRED),
            }
        };
        while !self.run(wait)? {}
        Ok(())
    }
}

/// Sets the state that all copies rely on. Says whether the context is one of OpenGL ES, and whether it has EGL images.
///
/// # Safety
/// Tuff's context must be current.
unsafe fn set_up(gl: &Gl) -> (bool, bool, Identity) {
    // SAFETY: the caller's promise. Each call is of the context's version, or of an extension that it lists.
    unsafe {
        let text = |text: *const std::ffi::c_char| {
            if text.is_null() {
                c""
            } else {
                CStr::from_ptr(text)
            }
        };
        let count = output(|count| gl.GetIntegerv(NUM_EXTENSIONS, count)) as u32;
        let has =
            |name: &CStr| (0..count).any(|index| text(gl.GetStringi(EXTENSIONS, index)) == name);
        let is_es = text(gl.GetString(VERSION))
            .to_bytes()
            .starts_with(b"OpenGL ES");
        gl.PixelStorei(PACK_ALIGNMENT, 1);
        gl.PixelStorei(UNPACK_ALIGNMENT, 1);
        gl.Disable(DITHER);
        if !is_es {
            gl.ClampColor(CLAMP_READ_COLOR, 0);
        }
        let mut identity = Identity::default();
        if has(c"GL_EXT_memory_object_fd")
            && output(|count| gl.GetIntegerv(NUM_DEVICE_UUIDS_EXT, count)) == 1
        {
            gl.GetUnsignedBytei_vEXT(DEVICE_UUID_EXT, 0, &mut identity.device);
            gl.GetUnsignedBytevEXT(DRIVER_UUID_EXT, &mut identity.driver);
            identity.imports_memory = true;
        }
        (is_es, has(c"GL_OES_EGL_image"), identity)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let (Display::Egl(display) | Display::Glx(display)) = self.display;
        // SAFETY: the context is this thread's, and the display outlives it.
        let leave = |_: &Gl| unsafe {
            match self.system {
                WindowSystem::Egl(egl) => egl.leave(display as Pointer, self.handle as Pointer),
                WindowSystem::Glx(glx) => glx.leave(display as Pointer, self.handle as Pointer),
            }
        };
        // The thread must not end while the context is current, since the driver would then act on it.
        if self.handle == 0 || self.clean_up(&leave) {
            // SAFETY: nothing uses the field after this.
            unsafe { ManuallyDrop::drop(&mut self.thread) }
        }
    }
}
