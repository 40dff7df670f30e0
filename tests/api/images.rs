//! Images, as the host moves them and as kernels are given them.

use crate::raw::*;
use tuff_tests::cl_sys;

const RGBA8: [u32; 2] = [CL_RGBA, CL_UNSIGNED_INT8];

/// `size` is as regions give it, so a 1D array's layers come second.
pub fn create(
    gpu: &Gpu,
    flags: u64,
    kind: u32,
    format: [u32; 2],
    size: [usize; 3],
    row_pitch: usize,
    parent: cl_mem,
) -> Result<cl_mem, i32> {
    let format = cl_sys::cl_image_format {
        image_channel_order: format[0],
        image_channel_data_type: format[1],
    };
    let desc = cl_sys::cl_image_desc {
        image_type: kind,
        image_width: size[0],
        image_height: size[1],
        image_depth: size[2],
        image_array_size: size[if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
            1
        } else {
            2
        }],
        image_row_pitch: row_pitch,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: parent,
    };
    try_make!(clCreateImage(gpu.raw(), flags, &format, &desc, null_mut()))
}

pub fn write_all(gpu: &Gpu, image: cl_mem, size: [usize; 3], bytes: &[u8]) {
    enqueue!(clEnqueueWriteImage(
        gpu.queue(),
        image,
        CL_TRUE,
        [0; 3].as_ptr(),
        size.as_ptr(),
        0,
        0,
        source(bytes)
    ));
}

pub fn read_all(gpu: &Gpu, image: cl_mem, size: [usize; 3]) -> Vec<u8> {
    let mut bytes = vec![0; 4 * size.iter().product::<usize>()];
    enqueue!(clEnqueueReadImage(
        gpu.queue(),
        image,
        CL_TRUE,
        [0; 3].as_ptr(),
        size.as_ptr(),
        0,
        0,
        target(&mut bytes)
    ));
    bytes
}

struct Modelled {
    raw: cl_mem,
    kind: u32,
    size: [usize; 3],
    model: Vec<u8>,
}

impl Modelled {
    fn new(
        gpu: &Gpu,
        random: &mut Random,
        kind: u32,
        size: [usize; 3],
        pitch: usize,
        parent: cl_mem,
    ) -> Self {
        let raw = create(gpu, 0, kind, RGBA8, size, pitch, parent).unwrap();
        let model = noise(random, 4 * size.iter().product::<usize>());
        write_all(gpu, raw, size, &model);
        Modelled {
            raw,
            kind,
            size,
            model,
        }
    }

    /// An origin for `region`, and the byte offsets of its rows in the model.
    fn place(&self, random: &mut Random, region: [usize; 3]) -> ([usize; 3], Vec<usize>) {
        let origin: [usize; 3] =
            std::array::from_fn(|axis| random.below(self.size[axis] - region[axis] + 1));
        let pitches = [4 * self.size[0], 4 * self.size[0] * self.size[1]];
        (
            origin,
            rows(
                4 * origin[0] + origin[1] * pitches[0] + origin[2] * pitches[1],
                pitches,
                region,
            )
            .collect(),
        )
    }
}

fn step(gpu: &Gpu, random: &mut Random, a: &mut Modelled, b: &Modelled) {
    let region: [usize; 3] =
        std::array::from_fn(|axis| 1 + random.below(a.size[axis].min(b.size[axis])));
    let (origin, own) = a.place(random, region);
    let (other_origin, others) = b.place(random, region);
    let queue = gpu.queue();
    let origin = origin.as_ptr();
    let other_origin = other_origin.as_ptr();
    let shape = region.as_ptr();
    let width = 4 * region[0];
    let mut new: Vec<u8> = others
        .iter()
        .flat_map(|&at| &b.model[at..][..width])
        .copied()
        .collect();
    match random.below(4) {
        0 => enqueue!(clEnqueueCopyImage(
            queue,
            b.raw,
            a.raw,
            other_origin,
            origin,
            shape
        )),
        1 => {
            let buffer = gpu.allocate::<u8>(new.len() + 8).unwrap();
            let offset = random.below(8);
            enqueue!(clEnqueueCopyImageToBuffer(
                queue,
                b.raw,
                buffer.raw(),
                other_origin,
                shape,
                offset
            ));
            enqueue!(clEnqueueCopyBufferToImage(
                queue,
                buffer.raw(),
                a.raw,
                offset,
                origin,
                shape
            ));
        }
        2 => {
            enqueue!(clEnqueueFillImage(
                queue,
                a.raw,
                source(&[1u32, 2, 300, 4]),
                origin,
                shape
            ));
            new = [1, 2, 255, 4].repeat(new.len() / 4);
        }
        _ => {
            let mut row = 0;
            let mut slice = 0;
            let flags = CL_MAP_READ | CL_MAP_WRITE;
            let pointer = make!(clEnqueueMapImage(
                queue,
                a.raw,
                CL_TRUE,
                flags,
                origin,
                shape,
                &mut row,
                &mut slice,
                0,
                null(),
                null_mut()
            ));
            let pitches = if a.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
                [slice, 0]
            } else {
                [row, slice]
            };
            for ((at, &own), new) in rows(0, pitches, region).zip(&own).zip(new.chunks(width)) {
                let seen = mapped(pointer.wrapping_byte_add(at), width);
                assert_eq!(seen, &a.model[own..][..width]);
                seen.copy_from_slice(new);
            }
            enqueue!(clEnqueueUnmapMemObject(queue, a.raw, pointer));
        }
    }
    own.iter()
        .zip(new.chunks(width))
        .for_each(|(&at, row)| a.model[at..][..width].copy_from_slice(row));
    assert!(
        read_all(gpu, a.raw, a.size) == a.model,
        "{region:?} from type {:#x} to {:#x}",
        b.kind,
        a.kind
    );
}

#[test]
fn random_transfers_between_all_shapes_agree_with_a_model() {
    let gpu = tuff();
    let mut random = Random::new(4);
    let backings = [(); 2].map(|()| gpu.allocate::<u8>(4096).unwrap());
    let shapes = [
        (CL_MEM_OBJECT_IMAGE1D, [19, 1, 1], 0, null_mut()),
        (
            CL_MEM_OBJECT_IMAGE1D_BUFFER,
            [23, 1, 1],
            0,
            backings[0].raw(),
        ),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [17, 6, 1], 0, null_mut()),
        (CL_MEM_OBJECT_IMAGE2D, [13, 9, 1], 0, null_mut()),
        (CL_MEM_OBJECT_IMAGE2D, [11, 8, 1], 60, backings[1].raw()),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [9, 7, 4], 0, null_mut()),
        (CL_MEM_OBJECT_IMAGE3D, [10, 6, 5], 0, null_mut()),
    ];
    let mut images = shapes.map(|(kind, size, pitch, parent)| {
        Modelled::new(&gpu, &mut random, kind, size, pitch, parent)
    });
    for _ in 0..400 {
        images.rotate_left(random.below(7));
        let (first, rest) = images.split_first_mut().unwrap();
        let other = random.pick(rest);
        step(&gpu, &mut random, first, other);
    }
    images
        .iter()
        .for_each(|image| call!(clReleaseMemObject(image.raw)));
}

#[test]
fn copies_of_many_layers_between_unlike_images_agree_with_a_model() {
    let gpu = tuff();
    let mut random = Random::new(5);
    for (kind, sizes) in [
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [[652, 45, 1], [1100, 70, 1]]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [[329, 349, 4], [140, 97, 9]]),
        (CL_MEM_OBJECT_IMAGE3D, [[129, 70, 20], [60, 150, 37]]),
    ] {
        let [mut a, mut b] =
            sizes.map(|size| Modelled::new(&gpu, &mut random, kind, size, 0, null_mut()));
        for _ in 0..40 {
            step(&gpu, &mut random, &mut a, &b);
            std::mem::swap(&mut a, &mut b);
        }
        release!(clReleaseMemObject, [a.raw, b.raw]);
    }
}

#[test]
fn an_image_past_the_largest_allocation_is_refused_at_once_or_holds_its_texels() {
    let gpu = tuff();
    let most: usize = gpu.device().info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
    let widest: usize = gpu.device().info(CL_DEVICE_IMAGE2D_MAX_WIDTH).unwrap();
    let deepest: usize = gpu.device().info(CL_DEVICE_IMAGE3D_MAX_DEPTH).unwrap();
    let text = "kernel void flat(image2d_t image, global uint4 *out, int4 at) { *out = read_imageui(image, at.xy); }
        kernel void layered(image2d_array_t image, global uint4 *out, int4 at) { *out = read_imageui(image, at); }
        kernel void solid(image3d_t image, global uint4 *out, int4 at) { *out = read_imageui(image, at); }";
    let program = gpu.program(text, "");
    let out = gpu.buffer(&[0u32; 4]).unwrap();
    let texels = (most + (8 << 20)) / 16;
    let side = deepest.min(2000);
    for (kind, name, size) in [
        (
            CL_MEM_OBJECT_IMAGE2D,
            "flat",
            [widest, texels.div_ceil(widest).min(widest), 1],
        ),
        (
            CL_MEM_OBJECT_IMAGE2D_ARRAY,
            "layered",
            [1000, 1500, texels.div_ceil(1_500_000).min(256)],
        ),
        (
            CL_MEM_OBJECT_IMAGE3D,
            "solid",
            [side, side, texels.div_ceil(side * side).min(deepest)],
        ),
    ] {
        let image = match create(
            &gpu,
            0,
            kind,
            [CL_RGBA, CL_UNSIGNED_INT32],
            size,
            0,
            null_mut(),
        ) {
            Ok(image) => image,
            Err(code) => {
                assert_eq!(code, CL_MEM_OBJECT_ALLOCATION_FAILURE, "{name}");
                continue;
            }
        };
        let places = [0, 1, 2, 3, 4, 5, 6, 7].map(|step| size.map(|side| (side - 1) * step / 7));
        let texel = |at: [usize; 3]| [at[0] as u32, at[1] as u32, at[2] as u32, 9];
        let queue = gpu.queue();
        let one = [1usize; 3];
        for at in places {
            let given = texel(at);
            enqueue!(clEnqueueWriteImage(
                queue,
                image,
                CL_TRUE,
                at.as_ptr(),
                one.as_ptr(),
                0,
                0,
                source(&given)
            ));
        }
        let kernel = program.kernel(name).unwrap();
        set_mem(&kernel, 0, image);
        set_mem(&kernel, 1, out.raw());
        for at in places {
            let mut seen = [0u32; 4];
            enqueue!(clEnqueueReadImage(
                queue,
                image,
                CL_TRUE,
                at.as_ptr(),
                one.as_ptr(),
                0,
                0,
                target(&mut seen)
            ));
            assert_eq!(seen, texel(at), "{name}");
            call!(clSetKernelArg(kernel.raw(), 2, 16, source(&texel(at))));
            gpu.enqueue(&kernel, &[1], &[]).unwrap();
            assert_eq!(gpu.read(&out).unwrap(), texel(at), "{name}");
        }
        call!(clReleaseMemObject(image));
    }
}

#[test]
fn an_image_past_the_largest_allocation_is_filled_copied_and_mapped() {
    let gpu = tuff();
    let most: usize = gpu.device().info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
    let width: usize = gpu.device().info(CL_DEVICE_IMAGE2D_MAX_WIDTH).unwrap();
    let height = (most + (8 << 20)).div_ceil(16 * width).min(width);
    let format = [CL_RGBA, CL_UNSIGNED_INT32];
    let image = match create(
        &gpu,
        0,
        CL_MEM_OBJECT_IMAGE2D,
        format,
        [width, height, 1],
        0,
        null_mut(),
    ) {
        Ok(image) => image,
        Err(code) => return assert_eq!(code, CL_MEM_OBJECT_ALLOCATION_FAILURE),
    };
    // Columns, since each runs through all of the image's allocations.
    let [left, middle, right] = [0, 1, width - 2].map(|x| [x, 0, 0]);
    let queue = gpu.queue();
    let column = [1, height, 1];
    let pair = [2, height, 1];
    let (colour, rows): (_, Vec<_>) = (
        [5, 6, 7, 8],
        (0..height as u32).map(|y| [y, !y, 1, 2]).collect(),
    );
    enqueue!(clEnqueueWriteImage(
        queue,
        image,
        CL_TRUE,
        left.as_ptr(),
        column.as_ptr(),
        0,
        0,
        source(&rows)
    ));
    enqueue!(clEnqueueFillImage(
        queue,
        image,
        source(&colour),
        middle.as_ptr(),
        column.as_ptr()
    ));
    enqueue!(clEnqueueCopyImage(
        queue,
        image,
        image,
        left.as_ptr(),
        right.as_ptr(),
        pair.as_ptr()
    ));

    let mut pitch = 0;
    let pointer = try_make!(clEnqueueMapImage(
        queue,
        image,
        CL_TRUE,
        CL_MAP_READ | CL_MAP_WRITE,
        right.as_ptr(),
        pair.as_ptr(),
        &mut pitch,
        null_mut(),
        0,
        null(),
        null_mut()
    ))
    .unwrap();
    for (y, &row) in rows.iter().enumerate() {
        let texels = mapped(pointer.wrapping_byte_add(y * pitch), 32);
        assert_eq!(texels, bytemuck::bytes_of(&[row, colour]));
        texels.rotate_left(16);
    }
    enqueue!(clEnqueueUnmapMemObject(queue, image, pointer));

    let mut seen = vec![[[0u32; 4]; 2]; height];
    enqueue!(clEnqueueReadImage(
        queue,
        image,
        CL_TRUE,
        right.as_ptr(),
        pair.as_ptr(),
        0,
        0,
        target(&mut seen)
    ));
    assert!(
        seen.into_iter()
            .eq(rows.into_iter().map(|row| [colour, row]))
    );
    call!(clReleaseMemObject(image));
}

#[test]
fn an_image_and_its_buffer_see_each_other_s_writes() {
    let gpu = tuff();
    let text = "kernel void test(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(to, at, read_imageui(from, at) + 1);
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let buffers = [(); 2].map(|()| gpu.buffer(&[0u8; 24]).unwrap());
    let images = buffers.each_ref().map(|buffer| {
        create(
            &gpu,
            0,
            CL_MEM_OBJECT_IMAGE2D,
            RGBA8,
            [2, 2, 1],
            12,
            buffer.raw(),
        )
        .unwrap()
    });
    (0..)
        .zip(images)
        .for_each(|(index, image)| set_mem(&kernel, index, image));
    for value in [10, 20] {
        gpu.write(&buffers[0], &[value; 24]).unwrap();
        gpu.enqueue(&kernel, &[2, 2], &[]).unwrap();
        assert_eq!(
            gpu.read(&buffers[1]).unwrap(),
            [&[value + 1; 8][..], &[0; 4]].concat().repeat(2)
        );
    }
    release!(clReleaseMemObject, images);
}

#[test]
fn views_and_samplers_change_what_a_kernel_reads() {
    let gpu = tuff();
    let text = "kernel void test(image2d_t image, sampler_t sampler, global float *out) {
        out[0] = read_imagef(image, sampler, (float2)(1.25f, 0.5f)).x;
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let out = gpu.buffer(&[0f32]).unwrap();
    let linear = gpu.image([2, 1], &[[51, 0, 0, 0], [188, 0, 0, 0]]).unwrap();
    let raw = usize::from_ne_bytes(
        tuff_tests::Arg::value(&linear)
            .1
            .unwrap()
            .try_into()
            .unwrap(),
    ) as cl_mem;
    let srgb = create(
        &gpu,
        CL_MEM_READ_ONLY,
        CL_MEM_OBJECT_IMAGE2D,
        [CL_sRGBA, CL_UNORM_INT8],
        [2, 1, 1],
        0,
        raw,
    )
    .unwrap();
    let cases = [
        (raw, CL_ADDRESS_REPEAT, 0.2),
        (raw, CL_ADDRESS_CLAMP, 0.0),
        (raw, CL_ADDRESS_CLAMP_TO_EDGE, 0.737),
        (srgb, CL_ADDRESS_CLAMP_TO_EDGE, 0.503),
    ];
    for (image, mode, expected) in cases {
        set_mem(&kernel, 0, image);
        let sampler = make!(clCreateSampler(gpu.raw(), CL_TRUE, mode, CL_FILTER_NEAREST));
        set_mem(&kernel, 1, sampler);
        set_mem(&kernel, 2, out.raw());
        gpu.enqueue(&kernel, &[1], &[]).unwrap();
        let seen = gpu.read(&out).unwrap()[0];
        assert!((seen - expected).abs() < 0.003, "{seen} for {expected}");
        call!(clReleaseSampler(sampler));
    }
    call!(clReleaseMemObject(srgb));
}

#[test]
fn narrow_channels_are_read_to_full_precision() {
    let gpu = tuff();
    let text = "kernel void test(image2d_t image, global float4 *out) {
        int x = get_global_id(0);
        out[x] = read_imagef(image, (int2)(x, 0));
        out[64 + x] = read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (float2)(x + 0.5f, 0.5f));
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let out = gpu.allocate::<f32>(512).unwrap();
    for (data_type, green_bits) in [(CL_UNORM_SHORT_565, 6), (CL_UNORM_SHORT_555, 5)] {
        let format = [CL_RGB, data_type];
        let size = [64, 1, 1];
        let green = (1u16 << green_bits) - 1;
        let image = create(
            &gpu,
            CL_MEM_READ_ONLY,
            CL_MEM_OBJECT_IMAGE2D,
            format,
            size,
            0,
            null_mut(),
        )
        .unwrap();
        let texel = |x: u16| (x / 2) << (5 + green_bits) | (x & green) << 5 | (!x & 31);
        write_all(
            &gpu,
            image,
            size,
            bytemuck::cast_slice(&(0..64).map(texel).collect::<Vec<_>>()),
        );
        gpu.launch(&kernel, &[&[image as usize], &out], &[64], &[])
            .unwrap();
        for (x, seen) in (0..64).cycle().zip(gpu.read(&out).unwrap().chunks(4)) {
            for (&seen, (value, most)) in
                seen.iter()
                    .zip([(x / 2, 31), (x & green, green), (!x & 31, 31), (1, 1)])
            {
                let expected = f32::from(value) / f32::from(most);
                let allowed = u32::from(value != 0 && value != most);
                assert!(
                    seen.to_bits().abs_diff(expected.to_bits()) <= allowed,
                    "{seen} for {value} / {most}"
                );
            }
        }
        call!(clReleaseMemObject(image));
    }
}

#[test]
fn a_kernel_reads_and_writes_image_buffers() {
    let gpu = tuff();
    let text = "kernel void test(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
        int at = get_global_id(0);
        write_imageui(to, at, read_imageui(from, get_image_width(from) - 1 - at));
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let buffers = [[1u32, 2, 3], [0; 3]].map(|values| gpu.buffer(&values).unwrap());
    let images = buffers.each_ref().map(|buffer| {
        create(
            &gpu,
            0,
            CL_MEM_OBJECT_IMAGE1D_BUFFER,
            RGBA8,
            [3, 1, 1],
            0,
            buffer.raw(),
        )
        .unwrap()
    });
    (0..)
        .zip(images)
        .for_each(|(index, image)| set_mem(&kernel, index, image));
    gpu.enqueue(&kernel, &[3], &[]).unwrap();
    assert_eq!(gpu.read(&buffers[1]).unwrap(), [3, 2, 1]);
    release!(clReleaseMemObject, images);
}

#[test]
fn bad_images_are_refused() {
    let gpu = tuff();
    let flat = |format, size, pitch, parent| {
        create(&gpu, 0, CL_MEM_OBJECT_IMAGE2D, format, size, pitch, parent)
    };
    let small = gpu.allocate::<u8>(16).unwrap();
    assert_eq!(
        flat([CL_BGRA, CL_FLOAT], [4, 4, 1], 0, null_mut()),
        Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
    );
    assert_eq!(
        flat([CL_RGx, CL_FLOAT], [4, 4, 1], 0, null_mut()),
        Err(CL_IMAGE_FORMAT_NOT_SUPPORTED)
    );
    assert_eq!(
        flat(RGBA8, [1 << 30, 4, 1], 0, null_mut()),
        Err(CL_INVALID_IMAGE_SIZE)
    );
    assert_eq!(
        flat(RGBA8, [usize::MAX, usize::MAX, 1], 0, null_mut()),
        Err(CL_INVALID_IMAGE_SIZE)
    );
    assert_eq!(
        flat(RGBA8, [4, 4, 1], 64, null_mut()),
        Err(CL_INVALID_IMAGE_DESCRIPTOR)
    );
    assert_eq!(
        flat(RGBA8, [4, 4, 1], 0, small.raw()),
        Err(CL_INVALID_IMAGE_SIZE)
    );
}
