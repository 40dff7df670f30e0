//! Makes a failing case shorter, by leaving out or simplifying the lines that its generator marked.

use crate::case::{Case, OPTIONAL};

/// The shortest form of `case` found that still fails `check` at the same stage.
pub fn shrink(case: &Case, check: impl Fn(&Case) -> Result<(), String>) -> Case {
    // A message begins with its stage, such as "after opt_vectorize", and then a colon.
    let stage = |case: &Case| Some(check(case).err()?.split(':').next()?.to_owned());
    let wanted = stage(case);
    let with_lines = |lines: &[String]| Case {
        source: lines.join("\n") + "\n",
        ..case.clone()
    };
    let mut lines: Vec<String> = case.source.lines().map(String::from).collect();
    let still_fails = |lines: &[String]| stage(&with_lines(lines)) == wanted;
    loop {
        let before = lines.clone();
        let mut run = lines.len().next_power_of_two() / 4;
        while run > 0 {
            remove_runs(&mut lines, run, still_fails);
            run /= 2;
        }
        simplify(&mut lines, still_fails);
        if lines == before {
            return with_lines(&lines);
        }
    }
}

/// Tries to do without the optional lines among each `run`. Later lines use earlier ones, so it goes backwards.
fn remove_runs(lines: &mut Vec<String>, run: usize, still_fails: impl Fn(&[String]) -> bool) {
    let mut end = lines.len();
    while end > 0 {
        let start = end.saturating_sub(run);
        let mut shorter = lines.clone();
        let removed = shorter
            .extract_if(start..end, |line| line.contains(OPTIONAL))
            .count();
        if removed > 0 && still_fails(&shorter) {
            *lines = shorter;
        }
        end = start;
    }
}

fn simplify(lines: &mut Vec<String>, still_fails: impl Fn(&[String]) -> bool) {
    for index in (0..lines.len()).rev() {
        let Some((_, simpler)) = lines[index].split_once(OPTIONAL) else {
            continue;
        };
        if simpler.is_empty() {
            continue;
        }
        let mut changed = lines.clone();
        changed[index] = format!("{}{OPTIONAL}", simpler.trim());
        if still_fails(&changed) {
            *lines = changed;
        }
    }
}
