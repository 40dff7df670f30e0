//! Notices when a driver has ended a shader's loops early. See [`tuff_abi::Quirks::loop_limit`].
//!
//! Such a driver gives all the loops of a shader 65,535 iterations between them. After that each loop
//! ends at its first turn, so one more loop, of two turns, tells whether the others were whole.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use smallvec::smallvec;
use std::mem::take;
use tuff_abi::{Buffer, Source};
use tuff_ir::analysis::Cfg;
use tuff_ir::{Access, Builder, Function, Op, Space, TerminatorKind, Type, Value};

/// The offsets of the words of [`Buffer::Alarm`].
const RAISED: u64 = 0;
const TURNS: u64 = 4;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    if !ir.functions.iter().any(Function::has_loop) {
        return Ok(());
    }
    let main = &mut ir.functions[0];
    for block in Cfg::order(main) {
        if main[block].terminator.kind == TerminatorKind::Return {
            let terminator = take(&mut main[block].terminator);
            let b = &mut Builder::new(main, block);
            let alarm = unit.field(b, Source::Address(Buffer::Alarm), 0);
            test_loop(b, alarm);
            b.finish(terminator);
        }
    }
    Ok(())
}

fn test_loop(b: &mut Builder, alarm: Value) {
    let access = Access::new(Space::Global, 8);
    let turns = b.load(Type::I32, access, alarm, TURNS);
    let zero = b.constant(Type::I32, 0);
    // `3x + 1` twice, which gives 4. The driver could work out the last value of a plain count.
    let state = b.repeat(turns, &[zero], |b, _, state| {
        let tripled = b.binary_imm(Op::IMul, state[0], 3);
        smallvec![b.binary_imm(Op::IAdd, tripled, 1)]
    });
    let cut_short = b.binary_imm(Op::Ne, state[0], 4);
    b.only_if(cut_short, |b| b.store(access, alarm, RAISED, turns));
}
