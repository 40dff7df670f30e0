//! No pass changes what a random function does. `RANDOM_FUNCTIONS` sets how many are tried.

use crate::{generator::Generator, interpreter, run_pass};
use tuff_ir::analysis::{Cfg, Dominators};
use tuff_ir::text::parse;
use tuff_ir::{Function, Module};

const PASSES: &str = "lower_to_ssa simplify opt_cfg opt_unroll lower_to_ssa simplify opt_if_convert simplify opt_cfg \
    lower_to_ssa simplify opt_loop_memory opt_partial_unroll opt_forward opt_vectorize lower_division lower_bit_size opt_narrow simplify lower_int64 simplify lower_irreducible lower_control_flow dead_code";

fn function(module: &Module) -> &Function {
    module.functions.last().unwrap().1
}

#[test]
fn passes_keep_meaning_and_text_parses_back() {
    let count = std::env::var("RANDOM_FUNCTIONS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut module = parse(&Generator::function(seed)).unwrap();
        let meaning = |module: &Module| {
            [3, 0x8765_4321_0fed_cba9].map(|x| interpreter::meaning(module, &[x]))
        };
        let expected = meaning(&module);
        for pass in PASSES.split_whitespace() {
            let before = module.clone();
            run_pass(&mut module, pass);
            assert!(
                meaning(&module) == expected,
                "seed {seed}: {pass} turned\n{before}\ninto\n{module}"
            );
        }
        let cfg = Cfg::new(function(&module));
        let dominators = Dominators::new(&cfg);
        for &block in &cfg.order {
            let mut back_edges = cfg.preds[block]
                .iter()
                .filter(|pred| cfg.goes_back(pred.0, block));
            assert!(
                back_edges
                    .next()
                    .is_none_or(|pred| dominators.dominates(block, pred.0)),
                "seed {seed}"
            );
            assert!(
                back_edges.next().is_none(),
                "seed {seed}: a loop has two back edges"
            );
        }
        // Slots that are no longer used go unprinted, so the others are renumbered once.
        let text = parse(&module.to_string()).unwrap().to_string();
        assert_eq!(parse(&text).unwrap().to_string(), text, "seed {seed}");
        assert!(
            meaning(&parse(&text).unwrap()) == expected,
            "seed {seed}: the text means something else"
        );
    }
}
