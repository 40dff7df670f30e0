//! A small convolution network in half precision on images, with Tuff inside the program: no loader, and
//! no installed driver. It checks its output against the CPU's.

use std::process::ExitCode;
use tuff_runtime::Result;
use tuff_runtime::api::{Device, Gpu, Image, Program, Texel, args};

const SIDE: usize = 32;
/// The channels before and after each layer, which convolves and then pools.
const CHANNELS: [usize; 4] = [4, 8, 16, 8];

/// Rows of texels, laid out as `layers.cl` describes.
struct Tensor {
    width: usize,
    values: Vec<f32>,
}

impl Tensor {
    fn new(width: usize, height: usize, value: impl Fn(usize, usize, usize) -> f32) -> Self {
        let values =
            (0..4 * width * height).map(|at| value(at / 4 % width, at / 4 / width, at % 4));
        Tensor {
            width,
            values: values.collect(),
        }
    }

    fn noise(width: usize, height: usize, scale: f32) -> Self {
        let mixed = |x: usize, y: usize, lane: usize| {
            (x * 7919 + y * 104_729 + lane * 1_299_709).pow(2) % 257
        };
        Self::new(width, height, |x, y, lane| {
            (mixed(x, y, lane) as f32 / 128.0 - 1.0) * scale
        })
    }

    fn at(&self, x: usize, y: usize, lane: usize) -> f32 {
        self.values[4 * (y * self.width + x) + lane]
    }

    fn upload(&self, gpu: &Gpu, program: &Program) -> Result<Image> {
        let size = [self.width, self.values.len() / 4 / self.width];
        let image = gpu.image(Texel::Half, size[0], size[1])?;
        let buffer = gpu.buffer(&self.values)?;
        gpu.enqueue(&program.kernel("to_image")?, args![image, buffer], size)?;
        Ok(image)
    }
}

fn layer_on_cpu(input: &Tensor, weights: &Tensor, side: usize, [from, to]: [usize; 2]) -> Tensor {
    let convolved = |x: usize, y: usize, slice: usize, lane: usize| {
        let term = |index: usize| {
            let tap = index / from;
            let channel = index % from;
            let column = (x + tap % 3).wrapping_sub(1);
            let row = (y + tap / 3).wrapping_sub(1);
            let inside = (column < side && row < side)
                .then(|| input.at(channel / 4 * side + column, row, channel % 4));
            inside.unwrap_or(0.0) * weights.at(index, slice, lane)
        };
        (0..9 * from).map(term).sum::<f32>() + weights.at(9 * from, slice, lane)
    };
    Tensor::new(to / 4 * side / 2, side / 2, |x, y, lane| {
        let corner =
            |at: usize| convolved(2 * x % side + at % 2, 2 * y + at / 2, 2 * x / side, lane);
        (0..4).map(corner).fold(0.0, f32::max)
    })
}

/// Gives the largest difference from the CPU's output, over that output's largest value.
fn run(device: Device) -> Result<f32> {
    let gpu = Gpu::new(device)?;
    let program = gpu.build(include_str!("layers.cl"), "")?;
    let convolve = program.kernel("convolve")?;
    let pool = program.kernel("pool")?;
    let mut expected = Tensor::noise(SIDE, SIDE, 1.0);
    let mut side = SIDE;
    let mut image = expected.upload(&gpu, &program)?;
    for (&from, &to) in CHANNELS.iter().zip(&CHANNELS[1..]) {
        let weights = Tensor::noise(9 * from + 1, to / 4, 1.0 / (3.0 * from as f32).sqrt());
        let on_device = weights.upload(&gpu, &program)?;
        let slices = from as i32 / 4;
        let width = to / 4 * side;
        let wide = gpu.image(Texel::Half, width, side)?;
        let pooled = gpu.image(Texel::Half, width / 2, side / 2)?;
        let args = args![wide, image, on_device, slices];
        gpu.enqueue(&convolve, args, [side, side, to / 4])?;
        gpu.enqueue(&pool, args![pooled, wide], [width / 2, side / 2])?;
        image = pooled;
        expected = layer_on_cpu(&expected, &weights, side, [from, to]);
        side /= 2;
    }
    let output = gpu.allocate::<f32>(expected.values.len())?;
    let to_buffer = program.kernel("to_buffer")?;
    gpu.enqueue(&to_buffer, args![output, image], [expected.width, side])?;
    let differences = gpu
        .read(&output)?
        .into_iter()
        .zip(&expected.values)
        .map(|(got, wanted)| (got - wanted).abs());
    let largest = expected.values.iter().copied().fold(0.0, f32::max);
    Ok(differences.max_by(f32::total_cmp).unwrap_or(f32::NAN) / largest)
}

fn main() -> Result<ExitCode> {
    let device = Device::first()?;
    let error = run(device)?;
    let precision = if device.has_extension("cl_khr_fp16") {
        "half"
    } else {
        "float"
    };
    println!(
        "{} ran three layers in {precision}; the output is within {error:.1e} of the CPU's",
        device.name()
    );
    Ok(if error < 0.01 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
