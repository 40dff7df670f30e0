//! Finds the edges in a picture with an OpenCL kernel, checks every pixel against the CPU, and writes
//! the picture and its edges side by side. Usage: `edges [OUTPUT.png]`.

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;
use std::process::ExitCode;
use tuff_client::{Context, Platform};

const WIDTH: usize = 600;
const HEIGHT: usize = 500;
const TILE: usize = 16;

type Pixel = [u8; 4];

/// A Julia set.
fn picture(index: usize) -> Pixel {
    let mut x = (index % WIDTH) as f32 / 200.0 - 1.5;
    let mut y = (index / WIDTH) as f32 / 200.0 - 1.25;
    let mut steps = 0;
    while steps < 60 && x * x + y * y < 4.0 {
        (x, y, steps) = (x * x - y * y - 0.8, 2.0 * x * y + 0.156, steps + 1);
    }
    let channel = |phase: f32| (127.5 - 127.5 * (steps as f32 * 0.17 + phase).cos()) as u8;
    [channel(0.0), channel(0.6), channel(1.2), 255]
}

fn edge_on_cpu(input: &[Pixel], index: usize, channel: usize) -> u8 {
    let at = |dx: isize, dy: isize| {
        let x = (index % WIDTH).saturating_add_signed(dx).min(WIDTH - 1);
        let y = (index / WIDTH).saturating_add_signed(dy).min(HEIGHT - 1);
        f32::from(input[y * WIDTH + x][channel])
    };
    let weights = [(-1, 1.0), (0, 2.0), (1, 1.0)];
    let across: f32 = weights
        .iter()
        .map(|&(d, weight)| weight * (at(1, d) - at(-1, d)))
        .sum();
    let down: f32 = weights
        .iter()
        .map(|&(d, weight)| weight * (at(d, 1) - at(d, -1)))
        .sum();
    across.hypot(down).round() as u8
}

fn edges_on_device(input: &[Pixel]) -> Result<Vec<Pixel>, Box<dyn Error>> {
    let platform = *Platform::installed()?
        .first()
        .ok_or("there is no OpenCL platform")?;
    let gpu = Context::new(platform.first_device()?)?;
    println!("Running on {}: {}", platform.name()?, gpu.device().name()?);

    let kernel = gpu.build(include_str!("edges.cl"), "")?.kernel("edges")?;
    let from = gpu.buffer(input)?;
    let to = gpu.allocate(input.len())?;
    let size = [WIDTH, HEIGHT].map(|side| side.next_multiple_of(TILE));
    gpu.launch(
        &kernel,
        &[&to, &from, &(WIDTH as i32), &(HEIGHT as i32)],
        &size,
        &[TILE, TILE],
    )?;
    Ok(gpu.read(&to)?)
}

fn write_side_by_side(path: &str, left: &[Pixel], right: &[Pixel]) -> Result<(), Box<dyn Error>> {
    let file = File::create(path).map_err(|error| format!("{path}: {error}"))?;
    let mut encoder = png::Encoder::new(BufWriter::new(file), 2 * WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgba);
    let rows: Vec<&[Pixel]> = left
        .chunks(WIDTH)
        .zip(right.chunks(WIDTH))
        .flat_map(<[_; 2]>::from)
        .collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rows.concat().as_flattened())?;
    Ok(writer.finish()?)
}

fn run() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or("edges.png".into());
    let input: Vec<Pixel> = (0..WIDTH * HEIGHT).map(picture).collect();
    let output = edges_on_device(&input)?;
    write_side_by_side(&path, &input, &output)?;

    // The root of an integer below 255² is never near enough to a half for rounding to differ.
    let expected = |i| {
        [
            edge_on_cpu(&input, i, 0),
            edge_on_cpu(&input, i, 1),
            edge_on_cpu(&input, i, 2),
            255,
        ]
    };
    match (0..output.len())
        .filter(|&i| output[i] != expected(i))
        .count()
    {
        0 => println!("All {} pixels match the CPU. Wrote {path}", output.len()),
        wrong => return Err(format!("{wrong} pixels of {path} differ from the CPU's").into()),
    }
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("edges: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
