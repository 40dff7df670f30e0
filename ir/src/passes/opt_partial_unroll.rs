//! Does several rounds of a loop at once where their number is not known, so that their loads are in flight together.
//!
//! If a loop has one exit, and its test depends only on counters, then the tests of the next rounds can be made
//! first. A new loop does that many rounds with no branch between them while all those tests pass, and the old loop
//! does the rest. That is legal because the tests are pure, and cannot trap.
//!
//! Any other loop is unrolled only if the source asks. Each copy then keeps its exits, which is right for any loop.

use super::copy::Copier;
use super::demote::demote_values;
use super::lower_to_ssa;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::fold::with_constant;
use crate::{
    Block, Builder, Edge, Function, Op, Space, Terminator, TerminatorKind, Type, Unroll, Value,
    Values,
};
use cranelift_entity::SecondaryMap;
use std::mem::take;

/// The rounds at once, at most, of a loop that the source gives no count for.
const MOST_ROUNDS: usize = 16;
/// After twice this many or more, the rest is done this many at a time, which also serves a short loop.
const FEW_ROUNDS: u32 = 4;
/// What a loop may grow to when the source asks.
const ASKED_SIZE: usize = 1 << 16;
/// The most instructions that a test and its counters may take.
const TEST_SIZE: usize = 12;
/// A nest of loops that all ask takes a pass for each.
const MOST_PASSES: usize = 6;

/// The test of a loop's only exit.
struct Test {
    block: Block,
    /// The index of the edge that stays in the loop.
    stays: usize,
    /// The header's parameters that it depends on, with the value of each in the next round.
    counters: Vec<(Value, Value)>,
    /// The loop's own values that it depends on, and that are the same in every round.
    fixed: Vec<Value>,
}

struct Plan {
    id: usize,
    rounds: usize,
    test: Option<Test>,
}

/// An innermost loop that loads may grow to `size` instructions without being asked.
pub fn run(func: &mut Function, size: usize) {
    for _ in 0..MOST_PASSES {
        if !unroll_innermost(func, size) {
            break;
        }
    }
}

fn unroll_innermost(func: &mut Function, size: usize) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let homes = cfg.homes(func);
    let search = Search {
        func,
        cfg: &cfg,
        dominators: &dominators,
        loops: &loops,
        homes: &homes,
    };
    let mut plans = Vec::new();
    let mut holds_chosen = vec![false; loops.all.len()];
    for id in 0..loops.all.len() {
        if !holds_chosen[id]
            && let Some(plan) = search.plan(id, size)
        {
            plans.push(plan);
            for outer in loops.around(loops.all[id].header) {
                holds_chosen[outer] = true;
            }
        }
    }
    if plans.is_empty() {
        return false;
    }

    // Values leave a loop that keeps its exits from any of the copies.
    let keeping: Vec<usize> = (plans.iter().filter(|plan| plan.test.is_none()))
        .map(|plan| plan.id)
        .collect();
    if !keeping.is_empty() {
        // The others wait, since this changes the operands of their tests.
        plans.retain(|plan| plan.test.is_none());
        let leaves = |home, user| {
            keeping
                .iter()
                .any(|&id| loops.contains(id, home) && !loops.contains(id, user))
        };
        demote_values(func, &cfg, leaves);
    }
    let source = func.clone();
    for plan in &plans {
        let in_loop = |value: Value| homes[value].is_some_and(|home| loops.contains(plan.id, home));
        unroll(func, &source, &loops, plan, &in_loop);
    }
    if !keeping.is_empty() {
        lower_to_ssa::run(func);
    }
    true
}

struct Search<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    homes: &'a SecondaryMap<Value, Option<Block>>,
}

impl Search<'_> {
    fn plan(&self, id: usize, size: usize) -> Option<Plan> {
        let body = &self.loops.all[id];
        let ops = || {
            self.func
                .insts_of(&body.blocks)
                .map(|value| self.func[value].op)
        };
        let own_size = || ops().count() + body.blocks.len();
        let rounds = match body.unroll {
            Unroll::Times(count) => (count as usize).min(ASKED_SIZE / own_size()),
            Unroll::Auto | Unroll::Always if self.loops.is_innermost(id) => {
                let loads = |op| matches!(op, Op::Load(access) if access.space != Space::Private);
                let is_worthwhile =
                    ops().any(loads) && ops().all(|op| op.access().is_some() || !op.has_effects());
                1 << (size / own_size())
                    .min(MOST_ROUNDS)
                    .checked_ilog2()
                    .filter(|_| is_worthwhile)?
            }
            _ => return None,
        };
        if rounds < 2 {
            return None;
        }
        // Work-items that would have met in one round could be in different loops.
        let meets_others = ops().any(|op| matches!(op, Op::Barrier | Op::Group(_) | Op::Call(_)));
        let test = self.test(id).filter(|_| !meets_others);
        (test.is_some() || matches!(body.unroll, Unroll::Times(_))).then_some(Plan {
            id,
            rounds,
            test,
        })
    }

    fn test(&self, id: usize) -> Option<Test> {
        let func = self.func;
        let [(block, exit)] = self.loops.exits(func, id)[..] else {
            return None;
        };
        let back_edges = self.loops.back_edges(self.cfg, id);
        let runs_once_a_round = self.loops.of[block] == Some(id)
            && back_edges
                .iter()
                .all(|&(latch, _)| self.dominators.dominates(block, latch));
        if !runs_once_a_round || func[block].terminator.kind != TerminatorKind::Branch {
            return None;
        }
        let params = &func[self.loops.all[id].header].params;
        let in_loop =
            |value: Value| self.homes[value].is_some_and(|home| self.loops.contains(id, home));
        let mut fixed = Vec::new();
        for &value in &func[block].insts {
            let is_fixed = |arg: &Value| !in_loop(*arg) || fixed.contains(arg);
            if func[value].op.pure().is_some()
                && func[value].args.iter().all(is_fixed)
                && fixed.len() < TEST_SIZE
            {
                fixed.push(value);
            }
        }
        let mut counters = Vec::new();
        let mut seen = Vec::new();
        let mut work = vec![func[block].terminator.args[0]];
        while let Some(value) = work.pop() {
            if !in_loop(value) || fixed.contains(&value) || seen.contains(&value) {
                continue;
            }
            seen.push(value);
            let inst = &func[value];
            if seen.len() > TEST_SIZE || inst.ty.is_float() {
                return None;
            }
            if let Some(index) = params.iter().position(|&param| param == value) {
                let mut passed = (back_edges.iter())
                    .map(|&(latch, edge)| func[latch].terminator.edges[edge].args[index]);
                let next = passed
                    .next()
                    .filter(|&first| passed.all(|other| other == first))?;
                counters.push((value, next));
                work.push(next);
            } else if inst.op.pure().is_some()
                && !matches!(inst.op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
            {
                work.extend(&inst.args);
            } else {
                return None;
            }
        }
        Some(Test {
            block,
            stays: 1 - exit,
            counters,
            fixed,
        })
    }
}

/// The header's block begins the new loop, so that no edge from outside need change.
fn unroll(
    func: &mut Function,
    source: &Function,
    loops: &Loops,
    plan: &Plan,
    in_loop: &dyn Fn(Value) -> bool,
) {
    let body = &loops.all[plan.id];
    let head = body.header;
    let has_second_stage =
        !matches!(body.unroll, Unroll::Times(_)) && plan.rounds >= 2 * FEW_ROUNDS as usize;
    let rest = func.new_block();
    func[rest] = take(&mut func[head]);
    for &block in body.blocks[1..].iter().chain([&rest]) {
        for edge in func[block]
            .terminator
            .edges
            .iter_mut()
            .filter(|edge| edge.to == head)
        {
            edge.to = rest;
        }
        if block == rest || loops.of[block] == Some(plan.id) {
            func[block].unroll = if has_second_stage {
                Unroll::Times(FEW_ROUNDS)
            } else {
                Unroll::Never
            };
        }
    }
    func[head].unroll = Unroll::Never;

    let old_params = &source[head].params;
    let new_params = |func: &mut Function, block: Block| -> Values {
        let types = old_params.iter().map(|&param| source[param].ty);
        types.map(|ty| func.new_param(block, ty)).collect()
    };
    let params = new_params(func, head);
    let mut header = func.new_block();
    let b = &mut Builder::new(func, head);
    let onward = Edge::new(header, &params);
    match &plan.test {
        Some(test) => {
            let mut copier = Copier::new(source);
            copier
                .values
                .extend(old_params.iter().copied().zip(params.iter().copied()));
            let all_pass = next_tests_pass(b, copier, test, plan.rounds, in_loop);
            b.finish(Terminator::branch(
                all_pass,
                onward,
                Edge::new(rest, &params),
            ));
        }
        None => b.finish(Terminator::jump(onward)),
    }

    let mut copier = Copier::new(source);
    for round in 1..=plan.rounds {
        let params = new_params(func, header);
        copier.values.extend(old_params.iter().copied().zip(params));
        for &block in &body.blocks[1..] {
            copier.declare(func, block);
        }
        let next = if round == plan.rounds {
            head
        } else {
            func.new_block()
        };
        copier.blocks.insert(head, next);
        for &block in &body.blocks {
            let copy = if block == head {
                header
            } else {
                copier.blocks[&block]
            };
            let mut terminator = copier.fill(&mut Builder::new(func, copy), block);
            if let Some(test) = plan.test.as_ref().filter(|test| test.block == block) {
                terminator = Terminator::jump(terminator.edges.swap_remove(test.stays));
            }
            func[copy].terminator = terminator;
            if loops.of[block] == Some(plan.id) {
                func[copy].unroll = Unroll::Auto;
            }
        }
        header = next;
    }
}

/// `copier` has the counters' values in the first of the rounds.
fn next_tests_pass(
    b: &mut Builder,
    mut copier: Copier,
    test: &Test,
    rounds: usize,
    in_loop: &dyn Fn(Value) -> bool,
) -> Value {
    let source = copier.source;
    let condition = source[test.block].terminator.args[0];
    let mut all_pass = b.constant(Type::Bool, 1);
    for _ in 0..rounds {
        let tested = copier.copy_with_operands(b, condition, in_loop);
        let passes = if test.stays == 0 {
            tested
        } else {
            b.not(tested)
        };
        all_pass = b.binary(Op::And, all_pass, passes);
        if let Some(Approach { low, high, step }) = Approach::of(source, test, in_loop) {
            let [low, high] = [low, high].map(|end| copier.value(end));
            let distance = b.binary(Op::ISub, high, low);
            let ty = b[distance].ty;
            let travelled = b.constant(ty, step * (rounds as u64 - 1));
            let is_far = b.binary(Op::ULt, travelled, distance);
            return b.binary(Op::And, all_pass, is_far);
        }
        copier.speculates = true;
        let advance = |&(counter, next): &(Value, Value)| {
            (counter, copier.copy_with_operands(b, next, in_loop))
        };
        copier.values = test.counters.iter().map(advance).collect();
    }
    all_pass
}

/// A test that passes until two values meet, which a constant step brings together. Their distance then tells how many
/// more tests will pass.
struct Approach {
    low: Value,
    high: Value,
    step: u64,
}

impl Approach {
    /// Times any number of rounds, this fits a word.
    const LONGEST_STEP: u64 = 1 << 14;

    fn of(func: &Function, test: &Test, in_loop: &dyn Fn(Value) -> bool) -> Option<Self> {
        let [(counter, next)] = test.counters[..] else {
            return None;
        };
        let ty = func[counter].ty;
        let sum = |value: Value| {
            with_constant(func, value, Op::IAdd).or(with_constant(func, value, Op::PtrAdd))
        };
        let (_, step) = sum(next).filter(|&(from, _)| from == counter && ty.bits() >= 32)?;
        let step = ty.signed(step);
        let comparison = &func[func[test.block].terminator.args[0]];
        let moves =
            |value: Value| value == counter || sum(value).is_some_and(|(from, _)| from == counter);
        let moving = comparison.args.iter().position(|&arg| moves(arg))?;
        // The index of the operand that is the lower while the test passes.
        let low = match (comparison.op, test.stays) {
            (Op::SLt | Op::SLe | Op::ULt | Op::ULe, stays) => stays,
            (Op::Ne, 0) | (Op::Eq, 1) if step > 0 => moving,
            (Op::Ne, 0) | (Op::Eq, 1) => 1 - moving,
            _ => return None,
        };
        let bound = comparison.args[1 - moving];
        let approaches =
            (low == moving) == (step > 0) && (!in_loop(bound) || test.fixed.contains(&bound));
        (approaches && step.unsigned_abs() <= Self::LONGEST_STEP).then(|| Self {
            low: comparison.args[low],
            high: comparison.args[1 - low],
            step: step.unsigned_abs(),
        })
    }
}
