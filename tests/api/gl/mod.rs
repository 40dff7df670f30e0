//! Sharing with OpenGL, OpenGL ES and EGL: what the tests have in common, and buffers.

mod errors;
mod images;
mod order;

use crate::opengl::*;
use crate::process::rerun;
use crate::raw::*;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use tuff_tests::Context;
use tuff_tests::sys::cl_egl::*;

const CL_DEPTH_STENCIL: u32 = 0x10BE;
const CL_UNORM_INT24: u32 = 0x10DF;

/// An internal format, the `format` and `type` of its pixels, OpenCL's format, and the size of a texel.
type Format = (u32, u32, u32, [u32; 2], usize);

const RGBA8: Format = (
    GL_RGBA8,
    GL_RGBA,
    GL_UNSIGNED_BYTE,
    [CL_RGBA, CL_UNORM_INT8],
    4,
);
const DEPTH16: Format = (
    GL_DEPTH_COMPONENT16,
    GL_DEPTH_COMPONENT,
    GL_UNSIGNED_SHORT,
    [CL_DEPTH, CL_UNORM_INT16],
    2,
);
#[rustfmt::skip]
const FORMATS: [Format; 14] = [
    RGBA8,
    DEPTH16,
    (GL_R8, GL_RED, GL_UNSIGNED_BYTE, [CL_R, CL_UNORM_INT8], 1),
    (GL_RG8_SNORM, GL_RG, GL_BYTE, [CL_RG, CL_SNORM_INT8], 2),
    (GL_RGBA8I, GL_RGBA_INTEGER, GL_BYTE, [CL_RGBA, CL_SIGNED_INT8], 4),
    (GL_R16UI, GL_RED_INTEGER, GL_UNSIGNED_SHORT, [CL_R, CL_UNSIGNED_INT16], 2),
    (GL_RG16, GL_RG, GL_UNSIGNED_SHORT, [CL_RG, CL_UNORM_INT16], 4),
    (GL_RGBA16_SNORM, GL_RGBA, GL_SHORT, [CL_RGBA, CL_SNORM_INT16], 8),
    (GL_RG16F, GL_RG, GL_HALF_FLOAT, [CL_RG, CL_HALF_FLOAT], 4),
    (GL_RG32I, GL_RG_INTEGER, GL_INT, [CL_RG, CL_SIGNED_INT32], 8),
    (GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, [CL_R, CL_UNSIGNED_INT32], 4),
    (GL_RGBA32F, GL_RGBA, GL_FLOAT, [CL_RGBA, CL_FLOAT], 16),
    (GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, [CL_sRGBA, CL_UNORM_INT8], 4),
    (GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT, [CL_DEPTH, CL_FLOAT], 4),
];

/// Pixels that every copy keeps to the bit: no NaN, subnormal, depth outside 0 to 1, or least signed fraction.
fn pixels(seed: u64, (_, layout, kind, _, texel): Format, size: [usize; 3]) -> Vec<u8> {
    let bytes = noise(
        &mut Random::new(seed),
        texel * size.iter().product::<usize>(),
    );
    let tame = |byte: u8| match kind {
        GL_FLOAT if layout == GL_DEPTH_COMPONENT => byte % 32 + 16,
        GL_FLOAT | GL_HALF_FLOAT | GL_BYTE | GL_SHORT => byte & 0xbf | 4,
        _ => byte,
    };
    bytes.into_iter().map(tame).collect()
}

fn acquire(gpu: &Context, mem: cl_mem) {
    enqueue!(clEnqueueAcquireGLObjects(gpu.queue(), 1, &mem));
}

fn release(gpu: &Context, mem: cl_mem) {
    enqueue!(clEnqueueReleaseGLObjects(gpu.queue(), 1, &mem));
}

/// A new buffer, which stays bound.
pub fn gl_buffer(bytes: &[u8]) -> u32 {
    let name = generate!(glGenBuffers);
    gl!(glBindBuffer(GL_ARRAY_BUFFER, name));
    gl!(glBufferData(
        GL_ARRAY_BUFFER,
        bytes.len(),
        bytes.as_ptr(),
        GL_STATIC_DRAW
    ));
    name
}

pub fn bound_buffer(len: usize) -> Vec<u8> {
    let bytes = mapped(
        gl!(glMapBufferRange(GL_ARRAY_BUFFER, 0, len, GL_MAP_READ_BIT)) as _,
        len,
    )
    .to_vec();
    gl!(glUnmapBuffer(GL_ARRAY_BUFFER));
    bytes
}

/// A new texture, which stays bound and needs no mip levels.
fn gl_texture(target: u32) -> u32 {
    let name = generate!(glGenTextures);
    gl!(glBindTexture(target, name));
    gl!(glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST));
    name
}

fn define(
    target: u32,
    level: usize,
    (internal, layout, kind, ..): Format,
    [x, y, z]: [usize; 3],
    bytes: &[u8],
) {
    let data = bytes.as_ptr();
    match target {
        GL_TEXTURE_1D => gl!(glTexImage1D(
            target, level, internal, x, 0, layout, kind, data
        )),
        GL_TEXTURE_2D_ARRAY | GL_TEXTURE_3D => gl!(glTexImage3D(
            target, level, internal, x, y, z, 0, layout, kind, data
        )),
        _ => gl!(glTexImage2D(
            target, level, internal, x, y, 0, layout, kind, data
        )),
    };
}

/// A new renderbuffer, attached to a framebuffer that stays bound.
fn gl_renderbuffer(internal: u32, attachment: u32, [width, height, _]: [usize; 3]) -> u32 {
    let name = generate!(glGenRenderbuffers);
    gl!(glBindRenderbuffer(GL_RENDERBUFFER, name));
    gl!(glRenderbufferStorage(
        GL_RENDERBUFFER,
        internal,
        width,
        height
    ));
    let framebuffer = generate!(glGenFramebuffers);
    gl!(glBindFramebuffer(GL_FRAMEBUFFER, framebuffer));
    gl!(glFramebufferRenderbuffer(
        GL_FRAMEBUFFER,
        attachment,
        GL_RENDERBUFFER,
        name
    ));
    name
}

fn read_pixels((_, layout, kind, _, texel): Format, [width, height, _]: [usize; 3]) -> Vec<u8> {
    let mut bytes = vec![0u8; texel * width * height];
    gl!(glReadPixels(
        0,
        0,
        width,
        height,
        layout,
        kind,
        bytes.as_mut_ptr()
    ));
    bytes
}

/// Gives the image's contents, and puts `bytes` in their place.
fn exchange(
    gpu: &Context,
    image: cl_mem,
    origin: [usize; 3],
    size: [usize; 3],
    bytes: &[u8],
) -> Vec<u8> {
    let mut old = vec![0; bytes.len()];
    let [origin, size] = [origin.as_ptr(), size.as_ptr()];
    enqueue!(clEnqueueReadImage(
        gpu.queue(),
        image,
        CL_FALSE,
        origin,
        size,
        0,
        0,
        target(&mut old)
    ));
    enqueue!(clEnqueueWriteImage(
        gpu.queue(),
        image,
        CL_TRUE,
        origin,
        size,
        0,
        0,
        source(bytes)
    ));
    old
}

fn acquire_and_exchange(gpu: &Context, image: cl_mem, size: [usize; 3], bytes: &[u8]) -> Vec<u8> {
    acquire(gpu, image);
    let old = exchange(gpu, image, [0; 3], size, bytes);
    release(gpu, image);
    old
}

/// There is no `glFinish` or `clFinish` here: acquiring and releasing keep the order.
fn a_kernel_changes_a_buffer(gpu: &Context) {
    let mut bytes = noise(&mut Random::new(1), 1001);
    let name = gl_buffer(&bytes);
    let mem = make!(clCreateFromGLBuffer(gpu.raw(), CL_MEM_READ_WRITE, name));
    let source = "kernel void test(global uchar *bytes) { bytes[get_global_id(0)] += 3; }";
    let kernel = gpu.build(source, "").unwrap().kernel("test").unwrap();
    set_mem(&kernel, 0, mem);
    for round in 0..3 {
        bytes[round] = round as u8;
        gl!(glBufferSubData(
            GL_ARRAY_BUFFER,
            round,
            1,
            &raw const bytes[round]
        ));
        acquire(gpu, mem);
        gpu.enqueue(&kernel, &[1000], &[]).unwrap();
        release(gpu, mem);
        for byte in &mut bytes[..1000] {
            *byte = byte.wrapping_add(3);
        }
        assert_eq!(bound_buffer(1001), bytes);
    }
    let mut about = [0; 2];
    call!(clGetGLObjectInfo(mem, &raw mut about[0], &raw mut about[1]));
    assert_eq!(about, [CL_GL_OBJECT_BUFFER, name]);
    call!(clReleaseMemObject(mem));
}

#[test]
fn buffers_change_hands() {
    for api in [OPENGL, OPENGL_ES] {
        a_kernel_changes_a_buffer(&Egl::new(api).share());
    }
}

#[test]
fn the_log_says_how_an_object_is_copied() {
    let settings = [
        ("TUFF_LOG", "1".as_ref()),
        ("TUFF_GL_HOST_COPY", "1".as_ref()),
    ];
    let [_, log] = rerun(
        &["gl::buffers_change_hands", "gl::images::mip_levels"],
        &settings,
    );
    assert!(
        log.contains("of 1001 bytes is copied through the host: TUFF_GL_HOST_COPY"),
        "{log}"
    );
}

#[test]
fn buffers_change_hands_over_glx() {
    const GLX_RGBA_TYPE: u32 = 0x8014;
    struct Server(std::process::Child);
    impl Drop for Server {
        fn drop(&mut self) {
            // SAFETY: the process is this test's child. Unlike a kill, this lets it remove its socket.
            unsafe { libc::kill(self.0.id() as i32, libc::SIGTERM) };
            self.0.wait().unwrap();
        }
    }
    // Xlib ends the process if its server goes, which must not take other tests along.
    if !crate::process::in_own_process("gl::buffers_change_hands_over_glx") {
        return;
    }
    tuff_tests::platform();
    let mut xvfb = Command::new("Xvfb");
    xvfb.args([
        "-displayfd",
        "1",
        "-screen",
        "0",
        "64x64x24",
        "-nolisten",
        "tcp",
    ]);
    let mut server = Server(
        xvfb.env_remove("LD_PRELOAD")
            .stdout(Stdio::piped())
            .spawn()
            .expect("Xvfb"),
    );
    let number = BufReader::new(server.0.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let name = format!(":{number}\0");
    let display = gl!(XOpenDisplay(name.as_ptr()));
    let configs = gl!(glXChooseFBConfig(
        display,
        0,
        [0].as_ptr(),
        [0].as_mut_ptr()
    ));
    // SAFETY: the list has at least one.
    let config = unsafe { *(configs as *const usize) };
    gl!(XFree(configs));
    let own = gl!(glXCreateNewContext(display, config, GLX_RGBA_TYPE, 0, 1));
    gl!(glXMakeContextCurrent(display, 0, 0, own));
    let with = |own: usize| {
        context(&[
            CL_GL_CONTEXT_KHR,
            own as isize,
            CL_GLX_DISPLAY_KHR,
            display as isize,
        ])
    };
    a_kernel_changes_a_buffer(&with(own).unwrap());
    assert_eq!(
        with(own + 8).err(),
        Some(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR)
    );
    assert_eq!(gl!(glXGetCurrentContext()), own);
    gl!(glXMakeContextCurrent(display, 0, 0, 0));
    gl!(glXDestroyContext(display, own));
    gl!(XCloseDisplay(display));
}
