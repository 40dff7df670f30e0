//! Mipmapped images.

use crate::raw::*;

const SOURCE: &str = "
    #pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
    #pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
    kernel void paint(write_only image2d_t image, int level) {
        write_imagef(image, (int2)(get_global_id(0), get_global_id(1)), level, (float4)(10 * level + get_global_id(0)));
    }
    kernel void look(read_only image2d_t image, sampler_t sampler, global float *out) {
        out[0] = get_image_num_mip_levels(image);
        for (int level = 0; level < 3; level++) out[1 + level] = read_imagef(image, sampler, (float2)(0.9f), (float)level).x;
    }";

#[test]
fn each_level_is_its_own_to_kernels_and_transfers() {
    let gpu = tuff();
    let program = gpu.program(SOURCE, "-cl-std=CL3.0");
    let format = [CL_R, CL_FLOAT];
    let create = |levels: usize| {
        let desc = [CL_MEM_OBJECT_IMAGE2D as usize, 5, 4, 0, 0, 0, 0, levels, 0];
        try_make!(clCreateImage(
            gpu.raw(),
            0,
            source(&format).cast(),
            source(&desc).cast(),
            null_mut()
        ))
    };
    assert_eq!(create(4), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    let image = create(3).unwrap();
    let paint = program.kernel("paint").unwrap();
    let out = gpu.allocate::<f32>(4).unwrap();
    for level in 0..2 {
        gpu.launch(
            &paint,
            &[&[image as usize], &level],
            &[5 >> level, 4 >> level],
            &[],
        )
        .unwrap();
    }
    enqueue!(clEnqueueCopyImage(
        gpu.queue(),
        image,
        image,
        [2, 0, 0].as_ptr(),
        [0, 0, 2].as_ptr(),
        [1, 1, 1].as_ptr()
    ));
    let sampler = make!(clCreateSampler(
        gpu.raw(),
        CL_TRUE,
        CL_ADDRESS_CLAMP_TO_EDGE,
        CL_FILTER_NEAREST
    ));
    gpu.launch(
        &program.kernel("look").unwrap(),
        &[&[image as usize], &[sampler as usize], &out],
        &[1],
        &[],
    )
    .unwrap();
    assert_eq!(gpu.read(&out).unwrap(), [3.0, 4.0, 11.0, 2.0]);

    let mut pitch = 0;
    let origin = [0, 0, 1];
    let map = |pitch: &mut usize, width| {
        try_make!(clEnqueueMapImage(
            gpu.queue(),
            image,
            CL_TRUE,
            CL_MAP_READ,
            origin.as_ptr(),
            [width, 2, 1].as_ptr(),
            pitch,
            null_mut(),
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!(map(&mut pitch, 3), Err(CL_INVALID_VALUE));
    let pointer = map(&mut pitch, 2).unwrap();
    assert_eq!(
        (pitch, bytemuck::cast_slice(mapped(pointer, 16))),
        (8, &[10f32, 11.0, 10.0, 11.0][..])
    );
    enqueue!(clEnqueueUnmapMemObject(gpu.queue(), image, pointer));
    call!(clReleaseSampler(sampler));
    call!(clReleaseMemObject(image));
}

#[test]
fn a_copy_between_arrays_takes_each_layer_from_its_level() {
    let gpu = tuff();
    let format = [CL_R, CL_UNSIGNED_INT16];
    let desc = [
        CL_MEM_OBJECT_IMAGE1D_ARRAY as usize,
        652,
        0,
        0,
        48,
        0,
        0,
        8,
        0,
    ];
    let [from, to] = [0, 0x8000].map(|first: u16| {
        let image = make!(clCreateImage(
            gpu.raw(),
            0,
            source(&format).cast(),
            source(&desc).cast(),
            null_mut()
        ));
        let texels: Vec<u16> = (first..first + 326 * 48).collect();
        let origin = [0, 0, 1];
        let size = [326, 48, 1];
        enqueue!(clEnqueueWriteImage(
            gpu.queue(),
            image,
            CL_TRUE,
            origin.as_ptr(),
            size.as_ptr(),
            0,
            0,
            source(&texels)
        ));
        image
    });
    enqueue!(clEnqueueCopyImage(
        gpu.queue(),
        from,
        to,
        [37, 3, 1].as_ptr(),
        [44, 4, 1].as_ptr(),
        [240, 37, 1].as_ptr()
    ));
    let mut seen = vec![0u16; 326 * 48];
    let origin = [0, 0, 1];
    let size = [326, 48, 1];
    enqueue!(clEnqueueReadImage(
        gpu.queue(),
        to,
        CL_TRUE,
        origin.as_ptr(),
        size.as_ptr(),
        0,
        0,
        target(&mut seen)
    ));
    for (index, seen) in (0u16..).zip(seen) {
        let copied = (44..284).contains(&(index % 326)) && (4..41).contains(&(index / 326));
        assert_eq!(
            seen,
            if copied {
                index - 326 - 7
            } else {
                0x8000 + index
            },
            "texel {index}"
        );
    }
    call!(clReleaseMemObject(from));
    call!(clReleaseMemObject(to));
}
