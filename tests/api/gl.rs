//! Sharing with OpenGL, OpenGL ES and EGL.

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
fn gl_buffer(bytes: &[u8]) -> u32 {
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

fn bound_buffer(len: usize) -> Vec<u8> {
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
    let [_, log] = rerun(&["gl::buffers_change_hands", "gl::mip_levels"], &settings);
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

/// OpenGL gives `first`, and must then hold `second`. OpenGL ES cannot show a texture, so a further image does.
fn check_texture(
    gpu: &Context,
    api: u32,
    target: u32,
    name: u32,
    format: Format,
    size: [usize; 3],
) {
    let [first, second] = [1, 2].map(|seed| pixels(seed, format, size));
    let (internal, layout, kind, expected, _) = format;
    define(target, 0, format, size, &first);
    let share = || {
        make!(clCreateFromGLTexture(
            gpu.raw(),
            CL_MEM_READ_ONLY,
            target,
            0,
            name
        ))
    };
    let image = share();
    assert_eq!(
        info!([u32; 2], clGetImageInfo(image, CL_IMAGE_FORMAT)),
        expected
    );
    assert_eq!(
        info!(u32, clGetGLTextureInfo(image, CL_GL_TEXTURE_TARGET)),
        target
    );
    let case = format!("API {api:#x}, target {target:#x}, format {internal:#x}");
    assert_eq!(
        acquire_and_exchange(gpu, image, size, &second),
        first,
        "{case}"
    );
    let mut held = vec![0; second.len()];
    if api == OPENGL {
        gl!(glGetTexImage(target, 0, layout, kind, held.as_mut_ptr()));
    } else {
        let other = share();
        held = acquire_and_exchange(gpu, other, size, &first);
        call!(clReleaseMemObject(other));
    }
    assert_eq!(held, second, "{case}");
    call!(clReleaseMemObject(image));
}

#[test]
fn textures_of_each_format_and_target_change_hands() {
    for api in [OPENGL, OPENGL_ES] {
        let egl = Egl::new(api);
        let gpu = egl.share();
        let check = |target, format, size| {
            check_texture(&gpu, api, target, gl_texture(target), format, size)
        };
        for format in FORMATS {
            check(GL_TEXTURE_2D, format, [7, 5, 1]);
            check(GL_TEXTURE_2D_ARRAY, format, [3, 5, 3]);
        }
        check(
            GL_TEXTURE_2D,
            (GL_RGBA, RGBA8.1, RGBA8.2, RGBA8.3, 4),
            [7, 5, 1],
        );
        check(GL_TEXTURE_3D, RGBA8, [3, 5, 2]);
        let cube = gl_texture(GL_TEXTURE_CUBE_MAP);
        for face in 1..=6 {
            define(
                GL_TEXTURE_CUBE_MAP + 1 + face,
                0,
                RGBA8,
                [3, 3, 1],
                &[0; 36],
            );
        }
        check_texture(
            &gpu,
            api,
            GL_TEXTURE_CUBE_MAP_NEGATIVE_Y,
            cube,
            RGBA8,
            [3, 3, 1],
        );
        if api == OPENGL {
            check(GL_TEXTURE_1D, RGBA8, [9, 1, 1]);
            check(GL_TEXTURE_1D_ARRAY, RGBA8, [9, 4, 1]);
            check(GL_TEXTURE_RECTANGLE, RGBA8, [9, 4, 1]);
        }
    }
}

#[test]
fn a_buffer_texture_is_its_range_of_the_buffer() {
    let egl = Egl::new(OPENGL);
    let gpu = egl.share();
    let mut bytes = noise(&mut Random::new(3), 512);
    let buffer = gl_buffer(&bytes);
    let texture = generate!(glGenTextures);
    gl!(glBindTexture(GL_TEXTURE_BUFFER, texture));
    gl!(glTexBufferRange(
        GL_TEXTURE_BUFFER,
        GL_RGBA8,
        buffer,
        256,
        40
    ));
    let image = make!(clCreateFromGLTexture(
        gpu.raw(),
        CL_MEM_READ_WRITE,
        GL_TEXTURE_BUFFER,
        0,
        texture
    ));
    assert_eq!(
        info!(u32, clGetMemObjectInfo(image, CL_MEM_TYPE)),
        CL_MEM_OBJECT_IMAGE1D_BUFFER
    );
    assert_eq!(
        acquire_and_exchange(&gpu, image, [10, 1, 1], &[7; 40]),
        bytes[256..296]
    );
    bytes[256..296].fill(7);
    assert_eq!(bound_buffer(512), bytes);
    call!(clReleaseMemObject(image));
}

#[test]
fn mip_levels_are_shared_alone_or_together() {
    for (api, format) in [(OPENGL, RGBA8), (OPENGL_ES, RGBA8), (OPENGL_ES, DEPTH16)] {
        let egl = Egl::new(api);
        let gpu = egl.share();
        let name = gl_texture(GL_TEXTURE_2D);
        let sizes = [[7, 3, 1], [3, 1, 1], [1, 1, 1]];
        let contents = |seed, level: usize| pixels(seed + level as u64, format, sizes[level]);
        for (level, size) in sizes.into_iter().enumerate() {
            define(GL_TEXTURE_2D, level, format, size, &contents(10, level));
        }
        let share = |level| {
            try_make!(clCreateFromGLTexture(
                gpu.raw(),
                CL_MEM_READ_ONLY,
                GL_TEXTURE_2D,
                level,
                name
            ))
        };
        let whole = share(-1).unwrap();
        assert_eq!(
            info!(u32, clGetImageInfo(whole, CL_IMAGE_NUM_MIP_LEVELS)),
            3
        );
        acquire(&gpu, whole);
        for (level, size) in sizes.into_iter().enumerate() {
            assert_eq!(
                exchange(&gpu, whole, [0, 0, level], size, &contents(20, level)),
                contents(10, level)
            );
        }
        release(&gpu, whole);
        let one = share(1).unwrap();
        assert_eq!(
            acquire_and_exchange(&gpu, one, sizes[1], &contents(30, 1)),
            contents(20, 1)
        );
        assert_eq!(share(3), Err(CL_INVALID_MIP_LEVEL));
        release!(clReleaseMemObject, [whole, one]);
    }
}

#[test]
fn renderbuffers_change_hands() {
    let size = [5, 3, 1];
    for (api, format, attachment, cleared) in [
        (OPENGL, RGBA8, GL_COLOR_ATTACHMENT0, GL_COLOR),
        (OPENGL_ES, RGBA8, GL_COLOR_ATTACHMENT0, GL_COLOR),
        (OPENGL, DEPTH16, GL_DEPTH_ATTACHMENT, GL_DEPTH),
    ] {
        let egl = Egl::new(api);
        let gpu = egl.share();
        let name = gl_renderbuffer(format.0, attachment, size);
        let image = make!(clCreateFromGLRenderbuffer(
            gpu.raw(),
            CL_MEM_READ_ONLY,
            name
        ));
        gl!(glClearBufferfv(cleared, 0, [1f32; 4].as_ptr()));
        let bytes = pixels(4, format, size);
        assert_eq!(
            acquire_and_exchange(&gpu, image, size, &bytes),
            vec![255; bytes.len()]
        );
        assert_eq!(read_pixels(format, size), bytes);
        call!(clReleaseMemObject(image));
    }
}

#[test]
fn a_renderbuffer_keeps_each_format() {
    let egl = Egl::new(OPENGL);
    let gpu = egl.share();
    let size = [5, 3, 1];
    for format @ (internal, layout, ..) in FORMATS {
        let attachment = if layout == GL_DEPTH_COMPONENT {
            GL_DEPTH_ATTACHMENT
        } else {
            GL_COLOR_ATTACHMENT0
        };
        let name = gl_renderbuffer(internal, attachment, size);
        let [first, second] = [0; 2].map(|_| {
            make!(clCreateFromGLRenderbuffer(
                gpu.raw(),
                CL_MEM_READ_ONLY,
                name
            ))
        });
        let bytes = pixels(6, format, size);
        acquire_and_exchange(&gpu, first, size, &bytes);
        assert_eq!(
            acquire_and_exchange(&gpu, second, size, &bytes),
            bytes,
            "{internal:#x}"
        );
        release!(clReleaseMemObject, [first, second]);
    }
}

#[test]
fn an_object_that_is_only_read_is_not_copied_back() {
    let egl = Egl::new(OPENGL);
    let gpu = egl.share();
    let mem = make!(clCreateFromGLBuffer(
        gpu.raw(),
        CL_MEM_READ_WRITE,
        gl_buffer(&[1; 4])
    ));
    acquire(&gpu, mem);
    assert_eq!(read(gpu.queue(), mem, 4), [1; 4]);
    // No application may do this, but it shows whether releasing writes.
    gl!(glBufferSubData(GL_ARRAY_BUFFER, 0, 4, [2u8; 4].as_ptr()));
    gl!(glFinish());
    release(&gpu, mem);
    assert_eq!(bound_buffer(4), [2; 4]);

    // A write through a mapping counts, even where the mapping is the buffer's own memory.
    acquire(&gpu, mem);
    let pointer = make!(clEnqueueMapBuffer(
        gpu.queue(),
        mem,
        CL_TRUE,
        CL_MAP_WRITE,
        0,
        4,
        0,
        null(),
        null_mut()
    ));
    mapped(pointer, 4)[1] = 3;
    enqueue!(clEnqueueUnmapMemObject(gpu.queue(), mem, pointer));
    release(&gpu, mem);
    assert_eq!(bound_buffer(4), [2, 3, 2, 2]);
    call!(clReleaseMemObject(mem));
}

#[test]
fn a_kernel_reads_the_depth_beside_a_stencil() {
    let source = "kernel void test(read_only image2d_depth_t image, global float *out) {
        out[0] = read_imagef(image, (int2)(1, 0));
        out[1] = get_image_channel_order(image) == CLK_DEPTH_STENCIL;
        out[2] = get_image_channel_data_type(image) == CLK_UNORM_INT24;
    }";
    let fixed = (
        GL_DEPTH24_STENCIL8,
        GL_UNSIGNED_INT_24_8,
        CL_UNORM_INT24,
        vec![0, 0x4000_00ff],
    );
    let float = (
        GL_DEPTH32F_STENCIL8,
        GL_FLOAT_32_UNSIGNED_INT_24_8_REV,
        CL_FLOAT,
        vec![0, 1, 0.25f32.to_bits(), 2],
    );
    for api in [OPENGL, OPENGL_ES] {
        let egl = Egl::new(api);
        let gpu = egl.share();
        let kernel = gpu
            .build(source, "-cl-std=CL3.0")
            .unwrap()
            .kernel("test")
            .unwrap();
        for (internal, kind, data_type, words) in [&fixed, &float] {
            let name = gl_texture(GL_TEXTURE_2D);
            gl!(glTexImage2D(
                GL_TEXTURE_2D,
                0,
                *internal,
                2,
                1,
                0,
                GL_DEPTH_STENCIL,
                *kind,
                words.as_ptr()
            ));
            let share = |flags| {
                try_make!(clCreateFromGLTexture(
                    gpu.raw(),
                    flags,
                    GL_TEXTURE_2D,
                    0,
                    name
                ))
            };
            assert_eq!(share(CL_MEM_READ_WRITE), Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
            let image = share(CL_MEM_READ_ONLY).unwrap();
            assert_eq!(
                info!([u32; 2], clGetImageInfo(image, CL_IMAGE_FORMAT)),
                [CL_DEPTH_STENCIL, *data_type]
            );
            assert_eq!(
                info!(usize, clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE)),
                2 * words.len()
            );
            let out = gpu.allocate::<f32>(3).unwrap();
            acquire(&gpu, image);
            gpu.launch(&kernel, &[&(image as usize).to_ne_bytes(), &out], &[1], &[])
                .unwrap();
            let [origin, size] = [[0usize; 3], [1; 3]];
            let read = code!(clEnqueueReadImage(
                gpu.queue(),
                image,
                CL_TRUE,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                target(&mut [0u64]),
                0,
                null(),
                null_mut()
            ));
            assert_eq!(read, CL_INVALID_OPERATION);
            release(&gpu, image);
            let out = gpu.read(&out).unwrap();
            assert!((out[0] - 0.25).abs() < 1e-7, "{out:?}");
            assert_eq!(out[1..], [1.0, f32::from(*data_type == CL_UNORM_INT24)]);
            call!(clReleaseMemObject(image));
        }
    }
}

#[test]
fn the_state_of_the_application_is_kept() {
    let egl = Egl::new(OPENGL);
    let size = [3, 3, 1];
    let shared = gl_texture(GL_TEXTURE_2D);
    define(GL_TEXTURE_2D, 0, RGBA8, size, &[1; 36]);
    let state = [gl_texture(GL_TEXTURE_2D), gl_buffer(&[0]), 8, 8];
    gl!(glPixelStorei(GL_PACK_ALIGNMENT, 8));
    gl!(glPixelStorei(GL_UNPACK_ALIGNMENT, 8));
    gl!(glEnable(0));
    let gpu = egl.share();
    let image = make!(clCreateFromGLTexture(
        gpu.raw(),
        CL_MEM_READ_WRITE,
        GL_TEXTURE_2D,
        0,
        shared
    ));
    assert_eq!(acquire_and_exchange(&gpu, image, size, &[2; 36]), [1; 36]);
    call!(clReleaseMemObject(image));
    drop(gpu);
    assert_eq!(gl!(eglGetCurrentContext()), egl.0);
    assert_eq!(gl!(glGetError()) as u32, GL_INVALID_ENUM);
    let now = [
        GL_TEXTURE_BINDING_2D,
        GL_ARRAY_BUFFER_BINDING,
        GL_PACK_ALIGNMENT,
        GL_UNPACK_ALIGNMENT,
    ]
    .map(|name| {
        let mut value = 0u32;
        gl!(glGetIntegerv(name, &raw mut value));
        value
    });
    assert_eq!(now, state);
}

#[test]
fn commands_wait_for_their_events_and_fences() {
    let egl = Egl::new(OPENGL_ES);
    let gpu = egl.share();
    let mem = make!(clCreateFromGLBuffer(
        gpu.raw(),
        CL_MEM_READ_WRITE,
        gl_buffer(&[1; 8])
    ));
    let sync = gl!(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
    let mut code = 1;
    let fence: cl_event = extended!(
        gpu,
        clCreateEventFromGLsyncKHR(gpu.raw(), sync, &raw mut code)
    );
    assert_eq!(code, 0);
    gl!(glDeleteSync(sync));
    assert_eq!(
        info!(u32, clGetEventInfo(fence, CL_EVENT_COMMAND_TYPE)),
        CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR
    );
    assert_eq!(
        info!(usize, clGetEventInfo(fence, CL_EVENT_COMMAND_QUEUE)),
        0
    );
    assert_eq!(
        code!(clEnqueueMarkerWithWaitList(
            gpu.queue(),
            1,
            &fence,
            null_mut()
        )),
        CL_INVALID_EVENT
    );
    assert_eq!(
        code!(clSetUserEventStatus(fence, CL_COMPLETE)),
        CL_INVALID_EVENT
    );
    let _: cl_event = extended!(gpu, clCreateEventFromGLsyncKHR(gpu.raw(), 0, &raw mut code));
    assert_eq!(code, CL_INVALID_GL_OBJECT);

    // No call may wait for the gate, which only this thread can open.
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let acquired = after!(
        [fence, gate],
        clEnqueueAcquireGLObjects(gpu.queue(), 1, &mem)
    );
    enqueue!(clEnqueueFillBuffer(
        gpu.queue(),
        mem,
        source(&[2u8]),
        1,
        0,
        4
    ));
    let released = after!([], clEnqueueReleaseGLObjects(gpu.queue(), 1, &mem));
    assert_eq!(status(released), CL_QUEUED);
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    call!(clWaitForEvents(1, &released));
    assert_eq!(
        info!(u32, clGetEventInfo(acquired, CL_EVENT_COMMAND_TYPE)),
        CL_COMMAND_ACQUIRE_GL_OBJECTS
    );
    assert_eq!(bound_buffer(8), [2, 2, 2, 2, 1, 1, 1, 1]);
    release!(clReleaseEvent, [fence, gate, acquired, released]);
    call!(clReleaseMemObject(mem));
}

#[test]
fn an_egl_image_needs_no_opengl_context_in_opencl() {
    const EGL_GL_RENDERBUFFER: u32 = 0x30B9;
    const EGL_SYNC_FENCE: u32 = 0x30F9;
    let egl = Egl::new(OPENGL_ES);
    let gpu = tuff();
    let size = [5, 3, 1];
    let name = gl_renderbuffer(GL_RGBA8, GL_COLOR_ATTACHMENT0, size);
    let egl_image = gl!(eglCreateImageKHR(
        display(),
        egl.0,
        EGL_GL_RENDERBUFFER,
        name,
        0
    ));
    let share = |display: usize, image: usize| {
        let mut code = 1;
        let mem: cl_mem = extended!(
            gpu,
            clCreateFromEGLImageKHR(
                gpu.raw(),
                display,
                image,
                CL_MEM_READ_WRITE,
                0,
                &raw mut code
            )
        );
        if code == 0 { Ok(mem) } else { Err(code) }
    };
    assert_eq!(share(0, egl_image), Err(CL_INVALID_VALUE));
    assert_eq!(share(display(), 0), Err(CL_INVALID_EGL_OBJECT_KHR));
    let image = share(display(), egl_image).unwrap();
    gl!(eglDestroyImageKHR(display(), egl_image));
    assert_eq!(
        info!([u32; 2], clGetImageInfo(image, CL_IMAGE_FORMAT)),
        RGBA8.3
    );

    gl!(glClearBufferfv(GL_COLOR, 0, [1f32, 0.0, 0.0, 1.0].as_ptr()));
    let sync = gl!(eglCreateSyncKHR(display(), EGL_SYNC_FENCE, 0));
    let mut code = 1;
    let fence: cl_event = extended!(
        gpu,
        clCreateEventFromEGLSyncKHR(gpu.raw(), sync, display(), &raw mut code)
    );
    assert_eq!(code, 0);
    gl!(eglDestroySyncKHR(display(), sync));
    let _: cl_event = extended!(
        gpu,
        clCreateEventFromEGLSyncKHR(gpu.raw(), 0, display(), &raw mut code)
    );
    assert_eq!(code, CL_INVALID_EGL_OBJECT_KHR);
    let acquired = extended_after!(
        gpu,
        [fence],
        clEnqueueAcquireEGLObjectsKHR(gpu.queue(), 1, &raw const image)
    );
    let bytes = pixels(5, RGBA8, size);
    assert_eq!(
        exchange(&gpu, image, [0; 3], size, &bytes),
        [255, 0, 0, 255].repeat(15)
    );
    let released = extended_after!(
        gpu,
        [],
        clEnqueueReleaseEGLObjectsKHR(gpu.queue(), 1, &raw const image)
    );
    call!(clWaitForEvents(1, &released));
    assert_eq!(read_pixels(RGBA8, size), bytes);
    release!(clReleaseEvent, [fence, acquired, released]);
    call!(clReleaseMemObject(image));
}

#[test]
fn bad_contexts_are_refused() {
    let egl = Egl::new(OPENGL);
    let good = egl.properties();
    let code = |properties: &[&[isize]]| context(&properties.concat()).err().unwrap();
    assert_eq!(code(&[&good[..2]]), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    assert_eq!(
        code(&[&[CL_GL_CONTEXT_KHR, 8], &good[2..]]),
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR
    );
    assert_eq!(
        code(&[&good, &[CL_GLX_DISPLAY_KHR, 8]]),
        CL_INVALID_OPERATION
    );
    assert_eq!(
        code(&[&good[..2], &[CL_WGL_HDC_KHR, 8]]),
        CL_INVALID_OPERATION
    );
    assert_eq!(
        code(&[&good, &[CL_CONTEXT_INTEROP_USER_SYNC, 1]]),
        CL_INVALID_PROPERTY
    );

    let plain = tuff();
    let made = try_make!(clCreateFromGLBuffer(
        plain.raw(),
        CL_MEM_READ_WRITE,
        gl_buffer(&[0])
    ));
    assert_eq!(made, Err(CL_INVALID_CONTEXT));
    let platform = tuff_tests::platform().raw() as isize;
    let properties = [&good[..], &[CL_CONTEXT_PLATFORM, platform, 0]].concat();
    let mut device: cl_device_id = null_mut();
    let name = CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR;
    let code: i32 = extended!(
        plain,
        clGetGLContextInfoKHR(
            properties.as_ptr(),
            name,
            size_of_val(&device),
            &raw mut device,
            0
        )
    );
    assert_eq!(code, 0);
    assert!(
        tuff_tests::platform()
            .devices()
            .unwrap()
            .iter()
            .any(|known| known.raw() == device)
    );
}

#[test]
fn bad_objects_are_refused() {
    let egl = Egl::new(OPENGL);
    let gpu = egl.share();
    let buffer = |flags, name| try_make!(clCreateFromGLBuffer(gpu.raw(), flags, name));
    assert_eq!(buffer(CL_MEM_READ_ONLY, 99), Err(CL_INVALID_GL_OBJECT));
    assert_eq!(
        buffer(CL_MEM_READ_ONLY, gl_buffer(&[])),
        Err(CL_INVALID_GL_OBJECT)
    );
    assert_eq!(
        buffer(CL_MEM_ALLOC_HOST_PTR, gl_buffer(&[0])),
        Err(CL_INVALID_VALUE)
    );

    let name = generate!(glGenTextures);
    gl!(glBindTexture(GL_TEXTURE_2D, name));
    let texture = |target| {
        try_make!(clCreateFromGLTexture(
            gpu.raw(),
            CL_MEM_READ_ONLY,
            target,
            0,
            name
        ))
    };
    assert_eq!(texture(GL_TEXTURE_2D), Err(CL_INVALID_GL_OBJECT));
    define(GL_TEXTURE_2D, 0, RGBA8, [2, 2, 1], &[0; 16]);
    assert_eq!(
        texture(GL_TEXTURE_2D),
        Err(CL_INVALID_GL_OBJECT),
        "its filter needs a second level"
    );
    gl!(glTexParameteri(
        GL_TEXTURE_2D,
        GL_TEXTURE_MIN_FILTER,
        GL_NEAREST
    ));
    assert_eq!(texture(GL_TEXTURE_3D), Err(CL_INVALID_GL_OBJECT));
    assert_eq!(texture(GL_TEXTURE_CUBE_MAP), Err(CL_INVALID_VALUE));

    let renderbuffer = |name| {
        try_make!(clCreateFromGLRenderbuffer(
            gpu.raw(),
            CL_MEM_READ_ONLY,
            name
        ))
    };
    let packed = gl_renderbuffer(GL_RGB565, GL_COLOR_ATTACHMENT0, [2, 2, 1]);
    assert_eq!(
        renderbuffer(packed),
        Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
    );
    gl!(glRenderbufferStorageMultisample(
        GL_RENDERBUFFER,
        4,
        GL_RGBA8,
        2,
        2
    ));
    assert_eq!(renderbuffer(packed), Err(CL_INVALID_OPERATION));

    let plain = gpu.allocate::<u8>(4).unwrap();
    let try_acquire = |count, mems| {
        code!(clEnqueueAcquireGLObjects(
            gpu.queue(),
            count,
            mems,
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!(try_acquire(1, &plain.raw()), CL_INVALID_GL_OBJECT);
    assert_eq!(try_acquire(1, null()), CL_INVALID_VALUE);
    assert_eq!(try_acquire(0, null()), CL_SUCCESS);
    assert_eq!(
        code!(clGetGLObjectInfo(plain.raw(), null_mut(), null_mut())),
        CL_INVALID_GL_OBJECT
    );

    // The specification forbids a crash here.
    let image = texture(GL_TEXTURE_2D).unwrap();
    gl!(glDeleteTextures(1, &raw const name));
    let acquired = after!([], clEnqueueAcquireGLObjects(gpu.queue(), 1, &image));
    assert_eq!(
        code!(clWaitForEvents(1, &acquired)),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    );
    assert_eq!(status(acquired), CL_INVALID_GL_OBJECT);
    call!(clReleaseEvent(acquired));
    call!(clReleaseMemObject(image));
}
