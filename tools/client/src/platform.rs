//! Finding platforms and devices. A library, once opened, stays open.

use crate::api::{Api, call, check, query, symbol, text};
use crate::{Error, Pod, Result};
use libloading::Library;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::ffi::{OsStr, c_char, c_void};
use std::ptr::null_mut;

const LOADER: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_vendor = "apple") {
    "libOpenCL.1.dylib"
} else {
    "libOpenCL.so.1"
};

type ListPlatforms = unsafe extern "C" fn(u32, *mut cl_platform_id, *mut u32) -> i32;
type FindExtension = unsafe extern "C" fn(*const c_char) -> Option<ListPlatforms>;

#[derive(Clone, Copy)]
pub struct Platform {
    api: &'static Api,
    raw: usize,
}

#[derive(Clone, Copy)]
pub struct Device {
    pub(crate) api: &'static Api,
    raw: usize,
}

fn open(name: &OsStr) -> Result<&'static Library> {
    // SAFETY: an OpenCL library's initialisers ask nothing of the program that loads it.
    let library = unsafe { Library::new(name) }.map_err(|error| Error::Load(error.to_string()))?;
    Ok(Box::leak(Box::new(library)))
}

/// Asks for a count of handles, then for the handles. The error `none` means an empty list.
fn list(
    none: i32,
    ask: impl Fn(u32, *mut *mut c_void, *mut u32) -> Result<()>,
) -> Result<Vec<usize>> {
    let mut count = 0;
    match ask(0, null_mut(), &mut count) {
        Err(Error::Call { code, .. }) if code == none => return Ok(Vec::new()),
        other => other?,
    }
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        ask(count, handles.as_mut_ptr(), null_mut())?;
    }
    Ok(handles.into_iter().map(|handle| handle as usize).collect())
}

fn platforms(ask: ListPlatforms) -> Result<Vec<usize>> {
    list(CL_PLATFORM_NOT_FOUND_KHR, |n, ids, count| {
        // SAFETY: `list` passes room for as many handles as it asks for.
        check("clGetPlatformIDs", unsafe { ask(n, ids, count) })
    })
}

impl Platform {
    /// Every platform that the system's ICD loader knows, called through the loader.
    pub fn installed() -> Result<Vec<Self>> {
        let loader = open(LOADER.as_ref())?;
        let api = Box::leak(Box::new(Api::from_symbols(loader)?));
        // SAFETY: this is the entry point's type.
        let ask = unsafe { symbol(loader, "clGetPlatformIDs") }?;
        Ok(platforms(ask)?
            .into_iter()
            .map(|raw| Self { api, raw })
            .collect())
    }

    /// The first platform of one driver, opened as a loader would. `library` is what an `.icd` file holds.
    pub fn from_driver(library: impl AsRef<OsStr>) -> Result<Self> {
        let name = library.as_ref();
        let fault = |what| Error::Load(format!("{} {what}", name.display()));
        // SAFETY: `cl_khr_icd` gives the types of both functions.
        let ask = unsafe {
            let find: FindExtension = symbol(open(name)?, "clGetExtensionFunctionAddress")?;
            find(c"clIcdGetPlatformIDsKHR".as_ptr())
        };
        let ask = ask.ok_or_else(|| fault("is not an OpenCL driver"))?;
        let raw = *platforms(ask)?
            .first()
            .ok_or_else(|| fault("has no platform"))?;
        // SAFETY: under `cl_khr_icd` every object begins with the address of the dispatch table.
        let table = unsafe { &**(raw as *const *const cl_icd_dispatch) };
        Ok(Self {
            api: Box::leak(Box::new(Api::from_dispatch(table)?)),
            raw,
        })
    }

    pub fn raw(self) -> cl_platform_id {
        self.raw as _
    }

    pub fn text(self, name: cl_platform_info) -> Result<String> {
        // SAFETY: `query` passes room for the size that it names.
        query(|size, to, got| unsafe {
            call!(self.api, clGetPlatformInfo(self.raw(), name, size, to, got))
        })
        .map(text)
    }

    pub fn name(self) -> Result<String> {
        self.text(CL_PLATFORM_NAME)
    }

    pub fn devices(self) -> Result<Vec<Device>> {
        // SAFETY: `list` passes room for as many handles as it asks for.
        let handles = list(CL_DEVICE_NOT_FOUND, |n, ids, count| unsafe {
            call!(
                self.api,
                clGetDeviceIDs(self.raw(), CL_DEVICE_TYPE_ALL, n, ids, count)
            )
        })?;
        Ok(handles
            .into_iter()
            .map(|raw| Device { api: self.api, raw })
            .collect())
    }

    pub fn first_device(self) -> Result<Device> {
        match self.devices()?.first() {
            Some(&device) => Ok(device),
            None => Err(Error::Load(format!(
                "the platform {} has no device",
                self.name()?
            ))),
        }
    }
}

impl Device {
    pub fn raw(self) -> cl_device_id {
        self.raw as _
    }

    pub fn text(self, name: cl_device_info) -> Result<String> {
        // SAFETY: `query` passes room for the size that it names.
        query(|size, to, got| unsafe {
            call!(self.api, clGetDeviceInfo(self.raw(), name, size, to, got))
        })
        .map(text)
    }

    pub fn info<T: Pod>(self, name: cl_device_info) -> Result<T> {
        let mut value = T::zeroed();
        let to = (&raw mut value).cast();
        // SAFETY: `value` has the size given, and any bytes are a valid `T`.
        unsafe {
            call!(
                self.api,
                clGetDeviceInfo(self.raw(), name, size_of::<T>(), to, null_mut())
            )
        }?;
        Ok(value)
    }

    pub fn name(self) -> Result<String> {
        self.text(CL_DEVICE_NAME)
    }

    /// An extension's function.
    ///
    /// # Safety
    /// `F` is its type.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Result<F> {
        let platform = self.info::<usize>(CL_DEVICE_PLATFORM)?;
        let find = self
            .api
            .clGetExtensionFunctionAddressForPlatform
            .expect("checked when loaded");
        // SAFETY: the platform is live, the name ends in NUL, and the caller vouches for the type.
        unsafe {
            let address = find(platform as _, format!("{name}\0").as_ptr().cast());
            (!address.is_null())
                .then(|| std::mem::transmute_copy(&address))
                .ok_or_else(|| Error::Load(format!("the driver lacks {name}")))
        }
    }

    pub fn has_extension(self, name: &str) -> bool {
        self.text(CL_DEVICE_EXTENSIONS)
            .is_ok_and(|all| all.split_whitespace().any(|one| one == name))
    }
}
