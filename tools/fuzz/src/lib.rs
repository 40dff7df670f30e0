//! A fuzz target for each parser, with seeds made from the project's own files.
//!
//! A target takes any bytes, and panics if Tuff panics or reports an internal error. `tools/scripts/fuzz` runs one
//! under libFuzzer; the tests here run each on its seeds and on seeded mutations of them.
//!
//! This crate is internal to Tuff: its interface may change in any release.

#![forbid(unsafe_code)]

mod seeds;

use std::sync::LazyLock;
use tuff_abi::{Profile, Shader, Target, Variant};
use tuff_compiler::{Binary, Cache, Executable, Il, Key, Options, Outcome, Source, Stage};

pub struct Fuzzed {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Fuzzed; 6] = [
    Fuzzed {
        name: "preprocessor",
        run: preprocessor,
        seeds: seeds::sources,
    },
    Fuzzed {
        name: "source",
        run: source,
        seeds: seeds::sources,
    },
    Fuzzed {
        name: "spirv",
        run: spirv,
        seeds: seeds::modules,
    },
    Fuzzed {
        name: "binary",
        run: binary,
        seeds: seeds::binaries,
    },
    Fuzzed {
        name: "options",
        run: options,
        seeds: seeds::options,
    },
    Fuzzed {
        name: "cache",
        run: cache,
        seeds: seeds::cache_entries,
    },
];

fn parsed(options: &str) -> Options {
    Options::parse(options, Stage::Build).expect("valid options")
}

/// The input's length chooses between a desktop and the least of phones.
fn target(data: &[u8]) -> Target {
    let mut target = Target::desktop();
    if data.len() % 16 >= 12 {
        target = Target::of_profile(&Profile::named("android-baseline").expect("a profile"));
    }
    target
}

/// A log quotes the source, but never as its last line.
fn no_fault(message: &str) {
    let last = message
        .rsplit_once("\n\n")
        .map_or(message, |(_, last)| last);
    let fault = last
        .trim_start_matches("error: ")
        .starts_with("internal compiler error");
    assert!(!fault, "{message}");
}

fn lower(outcome: Outcome<Executable>) {
    no_fault(&outcome.log);
    assert!(
        outcome.result.is_some() || !outcome.log.is_empty(),
        "a failure says why"
    );
    let Some(executable) = outcome.result else {
        return;
    };
    for kernel in 0..executable.entry_count().min(4) {
        if let Err(error) = executable.shader(kernel, &Variant::default(), None) {
            no_fault(&error.to_string());
        }
    }
}

fn preprocessor(data: &[u8]) {
    no_fault(&tuff_compiler::preprocess("input.cl", data, &parsed(""), &Target::desktop()).log);
}

fn source(data: &[u8]) {
    let options = parsed(if data.len() % 4 == 3 {
        ""
    } else {
        "-cl-std=CL3.0"
    });
    lower(tuff_compiler::build(
        &Source::OpenCl {
            name: "input.cl".into(),
            text: data.into(),
        },
        &options,
        &target(data),
    ));
}

fn spirv(data: &[u8]) {
    match Il::new(data) {
        Ok(il) => lower(tuff_compiler::build(
            &Source::Spirv(il),
            &parsed(""),
            &target(data),
        )),
        Err(error) => no_fault(&error.to_string()),
    }
}

/// Each input is also tried with its checksum mended, since no mutation would get past that.
fn binary(data: &[u8]) {
    const CHECKSUM: std::ops::Range<usize> = 12..28;
    let mut mended = data.to_vec();
    if let Some(body) = data.get(CHECKSUM.end..) {
        mended[CHECKSUM].copy_from_slice(&blake3::hash(body).as_bytes()[..CHECKSUM.len()]);
    }
    for bytes in [data, &mended] {
        if let Ok(binary) = Binary::from_bytes(bytes) {
            assert!(binary.to_bytes() == bytes, "a binary reads back");
            no_fault(&Executable::load(&binary, &Target::desktop()).log);
        }
    }
}

fn options(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    for stage in [Stage::Build, Stage::Compile, Stage::Link] {
        match Options::parse(&text, stage) {
            Ok(options) if stage == Stage::Build => {
                no_fault(
                    &tuff_compiler::preprocess(
                        "input.cl",
                        b"A B(1) C\n",
                        &options,
                        &Target::desktop(),
                    )
                    .log,
                );
            }
            Ok(_) => {}
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
}

/// The input is an entry's file, which must be a miss, and then an entry's contents.
fn cache(data: &[u8]) {
    static FOLDER: LazyLock<tempfile::TempDir> =
        LazyLock::new(|| tempfile::tempdir().expect("a folder"));
    let cache = Cache::new(FOLDER.path().into(), 1 << 24);
    let key = Key::of(0);
    cache.put(&key, data);
    assert!(
        cache.get(&key).as_deref() == Some(data),
        "an entry reads back"
    );
    for entry in FOLDER.path().read_dir().expect("the folder").flatten() {
        std::fs::write(entry.path(), data).expect("a file of our own");
    }
    assert!(cache.get(&key).is_none(), "a damaged entry is a miss");
    if let Ok(shader) = postcard::from_bytes::<Shader>(data) {
        let again = postcard::to_stdvec(&shader).and_then(|bytes| postcard::from_bytes(&bytes));
        assert!(again == Ok(shader), "a shader reads back");
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    /// SPIR-V is made of these, so damage keeps to their bounds.
    const WORD: usize = 4;

    #[derive(Clone, Copy, Debug)]
    enum Damage {
        FlipBit(u8),
        Overwrite,
        Cut,
        Insert,
    }

    /// Damage at one place, with a run of words from another.
    #[derive(Debug)]
    struct Mutation {
        damage: Damage,
        at: Index,
        from: Index,
        words: usize,
    }

    impl Mutation {
        fn apply(&self, bytes: &mut Vec<u8>) {
            let at = self.at.index(bytes.len()) / WORD * WORD;
            let from = self.from.index(bytes.len()) / WORD * WORD;
            let run = bytes[from..bytes.len().min(from + self.words * WORD)].to_vec();
            let end = bytes.len().min(at + run.len());
            match self.damage {
                Damage::FlipBit(bit) => bytes[at] ^= 1 << bit,
                Damage::Overwrite => _ = bytes.splice(at..end, run),
                // The first word stays, so that the input is never empty.
                Damage::Cut if at != 0 => _ = bytes.drain(at..end),
                Damage::Cut | Damage::Insert => _ = bytes.splice(at..at, run),
            }
        }
    }

    fn mutation() -> impl Strategy<Value = Mutation> {
        let damage = prop_oneof![
            (0..8u8).prop_map(Damage::FlipBit),
            Just(Damage::Overwrite),
            Just(Damage::Cut),
            Just(Damage::Insert)
        ];
        (damage, any::<Index>(), any::<Index>(), 1..4usize).prop_map(|(damage, at, from, words)| {
            Mutation {
                damage,
                at,
                from,
                words,
            }
        })
    }

    #[test]
    fn seeds_and_their_mutations_find_no_fault() {
        for target in super::TARGETS {
            let seeds = (target.seeds)();
            assert!(!seeds.is_empty(), "{} has no seeds", target.name);
            for seed in &seeds {
                (target.run)(seed);
            }
            let config = Config {
                cases: 400,
                rng_seed: RngSeed::Fixed(1),
                failure_persistence: None,
                ..Config::default()
            };
            let inputs = (0..seeds.len(), prop::collection::vec(mutation(), 1..4));
            let verdict = TestRunner::new(config).run(&inputs, |(seed, mutations)| {
                let mut bytes = seeds[seed].clone();
                for mutation in mutations {
                    mutation.apply(&mut bytes);
                }
                (target.run)(&bytes);
                Ok(())
            });
            if let Err(error) = verdict {
                panic!("{}: {error}", target.name);
            }
        }
    }
}
