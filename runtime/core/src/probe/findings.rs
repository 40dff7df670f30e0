//! What the probes find, and how it changes a device's description.

use super::kernels::{Kernel, Kind};
use super::memory::Memory;
use std::collections::BTreeMap;
use tuff_abi::{FloatBehavior, Hardware, Target};

#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Findings {
    /// Whether the driver has each fault that was probed: a flag's name, or one such as "float split_fma".
    pub faults: BTreeMap<String, bool>,
    pub sub_group_size: Option<u32>,
}

impl Findings {
    /// Takes in what `kernel` has left, or that its pipeline was refused. False if that tells nothing.
    pub fn judge(&mut self, kernel: &Kernel, wanted: &[&str], memory: Option<&Memory>) -> bool {
        if kernel.kind == Kind::SubGroupSize {
            let size = memory.and_then(|memory| memory.results().next());
            self.sub_group_size = size.filter(|size| size.is_power_of_two());
            return self.sub_group_size.is_some();
        }
        let whole = memory.filter(|memory| memory.results().all(|result| result != 0));
        // If no work-item has ended, the kernel has not run.
        let is_idle = memory.is_some_and(|memory| memory.results().all(|result| result == 0));
        if is_idle || whole.is_none() && kernel.kind != Kind::OneFault {
            return false;
        }
        for (line, (_, fault)) in (1..).zip(kernel.lines()) {
            let name = match fault {
                Some(fault) if kernel.kind == Kind::Arithmetic => {
                    format!("{} {fault}", kernel.name)
                }
                Some(flag) if wanted.contains(&flag) => flag.to_owned(),
                _ => continue,
            };
            let has_failed = whole.is_none_or(|memory| memory.has_failed(line));
            if has_failed && kernel.kind != Kind::Arithmetic {
                log::info!("line {line} of the probe `{}` finds {name}", kernel.name);
            }
            *self.faults.entry(name).or_default() |= has_failed;
        }
        true
    }

    /// What was not probed stays as it is. So does all that Vulkan has `promised`.
    pub fn apply(&self, target: &mut Target, promised: &Hardware) {
        for (name, &is_present) in &self.faults {
            target.quirks.set(name, is_present);
        }
        let hardware = &mut target.hardware;
        for (width, behavior, promised) in [
            ("half", hardware.half.as_mut(), promised.half),
            ("float", Some(&mut hardware.float), Some(promised.float)),
            ("double", hardware.double.as_mut(), promised.double),
        ] {
            if let Some((behavior, promised)) = behavior.zip(promised) {
                *behavior = self.arithmetic(width, promised).unwrap_or(*behavior);
            }
        }
        // Where there is a choice of sizes, each pipeline demands its own.
        if let Some((groups, size)) = hardware.sub_groups.as_mut().zip(self.sub_group_size)
            && groups.min_size == groups.max_size
        {
            groups.size = size;
            groups.min_size = size;
            groups.max_size = size;
        }
    }

    fn arithmetic(&self, width: &str, promised: FloatBehavior) -> Option<FloatBehavior> {
        let lacks = |fault: &str| Some(!*self.faults.get(&format!("{width} {fault}"))?);
        let denormals = promised.denormals || lacks("flushed_denormals")?;
        let exact_divide_sqrt = width != "half"
            && lacks("inexact_division")?
            && (!denormals || lacks("inexact_denormal_division")?);
        Some(FloatBehavior {
            fused_fma: promised.fused_fma || lacks("split_fma")?,
            exact_divide_sqrt,
            denormals,
            ..promised
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::kernels::KERNELS;
    use super::*;
    use tuff_abi::Quirks;

    #[test]
    fn a_kernel_that_has_not_run_tells_nothing() {
        let mut findings = Findings::default();
        for kernel in &KERNELS {
            let untouched = Memory::new(kernel.cases);
            assert!(!findings.judge(kernel, Quirks::NAMES, Some(&untouched)));
        }
        let mut target = Target::desktop();
        target.quirks.loop_limit = true;
        let before = target.clone();
        findings.apply(&mut target, &before.hardware);
        assert_eq!(target, before);
    }

    #[test]
    fn a_refusal_is_a_fault_only_of_a_kernel_that_looks_for_it() {
        let mut findings = Findings::default();
        for kernel in &KERNELS {
            let tells = findings.judge(kernel, &["broken_overflow_test", "loop_limit"], None);
            assert_eq!(tells, kernel.kind == Kind::OneFault);
        }
        let expected = [("broken_overflow_test".to_owned(), true)];
        assert_eq!(findings.faults, expected.into());
    }

    #[test]
    fn the_real_size_of_sub_groups_replaces_the_reported_one() {
        let findings = Findings {
            sub_group_size: Some(16),
            ..Findings::default()
        };
        let mut target = Target::desktop();
        findings.apply(&mut target, &Hardware::desktop());
        let groups = target.hardware.sub_groups.unwrap();
        assert_eq!((groups.size, groups.sizes().collect()), (16, vec![16]));
    }
}
