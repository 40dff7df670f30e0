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
    let mut headers = Vec::new();
    for &header in &structure.order {
        let Some(Merge::Loop { merge, .. }) = structure.merges[header] else {
            continue;
        };
        if cfg.preds[merge].is_empty() {
            continue;
        }
        let id = func.leaf(Op::Input(Input::LocalId, 0), Type::I32);
        // Inside a loop, Mesa knows that the same test has failed. So each loop has a number of its own.
        let impossible = func.constant(Type::I32, u64::MAX - headers.len() as u64);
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
        headers.push(header);
    }
    repair_dominance(func);
    for header in headers {
        pass_zeros(&mut Builder::new(func, header));
    }
}

/// On the edge that is never taken. Mesa drops a parameter whose other value is undefined.
fn pass_zeros(b: &mut Builder) {
    let header = b.block;
    for index in 0..b[header].terminator.edges[0].args.len() {
        let ty = b[b[header].terminator.edges[0].args[index]].ty;
        let lane = b.constant(ty.lane(), 0);
        let zero = b.compose(&vec![lane; ty.lanes() as usize]);
        b[header].terminator.edges[0].args[index] = zero;
    }
}
