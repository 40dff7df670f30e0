//! What the probes find of the driver, and how that is kept. Each test reads the log of a new process.

use crate::process::rerun;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use tuff_tests::tuff;

/// Lavapipe has this fault only on some processors, and nothing makes it act like those.
const NOT_ON_EVERY_HOST: &str = "merged_half_conversions";

/// What a process that makes a context logs.
struct Log(String);

impl Log {
    fn of(settings: &[(&str, &str)]) -> Self {
        Self::of_test("probes::makes_a_context", settings)
    }

    fn of_test(name: &str, settings: &[(&str, &str)]) -> Self {
        let defaults = [
            ("TUFF_LOG", "1"),
            ("TUFF_PROBES", ""),
            ("TUFF_WORKAROUNDS", ""),
            ("TUFF_CACHE_SIZE", ""),
        ];
        let settings = defaults.iter().chain(settings);
        let settings: Vec<_> = settings
            .map(|&(name, value)| (name, OsStr::new(value)))
            .collect();
        let [_, log] = rerun(&["--exact", name, "--nocapture"], &settings);
        Self(log)
    }

    fn has_probed(&self) -> bool {
        self.0.contains("tuff: probing ")
    }

    /// By subject, such as "float arithmetic".
    fn facts(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let is_subject = |subject: &str| {
            subject.ends_with(" arithmetic") || ["sub-group size", "workarounds"].contains(&subject)
        };
        let mut facts = BTreeMap::new();
        for line in self.0.lines() {
            if let [items, subject, ..] = line.rsplit(": ").collect::<Vec<_>>()[..]
                && is_subject(subject)
            {
                let items = items.split(", ").filter(|&item| item != "none");
                facts.insert(subject, items.collect());
            }
        }
        assert!(facts.contains_key("workarounds"), "{}", self.0);
        facts
    }
}

#[test]
fn makes_a_context() {
    tuff();
}

/// A profile changes what there is to find, and would only repeat the other tests.
fn has_profile() -> bool {
    std::env::var_os("TUFF_PROFILE").is_some_and(|name| !name.is_empty())
}

#[test]
fn without_the_table_the_probes_find_what_it_holds() {
    if has_profile() {
        return;
    }
    // With AVX-512 lavapipe rounds doubles rightly. Only the x86 driver reads this.
    let processor = ("GALLIUM_OVERRIDE_CPU_CAPS", "avx");
    let no_cache = ("TUFF_CACHE_SIZE", "0");
    let table = Log::of(&[("TUFF_PROBES", "0")]);
    let probes = Log::of(&[("TUFF_PROBES", "only"), processor, no_cache]);
    assert!(!table.has_probed() && probes.has_probed());
    assert!(!probes.0.contains("no answer") && !probes.0.contains("cannot"));

    let mut found = probes.facts();
    for (subject, mut known) in table.facts() {
        let mut found = found.remove(subject).unwrap();
        if subject.ends_with("arithmetic") {
            // The table need not know all that is good.
            assert!(found.is_superset(&known), "{subject}:\n{}", probes.0);
            continue;
        }
        known.remove(NOT_ON_EVERY_HOST);
        found.remove(NOT_ON_EVERY_HOST);
        assert_eq!(found, known, "{}", probes.0);
    }
}

#[test]
fn findings_are_kept_and_a_damaged_cache_costs_only_time() {
    if has_profile() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let cache = [("TUFF_CACHE_DIR", folder.path().to_str().unwrap())];
    let listing = Log::of_test("process::lists_devices", &cache);
    assert!(!listing.has_probed());

    let first = Log::of(&cache);
    let second = Log::of(&cache);
    for entry in fs::read_dir(folder.path()).unwrap() {
        fs::write(entry.unwrap().path(), [7; 64]).unwrap();
    }
    let third = Log::of(&cache);
    assert!(first.has_probed() && !second.has_probed() && third.has_probed());
    assert_eq!(first.facts(), second.facts());
    assert_eq!(first.facts(), third.facts());
}

#[test]
fn a_setting_overrules_both_the_table_and_the_probes() {
    if has_profile() {
        return;
    }
    // Each driver that runs on the CPU has the second fault, and none the first.
    let choice = "+negated_shift31,-loose_exp2,-no_such_flag";
    let log = Log::of(&[("TUFF_WORKAROUNDS", choice)]);
    let workarounds = &log.facts()["workarounds"];
    assert!(workarounds.contains("negated_shift31") && !workarounds.contains("loose_exp2"));
    assert!(
        log.0
            .contains("`-no_such_flag` in TUFF_WORKAROUNDS is ignored")
    );
}
