//! Images of each kind and format, and samplers.

use crate::{gpu, kernel, kind};
use tuff_runtime::api::{Access, Addressing, Channels, Format, Sampler, Shape, Texel, args};
use tuff_runtime::{ErrorKind, Result};

const WORDS: (Channels, Texel) = (Channels::R, Texel::Int32);

#[test]
fn a_kernel_reads_a_part_that_was_written_in_each_shape() -> Result<()> {
    let gpu = gpu();
    let source =
        "kernel void test(global int *out, image1d_t a, image1d_buffer_t b, image1d_array_t c,
            image2d_t d, image2d_array_t e, image3d_t f) {
        out[0] = read_imagei(a, 2).x;
        out[1] = read_imagei(b, 2).x;
        out[2] = read_imagei(c, (int2)(2, 1)).x;
        out[3] = read_imagei(d, (int2)(2, 1)).x;
        out[4] = read_imagei(e, (int4)(2, 1, 3, 0)).x;
        out[5] = read_imagei(f, (int4)(2, 1, 3, 0)).x;
    }";
    let shapes = [
        Shape::D1(3),
        Shape::D1Buffer(3),
        Shape::D1Array(3, 2),
        Shape::D2(3, 2),
        Shape::D2Array(3, 2, 4),
        Shape::D3(3, 2, 4),
    ];
    let images = shapes.map(|shape| gpu.image_of(shape, WORDS).unwrap());
    let out = gpu.allocate::<i32>(6)?;
    let mut args = vec![out.arg()];
    for (number, image) in (1..).zip(&images) {
        let last = match number {
            1 | 2 => image.part([2], [1]),
            3 | 4 => image.part([1, 0], [2, 2])?.part([1, 1], [1, 1]),
            _ => image.part([2, 1, 3], [1, 1, 1]),
        };
        gpu.write_image(&last?, &[number])?;
        let texels = gpu.read_image_async::<i32>(image)?.wait()?;
        assert_eq!(texels.len(), image.size().iter().product());
        assert_eq!(texels.last(), Some(&number));
        assert_eq!(texels.iter().sum::<i32>(), number);
        args.push(image.arg());
    }
    gpu.enqueue(&kernel(&gpu, source), &args, [1])?;
    assert_eq!(gpu.read(&out)?, [1, 2, 3, 4, 5, 6]);
    Ok(())
}

#[test]
fn every_format_on_offer_has_a_name_and_holds_its_texels() -> Result<()> {
    let gpu = gpu();
    let shape = Shape::D2(2, 1);
    let formats = gpu.image_formats(shape, Access::Read);
    let context = tuff_core::Context::new(&[&tuff_core::devices()[0]]).unwrap();
    let read_only = tuff_core::MemFlags::new(tuff_core::cl::CL_MEM_READ_ONLY).unwrap();
    assert_eq!(
        formats.len(),
        context
            .image_formats(tuff_abi::ImageShape::D2, read_only)
            .len()
    );
    for format in formats {
        let image = gpu.image_of(shape, format)?;
        let bytes = Vec::from_iter(1..=image.bytes() as u8);
        gpu.write_image_async(&image, &bytes)?;
        assert_eq!(
            gpu.read_image_async::<u8>(&image)?.wait()?,
            bytes,
            "{format:?}"
        );
    }
    let writable = gpu.image_formats(shape, Access::Write);
    assert!(writable.contains(&Format::from(Texel::Half)));
    let srgb = (Channels::Srgba, Texel::Unorm8).into();
    assert!(writable.contains(&srgb));
    assert!(!gpu.image_formats(shape, Access::ReadWrite).contains(&srgb));
    assert_eq!(
        kind(gpu.image_of(shape, (Channels::Srgba, Texel::Float))),
        ErrorKind::Unsupported
    );
    Ok(())
}

#[test]
fn parts_are_filled_and_copied() -> Result<()> {
    let gpu = gpu();
    let image = gpu.image_of(Shape::D2(3, 2), (Channels::R, Texel::Uint8))?;
    let column = |x| image.part([x, 0], [1, 2]);
    gpu.fill_image(&column(0)?, [300, 0, 0, 0])?;
    let bytes = gpu.buffer(&[0u8, 1, 2, 0, 0, 0])?;
    gpu.copy_buffer_to_image(&bytes.slice(1..)?, &column(1)?)?;
    gpu.copy_image(&column(1)?, &column(2)?)?;
    gpu.copy_image_to_buffer(&image.part([0, 1], [3, 1])?, &bytes.slice(3..)?)?;
    let mut texels = [0u8; 6];
    gpu.read_image(&image, &mut texels)?;
    assert_eq!(texels, [255, 1, 1, 255, 2, 2]);
    assert_eq!(gpu.read(&bytes)?, [0, 1, 2, 255, 2, 2]);
    let kinds = [
        kind(image.part([0], [1])),
        kind(column(3)),
        kind(column(0)?.part([1, 0], [1, 1])),
        kind(image.level(1)),
        kind(gpu.fill_image(&image, [0.5; 4])),
        kind(gpu.copy_image(&image, &column(0)?)),
        kind(gpu.copy_image_to_buffer(&image, &bytes.slice(..5)?)),
        kind(gpu.read_image(&image, &mut [0u8; 7])),
        kind(gpu.read_image_async::<u32>(&image)),
        kind(gpu.image(Texel::Float, 0, 1)),
        kind(gpu.mipmapped_image(Shape::D2(4, 4), WORDS, 4)),
    ];
    assert_eq!(kinds, [const { ErrorKind::InvalidInput }; 11]);
    Ok(())
}

#[test]
fn a_sampler_filters_and_addresses() -> Result<()> {
    let gpu = gpu();
    let source = "kernel void test(global float *out, image2d_t from, sampler_t how, float x) {
        *out = read_imagef(from, how, (float2)(x, 0.5f)).x;
    }";
    let test = kernel(&gpu, source);
    let image = gpu.image_of(Shape::D2(2, 1), (Channels::R, Texel::Float))?;
    gpu.write_image(&image, &[2.0f32, 4.0])?;
    let out = gpu.allocate::<f32>(1)?;
    let outside = |addressing| Sampler {
        normalized: true,
        addressing,
        ..Sampler::NEAREST
    };
    let cases = [
        (Sampler::NEAREST, 7.0f32, 4.0),
        (Sampler::LINEAR, 1.0, 3.0),
        (outside(Addressing::ClampToBorder), 1.25, 0.0),
        (outside(Addressing::Repeat), 1.25, 2.0),
        (outside(Addressing::MirroredRepeat), 1.25, 4.0),
    ];
    for (sampler, x, wanted) in cases {
        gpu.enqueue(&test, args![out, image, sampler, x], [1])?;
        assert_eq!(gpu.read(&out)?, [wanted], "{sampler:?}");
    }
    Ok(())
}

#[test]
fn mip_levels_and_views_show_their_own_texels() -> Result<()> {
    let gpu = gpu();
    let source = "#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
    kernel void test(global float *out, image2d_t mips, sampler_t how, image2d_t srgb) {
        out[0] = read_imagef(mips, how, (float2)(0.9f, 0.5f), 1.0f).x;
        out[1] = read_imagef(srgb, (int2)0).x;
    }";
    let test = gpu.build(source, "-cl-std=CL3.0")?.kernel("test")?;
    let mips = gpu.mipmapped_image(Shape::D2(4, 2), Texel::Float, 3)?;
    assert_eq!(mips.level(1)?.size(), [2, 1, 1]);
    gpu.fill_image(&mips.level(1)?.part([1, 0], [1, 1])?, [8.0; 4])?;
    assert_eq!(
        gpu.read_image_async::<f32>(&mips.level(2)?)?.wait()?,
        [0.0; 4]
    );
    let linear = gpu.image(Texel::Unorm8, 1, 1)?;
    let srgb = linear.view(Channels::Srgba)?;
    gpu.write_image(&linear, &[188u8; 4])?;
    let out = gpu.allocate::<f32>(2)?;
    let sampler = Sampler {
        normalized: true,
        ..Sampler::NEAREST
    };
    gpu.enqueue(&test, args![out, mips, sampler, srgb], [1])?;
    let seen = gpu.read(&out)?;
    assert_eq!(seen[0], 8.0);
    assert!((seen[1] - 0.503).abs() < 0.005, "{seen:?}");
    Ok(())
}

#[test]
fn a_kernel_writes_an_image_over_a_buffer() -> Result<()> {
    let gpu = gpu();
    let source = "kernel void test(write_only image2d_t to) {
        write_imagei(to, (int2)(get_global_id(0), get_global_id(1)), (int4)(1 + get_global_id(1)));
    }";
    let rows = gpu.buffer(&[9; 38])?.slice(32..)?;
    let image = gpu.image_over(&rows, Shape::D2(2, 2), WORDS, Some(12))?;
    gpu.enqueue(&kernel(&gpu, source), args![image], [2, 2])?;
    assert_eq!(gpu.map(&rows, <[i32]>::to_vec)?, [1, 1, 9, 2, 2, 9]);
    let too_large = gpu.image_over(&rows, Shape::D1Buffer(7), WORDS, None);
    assert_eq!(kind(too_large), ErrorKind::InvalidInput);
    Ok(())
}
