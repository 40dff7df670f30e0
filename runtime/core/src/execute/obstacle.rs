//! What keeps a command from being recorded under the lock.

use crate::command::launch::Launch;
use crate::command::work::HostTransfer;
use crate::error::Error;
use crate::object::context::DeviceIndex;
use crate::object::event::Position;
use crate::object::memory::gl::GlMem;
use crate::object::memory::mem::Mem;
use crate::object::program::pipelines::PendingPipeline;
use crate::schedule::executor::Delay;
use tuff_vk_backend::{self as vk, HostMemory, TransferShader};

/// It can be removed without the lock. The command is then tried again.
pub(super) enum Obstacle<'a> {
    /// Too much is in flight, until the device has got here.
    Congestion(Position),
    /// A launch can go on with its next slice once the device has got here.
    Slices(Position),
    Pipeline(&'a PendingPipeline),
    Shader(TransferShader),
    /// The object is not on the device yet, or another command has claimed it.
    Residence(&'a Mem),
    /// The program's constructors must run before this launch.
    Constructors(&'a Launch),
}

/// A command that is itself issued in steps.
pub(super) enum SlowWork<'a> {
    Transfer {
        transfer: &'a HostTransfer,
        is_behind_other_work: bool,
    },
    HostCopy {
        source: &'a HostMemory,
        target: &'a HostMemory,
    },
    Relay(&'a [(DeviceIndex, HostTransfer)]),
    GlFetch(&'a GlMem),
    GlStore(&'a GlMem),
    /// A launch that may enqueue others.
    Parent(&'a Launch),
}

/// Why recording has stopped.
pub(super) enum Halt<'a> {
    Failed(Error),
    Blocked(Obstacle<'a>),
    Slow(SlowWork<'a>),
}

pub(super) type Attempt<'a, T = ()> = Result<T, Halt<'a>>;

impl Obstacle<'_> {
    pub fn delay(&self) -> Delay {
        match self {
            Obstacle::Pipeline(_) | Obstacle::Slices(_) => Delay::Launching,
            _ => Delay::Brief,
        }
    }
}

impl SlowWork<'_> {
    pub fn delay(&self) -> Delay {
        match self {
            SlowWork::Transfer {
                is_behind_other_work: false,
                ..
            } => Delay::Brief,
            _ => Delay::Lengthy,
        }
    }
}

impl<'a> From<Obstacle<'a>> for Halt<'a> {
    fn from(obstacle: Obstacle<'a>) -> Self {
        Halt::Blocked(obstacle)
    }
}

impl From<Error> for Halt<'_> {
    fn from(error: Error) -> Self {
        Halt::Failed(error)
    }
}

impl From<vk::Error> for Halt<'_> {
    fn from(fault: vk::Error) -> Self {
        match fault {
            vk::Error::NeedsShader(shader) => Halt::Blocked(Obstacle::Shader(shader)),
            _ => Halt::Failed(fault.into()),
        }
    }
}
