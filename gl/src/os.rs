//! All that differs between operating systems: the names of the libraries. A system without one has no name for it.

const IS_LINUX: bool = cfg!(target_os = "linux");

pub(crate) const EGL: &[&str] = if IS_LINUX {
    &["libEGL.so.1"]
} else if cfg!(target_os = "android") {
    &["libEGL.so"]
} else {
    &[]
};

pub(crate) const GLX: &[&str] = if IS_LINUX {
    &["libGL.so.1", "libGLX.so.0"]
} else {
    &[]
};

pub(crate) const XLIB: &[&str] = if IS_LINUX { &["libX11.so.6"] } else { &[] };
