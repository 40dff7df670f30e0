//! Programs, kernels and their arguments.

use crate::api::{Api, Owned, call, create, query, text};
use crate::{Context, Device, Error, Pod, Result};
use opencl_sys::*;
use std::cell::Cell;
use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

/// A built program.
pub struct Program {
    device: Device,
    handle: Owned,
}

pub struct Kernel {
    api: &'static Api,
    handle: Owned,
    not_sync: PhantomData<Cell<()>>,
}

/// A kernel argument: a buffer, an image, `Local`, a number, or an array of numbers for a vector or struct.
pub trait Arg {
    /// Its size, and its bytes unless it is local memory.
    fn value(&self) -> (usize, Option<&[u8]>);
}

/// This many bytes of local memory.
pub struct Local(pub usize);

impl Arg for Local {
    fn value(&self) -> (usize, Option<&[u8]>) {
        (self.0, None)
    }
}

macro_rules! by_value {
    ($($number:ty)*) => {$(
        impl Arg for $number {
            fn value(&self) -> (usize, Option<&[u8]>) {
                (size_of::<Self>(), Some(bytemuck::bytes_of(self)))
            }
        }
    )*};
}
by_value!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);

impl<T: Pod, const N: usize> Arg for [T; N] {
    fn value(&self) -> (usize, Option<&[u8]>) {
        (size_of::<Self>(), Some(bytemuck::cast_slice(self)))
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("names and options hold no NUL")
}

impl Context {
    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        let mut text = source.as_ptr().cast();
        let length = source.len();
        // SAFETY: there is one string, of the length given.
        let raw = unsafe {
            create!(
                self.api,
                clCreateProgramWithSource(self.raw(), 1, &raw mut text, &length)
            )
        }?;
        self.build_created(raw, options)
    }

    pub fn build_binary(&self, binary: &[u8], options: &str) -> Result<Program> {
        let device = self.device().raw();
        let mut bytes = binary.as_ptr();
        let length = binary.len();
        // SAFETY: there is one device and one binary, of the length given.
        let raw = unsafe {
            create!(
                self.api,
                clCreateProgramWithBinary(
                    self.raw(),
                    1,
                    &device,
                    &length,
                    &raw mut bytes,
                    null_mut()
                )
            )
        }?;
        self.build_created(raw, options)
    }

    pub fn build_il(&self, il: &[u8], options: &str) -> Result<Program> {
        // SAFETY: the module has the length given.
        let raw = unsafe {
            create!(
                self.api,
                clCreateProgramWithIL(self.raw(), il.as_ptr().cast(), il.len())
            )
        }?;
        self.build_created(raw, options)
    }

    fn build_created(&self, raw: cl_program, options: &str) -> Result<Program> {
        let program = Program {
            device: self.device(),
            handle: Owned {
                raw,
                release: self.api.clReleaseProgram,
            },
        };
        let options = c_string(options);
        // SAFETY: the program is live, the options end in NUL, and there is no callback.
        match unsafe {
            call!(
                self.api,
                clBuildProgram(raw, 0, null(), options.as_ptr(), None, null_mut())
            )
        } {
            Err(Error::Call { code, .. }) => Err(Error::Build {
                code,
                log: program.log()?,
            }),
            other => other.map(|()| program),
        }
    }
}

impl Program {
    pub fn raw(&self) -> cl_program {
        self.handle.raw
    }

    pub fn log(&self) -> Result<String> {
        let api = self.device.api;
        let device = self.device.raw();
        // SAFETY: `query` passes room for the size that it names.
        query(|size, to, got| unsafe {
            call!(
                api,
                clGetProgramBuildInfo(self.raw(), device, CL_PROGRAM_BUILD_LOG, size, to, got)
            )
        })
        .map(text)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let api = self.device.api;
        let name = c_string(name);
        // SAFETY: the program is live, and the name ends in NUL.
        let raw = unsafe { create!(api, clCreateKernel(self.raw(), name.as_ptr())) }?;
        Ok(Kernel {
            api,
            handle: Owned {
                raw,
                release: api.clReleaseKernel,
            },
            not_sync: PhantomData,
        })
    }
}

impl Kernel {
    pub fn raw(&self) -> cl_kernel {
        self.handle.raw
    }

    pub fn private_bytes(&self, device: Device) -> Result<u64> {
        let mut bytes = 0u64;
        let name = CL_KERNEL_PRIVATE_MEM_SIZE;
        let to = (&raw mut bytes).cast();
        // SAFETY: the handles are live, and the answer has 8 bytes.
        unsafe {
            call!(
                self.api,
                clGetKernelWorkGroupInfo(self.raw(), device.raw(), name, 8, to, null_mut())
            )
        }?;
        Ok(bytes)
    }

    pub fn set_args(&self, args: &[&dyn Arg]) -> Result<()> {
        for (index, arg) in (0..).zip(args) {
            let (size, bytes) = arg.value();
            assert!(bytes.is_none_or(|bytes| bytes.len() == size));
            let value = bytes.map_or(null(), <[u8]>::as_ptr).cast();
            // SAFETY: the value is null or `size` bytes long.
            unsafe { call!(self.api, clSetKernelArg(self.raw(), index, size, value)) }?;
        }
        Ok(())
    }
}
