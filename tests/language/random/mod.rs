//! Seeded random kernels, whose results must equal PoCL's.
//!
//! `TUFF_TEST_SEEDS=0..10000` chooses the seeds. A kernel that disagrees is saved in the temporary folder.

mod expression;
mod statement;
mod types;

use statement::{GROUP, INPUTS, ITEMS, SCRATCH_WORDS};
use tuff_tests::{Gpu, Random, Result, pocl, tuff};

/// Kernels in one program, since a build has a fixed cost.
const BATCH: usize = 12;

fn inputs(seed: u64) -> Vec<u64> {
    let mut random = Random(!seed);
    (0..INPUTS)
        .map(|_| types::interesting(&mut random))
        .collect()
}

/// What each kernel of a program leaves in its buffer.
fn results(gpu: &Gpu, seeds: &[u64], options: &str) -> Result<Vec<Vec<u64>>> {
    let source: String = seeds.iter().map(|&seed| statement::kernel(seed)).collect();
    let program = gpu.build(&(types::prelude() + &source), options)?;
    let run = |&seed: &u64| {
        let (input, output) = (
            gpu.buffer(&inputs(seed))?,
            gpu.buffer(&[0u64; ITEMS * (SCRATCH_WORDS + 1)])?,
        );
        gpu.launch(
            &program.kernel(&format!("k{seed}"))?,
            &[&output, &input],
            &[ITEMS],
            &[GROUP],
        )?;
        gpu.read(&output)
    };
    seeds.iter().map(run).collect()
}

#[test]
fn kernels_agree_with_pocl() {
    let range = std::env::var("TUFF_TEST_SEEDS").unwrap_or("0..24".into());
    let (first, end) = range
        .split_once("..")
        .expect("TUFF_TEST_SEEDS is FIRST..END");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let (ours, theirs, mut failed) = (tuff(), pocl(), Vec::new());
    for batch in seeds.chunks(BATCH) {
        let expected = results(&theirs, batch, "-w -cl-opt-disable -D REDUCIBLE")
            .unwrap_or_else(|error| panic!("PoCL: {error}"));
        let together = results(&ours, batch, "-w");
        for (index, (&seed, expected)) in batch.iter().zip(expected).enumerate() {
            let alone = |_| results(&ours, &[seed], "-w").map(|mut only| only.remove(0));
            let reason = match together
                .as_ref()
                .map(|all| all[index].clone())
                .or_else(alone)
            {
                Ok(found) if found == expected => continue,
                Ok(_) => "the results differ".into(),
                Err(error) => error.to_string(),
            };
            let path = std::env::temp_dir().join(format!("tuff-random-{seed}.cl"));
            let source = format!(
                "// in: {:?}\n{}{}",
                inputs(seed),
                types::prelude(),
                statement::kernel(seed)
            );
            std::fs::write(&path, source).unwrap();
            eprintln!("seed {seed} ({}): {reason}", path.display());
            failed.push(seed);
        }
        eprintln!(
            "through seed {}: {} disagree",
            batch[batch.len() - 1],
            failed.len()
        );
    }
    assert!(failed.is_empty(), "seeds {failed:?} disagree");
}
