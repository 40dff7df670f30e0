//! Tests of the passes: small files with their expected results, and random programs.

mod files;
mod generator;
mod interpreter;
mod random;
mod widths;

use tuff_ir::{Function, Module, Space, passes, verify};

/// Runs the named pass on the module's last function, and verifies the result.
fn run_pass(module: &mut Module, name: &str) {
    let others = module.functions.clone();
    let func: &mut Function = module.functions.last_mut().unwrap().1;
    match name {
        "dead_code" => passes::dead_code(func),
        "hoist_loads" => passes::hoist_loads(func),
        "if_convert" => _ = passes::if_convert(func),
        "inline" => passes::inline(func, |id| others.get(id)),
        "narrow" => passes::narrow(func),
        "promote" => _ = passes::promote(func),
        "reducible" => passes::reducible(func),
        "rotate" => passes::rotate(func),
        "simplify" => _ = passes::simplify(func, &module.globals),
        "simplify_cfg" => passes::simplify_cfg(func),
        "split" => passes::split(func),
        "structurize" => _ = passes::structurize(func),
        "unroll" => _ = passes::unroll(func),
        "vectorize" => passes::vectorize(func, |space| space == Space::Global),
        "widen" => passes::widen(func),
        _ => panic!("no pass is named {name}"),
    }
    verify(func).unwrap_or_else(|error| panic!("after {name}: {error}\n{func}"));
}
