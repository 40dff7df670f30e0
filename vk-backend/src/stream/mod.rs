//! An ordered run of commands for one hardware queue.
//!
//! Commands behave as if run one after another. A [`Stream`](state::Stream) is made of five parts:
//!
//! | Part | Decides |
//! |---|---|
//! | `batching` | which command buffer a command goes into, and when that is submitted and retired |
//! | `cost` | how long a dispatch will take, and so how much work a batch gets |
//! | `hazards` | which commands need a barrier between them |
//! | `staging` | where host data lies on its way to or from the device |
//! | `timing` | where timestamps go, and what time they stand for |
//!
//! `state` joins them. Then come the commands: `launch`, `copy`, `transfer`, `fill`, `merge`, `recording` and
//! `external`.
//!
//! No method of a stream waits for the device, compiles, or copies much on the host, because its owner calls
//! it under a lock. Where one of those is needed, the method says so, and the owner does it outside the lock.
//!
//! All that a stream knows of a resource is in the stream, so a pool may have one for each hardware queue.
//! A stream does not see another's commands: whoever uses two must order those with semaphores.

mod batch;
pub(crate) mod batching;
mod copy;
mod cost;
pub(crate) mod descriptor;
pub(crate) mod dispatch;
mod external;
mod fill;
mod hazards;
pub(crate) mod launch;
pub(crate) mod merge;
mod pinned;
pub(crate) mod recording;
mod staging;
pub(crate) mod state;
pub(crate) mod ticket;
pub(crate) mod timing;
pub(crate) mod transfer;
