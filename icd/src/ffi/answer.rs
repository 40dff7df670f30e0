//! The value of a `clGet*Info` query.

use super::handle::Handle;
use super::pointer::{Bytes, Out};
use smallvec::SmallVec;
use tuff_core::{self as rt, Result, cl::*};

pub(crate) struct Answer(SmallVec<[u8; 16]>);

impl Answer {
    pub fn bytes(bytes: &[u8]) -> Self {
        Answer(bytes.into())
    }

    pub fn send(self, room: usize, value: Bytes, size_ret: Out<usize>) -> Result<()> {
        let needed = self.0.len();
        ensure!(
            value.is_null() || room >= needed,
            CL_INVALID_VALUE,
            "param_value_size is {room}, and {needed} is needed"
        );
        // SAFETY: the caller of the entry point gave `room` as the size of `value`.
        unsafe { value.write(&self.0) };
        size_ret.set(needed);
        Ok(())
    }
}

pub(crate) fn uint(value: cl_uint) -> Answer {
    Answer::bytes(&value.to_ne_bytes())
}

pub(crate) fn ulong(value: cl_ulong) -> Answer {
    Answer::bytes(&value.to_ne_bytes())
}

/// A `size_t`, or anything else as wide as a pointer.
pub(crate) fn size(value: u64) -> Answer {
    Answer::bytes(&usize::try_from(value).unwrap_or(usize::MAX).to_ne_bytes())
}

pub(crate) fn flag(value: bool) -> Answer {
    uint(value.into())
}

pub(crate) fn handle<T>(value: Handle<T>) -> Answer {
    size(value.as_ptr() as u64)
}

pub(crate) fn text(value: impl AsRef<[u8]>) -> Answer {
    Answer(value.as_ref().iter().copied().chain([0]).collect())
}

pub(crate) fn list(items: impl IntoIterator<Item = Answer>) -> Answer {
    Answer(items.into_iter().flat_map(|item| item.0).collect())
}

/// A `cl_name_version`.
pub(crate) fn named(name: &str, version: tuff_abi::Version) -> Answer {
    let padded = name
        .bytes()
        .chain(std::iter::repeat(0))
        .take(CL_NAME_VERSION_MAX_NAME_SIZE);
    Answer(
        version
            .packed()
            .to_ne_bytes()
            .into_iter()
            .chain(padded)
            .collect(),
    )
}

/// The list of extensions as one string.
pub(crate) fn extension_names(extensions: Vec<tuff_abi::Extension>) -> Answer {
    let names: Vec<&str> = extensions
        .into_iter()
        .map(tuff_abi::Extension::name)
        .collect();
    text(names.join(" "))
}

/// The list of extensions as `cl_name_version`s.
pub(crate) fn versioned(extensions: impl IntoIterator<Item = tuff_abi::Extension>) -> Answer {
    let entry = |extension: tuff_abi::Extension| named(extension.name(), extension.version());
    list(extensions.into_iter().map(entry))
}

pub(crate) fn unknown(name: cl_uint) -> rt::Error {
    error!(
        CL_INVALID_VALUE,
        "param_name {name:#x} is not a query that is supported here"
    )
}
