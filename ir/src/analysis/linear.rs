//! An address as a sum of scaled values and a constant, so that two addresses can be compared.

use crate::{Function, Op, Type, Value};
use smallvec::SmallVec;

/// A value, widened to 64 bits and multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    value: Value,
    /// It is widened with its sign.
    signed: bool,
    factor: u64,
}

/// The sum is exact modulo 2^64.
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
        let whole = Term {
            value: address,
            signed: false,
            factor: 1,
        };
        let mut sum = Self::default();
        let mut budget = BUDGET;
        sum.add(func, whole, &mut budget);
        sum.terms.sort_unstable();
        sum.terms.dedup_by(|next, kept| {
            let is_same = next.value == kept.value && next.signed == kept.signed;
            if is_same {
                kept.factor = kept.factor.wrapping_add(next.factor);
            }
            is_same
        });
        sum.terms.retain(|term| term.factor != 0);
        sum
    }

    fn add(&mut self, func: &Function, term: Term, budget: &mut u32) {
        let inst = &func[term.value];
        if let Op::Const(bits) = inst.op {
            let product = term.widen(inst.ty, bits).wrapping_mul(term.factor);
            self.constant = self.constant.wrapping_add(product);
            return;
        }
        *budget = budget.saturating_sub(1);
        if let Some(parts) = term.parts(func).filter(|_| *budget > 0) {
            for part in parts {
                self.add(func, part, budget);
            }
            return;
        }
        // Where both ways of widening agree, one is chosen so that equal terms meet.
        let can_be_negative = inst.ty != Type::I64 && inst.zeros & inst.ty.sign_bit() == 0;
        let signed = term.signed && can_be_negative;
        self.terms.push(Term { signed, ..term });
    }

    /// How many low bits of the terms' sum, without the constant, are zero.
    pub fn low_zeros(&self, func: &Function) -> u32 {
        let of_term =
            |term: &Term| func[term.value].zeros.trailing_ones() + term.factor.trailing_zeros();
        self.terms.iter().map(of_term).min().unwrap_or(64)
    }
}

impl Term {
    fn widen(self, ty: Type, bits: u64) -> u64 {
        if self.signed {
            ty.signed(bits) as u64
        } else {
            bits
        }
    }

    /// The terms that it is the sum of, if it can be taken apart.
    fn parts(self, func: &Function) -> Option<SmallVec<[Term; 2]>> {
        let inst = &func[self.value];
        let is_wide = inst.ty == Type::I64;
        // Widening distributes over an operation that does not wrap.
        let distributes = is_wide || self.signed && inst.relaxed;
        let constant = inst.args.get(1).and_then(|&arg| func.as_const(arg));
        let operand = |index: usize, by: u64| Term {
            value: inst.args[index],
            factor: self.factor.wrapping_mul(by),
            ..self
        };
        let parts: &[Term] = match (inst.op, constant) {
            (Op::IAdd | Op::PtrAdd, _) if distributes => &[operand(0, 1), operand(1, 1)],
            (Op::ISub, _) if distributes => &[operand(0, 1), operand(1, u64::MAX)],
            (Op::IMul, Some(by)) if distributes => &[operand(0, self.widen(inst.ty, by))],
            (Op::Shl, Some(by @ ..64)) if distributes => &[operand(0, 1 << by)],
            (Op::SExt, _) if is_wide || self.signed => &[Term {
                signed: true,
                ..operand(0, 1)
            }],
            (Op::ZExt, _) => &[Term {
                signed: false,
                ..operand(0, 1)
            }],
            _ => return None,
        };
        Some(parts.into())
    }
}
