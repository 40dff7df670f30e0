//! Does several rounds of a loop at once where their number is not known, so that their loads are in flight together.
//!
//! If one of a loop's tests depends only on counters, then it can be made for the next rounds first. A new loop does
//! that many rounds without it while it passes for them all, and the old loop does the rest. That is legal because the
//! test is pure, and what of it varies cannot trap. Each copy keeps the loop's other exits, which is right for any loop.
//!
//! A loop with no such test is unrolled only if the source asks.

use super::copy::Copier;
use super::demote::demote_values;
use super::{lower_to_ssa, opt_cfg, simplify};
use crate::analysis::{Cfg, Dominators, Loops};
use crate::fold::with_constant;
use crate::{
    Block, Builder, Edge, Function, Globals, Op, Space, Terminator, TerminatorKind, Type, Unroll,
    Value, Values,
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

/// A parameter of the header, and its value in the next round.
type Counter = (Value, Value);

/// A test that every round makes, and that can be made ahead.
struct Test {
    block: Block,
    /// The index of the edge that stays in the loop.
    stays: usize,
    condition: Value,
    /// What else must hold for the loop to go on, if the branch asks for both.
    also: Option<Value>,
    /// Those that it depends on.
    counters: Vec<Counter>,
    /// The loop's own values that it depends on, and that are the same in every round.
    fixed: Vec<Value>,
}

struct Plan {
    id: usize,
    rounds: usize,
    test: Option<Test>,
    /// The copies have exits of their own.
    has_exits: bool,
}

/// An innermost loop may grow to `size` instructions without being asked.
pub fn run(func: &mut Function, globals: &Globals, size: usize) {
    for _ in 0..MOST_PASSES {
        if !unroll_innermost(func, size) {
            break;
        }
        // Each counter then takes one step, from which the next `simplify` learns its alignment.
        opt_cfg::run(func);
        simplify::run(func, globals);
    }
}

fn unroll_innermost(func: &mut Function, size: usize) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let mut plans = Vec::new();
    let mut holds_chosen = vec![false; loops.all.len()];
    let first_search = Search::new(func, &cfg, &dominators, &loops);
    for id in 0..loops.all.len() {
        if !holds_chosen[id]
            && let Some(plan) = first_search.plan(id, size)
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

    // Values may leave from any copy that has an exit.
    let leaking: Vec<usize> = (plans.iter().filter(|plan| plan.has_exits))
        .map(|plan| plan.id)
        .collect();
    let leaves = |home, user| {
        leaking
            .iter()
            .any(|&id| loops.contains(id, home) && !loops.contains(id, user))
    };
    demote_values(func, &cfg, leaves);
    let source = func.clone();
    let search = Search::new(&source, &cfg, &dominators, &loops);
    for mut plan in plans {
        // A test may now load its bound. Its loop then waits until that is a value again.
        if plan.test.is_some() {
            plan.test = search
                .test(plan.id)
                .filter(|test| plan.has_exits || test.also.is_none());
            if plan.test.is_none() {
                continue;
            }
        }
        unroll(func, &source, &loops, &plan, &|value| {
            search.in_loop(plan.id, value)
        });
    }
    if !leaking.is_empty() {
        lower_to_ssa::run(func);
    }
    true
}

struct Search<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    homes: SecondaryMap<Value, Option<Block>>,
}

impl<'a> Search<'a> {
    fn new(func: &'a Function, cfg: &'a Cfg, dominators: &'a Dominators, loops: &'a Loops) -> Self {
        Self {
            func,
            cfg,
            dominators,
            loops,
            homes: cfg.homes(func),
        }
    }

    fn in_loop(&self, id: usize, value: Value) -> bool {
        self.homes[value].is_some_and(|home| self.loops.contains(id, home))
    }

    fn plan(&self, id: usize, size: usize) -> Option<Plan> {
        let body = &self.loops.all[id];
        let is_asked = matches!(body.unroll, Unroll::Times(_));
        if !is_asked && (body.unroll == Unroll::Never || size == 0 || !self.loops.is_innermost(id))
        {
            return None;
        }
        let ops = || {
            self.func
                .insts_of(&body.blocks)
                .map(|value| self.func[value].op)
        };
        let own_size = ops().count() + body.blocks.len();
        // Work-items that would have met in one round could be in different loops.
        let meets_others =
            ops().any(|op| op.is_collective() || matches!(op, Op::Barrier | Op::Call(_)));
        let test = if meets_others { None } else { self.test(id) };
        let has_exits = test.as_ref().is_none_or(|test| test.also.is_some())
            || self.loops.exits(self.func, id).len() > 1;
        let approach = test
            .as_ref()
            .and_then(|test| Approach::of(self.func, test, &|value| self.in_loop(id, value)));
        // Up to a constant bound, the driver unrolls a loop over local memory further by itself.
        let has_constant_bound = approach
            .as_ref()
            .is_some_and(|approach| self.func.as_const(approach.high).is_some());
        let gains = |op| match op {
            Op::Load(access) if access.space == Space::Local => !has_constant_bound,
            Op::Load(access) => access.space != Space::Private,
            _ => false,
        };
        let rounds = match body.unroll {
            Unroll::Times(count) => (count as usize).min(ASKED_SIZE / own_size),
            _ if test.is_none() || ops().any(|op| op.has_effects() && op.access().is_none()) => 0,
            // No load can pass an exit, so only the test is saved. That counts in a very short loop.
            _ if has_exits => {
                (size / 2 / own_size >= FEW_ROUNDS as usize).then_some(FEW_ROUNDS as usize)?
            }
            _ if ops().any(gains) => 1 << (size / own_size).min(MOST_ROUNDS).checked_ilog2()?,
            _ => 0,
        };
        let most = approach
            .and_then(|approach| approach.most_rounds)
            .filter(|_| !is_asked);
        let rounds = most.map_or(rounds, |most| {
            rounds.min(1 << most.clamp(1, MOST_ROUNDS as u64).ilog2())
        });
        (rounds > 1).then_some(Plan {
            id,
            rounds,
            test,
            has_exits,
        })
    }

    fn test(&self, id: usize) -> Option<Test> {
        let func = self.func;
        let back_edges = self.loops.back_edges(self.cfg, id);
        // What the test computes with must run whenever the loop does, so only the first exit will do.
        let &(block, exit) = self.loops.exits(func, id).first()?;
        let runs_once_a_round = self.loops.of[block] == Some(id)
            && back_edges
                .iter()
                .all(|&(latch, _)| self.dominators.dominates(block, latch));
        if !runs_once_a_round || func[block].terminator.kind != TerminatorKind::Branch {
            return None;
        }
        let whole = func[block].terminator.args[0];
        let mut choices = vec![(whole, None)];
        if let (Op::And, &[one, other], 1) = (func[whole].op, &func[whole].args[..], exit) {
            choices.extend([(one, Some(other)), (other, Some(one))]);
        }
        choices.into_iter().find_map(|(condition, also)| {
            let (counters, fixed) = self.counters(id, block, condition)?;
            let test = Test {
                block,
                stays: 1 - exit,
                condition,
                also,
                counters,
                fixed,
            };
            (!test.counters.is_empty()).then_some(test)
        })
    }

    /// [`Test::counters`] and [`Test::fixed`], if the condition in `block` depends on nothing else in the loop.
    fn counters(
        &self,
        id: usize,
        block: Block,
        condition: Value,
    ) -> Option<(Vec<Counter>, Vec<Value>)> {
        let func = self.func;
        let back_edges = self.loops.back_edges(self.cfg, id);
        let params = &func[self.loops.all[id].header].params;
        let in_loop = |value: Value| self.in_loop(id, value);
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
        let mut work = vec![condition];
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
        Some((counters, fixed))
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
                match test.also {
                    Some(also) => terminator.args[0] = copier.value(also),
                    None => terminator = Terminator::jump(terminator.edges.swap_remove(test.stays)),
                }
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
    let mut all_pass = b.constant(Type::Bool, 1);
    for _ in 0..rounds {
        let tested = copier.copy_with_operands(b, test.condition, in_loop);
        let passes = if test.stays == 0 {
            tested
        } else {
            b.not(tested)
        };
        all_pass = b.binary(Op::And, all_pass, passes);
        if let Some(Approach {
            low, high, step, ..
        }) = Approach::of(source, test, in_loop)
        {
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
    /// About how many tests can pass at most, where that follows from the values' ranges.
    most_rounds: Option<u64>,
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
        let comparison = &func[test.condition];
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
        let [least, greatest] = [low, 1 - low].map(|index| &func[comparison.args[index]]);
        let is_order = !matches!(comparison.op, Op::Eq | Op::Ne);
        let is_bounded = is_order && step != 0 && least.zeros & greatest.zeros & ty.sign_bit() != 0;
        (approaches && step.unsigned_abs() <= Self::LONGEST_STEP).then(|| Self {
            low: comparison.args[low],
            high: comparison.args[1 - low],
            step: step.unsigned_abs(),
            most_rounds: is_bounded.then(|| (!greatest.zeros).div_ceil(step.unsigned_abs())),
        })
    }
}
