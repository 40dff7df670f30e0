//! Has every value that leaves a loop's body pass through a parameter of its merge block.
//!
//! A parameter with one value would be optimised away, so each header gets an edge to its merge block
//! that is never taken.
//!
//! The header's own parameters count among those values. A driver may keep one in the same register as
//! its next value, which a work-item can have computed by the time that it leaves.

use super::lower_control_flow::{Merge, Structure};
use super::repair::repair_dominance;
use crate::analysis::Cfg;
use crate::{Builder, Edge, Function, Input, Op, Terminator, Type};
use std::mem::take;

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
        // They move into the body, which no longer dominates the merge block.
        let mut body = func[header].terminator.edges[0].clone();
        for param in take(&mut func[header].params) {
            body.args.push(func.new_param(header, func[param].ty));
            func[body.to].params.push(param);
        }
        Builder::new(func, header).finish(Terminator::branch(
            never,
            Edge { to: merge, args },
            body,
        ));
    }
    repair_dominance(func);
}
