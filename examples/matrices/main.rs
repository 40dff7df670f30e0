//! Multiplies two matrices of halves on the GPU's matrix units, with `cl_khr_cooperative_matrix`, and checks the
//! result. Usage: `matrices [SIDE]`, where the side is a multiple of 256.

mod product;

use product::Product;
use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;
use tuff_client::{Context, Platform};

fn run() -> Result<(), Box<dyn Error>> {
    let side: usize = std::env::args()
        .nth(1)
        .map_or(Ok(1024), |text| text.parse())?;
    if side == 0 || !side.is_multiple_of(256) {
        return Err("the side must be a multiple of 256".into());
    }
    let platform = *Platform::installed()?
        .first()
        .ok_or("there is no OpenCL platform")?;
    let gpu = Context::new(platform.first_device()?)?;
    println!("Running on {}: {}", platform.name()?, gpu.device().name()?);

    let product = Product::new(&gpu, side)?;
    product.enqueue(&gpu)?;
    if let Some(at) = product.first_error(&gpu)? {
        return Err(format!(
            "row {}, column {} differs from the CPU's",
            at / side,
            at % side
        )
        .into());
    }
    let start = Instant::now();
    product.enqueue(&gpu)?;
    gpu.finish()?;
    let time = start.elapsed();
    let rate = 2.0 * (side as f64).powi(3) / time.as_secs_f64() / 1e9;
    println!(
        "The product of {side} x {side} matches the CPU, and takes {time:.2?}: {rate:.1} GFLOP/s"
    );
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("matrices: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
