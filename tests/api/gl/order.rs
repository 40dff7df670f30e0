//! The application's OpenGL state, and the order of the two APIs' commands.

use super::*;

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
