//! Tables of functions that are found by name.

use libloading::Library;
use std::ffi::{CStr, c_void};

pub(crate) type Pointer = *mut c_void;

/// Gives null for a function that is not there.
pub(crate) type Finder<'a> = &'a dyn Fn(&CStr) -> Pointer;

/// The first of `names` that loads. It stays loaded, since drivers leave threads and exit handlers behind.
pub(crate) fn open(names: &[&str]) -> Option<impl Fn(&CStr) -> Pointer + use<>> {
    // SAFETY: these are the system's graphics libraries, which are made to be loaded at any time.
    let library = names
        .iter()
        .find_map(|&name| unsafe { Library::new(name) }.ok())?;
    let library: &Library = Box::leak(Box::new(library));
    Some(move |name: &CStr| {
        // SAFETY: only the address is taken.
        let symbol = unsafe { library.get::<Pointer>(name.to_bytes_with_nul()) };
        symbol.map_or(std::ptr::null_mut(), |symbol| *symbol)
    })
}

/// The addresses of `names`, each of which ends in NUL.
pub(crate) fn find_all(names: &str, find: Finder) -> Box<[usize]> {
    let address = |name: &str| {
        CStr::from_bytes_with_nul(name.as_bytes()).map_or(0, |name| find(name) as usize)
    };
    names.split_inclusive('\0').map(address).collect()
}

#[inline(never)]
pub(crate) fn address(table: &[usize], index: usize) -> usize {
    assert!(
        table[index] != 0,
        "the driver lacks a function that it promises"
    );
    table[index]
}

/// Defines a table with an unsafe method for each function, named without the `prefix`.
macro_rules! functions {
    ($table:ident, $prefix:literal: $($name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        pub(crate) struct $table(Box<[usize]>);

        const _: () = {
            #[allow(non_camel_case_types, reason = "the C API's names")]
            enum Index {
                $($name,)*
            }

            #[allow(non_snake_case, clippy::too_many_arguments, reason = "the C API's names and signatures")]
            impl $table {
                pub fn load(find: crate::functions::Finder) -> Self {
                    Self(crate::functions::find_all(concat!($($prefix, stringify!($name), "\0"),*), find))
                }

                $(pub unsafe fn $name(&self, $($arg: $type),*) $(-> $result)? {
                    type Function = unsafe extern "system" fn($($type),*) $(-> $result)?;
                    let address = crate::functions::address(&self.0, Index::$name as usize);
                    // SAFETY: the address was found under the function's name, and the caller keeps its rules.
                    unsafe { std::mem::transmute::<usize, Function>(address)($($arg),*) }
                })*
            }
        };
    };
}
