//! No pass changes what a generated kernel does. The seeds go round the settings, as in `tuff-generate`.

use tuff_generate::{Family, Setting, check_passes, shrink};

fn check(family: Family, count: u64) {
    check_under(&Setting::all(), family, count);
}

fn check_under(settings: &[Setting], family: Family, count: u64) {
    for (seed, setting) in (0..count).zip(settings.iter().cycle()) {
        let case = family.generate(seed, setting.features());
        if let Err(problem) = check_passes(&case, setting) {
            let short = shrink(&case, |case| check_passes(case, setting));
            panic!(
                "{family:?} {seed}, for {}: {problem}\n{}",
                setting.name, short.source
            );
        }
    }
}

#[test]
fn expressions() {
    check(Family::Expressions, 12);
}

#[test]
fn records() {
    check(Family::Records, 360);
}

#[test]
fn misaligned() {
    check(Family::Misaligned, 12);
}

#[test]
fn loops() {
    check(Family::Loops, 130);
}

#[test]
fn sums() {
    let mut settings = Setting::all();
    settings.retain(|setting| ["known sizes", "few registers"].contains(&setting.name));
    check_under(&settings, Family::Sums, 30);
}

#[test]
fn indices() {
    check(Family::Indices, 36);
}

#[test]
fn strays() {
    check(Family::Strays, 12);
}

#[test]
fn control() {
    check(Family::Control, 12);
}

#[test]
fn groups() {
    check(Family::Groups, 24);
}

#[test]
fn acquires() {
    check(Family::Acquires, 24);
}
