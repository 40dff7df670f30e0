//! Names of things in a program of several modules.

use crate::module::Id;

/// A function or variable of one of a program's modules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    pub module: usize,
    pub id: Id,
}
