//! The built-in functions, against references computed on the host.

mod integer;
