//! Has every value that leaves a loop's body pass through a parameter of its merge block.
//!
//! A parameter with one value would be optimised away, so each header gets an edge to its merge block
//! that is never taken.

use super::lower_control_flow::{Merge, Structure};
use super::repair::repair_dominance;
use crate::analysis::Cfg;
use crate::{Builder, Edge, Function, Input, Op, Terminator, Type};

/// Runs after [`lower_control_flow`](super::lower_control_flow), and keeps its structure.
pub fn run(func: &mut Function, structure: &Structure) {
    let cfg = Cfg::new(func);
    for &header in &structure.order {
        let Some(Merge::Loop { merge, .. }) = structure.merges[header] else {
            continue;
        };
        if cfg.preds[merge].is_empty() {
            continue;
        }
        let id = func.leaf(Op::Input(Input::LocalId, 0), Type::I32);
        let impossible = func.constant(Type::I32, u64::MAX);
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
        let body = func[header].terminator.edges[0].clone();
        Builder::new(func, header).finish(Terminator::branch(
            never,
            Edge { to: merge, args },
            body,
        ));
    }
    repair_dominance(func);
}
