//! The kinds of generated kernel. Each generator is a function of its seed.

mod acquires;
pub mod control;
mod counters;
mod expressions;
mod groups;
mod indices;
mod records;
mod sums;
mod types;

pub use expressions::EXPRESSIONS_IN_A_KERNEL;

use crate::case::{Case, Features};
use records::Style;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// Arithmetic of every width: constant operands, chains of conversions, 64-bit division
    Expressions,
    /// Dense runs of loads and stores of mixed widths in one record, through pointers that may alias
    Records,
    /// The same at misaligned addresses, which only CPU devices must get right
    Misaligned,
    /// The same inside loops of every kind, with and without `#pragma unroll`
    Loops,
    /// Loops that carry many sums, for as long as the launch's sizes say
    Sums,
    /// Indices with large and negative biases, in every address space
    Indices,
    /// Indices that leave their arrays, in a confined launch
    Strays,
    /// Branches, loops, `goto`, calls, structures and barriers
    Control,
    /// Sub-group and work-group functions, and atomics
    Groups,
    /// Loads of what the host writes while the kernel runs
    Acquires,
}

impl Family {
    pub fn generate(self, seed: u64, features: Features) -> Case {
        match self {
            Self::Expressions => expressions::generate(seed, features),
            Self::Records => records::generate(seed, Style::Straight),
            Self::Misaligned => records::generate(seed, Style::Misaligned),
            Self::Loops => records::generate(seed, Style::Looping),
            Self::Sums => sums::generate(seed),
            Self::Indices => indices::generate(seed, false),
            Self::Strays => indices::generate(seed, true),
            Self::Control => control::generate(seed),
            Self::Groups => groups::generate(seed),
            Self::Acquires => acquires::generate(seed),
        }
    }

    /// The others need a confined launch, a known size of sub-groups, or a host that answers.
    pub fn runs_on_devices(self) -> bool {
        !matches!(self, Self::Strays | Self::Groups | Self::Acquires)
    }
}
