//! The host's side of `product.cl`. The benchmark uses it too.

use std::ffi::c_void;
use std::ptr::null;
use tuff_client::{Buffer, Context, Device, Error, Kernel, Result, extension};

const DEFAULT_SUB_GROUP_VARIANTS: u32 = 0x1078;
const FP16: u32 = 0;
const FP32: u32 = 1;
const SEEDS: [u32; 2] = [1, 77];

/// `cl_device_cooperative_matrix_variant_khr`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Variant {
    /// `m`, `n` and `k`.
    sizes: [u32; 3],
    /// Those of `a`, `b`, `c` and the result.
    types: [u32; 4],
    saturating: u32,
}

/// The sizes of the device's largest product of halves into floats, if it has one.
pub fn tile_sizes(device: Device) -> Option<[u32; 3]> {
    let mut variants = [Variant::default(); 256];
    let mut bytes = 0usize;
    // SAFETY: the extension gives the function these types, and there is as much room as it is told.
    let code: i32 = unsafe {
        extension!(device, clGetDeviceCooperativeMatrixInfoKHR(
            device.raw() => *mut c_void,
            DEFAULT_SUB_GROUP_VARIANTS => u32,
            0 => usize,
            null::<c_void>() => *const c_void,
            size_of_val(&variants) => usize,
            variants.as_mut_ptr() => *mut Variant,
            &raw mut bytes => *mut usize,
        ))
    }
    .ok()?;
    let offered = variants.iter().take(bytes / size_of::<Variant>());
    let fitting = offered.filter(|variant| code == 0 && variant.types == [FP16, FP16, FP32, FP32]);
    fitting.map(|variant| variant.sizes).max()
}

/// Two square matrices on a device, and room for their product.
pub struct Product {
    side: usize,
    kernel: Kernel,
    global: [usize; 2],
    items: usize,
    factors: [Buffer<u16>; 2],
    result: Buffer<f32>,
}

impl Product {
    /// `side` is a multiple of 256.
    pub fn new(gpu: &Context, side: usize) -> Result<Self> {
        let lacking = || Error::Load("the device has no cooperative matrices of halves".into());
        let [m, n, k] = tile_sizes(gpu.device()).ok_or_else(lacking)?;
        let lanes = sub_group_size(gpu)?;
        let options = format!("-cl-std=CL3.0 -D M={m} -D N={n} -D K={k} -D LANES={lanes}");
        let program = gpu.build(include_str!("product.cl"), &options)?;
        let factors = [gpu.allocate(side * side)?, gpu.allocate(side * side)?];
        for (factor, seed) in factors.iter().zip(SEEDS) {
            gpu.launch(
                &program.kernel("fill")?,
                &[factor, &seed],
                &[side * side],
                &[],
            )?;
        }
        // `ITEMS`, `BLOCK_COLUMNS` and `BLOCK_ROWS` in the kernel.
        let items = 8 * lanes as usize;
        let blocks = [8 * n, 16 * m].map(|length| side / length as usize);
        Ok(Self {
            side,
            kernel: program.kernel("product")?,
            global: [blocks[0] * items, blocks[1]],
            items,
            factors,
            result: gpu.allocate(side * side)?,
        })
    }

    pub fn enqueue(&self, gpu: &Context) -> Result<()> {
        let [a, b] = &self.factors;
        let side = self.side as u32;
        gpu.launch(
            &self.kernel,
            &[&self.result, a, b, &side],
            &self.global,
            &[self.items, 1],
        )
    }

    /// The first wrong element among some thousands that lie all over the result.
    pub fn first_error(&self, gpu: &Context) -> Result<Option<usize>> {
        let side = self.side;
        let result = gpu.read(&self.result)?;
        let expected = |at: usize| -> f32 {
            let term = |k: usize| factor(0, at / side * side + k) * factor(1, k * side + at % side);
            (0..side).map(term).sum()
        };
        let step = (side * side / 4096) | 1;
        Ok((0..result.len())
            .step_by(step)
            .find(|&at| result[at] != expected(at)))
    }
}

/// What the kernel `fill` gives.
fn factor(which: usize, at: usize) -> f32 {
    let seeded = at as u32 + SEEDS[which];
    let eighths = seeded.wrapping_mul(seeded).wrapping_mul(2_654_435_761) >> 28;
    (eighths as f32 - 8.0) / 8.0
}

fn sub_group_size(gpu: &Context) -> Result<u32> {
    let source = "kernel void ask(global uint *size) { *size = get_max_sub_group_size(); }";
    let size = gpu.buffer(&[0u32])?;
    let kernel = gpu.build(source, "-cl-std=CL3.0")?.kernel("ask")?;
    gpu.launch(&kernel, &[&size], &[1], &[])?;
    Ok(gpu.read(&size)?[0])
}
