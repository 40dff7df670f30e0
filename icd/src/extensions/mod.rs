//! The calls that only extensions have.

pub(crate) mod command_buffer;
pub(crate) mod external;
pub(crate) mod gl;
pub(crate) mod image_requirements;
pub(crate) mod matrix;
pub(crate) mod semaphore;
pub(crate) mod unified_svm;
pub(crate) mod usm;
pub(crate) mod variable;
