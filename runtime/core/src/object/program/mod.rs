//! Programs and kernels, and the steps from those to pipelines. Each step is taken on first use, then remembered.
//!
//! | Type | Is one for each |
//! |---|---|
//! | [`Built`](built::Built) | program and device |
//! | [`Code`](code::Code) | kernel of that, and variant |
//! | [`Plan`](plan::Plan) | range and kinds of arguments. A kernel keeps that of its last launch |

pub(crate) mod arguments;
pub(crate) mod build;
pub(crate) mod built;
pub(crate) mod code;
pub(crate) mod kernel;
pub(crate) mod plan;
pub(crate) mod range;
