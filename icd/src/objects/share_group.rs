//! The properties of a context that name an OpenGL context.

use crate::ffi::prelude::*;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct ShareGroup {
    context: usize,
    displays: Vec<gl::Display>,
    /// A handle of WGL or CGL is given.
    is_foreign: bool,
}

impl ShareGroup {
    /// Says whether the property is one of these. A value of 0 is as good as none.
    pub fn read(&mut self, name: cl_context_properties, value: cl_context_properties) -> bool {
        let address = value as usize;
        match name {
            CL_GL_CONTEXT_KHR => self.context = address,
            CL_EGL_DISPLAY_KHR | CL_GLX_DISPLAY_KHR if address == 0 => {}
            CL_EGL_DISPLAY_KHR => self.displays.push(gl::Display::Egl(address)),
            CL_GLX_DISPLAY_KHR => self.displays.push(gl::Display::Glx(address)),
            CL_WGL_HDC_KHR | CL_CGL_SHAREGROUP_KHR => self.is_foreign |= address != 0,
            _ => return false,
        }
        true
    }

    /// Tuff's own context in the group, if the properties name one.
    pub fn join(self) -> Result<Option<Arc<gl::Context>>> {
        ensure!(
            !self.is_foreign,
            CL_INVALID_OPERATION,
            "sharing through WGL or CGL is not offered"
        );
        match (&self.displays[..], self.context) {
            ([], 0) => Ok(None),
            ([_, _, ..], _) => Err(error!(
                CL_INVALID_OPERATION,
                "properties names displays of both EGL and GLX"
            )),
            // SAFETY: the specification asks for valid handles, which outlive the OpenCL context.
            (&[display], 1..) => Ok(Some(unsafe { gl::Context::new(display, self.context) }?)),
            _ => Err(error!(
                CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "properties must name both an OpenGL context and its display"
            )),
        }
    }
}
