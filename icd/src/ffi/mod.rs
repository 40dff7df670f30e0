//! What crosses the C boundary: pointers, handles, the answers to queries, and errors.

pub(crate) mod answer;
pub(crate) mod call;
pub(crate) mod handle;
pub(crate) mod notifier;
pub(crate) mod pointer;
pub(crate) mod prelude;
