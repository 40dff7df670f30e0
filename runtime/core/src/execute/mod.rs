//! Runs commands on one device.
//!
//! Under the context's lock, `record` and `launch` put a command into the device's stream, unless an
//! [`Obstacle`](obstacle::Obstacle) stands in its way. They look for those before they record anything that
//! cannot be recorded twice. Without the lock, `steps`, `children` and `executor` remove the obstacle, and try again.

pub(crate) mod children;
mod descendants;
pub(crate) mod device;
mod executor;
mod gather;
mod launch;
mod mirror;
mod obstacle;
mod printing;
mod record;
pub(crate) mod steps;
