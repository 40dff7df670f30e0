//! Tests of the passes: small files with their expected results, and random programs.

mod division;
mod files;
mod generator;
mod interpreter;
mod random;
mod widths;

use tuff_ir::{Function, Module, passes, verify};

const UNROLLING: passes::opt_unroll::Limits = passes::opt_unroll::Limits {
    indexing_size: 1 << 12,
    register_bytes: 1 << 10,
    tile_size: 1 << 11,
    plain_size: 320,
};

const MEMORY: passes::opt_vectorize::Memory = passes::opt_vectorize::Memory {
    local_views: false,
    least_store: 1,
};

/// Runs the named pass on the module's last function, and verifies the result.
fn run_pass(module: &mut Module, name: &str) {
    let others = module.functions.clone();
    let func: &mut Function = module.functions.last_mut().unwrap().1;
    match name {
        "dead_code" => passes::dead_code::remove_dead_code(func),
        "opt_loop_memory" => passes::opt_loop_memory::run(func, true),
        "opt_forward" => passes::opt_forward::run(func, true),
        "opt_partial_unroll" => passes::opt_partial_unroll::run(func, &module.globals, 192),
        "opt_if_convert" => _ = passes::opt_if_convert::run(func, 16),
        "inline" => passes::inline::inline(func, |id| others.get(id)),
        "opt_narrow" => passes::opt_narrow::run(func),
        "lower_to_ssa" => _ = passes::lower_to_ssa::run(func),
        "lower_irreducible" => passes::lower_irreducible::run(func),
        "opt_rotate" => passes::opt_rotate::run(func),
        "simplify" => _ = passes::simplify::run(func, &module.globals),
        "opt_cfg" => passes::opt_cfg::run(func),
        "lower_division" => passes::lower_division::run(func, Default::default()),
        "lower_int64" => passes::lower_int64::run(func),
        "lower_control_flow" => _ = passes::lower_control_flow::run(func, 48),
        "opt_uniform" => passes::opt_uniform::run(func),
        "opt_unroll" => _ = passes::opt_unroll::run(func, UNROLLING),
        "opt_vectorize" => passes::opt_vectorize::run(func, MEMORY),
        "lower_bit_size" => passes::lower_bit_size::run(func),
        _ => panic!("no pass is named {name}"),
    }
    verify(func).unwrap_or_else(|error| panic!("after {name}: {error}\n{func}"));
}
