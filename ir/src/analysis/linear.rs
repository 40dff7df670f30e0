//! An address as a sum of scaled values and a constant, so that two addresses can be compared.

use crate::{Function, Op, Type, Value};
use smallvec::SmallVec;

/// A value, how it is widened to 64 bits (`true` for with its sign), and its factor.
pub type Term = (Value, bool, u64);

#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// Sorted, with each value once.
    pub terms: SmallVec<[Term; 4]>,
    pub constant: u64,
}

/// Bounds the work on expressions that share subtrees.
const BUDGET: u32 = 48;

impl Linear {
    pub fn of(func: &Function, address: Value) -> Self {
        let mut sum = Self::default();
        sum.add(func, (address, false, 1), &mut { BUDGET });
        sum.terms.sort_unstable();
        sum.terms.dedup_by(|next, kept| {
            let same = (next.0, next.1) == (kept.0, kept.1);
            kept.2 = kept.2.wrapping_add(if same { next.2 } else { 0 });
            same
        });
        sum.terms.retain(|term| term.2 != 0);
        sum
    }

    fn add(&mut self, func: &Function, (value, signed, factor): Term, budget: &mut u32) {
        let inst = &func[value];
        let widen = |bits: u64| {
            if signed {
                inst.ty.signed(bits) as u64
            } else {
                bits
            }
        };
        let full = inst.ty == Type::I64;
        let never_negative = inst.zeros & inst.ty.sign_bit() != 0;
        // Widening distributes over an operation that does not wrap.
        let distributes = full || signed && inst.relaxed;
        let right = inst.args.get(1).and_then(|&arg| func.as_const(arg));
        let arg = |index: usize, factor: u64| (inst.args[index], signed, factor);
        *budget = budget.saturating_sub(1);
        let parts: &[Term] = match (inst.op, right) {
            (Op::Const(bits), _) => {
                self.constant = self.constant.wrapping_add(widen(bits).wrapping_mul(factor));
                &[]
            }
            _ if *budget == 0 => {
                return self
                    .terms
                    .push((value, signed && !full && !never_negative, factor));
            }
            (Op::IAdd | Op::PtrAdd, _) if distributes => &[arg(0, factor), arg(1, factor)],
            (Op::ISub, _) if distributes => &[arg(0, factor), arg(1, factor.wrapping_neg())],
            (Op::IMul, Some(by)) if distributes => &[arg(0, factor.wrapping_mul(widen(by)))],
            (Op::Shl, Some(by)) if distributes && by < 64 => &[arg(0, factor << by)],
            (Op::SExt, _) if full || signed => &[(inst.args[0], true, factor)],
            (Op::ZExt, _) => &[(inst.args[0], false, factor)],
            _ => {
                return self
                    .terms
                    .push((value, signed && !full && !never_negative, factor));
            }
        };
        for &part in parts {
            self.add(func, part, budget);
        }
    }

    /// How many low bits of the terms' sum, without the constant, are zero.
    pub fn low_zeros(&self, func: &Function) -> u32 {
        let of_term = |&(value, _, factor): &Term| {
            func[value].zeros.trailing_ones() + factor.trailing_zeros()
        };
        self.terms.iter().map(of_term).min().unwrap_or(64)
    }
}
