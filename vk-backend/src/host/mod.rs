//! The host's side of a transfer: its memory, the geometry of rectangles, and its clock. None of it calls Vulkan.

pub(crate) mod clock;
pub(crate) mod copy;
pub(crate) mod memory;
pub(crate) mod pages;
pub(crate) mod rect;
