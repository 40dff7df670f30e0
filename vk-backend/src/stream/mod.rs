//! An ordered run of commands for one device.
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
//! Commands start out on the device's main queue. `turns` moves them between that and a second, `aside` sends large
//! transfers to the transfer queues, and `order` and `follow` keep all those in order.

mod aside;
mod batch;
pub(crate) mod batching;
mod copy;
mod cost;
pub(crate) mod descriptor;
pub(crate) mod dispatch;
mod external;
mod fill;
mod follow;
mod hazards;
pub(crate) mod launch;
pub(crate) mod merge;
mod order;
mod pinned;
pub(crate) mod recording;
mod staging;
pub(crate) mod state;
pub(crate) mod ticket;
pub(crate) mod timing;
pub(crate) mod transfer;
mod turns;
