//! CLBlast's matrix product, as a library that neither driver's authors wrote. It reaches either driver
//! through the ICD loader, which needs only their handles.

use crate::job::{Job, Result, Setting, expect_near, generate, real};
use libloading::Library;
use std::ffi::c_void;
use std::sync::LazyLock;
use tuff_client::{Buffer, Context};

type Handle = *mut c_void;
#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    i32, i32, i32, usize, usize, usize, f32, Handle, usize, usize, Handle, usize, usize, f32, Handle, usize, usize,
    *mut Handle, *mut Handle,
) -> i32;

const ROW_MAJOR: i32 = 101;
const AS_IT_IS: i32 = 111;

static SGEMM: LazyLock<Option<Sgemm>> = LazyLock::new(|| {
    // SAFETY: the library is never closed, and `clblast_c.h` gives the function this type.
    unsafe {
        Box::leak(Box::new(Library::new("libclblast.so.1").ok()?))
            .get(b"CLBlastSgemm")
            .ok()
            .map(|found| *found)
    }
});

pub fn is_installed() -> bool {
    SGEMM.is_some()
}

/// Two square matrices, and room for their product.
pub struct Product {
    side: usize,
    matrices: [Buffer<f32>; 3],
}

impl Product {
    pub fn new(gpu: &Context, side: usize) -> Result<Self> {
        let matrix = |first: usize| gpu.buffer(&generate(side * side, |i| real(first + i)));
        Ok(Product { side, matrices: [matrix(0)?, matrix(1)?, matrix(2)?] })
    }

    pub fn enqueue(&self, gpu: &Context) -> tuff_client::Result<()> {
        let sgemm = SGEMM.ok_or_else(|| tuff_client::Error::Load("CLBlast is not installed".into()))?;
        let (n, [a, b, c], mut queue) = (self.side, self.matrices.each_ref().map(Buffer::raw), gpu.queue());
        let (no, event) = (AS_IT_IS, std::ptr::null_mut());
        // SAFETY: the handles are live, and each buffer holds n x n floats.
        match unsafe {
            sgemm(ROW_MAJOR, no, no, n, n, n, 1.0, a, 0, n, b, 0, n, 0.0, c, 0, n, &mut queue, event)
        } {
            0 => Ok(()),
            code => Err(tuff_client::Error::Call { call: "CLBlastSgemm", code }),
        }
    }

    pub fn check(&self, gpu: &Context) -> Result<()> {
        let n = self.side;
        let term = |i: usize, k: usize| f64::from(real(i / n * n + k)) * f64::from(real(1 + k * n + i % n));
        expect_near(&gpu.read(&self.matrices[2])?, 1e-4, |i| (0..n).map(|k| term(i, k)).sum())
    }
}

pub fn sgemm(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let product = Product::new(gpu, setting.size(256, 4096))?;
    Job::new(gpu, product, |product| product.enqueue(gpu), |product| product.check(gpu))
}
