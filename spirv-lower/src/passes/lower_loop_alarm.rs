//! Notices when a driver has ended a shader's loops early.
//!
//! lavapipe before Mesa 25 gives all the loops of a shader 65,535 iterations between them. After that each
//! loop ends at its first turn, so one more loop, of two turns, tells whether the others were whole.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use smallvec::smallvec;
use std::mem::take;
use tuff_abi::{Buffer, Source};
use tuff_ir::analysis::Cfg;
use tuff_ir::{Access, Builder, Function, Op, Space, TerminatorKind, Type, Values};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    if !ir.functions.iter().any(has_loop) {
        return Ok(());
    }
    let main = &mut ir.functions[0];
    for block in Cfg::order(main) {
        if main[block].terminator.kind != TerminatorKind::Return {
            continue;
        }
        let exit = take(&mut main[block].terminator);
        let b = &mut Builder::new(main, block);
        let (words, access) = (
            unit.field(b, Source::Address(Buffer::Alarm), 0),
            Access::new(Space::Global, 8),
        );
        let (turns, zero) = (
            b.load(Type::I32, access, words, 4),
            b.constant(Type::I32, 0),
        );
        // Not a plain count, whose last value the driver could work out.
        let trace = b.repeat(turns, &[zero], |b, _, state| {
            let tripled = b.binary_imm(Op::IMul, state[0], 3);
            smallvec![b.binary_imm(Op::IAdd, tripled, 1)]
        });
        let cut_short = b.binary_imm(Op::Ne, trace[0], 4);
        let raise = |b: &mut Builder| {
            b.store(access, words, 0, turns);
            Values::new()
        };
        b.branch(cut_short, raise, |_| Values::new());
        b.finish(exit);
    }
    Ok(())
}

pub(super) fn has_loop(func: &Function) -> bool {
    let cfg = Cfg::new(func);
    cfg.order.iter().any(|&block| {
        cfg.preds[block]
            .iter()
            .any(|pred| cfg.goes_back(pred.0, block))
    })
}
