//! Finds the facts of a launch that are worth compiling in, and compiles in those that the variant knows.
//!
//! A fact is worth knowing if it decides how long a loop runs, what is divided by, or which element of a private array
//! is meant. The kernel is then cleaned up again, which unrolls such loops and puts such arrays in registers.
//!
//! The results must not change by a bit, since a kernel changes form between launches. Integer arithmetic is exact, and
//! so is the folding of operations that round correctly. The other operations get their operands hidden, so that the
//! hardware computes them in every form. A kernel whose arithmetic the driver may rearrange has no facts.

use super::hiding::hide;
use crate::error::Result;
use crate::pass::{Pass, settle};
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use cranelift_entity::EntitySet;
use std::collections::BTreeSet;
use tuff_abi::{Bounds, Fact, Source};
use tuff_ir::analysis::{Cfg, Dominators, Loops};
use tuff_ir::{Block, Function, Input, Op, Rewrite, Space, Type, Value, replace_leaves, rewrite};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr, clean_up: &[Pass]) -> Result<()> {
    let variant = unit.setting.variant;
    let is_rearranged = |func: &Function| {
        let mut insts = func.reachable_insts().into_iter();
        insts.any(|value| func[value].relaxed && func[value].ty.is_float())
    };
    if variant.bounds == Bounds::Reported || ir.functions.iter().any(is_rearranged) {
        return Ok(());
    }
    let main = &mut ir.functions[0];
    if variant.known.is_empty() {
        ir.shader.facts = worth_knowing(unit, main);
        return Ok(());
    }
    hide_from_folding(unit, main);
    replace_leaves(main, |b, leaf| {
        let fact = fact_of(unit, leaf)?;
        let &(_, bits) = variant.known.iter().find(|(known, _)| *known == fact)?;
        Some(b.constant(Type::I32, bits.into()))
    });
    settle(clean_up, unit, main)?;
    ir.remove_uncalled_functions();
    Ok(())
}

fn fact_of(unit: &Unit, leaf: Op) -> Option<Fact> {
    let is_plain = !unit.setting.variant.general_range;
    match (leaf, unit.field_of(leaf)) {
        (_, Some((Source::Value(arg), offset))) => Some(Fact::Value { arg, offset }),
        (Op::Input(Input::GroupSize, axis), _) if is_plain => Some(Fact::GroupSize(axis as u8)),
        (Op::Input(Input::GroupCount, axis), _) if is_plain => Some(Fact::GroupCount(axis as u8)),
        _ => None,
    }
}

fn worth_knowing(unit: &Unit, func: &Function) -> Vec<Fact> {
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg, &Dominators::new(&cfg));
    let mut work: Vec<Value> = Vec::new();
    for &block in &cfg.order {
        let terminator = &func[block].terminator;
        // Besides the exits, this takes in the modes that a loop asks about in every round.
        if loops.of[block].is_some() {
            work.extend(&terminator.args);
        }
        for &value in &func[block].insts {
            let inst = &func[value];
            match inst.op {
                Op::UDiv | Op::SDiv | Op::URem | Op::SRem => work.push(inst.args[1]),
                // A stride, which makes the offsets of an unrolled loop constants.
                Op::IMul if loops.of[block].is_some() => work.extend(&inst.args),
                op if op.space() == Some(Space::Private) => work.push(inst.args[0]),
                _ => {}
            }
        }
    }

    let homes = cfg.homes(func);
    let mut facts = BTreeSet::new();
    let mut seen = EntitySet::<Value>::new();
    while let Some(value) = work.pop() {
        let inst = &func[value];
        if inst.ty.is_float() || !seen.insert(value) {
            continue;
        }
        match (inst.op, homes[value]) {
            (Op::Param, Some(block)) => {
                let index = func[block].params.iter().position(|&param| param == value);
                let passed = |&(pred, edge): &(Block, usize)| {
                    Some(func[pred].terminator.edges[edge].args[index?])
                };
                work.extend(cfg.preds[block].iter().filter_map(passed));
            }
            (op, _) if op.pure().is_some() => work.extend(&inst.args),
            (op, _) => facts.extend(fact_of(unit, op)),
        }
    }
    facts.into_iter().collect()
}

/// Hides each operand of an inexact operation that is no constant yet, but might become one.
fn hide_from_folding(unit: &mut Unit, func: &mut Function) {
    let setting = unit.setting;
    // The floats that depend on memory which only the launch fills.
    let mut unknowable = EntitySet::<Value>::new();
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let is_inexact = match inst.op {
            Op::Sqrt | Op::FDiv => !setting.behavior(inst.ty).exact_divide_sqrt,
            Op::Rsqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos => true,
            Op::Fma | Op::Mad => !setting.behavior(inst.ty).fused_fma,
            _ => false,
        };
        if is_inexact {
            for (index, &arg) in inst.args.iter().enumerate() {
                if !unknowable.contains(arg) && b.as_const(arg).is_none() {
                    b[value].args[index] = hide(unit, b, arg, 0);
                }
            }
        }
        let is_unknowable = match inst.op {
            Op::Load(access) => matches!(access.space, Space::Global | Space::Local),
            Op::Select => inst.args[1..].iter().all(|&arm| unknowable.contains(arm)),
            _ => is_inexact || inst.args.iter().any(|&arg| unknowable.contains(arg)),
        };
        if is_unknowable && inst.ty.is_float() {
            unknowable.insert(value);
        }
        Rewrite::Keep
    });
}
