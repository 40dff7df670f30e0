//! Contexts and objects that cannot be shared.

use super::*;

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
