//! The built-in functions, against references computed on the host. `double_accuracy.py` holds doubles
//! to their exact limits, which takes more precision than the references here have.

mod async_copies;
mod conversions;
mod denormals;
mod float;
mod geometric;
mod half_atomics;
mod integer;
mod math;
mod matrices;
mod soft_double;
mod sub_groups;
