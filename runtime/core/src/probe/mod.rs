//! Measures what Vulkan does not tell of a driver, by running small kernels whose results are known.
//!
//! The kernels go through Tuff's own compiler, with the workarounds in question off, so the driver sees what it
//! would see of an application. `docs/drivers.md` says how the findings and the table of drivers combine.

mod findings;
mod hard_cases;
mod kernels;
mod memory;
mod run;

pub use kernels::PATTERNS;

use crate::error::Result;
use crate::settings::{self, Probes};
use findings::Findings;
use kernels::{CONCLUSIVE, KERNELS, Kernel, Kind};
use memory::Memory;
use run::Runner;
use std::time::Instant;
use tuff_abi::{FloatBehavior, Hardware, Quirks, Target};
use tuff_compiler::Key;
use tuff_vk_backend::{Adapter, Caps};

/// The flag that a command probes, not a kernel.
const FILL_FLAG: &str = "misplaced_fills";

/// `known` is the device's description by the table. Where probing fails, that stands.
pub(crate) fn measure(adapter: &Adapter, known: &Target) -> Target {
    let mode = settings::probes();
    let mut target = known.clone();
    if mode == Probes::Off {
        return target;
    }
    let caps = &adapter.caps;
    let wanted = open_questions(known, mode);
    let mut bare = known.clone();
    for flag in &wanted {
        bare.quirks.set(flag, false);
    }
    if mode == Probes::Only {
        target.quirks = bare.quirks;
        let hardware = &mut target.hardware;
        hardware.half = hardware.half.and(caps.promised.half);
        hardware.float = caps.promised.float;
        hardware.double = hardware.double.and(caps.promised.double);
    }
    // With these the library leaves each operation to the hardware.
    for behavior in widths(&mut bare.hardware) {
        behavior.fused_fma = true;
        behavior.exact_divide_sqrt = true;
        behavior.denormals = true;
    }
    match recall_or_probe(adapter, &bare, &wanted) {
        Ok(findings) => findings.apply(&mut target, &caps.promised),
        Err(error) => log::warn!("{} cannot be probed: {error}", caps.name),
    }
    target
}

fn widths(hardware: &mut Hardware) -> impl Iterator<Item = &mut FloatBehavior> {
    let optional = hardware.half.iter_mut().chain(&mut hardware.double);
    optional.chain([&mut hardware.float])
}

/// The flags that the probes decide. One that the table has on stays on, unless a clean probe is proof.
fn open_questions(known: &Target, mode: Probes) -> Vec<&'static str> {
    let may_run =
        |kernel: &&Kernel| (kernel.runs_on)(known) && (!kernel.is_fragile || mode == Probes::Only);
    let kernels = KERNELS.iter().filter(may_run);
    let probed: Vec<_> = kernels.flat_map(Kernel::flags).chain([FILL_FLAG]).collect();
    let is_open = |flag: &&str| {
        let is_chosen = settings::workarounds().iter().any(|(its, _)| its == flag);
        let is_settled = mode != Probes::Only
            && known.quirks.get(flag) == Some(true)
            && !CONCLUSIVE.contains(flag);
        probed.contains(flag) && !is_chosen && !is_settled
    };
    Quirks::NAMES.iter().copied().filter(is_open).collect()
}

fn recall_or_probe(adapter: &Adapter, bare: &Target, wanted: &[&str]) -> Result<Findings> {
    let cache = settings::cache_for_now();
    let key = key(&adapter.caps, bare, wanted);
    let saved = cache.as_ref().and_then(|cache| cache.get(&key));
    if let Some(findings) = saved.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        return Ok(findings);
    }
    let device = adapter.open()?;
    let start = Instant::now();
    let (findings, is_complete) = probe(Runner::new(device, bare)?, bare, wanted)?;
    let milliseconds = start.elapsed().as_millis();
    log::info!("probing {} took {milliseconds} ms", adapter.caps.name);
    // What failed this time may work the next.
    if let Some(cache) = cache.filter(|_| is_complete)
        && let Ok(bytes) = postcard::to_stdvec(&findings)
    {
        cache.put(&key, &bytes);
    }
    Ok(findings)
}

fn key(caps: &Caps, bare: &Target, wanted: &[&str]) -> Key {
    let chip = (&caps.name, caps.vendor_id, caps.uuid);
    let driver = (&caps.driver, caps.driver_uuid, caps.pipeline_cache_uuid);
    // Machines can share a cache, and what a driver that runs on the CPU does depends on that one's instructions.
    #[cfg(target_arch = "x86_64")]
    let chip = (
        chip,
        is_x86_feature_detected!("fma"),
        is_x86_feature_detected!("avx512f"),
        is_x86_feature_detected!("avx512fp16"),
    );
    Key::of((env!("TUFF_PROBE_SUM"), chip, driver, bare, wanted))
}

/// Also says whether every probe has given an answer.
fn probe(mut runner: Runner, bare: &Target, wanted: &[&str]) -> Result<(Findings, bool)> {
    let mut findings = Findings::default();
    let executes = runner.executes()?;
    // With the table off, the driver is given the kernels to compile even so.
    if !executes && settings::probes() != Probes::Only {
        log::info!("the device executes nothing, so the table of drivers stands");
        return Ok((findings, false));
    }
    if executes && wanted.contains(&FILL_FLAG) {
        let is_right = runner.fills_rightly()?;
        findings.faults.insert(FILL_FLAG.into(), !is_right);
    }

    let is_needed = |kernel: &&Kernel| {
        let measures = matches!(kernel.kind, Kind::Arithmetic | Kind::SubGroupSize);
        (kernel.runs_on)(bare) && (measures || kernel.flags().any(|flag| wanted.contains(&flag)))
    };
    let compiling: Vec<_> = (KERNELS.iter().filter(is_needed))
        .map(|kernel| (kernel, runner.compile(kernel, body(kernel, wanted))))
        .collect();
    let mut is_complete = true;
    let mut launched = Vec::new();
    // The background threads begin with the first, and this one helps from the other end.
    for (kernel, compiled) in compiling.iter().rev() {
        match compiled.wait() {
            Ok(compiled) => {
                launched.push((kernel, runner.launch(compiled, &Memory::new(kernel.cases))?));
            }
            Err(error) => {
                log::warn!("the probe `{}` cannot run: {error}", kernel.name);
                is_complete = false;
            }
        }
    }
    runner.finish()?;
    for (kernel, left) in launched {
        let memory = left.map(|host| Memory(host.to_vec()));
        if !findings.judge(kernel, wanted, memory.as_ref()) {
            log::warn!("the probe `{}` gives no answer", kernel.name);
            is_complete = false;
        }
    }
    Ok((findings, is_complete))
}

/// Lines for other flags than the wanted ones are blank.
fn body(kernel: &Kernel, wanted: &[&str]) -> String {
    let mut text = String::new();
    for (line, fault) in kernel.lines() {
        if kernel.kind == Kind::Arithmetic || fault.is_none_or(|flag| wanted.contains(&flag)) {
            text += line;
        }
        text += "\n";
    }
    text
}

/// What Tuff holds of a driver, a subject to a line.
pub(crate) fn describe(target: &Target) -> String {
    let hardware = &target.hardware;
    let list = |items: Vec<&str>| {
        if items.is_empty() {
            "none".into()
        } else {
            items.join(", ")
        }
    };
    let mut lines = Vec::new();
    for (width, behavior) in [
        ("half", hardware.half),
        ("float", Some(hardware.float)),
        ("double", hardware.double),
    ] {
        let Some(behavior) = behavior else { continue };
        let facts = [
            behavior.fused_fma.then_some("fused fma"),
            (behavior.exact_divide_sqrt).then_some("exact division and sqrt"),
            behavior.denormals.then_some("denormals"),
        ];
        let facts = list(facts.into_iter().flatten().collect());
        lines.push(format!("{width} arithmetic: {facts}"));
    }
    if let Some(groups) = hardware.sub_groups {
        lines.push(format!("sub-group size: {}", groups.size));
    }
    let is_on = |flag: &&str| target.quirks.get(flag) == Some(true);
    let flags = Quirks::NAMES.iter().copied().filter(is_on);
    lines.push(format!("workarounds: {}", list(flags.collect())));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use tuff_abi::Driver;

    #[test]
    fn only_a_conclusive_probe_can_turn_a_workaround_off() {
        let mut known = Target::desktop();
        known.quirks = Quirks::of(Driver::Lavapipe { mesa: 22 });
        let open = open_questions(&known, Probes::On);
        assert!(open.contains(&"loop_limit") && open.contains(&"broken_swap16"));
        assert!(!open.contains(&"folded_zeros") && !open.contains(&"idle_loads"));
        assert!(open_questions(&known, Probes::Only).contains(&"folded_zeros"));
    }
}
