//! One walk that folds every instruction, reuses equal ones, reads constant tables, and follows only
//! the edges that can be taken. It ends by removing dead code.
//!
//! Later passes need constants to be folded, so this runs under `-cl-opt-disable` too. See [`Function::optimize`].
//!
//! Reusing an instruction is legal where it dominates the other and depends on its operands alone, which of loads
//! only those of constant memory do. The one that stays keeps `relaxed` only if both had it.

use crate::analysis::{Cfg, Dominators};
use crate::fold::with_constant;
use crate::{Block, Builder, Function, Globals, Op, Space, Terminator, TerminatorKind, Value};
use cranelift_entity::SecondaryMap;
use std::mem::take;

/// Which edges of a block can be taken.
#[derive(Clone, Copy, Default, PartialEq)]
enum Taken {
    #[default]
    All,
    Only(usize),
    None,
}

/// Returns whether it removed an edge or a parameter, after which another run may find more.
pub fn run(func: &mut Function, globals: &Globals) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let mut taken = SecondaryMap::<Block, Taken>::new();
    let mut changed = false;
    let mut b = Builder::numbering(func, &dominators);
    for &block in &cfg.order {
        if block != Function::ENTRY {
            let live = |&(pred, edge): &(Block, usize)| {
                [Taken::All, Taken::Only(edge)].contains(&taken[pred])
            };
            let preds: smallvec::SmallVec<[_; 4]> =
                cfg.preds[block].iter().copied().filter(live).collect();
            if preds.iter().all(|pred| dominators.dominates(block, pred.0)) {
                taken[block] = Taken::None;
                continue;
            }
            if !cfg.goes_back(preds[0].0, block) {
                changed |= simplify_params(&mut b, block, &preds);
            }
        }
        b.block = block;
        for value in take(&mut b[block].insts) {
            b.resolve_args(value);
            let inst = b[value].clone();
            let result =
                read_constant(&mut b, globals, value).unwrap_or_else(|| b.place(inst, Some(value)));
            if result != value {
                b.alias(value, result);
            }
        }
        let mut terminator = take(&mut b[block].terminator);
        for arg in terminator.uses_mut() {
            *arg = b.resolve(*arg);
        }
        taken[block] = decide(&b, &terminator);
        b.finish(terminator);
    }

    for &block in &cfg.order {
        if let Taken::Only(edge) = taken[block] {
            func[block].terminator =
                Terminator::jump(func[block].terminator.edges.swap_remove(edge));
            changed = true;
        } else if func[block].terminator.kind == TerminatorKind::Branch
            && let Some((opposite, 1)) =
                with_constant(func, func[block].terminator.args[0], Op::Xor)
        {
            func[block].terminator.args[0] = opposite;
            func[block].terminator.edges.swap(0, 1);
        }
    }
    super::dead_code::remove_dead_code(func);
    changed
}

/// Replaces each parameter that can receive only one value.
fn simplify_params(func: &mut Function, block: Block, preds: &[(Block, usize)]) -> bool {
    let mut changed = false;
    for index in 0..func[block].params.len() {
        let param = func[block].params[index];
        let args = preds
            .iter()
            .map(|&(pred, edge)| func.resolve(func[pred].terminator.edges[edge].args[index]));
        let args = args.filter(|&arg| arg != param);
        // A counter that goes up and cannot overflow keeps its sign.
        let sign = func[param].ty.sign_bit();
        let counts_up = |arg: Value| {
            func[arg].relaxed
                && with_constant(func, arg, Op::IAdd)
                    .is_some_and(|(from, step)| from == param && step & sign == 0)
        };
        // And any counter keeps the low zeros that its step has.
        let alignment = |arg: Value| match (func[arg].op, &func[arg].args[..]) {
            (Op::IAdd | Op::PtrAdd, &[from, step]) if from == param => {
                func[step].zeros & !func[step].zeros.wrapping_add(1)
            }
            _ => 0,
        };
        let known =
            |arg: Value| func[arg].zeros | alignment(arg) | if counts_up(arg) { sign } else { 0 };
        let zeros = args.clone().fold(u64::MAX, |zeros, arg| zeros & known(arg));
        let Some(first) = args.clone().min_by_key(|&arg| func[arg].op == Op::Undef) else {
            continue;
        };
        // Only a leaf is sure to dominate the edges that pass nothing.
        if args
            .clone()
            .all(|arg| arg == first || func[arg].op == Op::Undef && func[first].op.is_leaf())
        {
            func.alias(param, first);
            changed = true;
        } else {
            func[param].zeros = zeros;
        }
    }
    changed
}

fn decide(func: &Function, terminator: &Terminator) -> Taken {
    if !matches!(
        terminator.kind,
        TerminatorKind::Branch | TerminatorKind::Switch(_)
    ) {
        return Taken::All;
    }
    match func[terminator.args[0]].op {
        Op::Const(bits) => Taken::Only(terminator.taken(bits)),
        _ if terminator
            .edges
            .iter()
            .all(|edge| *edge == terminator.edges[0]) =>
        {
            Taken::Only(0)
        }
        _ => Taken::All,
    }
}

/// The result of a load from a known place in a constant.
fn read_constant(func: &mut Function, globals: &Globals, load: Value) -> Option<Value> {
    let ty = func[load].ty;
    if !matches!(func[load].op, Op::Load(access) if access.narrow.is_none()) || ty.is_vector() {
        return None;
    }
    let (base, offset) = func.base_and_offset(func[load].args[0]);
    let Op::Global(global) = func[base].op else {
        return None;
    };
    let data = &globals[global];
    let bytes = data
        .bytes
        .get(usize::try_from(offset).ok()?..)?
        .get(..ty.bytes() as usize)?;
    let relocated = data
        .relocations
        .iter()
        .any(|&(at, _)| u64::from(at).abs_diff(offset) < 8);
    let bits = bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    (data.space == Space::Constant && !relocated).then(|| func.constant(ty, bits))
}
