//! CLBlast's matrix product, as a library that neither driver's authors wrote. It reaches either driver
//! through the ICD loader, which needs only their handles.

use crate::job::{Job, Result, Setting, Workload, expect_near, generate, real};
use crate::matrices;
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use tuff_client::{Buffer, Context};

type Handle = *mut c_void;
#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    i32, i32, i32, usize, usize, usize, f32, Handle, usize, usize, Handle, usize, usize, f32, Handle, usize, usize,
    *mut Handle, *mut Handle,
) -> i32;

const ROW_MAJOR: i32 = 101;
const NOT_TRANSPOSED: i32 = 111;
const SINGLE_PRECISION: i32 = 32;

type Override = unsafe extern "C" fn(
    Handle,
    *const c_char,
    i32,
    usize,
    *const *const c_char,
    *const usize,
) -> i32;

/// Tiles of 128 x 128 in local memory.
#[rustfmt::skip]
const TUNING: [(&CStr, usize); 16] = [
    (c"GEMMK", 0), (c"KREG", 1), (c"KWG", 16), (c"KWI", 2), (c"MDIMA", 16), (c"MDIMC", 16), (c"MWG", 128),
    (c"NDIMB", 16), (c"NDIMC", 16), (c"NWG", 128), (c"SA", 1), (c"SB", 1), (c"STRM", 1), (c"STRN", 1), (c"VWM", 4),
    (c"VWN", 4),
];

pub const ALL: &[Workload] = &[
    workload("CLBlast SGEMM, its own tuning", sgemm),
    // CLBlast chooses its kernel by the vendor's name, and keeps an override for good.
    workload("CLBlast SGEMM, one tuning", tuned_sgemm),
    workload(
        "halves on matrix units, or else CLBlast SGEMM",
        fastest_product,
    ),
];

#[derive(Clone, Copy)]
struct Functions {
    sgemm: Sgemm,
    tune: Override,
}

static FUNCTIONS: LazyLock<Option<Functions>> = LazyLock::new(|| {
    // SAFETY: the library is never closed, and `clblast_c.h` gives the functions these types.
    unsafe {
        let library = Box::leak(Box::new(Library::new("libclblast.so.1").ok()?));
        Some(Functions {
            sgemm: *library.get(b"CLBlastSgemm").ok()?,
            tune: *library.get(b"CLBlastOverrideParameters").ok()?,
        })
    }
});

fn functions() -> tuff_client::Result<Functions> {
    FUNCTIONS.ok_or_else(|| tuff_client::Error::Load("CLBlast is not installed".into()))
}

pub const fn workload(name: &'static str, prepare: fn(&Setting) -> Result<Job>) -> Workload {
    Workload {
        runs_on: |_| functions().is_ok(),
        ..Workload::new(name, prepare)
    }
}

/// Two square matrices, and room for their product.
pub struct Product {
    side: usize,
    matrices: [Buffer<f32>; 3],
}

impl Product {
    pub fn new(gpu: &Context, side: usize) -> Result<Self> {
        let matrix = |first: usize| gpu.buffer(&generate(side * side, |i| real(first + i)));
        Ok(Product {
            side,
            matrices: [matrix(0)?, matrix(1)?, matrix(2)?],
        })
    }

    pub fn enqueue(&self, gpu: &Context) -> tuff_client::Result<()> {
        let sgemm = functions()?.sgemm;
        let n = self.side;
        let [a, b, c] = self.matrices.each_ref().map(Buffer::raw);
        let mut queue = gpu.queue();
        let no = NOT_TRANSPOSED;
        let event = std::ptr::null_mut();
        // SAFETY: the handles are live, and each buffer holds n x n floats.
        match unsafe {
            sgemm(
                ROW_MAJOR, no, no, n, n, n, 1.0, a, 0, n, b, 0, n, 0.0, c, 0, n, &mut queue, event,
            )
        } {
            0 => Ok(()),
            code => Err(tuff_client::Error::Call {
                call: "CLBlastSgemm",
                code,
            }),
        }
    }

    pub fn check(&self, gpu: &Context) -> Result<()> {
        let n = self.side;
        let term = |i: usize, k: usize| {
            f64::from(real(i / n * n + k)) * f64::from(real(1 + k * n + i % n))
        };
        expect_near(&gpu.read(&self.matrices[2])?, 1e-4, |i| {
            (0..n).map(|k| term(i, k)).sum()
        })
    }
}

fn tuned_sgemm(setting: &Setting) -> Result<Job<'_>> {
    let names = TUNING.map(|(name, _)| name.as_ptr());
    let values = TUNING.map(|(_, value)| value);
    let tune = functions()?.tune;
    let device = setting.gpu.device().raw();
    // SAFETY: the device is live, and both lists have the length given.
    match unsafe {
        tune(
            device,
            c"Xgemm".as_ptr(),
            SINGLE_PRECISION,
            names.len(),
            names.as_ptr(),
            values.as_ptr(),
        )
    } {
        0 => sgemm(setting),
        code => Err(format!("CLBlastOverrideParameters returned {code}").into()),
    }
}

fn sgemm(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let product = Product::new(gpu, setting.size(1024, 4096))?;
    Job::new(
        gpu,
        product,
        |product| product.enqueue(gpu),
        |product| product.check(gpu),
    )
}

/// The quickest portable way that each driver has to multiply matrices of this size.
fn fastest_product(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    if matrices::tile_sizes(gpu.device()).is_none() {
        return sgemm(setting);
    }
    let check = |product: &mut matrices::Product| match product.first_error(gpu)? {
        Some(at) => Err(format!("element {at} is wrong").into()),
        None => Ok(()),
    };
    let product = matrices::Product::new(gpu, setting.size(1024, 4096))?;
    Job::new(gpu, product, |product| product.enqueue(gpu), check)
}
