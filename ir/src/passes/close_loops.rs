//! Has every value that leaves a loop's body pass through a parameter of its merge block.
//!
//! A parameter with one value would be optimised away, so each header gets an edge to its merge block
//! that is never taken.

use super::repair::repair_dominance;
use super::{Merge, Structure};
use crate::analysis::Cfg;
use crate::{Builder, Edge, Exit, Function, Input, Op, Type};

/// Runs after [`structurize`](super::structurize), and keeps its structure.
pub fn close_loops(func: &mut Function, structure: &Structure) {
    let cfg = Cfg::new(func);
    for &header in &structure.order {
        let Some(Merge::Loop { merge, .. }) = structure.merges[header] else {
            continue;
        };
        if cfg.preds[merge].is_empty() {
            continue;
        }
        let (id, impossible) = (
            func.leaf(Op::Input(Input::LocalId, 0), Type::I32),
            func.constant(Type::I32, u64::MAX),
        );
        // Not through the builder, which knows the answer.
        let never = func
            .insts
            .push(crate::Inst::new(Op::Eq, Type::Bool, &[id, impossible]));
        func[header].insts.push(never);
        let args = func[merge]
            .params
            .clone()
            .into_iter()
            .map(|param| func.undef(func[param].ty))
            .collect();
        let body = func[header].exit.edges[0].clone();
        Builder::new(func, header).finish(Exit::branch(never, Edge { to: merge, args }, body));
    }
    repair_dominance(func);
}
