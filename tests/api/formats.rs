//! Image formats whose channels are not whole bytes.

use crate::images::{create, read_all, write_all};
use crate::raw::*;

const UNORM_2_101010: u32 = 0x10E5;
/// The normalised and the integer type for each number of bits of padding.
const PADDED: [(u32, u32, u32); 3] = [
    (0x10E1, 0x10E6, 6),
    (0x10E9, 0x10E7, 4),
    (0x10EA, 0x10E8, 2),
];
const WIDTH: usize = 1024;
const SIZE: [usize; 3] = [WIDTH, 1, 1];

/// A row of four-byte texels. `None` if the device lacks the format.
fn row(gpu: &Gpu, flags: u64, format: [u32; 2]) -> Option<cl_mem> {
    let image = create(
        gpu,
        flags,
        CL_MEM_OBJECT_IMAGE2D,
        format,
        SIZE,
        0,
        null_mut(),
    );
    image
        .inspect_err(|&code| assert_eq!(code, CL_IMAGE_FORMAT_NOT_SUPPORTED))
        .ok()
}

fn words(gpu: &Gpu, image: cl_mem) -> Vec<u32> {
    let bytes = read_all(gpu, image, SIZE);
    bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect()
}

fn scattered(x: usize) -> u32 {
    (x as u32).wrapping_mul(0x9e37_79b9) | if x == 1 { u32::MAX } else { 0 }
}

/// What `expression` gives for each `x`, from an image of [`scattered`] words.
fn read_scattered(gpu: &Gpu, format: [u32; 2], expression: &str) -> Option<Vec<f32>> {
    let image = row(gpu, CL_MEM_READ_ONLY, format)?;
    let texels: Vec<u32> = (0..WIDTH).map(scattered).collect();
    write_all(gpu, image, SIZE, bytemuck::cast_slice(&texels));
    let source = format!(
        "kernel void test(image2d_t image, global float4 *out) {{
            int x = get_global_id(0);
            out[x] = convert_float4({expression});
        }}"
    );
    let out = gpu.allocate::<f32>(4 * WIDTH).unwrap();
    gpu.run(&source, "", &[&[image as usize], &out], &[WIDTH], &[]);
    call!(clReleaseMemObject(image));
    Some(gpu.read(&out).unwrap())
}

/// The words that `statement` leaves in an image.
fn written(gpu: &Gpu, format: [u32; 2], statement: &str) -> Option<Vec<u32>> {
    let image = row(gpu, CL_MEM_WRITE_ONLY, format)?;
    let source = format!(
        "kernel void test(write_only image2d_t image) {{ int x = get_global_id(0); {statement}; }}"
    );
    gpu.run(&source, "", &[&[image as usize]], &[WIDTH], &[]);
    let words = words(gpu, image);
    call!(clReleaseMemObject(image));
    Some(words)
}

fn assert_texels(seen: Option<Vec<f32>>, tolerance: f32, expected: impl Fn(usize) -> [f32; 4]) {
    for (x, texel) in seen.iter().flat_map(|seen| seen.chunks(4)).enumerate() {
        let expected = expected(x);
        let mut errors = texel.iter().zip(expected).map(|(a, b)| (a - b).abs());
        assert!(
            errors.all(|error| error <= tolerance),
            "texel {x} is {texel:?}, not {expected:?}"
        );
    }
}

#[test]
fn reads_leave_the_padding_out() {
    let gpu = tuff();
    for (normalized, integer, padding) in PADDED {
        let most = (0xffff >> padding) as f32;
        let texel = |x: usize, unit: f32| {
            let [red, green] = [0, 16].map(|shift| (scattered(x) >> shift & 0xffff) >> padding);
            [red as f32 / unit, green as f32 / unit, 0.0, 1.0]
        };
        let seen = read_scattered(&gpu, [CL_RG, integer], "read_imageui(image, (int2)(x, 0))");
        assert!(seen.is_some());
        assert_texels(seen, 0.0, |x| texel(x, 1.0));
        let seen = read_scattered(
            &gpu,
            [CL_RG, normalized],
            "read_imagef(image, (int2)(x, 0))",
        );
        assert_texels(seen, 1e-7, |x| texel(x, most));

        let between =
            "read_imagef(image, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR, (float2)(x, 0.5f))";
        assert_texels(
            read_scattered(&gpu, [CL_RG, normalized], between),
            1e-6,
            |x| {
                let [left, right] = [x.saturating_sub(1), x].map(|x| texel(x, most));
                std::array::from_fn(|channel| (left[channel] + right[channel]) / 2.0)
            },
        );
    }
}

#[test]
fn writes_saturate_and_leave_the_padding_zero() {
    let gpu = tuff();
    for (normalized, integer, padding) in PADDED {
        let most = 0xffff >> padding;
        let word = |x: u32| (17 * x).min(most) << padding | x << (16 + padding);
        let expected: Vec<u32> = (0..WIDTH as u32).map(word).collect();
        let as_integers = "write_imageui(image, (int2)(x, 0), (uint4)(17 * x, x, 0, 0))".to_owned();
        let as_floats =
            format!("write_imagef(image, (int2)(x, 0), (float4)(17 * x, x, 0, 0) / {most})");
        for (data_type, statement) in [(integer, as_integers), (normalized, as_floats)] {
            if let Some(seen) = written(&gpu, [CL_RG, data_type], &statement) {
                assert_eq!(seen, expected, "{data_type:#x}");
            }
        }
    }
}

#[test]
fn ten_bit_colour_has_red_lowest() {
    let gpu = tuff();
    let format = [CL_ABGR, UNORM_2_101010];
    let seen = read_scattered(&gpu, format, "read_imagef(image, (int2)(x, 0))");
    assert!(seen.is_some());
    assert_texels(seen, 1e-4, |x| {
        [(0, 1023), (10, 1023), (20, 1023), (30, 3)]
            .map(|(shift, most)| (scattered(x) >> shift & most) as f32 / most as f32)
    });
    let statement = "write_imagef(image, (int2)(x, 0), (float4)(x / 1023.0f, 0, 1, 1 / 3.0f))";
    if let Some(seen) = written(&gpu, format, statement) {
        assert!(
            seen.into_iter()
                .eq((0..WIDTH as u32).map(|x| x | 1023 << 20 | 1 << 30))
        );
    }
}

#[test]
fn fills_are_packed_as_writes_are() {
    let gpu = tuff();
    let floats = [1.0f32, 0.25, 0.0, 1.0].map(f32::to_bits);
    for (format, colour, word) in [
        (
            [CL_ABGR, UNORM_2_101010],
            floats,
            3 << 30 | 256 << 10 | 1023,
        ),
        ([CL_RG, PADDED[0].0], floats, 256 << 22 | 1023 << 6),
        ([CL_RG, PADDED[1].1], [5000, 7, 0, 0], 7 << 20 | 4095 << 4),
    ] {
        let Some(image) = row(&gpu, CL_MEM_READ_ONLY, format) else {
            continue;
        };
        enqueue!(clEnqueueFillImage(
            gpu.queue(),
            image,
            source(&colour),
            [0; 3].as_ptr(),
            SIZE.as_ptr()
        ));
        assert_eq!(words(&gpu, image), [word; WIDTH], "{format:x?}");
        call!(clReleaseMemObject(image));
    }
}

#[test]
fn an_srgb_image_s_alpha_rounds_to_even() {
    let statement = "write_imagef(image, (int2)(x, 0), (float4)(0, 0, 0, 0.5f))";
    if let Some(seen) = written(&tuff(), [CL_sRGBA, CL_UNORM_INT8], statement) {
        assert_eq!(seen, [128 << 24; WIDTH]);
    }
}

#[test]
fn an_srgb_image_that_is_written_has_one_level() {
    let gpu = tuff();
    let statement = "write_imagef(image, (int2)(x, 0), (float4)(0, 0, 0, get_image_num_mip_levels(image) / 255.0f))";
    if let Some(seen) = written(&gpu, [CL_sRGBA, CL_UNORM_INT8], statement) {
        assert_eq!(seen, [1 << 24; WIDTH]);
    }
}
