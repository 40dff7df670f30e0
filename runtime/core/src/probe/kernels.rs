//! The table of probe kernels. A `PROBE` line in one names a flag of [`tuff_abi::Quirks`], or a fault of arithmetic.

use super::hard_cases::Format;
use tuff_abi::{Extension, Target};

/// The statements that try the shapes which drivers' optimisers get wrong, and whose results OpenCL defines.
/// `kernels/frame.cl` has the macros and variables that they use.
pub const PATTERNS: [&str; 5] = [
    include_str!("kernels/patterns.cl"),
    include_str!("kernels/overflow_test.cl"),
    include_str!("kernels/long_division.cl"),
    include_str!("kernels/bit_product.cl"),
    include_str!("kernels/bit_count.cl"),
];

/// The flags whose fault shows whatever code is around it, so that a probe which finds none overrules the table.
pub const CONCLUSIVE: [&str; 2] = ["loop_limit", "loose_uint_to_float"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Its lines name flags.
    Faults,
    /// They name one flag, and a refused pipeline or a work-item that never ends shows that fault too.
    OneFault,
    /// They name faults of the type that the kernel is named after.
    Arithmetic,
    /// Its result is the size of a sub-group.
    SubGroupSize,
}

pub struct Kernel {
    pub name: &'static str,
    pub kind: Kind,
    pub body: &'static str,
    pub options: &'static str,
    /// The format of the hard cases that it is given.
    pub cases: Option<Format>,
    pub runs_on: fn(&Target) -> bool,
    /// Any change to its code hides the fault, so it is unlikely to find that in another driver. It runs
    /// only with the table off.
    pub is_fragile: bool,
}

const fn kernel(name: &'static str, kind: Kind, body: &'static str) -> Kernel {
    Kernel {
        name,
        kind,
        body,
        options: "",
        cases: None,
        runs_on: |_| true,
        is_fragile: false,
    }
}

const ARITHMETIC: &str = include_str!("kernels/arithmetic.cl");

/// Each is a pipeline, so there are few. The widths are apart, since a driver's modes can depend on which a shader has.
#[rustfmt::skip]
pub static KERNELS: [Kernel; 13] = [
    kernel("patterns", Kind::Faults, PATTERNS[0]),
    kernel("operations", Kind::Faults, include_str!("kernels/operations.cl")),
    Kernel {
        options: "-D T=double -D U=ulong -D WIDTH=64 -D LIMITS=DBL",
        cases: Some(Format::DOUBLE),
        runs_on: |target| target.supports(Extension::KhrFp64),
        ..kernel("double", Kind::Arithmetic, ARITHMETIC)
    },
    Kernel {
        options: "-D T=float -D U=uint -D WIDTH=32 -D LIMITS=FLT",
        cases: Some(Format::FLOAT),
        ..kernel("float", Kind::Arithmetic, ARITHMETIC)
    },
    Kernel {
        options: "-D T=half -D U=ushort -D WIDTH=16 -D LIMITS=HALF",
        runs_on: |target| target.supports(Extension::KhrFp16),
        ..kernel("half", Kind::Arithmetic, ARITHMETIC)
    },
    kernel("overflow_test", Kind::OneFault, PATTERNS[1]),
    Kernel {
        // Tuff divides by itself on the others.
        runs_on: |target| target.hardware.int64,
        ..kernel("long_division", Kind::OneFault, PATTERNS[2])
    },
    Kernel { is_fragile: true, ..kernel("bit_product", Kind::Faults, PATTERNS[3]) },
    Kernel { is_fragile: true, ..kernel("bit_count", Kind::Faults, PATTERNS[4]) },
    kernel("channels", Kind::Faults, include_str!("kernels/channels.cl")),
    Kernel {
        runs_on: |target| target.supports(Extension::Subgroups),
        ..kernel("sub_group_size", Kind::SubGroupSize, include_str!("kernels/sub_group_size.cl"))
    },
    // A GPU with either fault could hang, and their workarounds are right only for sub-groups that run on a CPU.
    Kernel {
        runs_on: |target| target.hardware.cpu && target.supports(Extension::Subgroups),
        ..kernel("sub_group_barrier", Kind::OneFault, include_str!("kernels/sub_group_barrier.cl"))
    },
    Kernel {
        runs_on: |target| target.hardware.cpu,
        ..kernel("fences", Kind::OneFault, include_str!("kernels/fences.cl"))
    },
];

impl Kernel {
    /// Each line of the body, with the fault that it probes.
    pub fn lines(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        self.body.lines().map(|line| {
            let arguments = line.trim_start().strip_prefix("PROBE(");
            (line, arguments.and_then(|text| text.split(',').next()))
        })
    }

    /// The flags that it probes, some more than once.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let faults = self.lines().filter_map(|(_, fault)| fault);
        faults.filter(|_| self.kind != Kind::Arithmetic)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tuff_abi::Quirks;

    #[test]
    fn each_line_names_a_flag_that_no_other_kernel_probes() {
        for kernel in &KERNELS {
            assert!(kernel.lines().count() < super::super::memory::LINES);
            for flag in kernel.flags() {
                assert!(Quirks::NAMES.contains(&flag), "{flag}");
                let probes_it = |other: &&Kernel| other.flags().any(|its| its == flag);
                assert_eq!(KERNELS.iter().filter(probes_it).count(), 1, "{flag}");
            }
        }
    }
}
