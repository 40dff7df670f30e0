//! The table of passes: all that is done to the IR between reading and emitting, in order.
//!
//! A `lower_*` pass is needed for a correct shader, and an `opt_*` pass only makes it faster. Those
//! that need nothing but the IR are in `tuff_ir::passes`; the others are the files of this folder.

mod lower_address_bias;
mod lower_arguments;
mod lower_arrays;
mod lower_bindings;
mod lower_confine;
mod lower_denormals;
mod lower_doubles;
mod lower_effects;
mod lower_float_atomics;
mod lower_generic;
mod lower_globals;
mod lower_group_counts;
mod lower_group_rows;
mod lower_hidden_values;
mod lower_idle_loads;
mod lower_images;
mod lower_local_atomics;
mod lower_long_blocks;
mod lower_loop_alarm;
mod lower_matrices;
mod lower_misaligned;
mod lower_narrow_sub_groups;
mod lower_reports;
mod lower_spills;
mod lower_structure;
mod lower_subword;
mod lower_unaligned;
mod lower_volatile;
mod lower_zeroed_local;
mod opt_coarsen;
mod opt_known_spaces;
pub mod opt_narrow_offsets;
mod opt_specialize;

// What several passes share.
mod byte_swaps;
mod choices;
mod elements;
mod hiding;
mod indices;
mod roots;
mod spaces;
mod words;

use crate::error::Result;
use crate::pass::Pass;
use crate::shader_ir::ShaderIr;
use crate::unit::{Setting, Unit};
use tuff_abi::{Bounds, Hardware, Tuning};
use tuff_ir::passes::{
    lower_bit_size, lower_division, lower_int64, lower_irreducible, lower_to_ssa, opt_cfg,
    opt_forward, opt_if_convert, opt_loop_memory, opt_narrow, opt_pack_halves, opt_partial_unroll,
    opt_rotate, opt_split_loops, opt_uniform, opt_unroll, opt_vectorize, simplify,
};

const SIMPLIFY: Pass = Pass::repeated("simplify", |func, cx| simplify::run(func, cx.globals));
const CFG: Pass = Pass::function("opt_cfg", |func, _| opt_cfg::run(func));
const TO_SSA: Pass = Pass::repeated("lower_to_ssa", |func, _| lower_to_ssa::run(func));

/// For each function, before its callees are read: calls in dead code are then never followed.
pub const AFTER_READING: &[Pass] = &[TO_SSA, SIMPLIFY];

/// For each function once its callees are inlined, again and again until nothing changes.
#[rustfmt::skip]
pub const CLEAN_UP: &[Pass] = &[
    SIMPLIFY,
    CFG,
    TO_SSA,
    Pass::function("opt_known_spaces", opt_known_spaces::run),
    // These two weigh the size of code, so they wait until nothing else shrinks it.
    Pass::repeated("opt_if_convert", |func, cx| opt_if_convert::run(func, cx.setting.target.tuning.if_conversion_size)).once_settled(),
    Pass::repeated("opt_unroll", |func, cx| !lower_doubles::will_grow(cx.setting, func) && opt_unroll::run(func, unrolling(&cx.setting.target.tuning))).once_settled(),
];

/// For the whole shader, once.
#[rustfmt::skip]
pub const LOWERING: &[Pass] = &[
    // Starts from the code that every form of the kernel shares.
    Pass::shader("opt_specialize", |unit, ir| opt_specialize::run(unit, ir, CLEAN_UP)),
    SIMPLIFY,

    // All later passes mean the hardware's sub-groups.
    Pass::function("lower_narrow_sub_groups", lower_narrow_sub_groups::run).when(|s| s.narrow_sub_groups().is_some()),

    // These add accesses and loops, which the passes below lower like the kernel's own.
    Pass::shader("lower_reports", lower_reports::run).when(|s| s.variant.bounds == Bounds::Reported),
    Pass::shader("lower_loop_alarm", lower_loop_alarm::run).when(|s| s.target.quirks.loop_limit),

    // Every access gets its real address space. All that follows relies on that.
    Pass::function("lower_generic", lower_generic::run),
    // After the last clean-up, and before any pass joins neighbouring words of a variable.
    Pass::shader("lower_matrices", lower_matrices::run).when(|s| s.program.has_matrices()),
    Pass::function("lower_float_atomics", lower_float_atomics::run),
    // Tells which loads read memory that never changes, and so lets the next passes move them.
    Pass::shader("lower_effects", lower_effects::run),
    // The fences that these add are no part of the program, so they come after that.
    Pass::shader("lower_local_atomics", lower_local_atomics::run).when(lower_local_atomics::needed),
    Pass::function("lower_volatile", lower_volatile::run).when(lower_volatile::needed),
    Pass::function("opt_uniform", |func, _| opt_uniform::run(func)),
    Pass::shader("opt_coarsen", opt_coarsen::run),
    // After the last pass that asks for the number of groups.
    Pass::shader("lower_group_counts", lower_group_counts::run),
    // Decides how far alignment is trusted, before any pass acts on it.
    Pass::function("lower_misaligned", lower_misaligned::run).when(lower_misaligned::needed),
    // Splits accesses first, so that the vectoriser joins the pieces where it may.
    Pass::function("lower_unaligned", |func, _| lower_unaligned::run(func)),
    Pass::function("opt_loop_memory", |func, cx| opt_loop_memory::run(func, cx.setting.variant.overlapping)),
    SIMPLIFY,
    // After that, since the sums may have been in memory.
    Pass::shader("opt_split_loops", split_loops),
    // Every count that will ever be known is, and what is left in a loop must be done in each round.
    Pass::function("opt_partial_unroll", |func, cx| opt_partial_unroll::run(func, cx.globals, cx.setting.target.tuning.partly_unrolled_size)),
    // The next passes work within blocks.
    CFG,
    SIMPLIFY,
    Pass::function("opt_forward", |func, cx| opt_forward::run(func, cx.setting.variant.overlapping)),
    // After the passes that a call would hinder, and before the next makes vectors of doubles.
    Pass::shader("lower_doubles", lower_doubles::run).when(|s| s.target.emulates_doubles()),
    // The last pass that sees byte addresses in all spaces.
    Pass::function("opt_vectorize", |func, cx| opt_vectorize::run(func, memory(&cx.setting.target.hardware))),
    // Halves that share a word are now loaded together. The workaround for zeros is for scalars.
    Pass::function("opt_pack_halves", |func, _| opt_pack_halves::run(func)).when(|s| !s.target.quirks.folded_zeros),

    // Memory takes the forms that Vulkan has.
    Pass::shader("lower_images", lower_images::run),
    Pass::shader("lower_arrays", lower_arrays::run),
    Pass::shader("lower_zeroed_local", lower_zeroed_local::run).when(|s| s.variant.zeroed_local),
    // The variables that are left now are those in global memory.
    Pass::shader("lower_globals", lower_globals::run),
    // Sees each of the kernel's own accesses in its last form. Those added below follow from checked ones.
    Pass::shader("lower_confine", lower_confine::run).when(|s| s.variant.bounds == Bounds::Confined),
    Pass::shader("lower_spills", lower_spills::run),
    // After the last pass that asks for a work-item's id.
    Pass::shader("lower_group_rows", lower_group_rows::run),
    Pass::function("lower_subword", lower_subword::run).when(lower_subword::needed),
    // These two come after the last pass that adds an access to global memory.
    Pass::shader("opt_narrow_offsets", opt_narrow_offsets::run).when(opt_narrow_offsets::needed),
    Pass::shader("lower_bindings", lower_bindings::run).when(|s| !s.target.hardware.device_addresses),
    Pass::function("lower_address_bias", lower_address_bias::run).when(|s| s.target.hardware.biased_addresses),
    SIMPLIFY,

    // Arithmetic takes the widths that the device has.
    Pass::function("opt_rotate", |func, _| opt_rotate::run(func)),
    // After the last pass that adds arithmetic on doubles. Its own integers are lowered below.
    Pass::shader("lower_denormals", lower_denormals::run).when(|s| s.restores_denormals()),
    Pass::function("lower_bit_size", |func, _| lower_bit_size::run(func)),
    // After `simplify` and that pass have made 32-bit divisions of all that they can.
    Pass::function("lower_division", |func, cx| lower_division::run(func, native_division(cx.setting))),
    // Addresses in arrays are 32 bits wide by now, which leaves much 64-bit arithmetic half unread.
    Pass::function("opt_narrow", |func, _| opt_narrow::run(func)),
    SIMPLIFY,
    // These three see the code as the driver will.
    Pass::shader("lower_hidden_values", lower_hidden_values::run).when(lower_hidden_values::needed),
    Pass::function("lower_idle_loads", |func, _| lower_idle_loads::run(func)).when(lower_idle_loads::needed),
    Pass::shader("lower_long_blocks", lower_long_blocks::run).when(|s| s.target.quirks.small_stack),
    // Late, so that the argument block holds only what is still read.
    Pass::shader("lower_arguments", lower_arguments::run),
    Pass::function("lower_int64", |func, _| lower_int64::run(func)).when(|s| !s.target.hardware.int64),
    SIMPLIFY.when(|s| !s.target.hardware.int64),

    // Control flow comes last, since nothing may change the graph once it is structured.
    Pass::function("lower_irreducible", |func, _| lower_irreducible::run(func)),
    Pass::shader("lower_structure", lower_structure::run),
];

fn split_loops(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let most_words = unit.setting.target.tuning.most_carried_words;
    for func in &mut ir.functions {
        opt_split_loops::run(func, most_words, |b| hiding::zeros(unit, b));
    }
    Ok(())
}

fn native_division(setting: Setting) -> lower_division::Native {
    lower_division::Native {
        division: setting.target.hardware.int64 && !setting.target.quirks.broken_long_division,
        high_products: setting.has_wide_products(),
    }
}

fn memory(hardware: &Hardware) -> opt_vectorize::Memory {
    opt_vectorize::Memory {
        local_views: hardware.explicit_local_layout,
        least_store: lower_subword::least_store(hardware),
    }
}

fn unrolling(tuning: &Tuning) -> opt_unroll::Limits {
    opt_unroll::Limits {
        indexing_size: tuning.unrolled_indexing_size,
        register_bytes: tuning.register_bytes,
        tile_size: tuning.unrolled_tile_size,
        plain_size: tuning.unrolled_size,
    }
}

/// The name of each pass, once.
pub fn pass_names() -> Vec<&'static str> {
    let mut names = Vec::new();
    for pass in [AFTER_READING, CLEAN_UP, LOWERING].concat() {
        if !names.contains(&pass.name) {
            names.push(pass.name);
        }
    }
    names
}
