//! Keeps votes and shuffles inside the kernel's sub-group, where that is only a part of the hardware's.
//!
//! The parts are runs of lanes, and none is longer than a word of a ballot. Reading has numbered them, and the
//! library does their arithmetic.

use crate::pass::Context;
use tuff_ir::{Builder, Function, Group, Input, Lane, Op, Rewrite, Type, Value, rewrite};

const WORD: Type = Type::I32;
const BALLOT: Type = Type::Vector(Lane::I32, 4);

pub fn run(func: &mut Function, context: Context) {
    let Some(size) = context.setting.narrow_sub_groups() else {
        return;
    };
    let whole = context.setting.hardware_sub_group_size();
    let part = Part {
        size,
        ballot_words: whole.unwrap_or(size).div_ceil(u32::BITS),
    };
    rewrite(func, |b, value| {
        let args = b[value].args.clone();
        Rewrite::Replace(match b[value].op {
            Op::Group(Group::Shuffle) => part.shuffle(b, args[0], args[1]),
            Op::Group(Group::Ballot) => {
                let bits = part.ballot(b, args[0]);
                let zero = b.constant(WORD, 0);
                b.compose(&[bits, zero, zero, zero])
            }
            Op::Group(Group::All) => {
                let fails = b.not(args[0]);
                let failing = part.ballot(b, fails);
                b.binary_imm(Op::Eq, failing, 0)
            }
            Op::Group(Group::First) => {
                let yes = b.constant(Type::Bool, 1);
                let active = part.ballot(b, yes);
                let first = b.emit(Op::FindLsb, WORD, &[active]);
                part.shuffle(b, args[0], first)
            }
            _ => return Rewrite::Keep,
        })
    });
}

#[derive(Clone, Copy)]
struct Part {
    size: u32,
    /// Those of the hardware's ballot that have lanes.
    ballot_words: u32,
}

impl Part {
    /// The hardware's number for the first lane.
    fn start(self, b: &mut Builder) -> Value {
        let lane = b.leaf(Op::Input(Input::SubGroupLocalId, 0), WORD);
        b.binary_imm(Op::And, lane, !u64::from(self.size - 1))
    }

    fn shuffle(self, b: &mut Builder, word: Value, lane: Value) -> Value {
        let start = self.start(b);
        let within = b.binary_imm(Op::And, lane, u64::from(self.size - 1));
        let source = b.binary(Op::Or, start, within);
        b.emit(Op::Group(Group::Shuffle), WORD, &[word, source])
    }

    /// A bit for each of its lanes.
    fn ballot(self, b: &mut Builder, predicate: Value) -> Value {
        let start = self.start(b);
        let all = b.emit(Op::Group(Group::Ballot), BALLOT, &[predicate]);
        let mut word = b.lane(all, 0);
        for index in 1..self.ballot_words {
            let is_before = b.binary_imm(Op::ULt, start, (index * u32::BITS).into());
            let next = b.lane(all, index);
            word = b.select(is_before, word, next);
        }
        let shift = b.binary_imm(Op::And, start, (u32::BITS - 1).into());
        let bits = b.binary(Op::LShr, word, shift);
        b.binary_imm(Op::And, bits, (1 << self.size) - 1)
    }
}
