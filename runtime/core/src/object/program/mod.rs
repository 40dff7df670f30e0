//! Programs and kernels, and the steps from those to pipelines. Each step is taken once, and remembered.
//!
//! | Type | Is one for each |
//! |---|---|
//! | [`Built`](built::Built) | program and device |
//! | [`Code`](code::Code) | kernel of that, and variant |
//! | [`Instance`](pipelines::Instance) | such code, work-group size and layout of local memory |
//! | [`Plan`](plan::Plan) | range and kinds of arguments. A kernel keeps that of its last launch |
//!
//! The first two hold the context. Their halves that do not, [`Compiled`](compiled::Compiled) and
//! [`Pipelines`](pipelines::Pipelines), are all that background [jobs](job) touch, so no job keeps a context alive.

mod ahead;
pub(crate) mod arguments;
pub(crate) mod build;
pub(crate) mod built;
pub(crate) mod code;
mod compiled;
pub(crate) mod draft;
mod forms;
mod history;
mod job;
pub(crate) mod kernel;
pub(crate) mod pipelines;
pub(crate) mod plan;
pub(crate) mod range;
mod recall;
mod stand_in;
pub(crate) mod timing;
mod watch;
mod wish;
