//! Kernels that check themselves against known answers. They cover what the interpreter cannot judge: the
//! accuracy of built-in functions, sub-groups of the device's own size, and the faults that drivers are known for.

use super::trial::{Judge, Trial};
use super::worker::Buffers;
use tuff_generate::{Case, OPTIONAL};

const ITEMS: usize = 192;
/// Not a multiple of every size of sub-group.
const GROUP: usize = 96;
/// Each work-item's `words`.
const SCRATCH_BYTES: usize = 64;
/// What a work-item that has ended reports, unless a check has failed.
const PASSED: u32 = 1;

const BODIES: [(&str, &str); 4] = [
    ("arithmetic", include_str!("known/arithmetic.cl")),
    ("math", include_str!("known/math.cl")),
    ("memory", include_str!("known/memory.cl")),
    ("groups", include_str!("known/groups.cl")),
];

pub fn trials() -> Vec<Trial> {
    let probed = tuff_core::PROBED_PATTERNS.map(|body| ("drivers' known faults", body));
    let trial = |(name, body): (&str, &str)| Trial {
        kind: "known answers".into(),
        name: name.into(),
        case: case(body),
        judge: Judge::KnownAnswers,
    };
    BODIES.into_iter().chain(probed).map(trial).collect()
}

/// A check stands alone on its line, so that any can be left out.
fn case(body: &str) -> Case {
    let mut statements = String::new();
    for line in body.lines() {
        let is_check = line.starts_with("CHECK(") || line.starts_with("PROBE(");
        if is_check {
            statements += &format!("{line}{OPTIONAL}\n");
        } else if !line.is_empty() && !line.starts_with("//") {
            statements += &format!("{line}\n");
        }
    }
    let source = include_str!("known/frame.cl").replace("#include BODY\n", &statements);
    let buffers = vec![vec![0; 4 * ITEMS], vec![0; SCRATCH_BYTES * ITEMS]];
    Case::new(source, buffers, ITEMS, GROUP)
}

pub fn judge(case: &Case, found: &Buffers) -> Result<(), String> {
    let (verdicts, _) = found[0].as_chunks();
    let mut verdicts = verdicts.iter().copied().map(u32::from_le_bytes).enumerate();
    match verdicts.find(|&(_, verdict)| verdict != PASSED) {
        None => Ok(()),
        Some((item, 0)) => Err(format!("work-item {item} never ended")),
        Some((item, line)) => {
            let text = case.source.lines().nth(line as usize - 1);
            let text = text.unwrap_or_default().trim_end_matches(OPTIONAL);
            Err(format!("work-item {item} fails line {line}, `{text}`"))
        }
    }
}
