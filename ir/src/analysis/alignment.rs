//! How many low bits of each integer are zero, also round loops.
//!
//! [`Inst::zeros`](crate::Inst::zeros) is found in one walk, so it knows nothing of a pointer that a loop
//! advances. This starts from the hope that every bit is zero, and lowers that until nothing changes.

use super::Cfg;
use crate::{Function, Op, Value};
use cranelift_entity::SecondaryMap;

/// No access is wider than 16 bytes, so more zeros are of no use.
const MOST: u32 = 4;

pub struct Alignments {
    low_zeros: SecondaryMap<Value, u32>,
}

impl Alignments {
    pub fn new(func: &Function, cfg: &Cfg) -> Self {
        let mut all = Self {
            low_zeros: SecondaryMap::with_default(MOST),
        };
        for (value, inst) in &func.insts {
            if inst.op.is_leaf() {
                all.lower(func, value, 0);
            }
        }
        for &param in &func[Function::ENTRY].params {
            all.lower(func, param, 0);
        }
        let mut changed = true;
        while changed {
            changed = false;
            for &block in &cfg.order {
                for &value in &func[block].insts {
                    all.lower(func, value, all.of_result(func, value));
                }
                for edge in &func[block].terminator.edges {
                    for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                        let lowered = all.lower(func, param, all.low_zeros[arg]);
                        changed |= lowered && cfg.goes_back(block, edge.to);
                    }
                }
            }
        }
        all
    }

    /// The greatest power of two, up to 16, that `value` is always a multiple of.
    pub fn of(&self, value: Value) -> u32 {
        1 << self.low_zeros[value]
    }

    /// Returns whether the value has lost zeros.
    fn lower(&mut self, func: &Function, value: Value, zeros: u32) -> bool {
        let zeros = zeros.max(func[value].zeros.trailing_ones());
        let loses = zeros < self.low_zeros[value];
        if loses {
            self.low_zeros[value] = zeros;
        }
        loses
    }

    fn of_result(&self, func: &Function, value: Value) -> u32 {
        let args = &func[value].args;
        let of = |index: usize| self.low_zeros[args[index]];
        match func[value].op {
            Op::IAdd | Op::PtrAdd | Op::ISub | Op::Or | Op::Xor => of(0).min(of(1)),
            Op::And => of(0).max(of(1)),
            Op::IMul => of(0) + of(1),
            Op::Shl => {
                of(0)
                    + func
                        .as_const(args[1])
                        .map_or(0, |count| count.min(4) as u32)
            }
            Op::Select => of(1).min(of(2)),
            Op::ZExt | Op::SExt | Op::Trunc | Op::Pack => of(0),
            _ => 0,
        }
    }
}
