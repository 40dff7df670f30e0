//! What can go wrong.

pub type Result<T> = std::result::Result<T, Error>;

/// Each text is a sentence for the application's developer.
#[derive(Clone, Copy, Debug)]
pub enum Error {
    /// The system lacks a library, or the object is of a kind that cannot be shared.
    Unsupported(&'static str),
    /// The display or the context is not valid, or allows no context that serves.
    Context(&'static str),
    Object(&'static str),
    /// The texture target is not one that can be shared.
    Target(u32),
    MipLevel(i32),
    /// OpenCL has no format for this internal format.
    Format(u32),
    /// The driver has no way to read an image of this internal format.
    Unreadable(u32),
    /// A code from `glGetError`.
    Driver(u32),
}

pub(crate) fn require(condition: bool, error: Error) -> Result<()> {
    if condition { Ok(()) } else { Err(error) }
}
