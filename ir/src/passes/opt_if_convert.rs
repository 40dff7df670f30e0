//! Turns branches around a little pure arithmetic into selects, and `a && b` into one branch.
//!
//! That is legal because what it hoists touches no memory and cannot trap: integer divisions stay behind
//! their branch. A result that was not wanted is only an operand of a select that does not choose it.

use super::opt_cfg::{absorb, sole_successor};
use crate::analysis::Cfg;
use crate::{Block, Builder, Edge, Function, Op, Terminator, TerminatorKind, Type, Unroll, Value};
use cranelift_entity::SecondaryMap;
use std::mem::take;

/// Returns whether it removed a branch. `budget` is the work, selects included, that is worth doing
/// for nothing to save one.
pub fn run(func: &mut Function, budget: usize) -> bool {
    let cfg = Cfg::new(func);
    let mut preds = SecondaryMap::new();
    for &block in &cfg.order {
        preds[block] = cfg.preds[block].len();
    }
    let mut converter = Converter {
        b: Builder::new(func, Function::ENTRY),
        preds,
        budget,
    };
    let mut changed = false;
    // Inner branches come first.
    for &block in cfg.order.iter().rev() {
        converter.b.block = block;
        while converter.b[block].terminator.kind == TerminatorKind::Branch
            && (converter.diamond() || converter.conjunction())
        {
            changed = true;
            converter.absorb_short_successor();
        }
    }
    func.resolve_all(&cfg.order);
    changed
}

struct Converter<'a> {
    b: Builder<'a>,
    /// How many edges lead to each block, kept up to date as branches go.
    preds: SecondaryMap<Block, usize>,
    budget: usize,
}

/// One side of a branch.
struct Arm {
    /// A block that can run unconditionally, if the side has one.
    block: Option<Block>,
    cost: usize,
    /// The edge that leaves the side.
    onward: Edge,
}

impl Converter<'_> {
    /// The cost of running `block` unconditionally, if only the current block leads to it.
    fn cost(&self, block: Block) -> Option<usize> {
        let data = &self.b[block];
        if self.preds[block] != 1 || !data.params.is_empty() || data.unroll != Unroll::Auto {
            return None;
        }
        let cost = |&value: &Value| match self.b[value].op {
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => None,
            Op::FDiv | Op::Sqrt | Op::Rsqrt if self.b[value].ty == Type::F64 => None,
            Op::FDiv | Op::Sqrt | Op::Rsqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos => Some(4),
            Op::Bitcast | Op::Trunc | Op::High | Op::Pack | Op::FNeg | Op::FAbs => Some(0),
            op => op.pure().map(|_| 1),
        };
        data.insts.iter().map(cost).sum()
    }

    fn hoist(&mut self, block: Block) {
        let insts = take(&mut self.b[block]).insts;
        let here = self.b.block;
        self.b[here].insts.extend(insts);
    }

    /// One edge in place of two that lead to the same block.
    fn choose(&mut self, condition: Value, yes: &Edge, no: &Edge) -> Edge {
        self.preds[yes.to] -= 1;
        let mut select = |(&yes, &no)| {
            let [condition, yes, no] = [condition, yes, no].map(|value| self.b.resolve(value));
            self.b.select(condition, yes, no)
        };
        Edge {
            to: yes.to,
            args: yes.args.iter().zip(&no.args).map(&mut select).collect(),
        }
    }

    fn arm(&self, edge: &Edge) -> Arm {
        match (self.cost(edge.to), sole_successor(&self.b, edge.to)) {
            (Some(cost), Some(_)) => Arm {
                block: Some(edge.to),
                cost,
                onward: self.b[edge.to].terminator.edges[0].clone(),
            },
            _ => Arm {
                block: None,
                cost: 0,
                onward: edge.clone(),
            },
        }
    }

    /// Replaces a branch whose two sides meet again at once.
    fn diamond(&mut self) -> bool {
        let terminator = self.b[self.b.block].terminator.clone();
        let yes = self.arm(&terminator.edges[0]);
        let no = self.arm(&terminator.edges[1]);
        if yes.onward.to != no.onward.to
            || yes.cost + no.cost + differences(&yes.onward, &no.onward) > self.budget
        {
            return false;
        }
        for block in [yes.block, no.block].into_iter().flatten() {
            self.hoist(block);
        }
        let edge = self.choose(terminator.args[0], &yes.onward, &no.onward);
        self.b.finish(Terminator::jump(edge));
        true
    }

    /// Joins this branch with one in a successor, when the two share a target.
    fn conjunction(&mut self) -> bool {
        let first = self.b[self.b.block].terminator.clone();
        // `on` is the first branch's edge to the second, and `shared` the second's to the common target.
        for (on, shared) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let middle = first.edges[on].to;
            let off = &first.edges[1 - on];
            let second = &self.b[middle].terminator;
            if second.kind != TerminatorKind::Branch
                || second.edges[shared].to != off.to
                || self
                    .cost(middle)
                    .is_none_or(|cost| cost + differences(off, &second.edges[shared]) > self.budget)
            {
                continue;
            }
            let second = second.clone();
            self.hoist(middle);
            let [goes_on, passes] =
                [(first.args[0], on == 0), (second.args[0], shared == 1)].map(|(test, holds)| {
                    let test = self.b.resolve(test);
                    if holds { test } else { self.b.not(test) }
                });
            let otherwise = self.choose(goes_on, &second.edges[shared], off);
            let both = self.b.binary(Op::And, goes_on, passes);
            self.b.finish(Terminator::branch(
                both,
                second.edges[1 - shared].clone(),
                otherwise,
            ));
            return true;
        }
        false
    }

    /// Makes a converted inner `if` one block, so that the `if` around it can convert too.
    fn absorb_short_successor(&mut self) {
        let block = self.b.block;
        let short =
            |&next: &Block| self.preds[next] == 1 && self.b[next].insts.len() <= 4 * self.budget;
        if let Some(next) = sole_successor(&self.b, block).filter(short) {
            absorb(&mut self.b, block, next);
        }
    }
}

/// How many selects it takes to make one edge of two.
fn differences(a: &Edge, b: &Edge) -> usize {
    a.args.iter().zip(&b.args).filter(|(a, b)| a != b).count()
}
