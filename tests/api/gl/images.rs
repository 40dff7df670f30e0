//! Textures, renderbuffers and EGL images.

use super::*;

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
