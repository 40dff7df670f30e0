//! Runs the target that `TARGET` names under libFuzzer. With `SEEDS`, first writes its seeds to that folder.

#![no_main]

use std::sync::LazyLock;
use tuff_fuzz::{Fuzzed, TARGETS};

static CHOSEN: LazyLock<Fuzzed> = LazyLock::new(|| {
    let name = std::env::var("TARGET").unwrap_or_default();
    let found = TARGETS.into_iter().find(|target| target.name == name);
    found.unwrap_or_else(|| panic!("the targets are {:?}", TARGETS.map(|target| target.name)))
});

fn write_seeds() {
    let Some(folder) = std::env::var_os("SEEDS") else {
        return;
    };
    for (index, seed) in (CHOSEN.seeds)().iter().enumerate() {
        std::fs::write(
            std::path::Path::new(&folder).join(format!("seed-{index}")),
            seed,
        )
        .expect("a seed is written");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |data: &[u8]| (CHOSEN.run)(data));
