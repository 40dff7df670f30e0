//! A kernel SPIR-V module, indexed in one pass. Function bodies are read when a kernel needs them.
//!
//! Modules come from applications, so every access to their words is checked. Each file imports only
//! those before it: `instruction` and `types` are plain data, `index` is the [`Module`], and `layout`,
//! `parse`, `signature` and `survey` work on that.

mod index;
mod instruction;
mod layout;
mod parse;
mod signature;
mod survey;
mod types;

pub(crate) use index::Export;
pub use index::Module;
pub use instruction::{Id, Instruction, literal};
pub(crate) use survey::{Needs, Survey};
pub use types::{Kind, Part};
