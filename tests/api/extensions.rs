//! Small extensions: immutable objects, images from buffers, sRGB writes, zeroed memory, and hints for queues.

use crate::images::{create, read_all};
use crate::raw::*;
use std::ffi::CString;

#[test]
fn nothing_writes_an_immutable_buffer_or_a_part_of_one() {
    let gpu = tuff();
    let queue = gpu.queue();
    let mut bytes = [7u8; 256];
    let host = target(&mut bytes);
    let make = |flags, host| {
        try_make!(clCreateBuffer(
            gpu.raw(),
            CL_MEM_IMMUTABLE_EXT | flags,
            256,
            host
        ))
    };
    assert_eq!(make(0, null_mut()), Err(CL_INVALID_VALUE));
    assert_eq!(
        make(CL_MEM_COPY_HOST_PTR | CL_MEM_READ_WRITE, host),
        Err(CL_INVALID_VALUE)
    );
    let whole = make(CL_MEM_COPY_HOST_PTR, host).unwrap();
    let region = [128usize, 128];
    let part_with = |flags| {
        try_make!(clCreateSubBuffer(
            whole,
            flags,
            CL_BUFFER_CREATE_TYPE_REGION,
            source(&region)
        ))
    };
    assert_eq!(part_with(CL_MEM_WRITE_ONLY), Err(CL_INVALID_VALUE));
    let other = gpu.buffer(&[0u8; 8]).unwrap();
    let text = "kernel void test(constant int *a, global const int *b, global int *c) {}";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    for buffer in [part_with(0).unwrap(), whole] {
        let mapped = try_make!(clEnqueueMapBuffer(
            queue,
            buffer,
            CL_TRUE,
            CL_MAP_WRITE,
            0,
            8,
            0,
            null(),
            null_mut()
        ));
        let codes = [
            code!(clEnqueueWriteBuffer(
                queue,
                buffer,
                CL_TRUE,
                0,
                8,
                host,
                0,
                null(),
                null_mut()
            )),
            code!(clEnqueueCopyBuffer(
                queue,
                other.raw(),
                buffer,
                0,
                0,
                8,
                0,
                null(),
                null_mut()
            )),
            code!(clEnqueueFillBuffer(
                queue,
                buffer,
                host,
                1,
                0,
                8,
                0,
                null(),
                null_mut()
            )),
            mapped.unwrap_err(),
        ];
        assert_eq!(
            (codes, read(queue, buffer, 8)),
            ([CL_INVALID_OPERATION; 4], vec![7; 8])
        );
        let pass_as = |index| code!(clSetKernelArg(kernel.raw(), index, 8, source(&[buffer])));
        assert_eq!([0, 1, 2].map(pass_as), [0, 0, CL_INVALID_ARG_VALUE]);
        call!(clReleaseMemObject(buffer));
    }
}

#[test]
fn an_immutable_image_cannot_be_mapped_for_writing() {
    let gpu = tuff();
    let size = [2, 2, 1];
    let flags = CL_MEM_IMMUTABLE_EXT | CL_MEM_COPY_HOST_PTR;
    let buffer = make!(clCreateBuffer(gpu.raw(), flags, 16, target(&mut [7u8; 16])));
    let image = create(
        &gpu,
        CL_MEM_IMMUTABLE_EXT,
        CL_MEM_OBJECT_IMAGE2D,
        [CL_RGBA, CL_UNORM_INT8],
        size,
        0,
        buffer,
    )
    .unwrap();
    let mapped = try_make!(clEnqueueMapImage(
        gpu.queue(),
        image,
        CL_TRUE,
        CL_MAP_WRITE,
        [0; 3].as_ptr(),
        size.as_ptr(),
        null_mut(),
        null_mut(),
        0,
        null(),
        null_mut()
    ));
    assert_eq!(mapped, Err(CL_INVALID_OPERATION));
    call!(clReleaseMemObject(image));
    call!(clReleaseMemObject(buffer));
}

#[test]
fn a_volume_made_from_a_buffer_has_the_size_that_is_required_and_its_pitches() {
    let gpu = tuff();
    let format = cl_image_format {
        image_channel_order: CL_R,
        image_channel_data_type: CL_UNSIGNED_INT32,
    };
    // SAFETY: zero is valid for each field.
    let mut desc: cl_image_desc = unsafe { std::mem::zeroed() };
    desc.image_type = CL_MEM_OBJECT_IMAGE3D;
    [desc.image_width, desc.image_height, desc.image_depth] = [3, 2, 4];
    [desc.image_row_pitch, desc.image_slice_pitch] = [20, 60];
    let ask = |desc: &cl_image_desc, name: u32| -> (i32, usize) {
        let mut value = 0;
        let desc = std::ptr::from_ref(desc);
        let code = extended!(
            gpu,
            clGetImageRequirementsInfoEXT(
                gpu.raw(),
                0,
                0,
                &raw const format,
                desc,
                name,
                8,
                &raw mut value,
                0
            )
        );
        (code, value)
    };
    assert_eq!(ask(&desc, CL_IMAGE_REQUIREMENTS_SIZE_EXT), (0, 240));
    assert_eq!(
        ask(&desc, CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT),
        (0, 4)
    );
    assert_eq!(
        ask(&desc, CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT).0,
        CL_INVALID_IMAGE_DESCRIPTOR
    );

    let mut empty = desc;
    empty.image_width = 0;
    assert_eq!(
        ask(&empty, CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT).0,
        CL_INVALID_IMAGE_DESCRIPTOR
    );

    let create = gpu.api().clCreateImage.unwrap();
    let mut over = |buffer: cl_mem, row_pitch: usize| {
        desc.buffer = buffer;
        desc.image_row_pitch = row_pitch;
        let mut code = 1;
        // SAFETY: the format and the description are whole.
        (
            unsafe { create(gpu.raw(), 0, &format, &desc, null_mut(), &mut code) },
            code,
        )
    };
    assert_eq!(
        over(gpu.allocate::<u32>(59).unwrap().raw(), 20).1,
        CL_INVALID_IMAGE_SIZE
    );
    let words = gpu.buffer(&Vec::from_iter(0..60u32)).unwrap();
    assert_eq!(over(words.raw(), 15).1, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    let (image, _) = over(words.raw(), 20);
    let text = "kernel void test(read_only image3d_t image, global uint *out) { *out = read_imageui(image, (int4)(2, 1, 3, 0)).x; }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let out = gpu.buffer(&[0u32]).unwrap();
    set_mem(&kernel, 0, image);
    set_mem(&kernel, 1, out.raw());
    gpu.enqueue(&kernel, &[1], &[]).unwrap();
    assert_eq!(gpu.read(&out).unwrap(), [2 + 5 + 3 * 15]);
    call!(clReleaseMemObject(image));
}

#[test]
fn colours_are_encoded_as_they_are_written_to_an_srgb_image() {
    let gpu = tuff();
    let size = [256, 1, 1];
    let format = [CL_sRGBA, CL_UNORM_INT8];
    let image = create(
        &gpu,
        CL_MEM_WRITE_ONLY,
        CL_MEM_OBJECT_IMAGE2D,
        format,
        size,
        0,
        null_mut(),
    )
    .unwrap();
    // Red is the linear form of each code.
    let text = "kernel void test(write_only image2d_t image) {
        float code = get_global_id(0) / 255.0f;
        float red = code <= 0.04045f ? code / 12.92f : pow((code + 0.055f) / 1.055f, 2.4f);
        write_imagef(image, (int2)(get_global_id(0), 0), (float4)(red, NAN, 2, code));
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    set_mem(&kernel, 0, image);
    gpu.enqueue(&kernel, &[256], &[]).unwrap();
    let expected = Vec::from_iter((0..=255).flat_map(|code| [code, 0, 255, code]));
    assert_eq!(read_all(&gpu, image, size)[..1024], expected);
    call!(clReleaseMemObject(image));
}

/// Each group leaves ones behind for the next to find.
#[test]
fn local_and_private_memory_start_as_zeros_where_the_context_asks() {
    let gpu = tuff();
    let device = gpu.device().raw();
    let both = CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR | CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR;
    let context_with = |kinds: u64| {
        let properties = [CL_CONTEXT_MEMORY_INITIALIZE_KHR as isize, kinds as isize, 0];
        try_make!(clCreateContext(
            properties.as_ptr(),
            1,
            &device,
            None,
            null_mut()
        ))
    };
    assert_eq!(context_with(4), Err(CL_INVALID_PROPERTY));
    let context = context_with(both).unwrap();
    let queue = make!(clCreateCommandQueue(context, device, 0));
    let text = CString::new(
        "kernel void test(global uchar *out, local uchar *given) {
            local int fixed[50];
            int own[300], id = get_local_id(0), seen = 0;
            for (int i = id; i < 300; i += 8) {
                seen |= own[i] | fixed[i % 50] | given[i];
                own[299 - i] = out[0] > 9;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = id; i < 300; i += 8) own[i] = fixed[i % 50] = given[i] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = seen ? 0 : own[id] + fixed[49 - id] + given[299 - id];
        }",
    )
    .unwrap();
    let program = make!(clCreateProgramWithSource(
        context,
        1,
        &text.as_ptr(),
        null()
    ));
    call!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
    let kernel = make!(clCreateKernel(program, c"test".as_ptr()));
    let out = make!(clCreateBuffer(
        context,
        CL_MEM_COPY_HOST_PTR,
        512,
        target(&mut [0u8; 512])
    ));
    call!(clSetKernelArg(kernel, 0, 8, source(&[out])));
    call!(clSetKernelArg(kernel, 1, 300, null()));
    enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &512, &8));
    assert_eq!(read(queue, out, 512), [3; 512]);
    call!(clReleaseMemObject(out));
    call!(clReleaseKernel(kernel));
    call!(clReleaseProgram(program));
    call!(clReleaseCommandQueue(queue));
    call!(clReleaseContext(context));
}

#[test]
fn hints_for_a_queue_are_checked() {
    let gpu = tuff();
    for name in [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR] {
        let with = |level: u64| {
            try_make!(clCreateCommandQueueWithProperties(
                gpu.raw(),
                gpu.device().raw(),
                [name, level, 0].as_ptr()
            ))
        };
        assert_eq!(with(3), Err(CL_INVALID_VALUE));
        call!(clReleaseCommandQueue(with(4).unwrap()));
    }
}

#[test]
fn a_fence_orders_two_asynchronous_copies() {
    let gpu = tuff();
    let text = "kernel void test(global int *values) {
        local int near[64];
        event_t event = async_work_group_copy(near, values, 64, 0);
        async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        event = async_work_group_copy(values, near + 23, 41, event);
        wait_group_events(1, &event);
    }";
    let values = gpu.buffer(&Vec::from_iter(0..64i32)).unwrap();
    gpu.run(text, "", &[&values], &[32], &[32]);
    assert_eq!(
        gpu.read(&values).unwrap(),
        Vec::from_iter((23..64).chain(41..64))
    );
}

#[test]
fn depth_images_of_opengl_have_a_macro_where_they_are_offered() {
    let gpu = tuff();
    let text = "kernel void test(global int *has) {
        #ifdef cl_khr_gl_depth_images
        *has = 1;
        #endif
    }";
    let has = gpu.buffer(&[0i32]).unwrap();
    gpu.run(text, "", &[&has], &[1], &[1]);
    let extensions = gpu.device().text(CL_DEVICE_EXTENSIONS).unwrap();
    let is_offered = extensions.contains("cl_khr_gl_depth_images");
    assert_eq!(gpu.read(&has).unwrap(), [i32::from(is_offered)]);
}
