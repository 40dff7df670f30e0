//! Computes a region again, with the library's routines for the operations that flushing may spoil.
//!
//! The routines that round are long, so a region has one copy of each, in a loop that takes a step for
//! each operation. The steps' results are kept in registers. Every round computes all of the region's
//! other instructions from those registers, and selects the current step's operands from among them.
//! Whatever depends on a later step is meaningless until then, and is not selected.

use super::region::{Copies, Region};
use super::routines::{Routine, Routines};
use rustc_hash::FxHashMap;
use tuff_ir::{Builder, Function, Op, Type, Unroll, Value, Values};

/// A set of steps is a mask with a bit for each.
type Steps = u32;
pub const MAX_STEPS: usize = Steps::BITS as usize;

/// Gives the region's results.
pub fn emit(b: &mut Builder, region: &Region, routines: &Routines) -> Values {
    let replay = Replay {
        region,
        routines,
        registers: Registers::allocate(b, region),
        has_products: (region.steps.iter())
            .any(|&step| matches!(b[step].op, Op::FMul | Op::Fma | Op::Mad)),
    };
    let mut registers: Values = (0..replay.registers.writers.len())
        .map(|_| double(b, 0.0))
        .collect();
    // Even one step is taken in a loop. Mesa would otherwise merge the routine's own test with the
    // region's, and make both every time.
    if !region.steps.is_empty() {
        let count = b.constant(Type::I32, region.steps.len() as u64);
        registers = b.repeat(count, &registers, |b, step, registers| {
            b.func[b.block].unroll = Unroll::Never;
            replay.step(b, step, registers)
        });
    }
    replay.evaluate(b, &registers).all(&region.results)
}

/// Where each step's result is kept, from that step until the last that needs it.
struct Registers {
    of_step: FxHashMap<Value, usize>,
    /// For each register, the steps that write it.
    writers: Vec<Steps>,
}

impl Registers {
    fn allocate(func: &Function, region: &Region) -> Self {
        let last_uses = last_uses(func, region);
        let mut registers = Self {
            of_step: FxHashMap::default(),
            writers: Vec::new(),
        };
        // For each register, the last step that reads what it holds. That step may also overwrite it.
        let mut busy_until: Vec<usize> = Vec::new();
        for (index, &step) in region.steps.iter().enumerate() {
            let free = busy_until.iter().position(|&until| until <= index);
            let register = free.unwrap_or(busy_until.len());
            if free.is_none() {
                busy_until.push(0);
                registers.writers.push(0);
            }
            busy_until[register] = last_uses.get(&step).copied().unwrap_or(index);
            registers.writers[register] |= 1 << index;
            registers.of_step.insert(step, register);
        }
        registers
    }
}

/// The index of the last step whose operands depend on each value. The results outlast every step.
fn last_uses(func: &Function, region: &Region) -> FxHashMap<Value, usize> {
    let end = region.steps.len();
    let mut last_uses: FxHashMap<Value, usize> =
        region.results.iter().map(|&value| (value, end)).collect();
    for &value in region.insts.iter().rev() {
        let own_step = region.steps.iter().position(|&step| step == value);
        let Some(needed_at) = own_step.or(last_uses.get(&value).copied()) else {
            continue;
        };
        for &arg in &func[value].args {
            let last = last_uses.entry(arg).or_default();
            *last = needed_at.max(*last);
        }
    }
    last_uses
}

/// The steps that share a routine.
struct Call {
    routine: Routine,
    steps: Steps,
    /// For each parameter, the values that it takes and the steps at which it takes them.
    choices: Vec<Vec<(Value, Steps)>>,
}

impl Call {
    fn add_step(&mut self, index: usize, args: &[Value]) {
        self.steps |= 1 << index;
        self.choices.resize(args.len(), Vec::new());
        for (choices, &arg) in self.choices.iter_mut().zip(args) {
            match choices.iter_mut().find(|(value, _)| *value == arg) {
                Some((_, steps)) => *steps |= 1 << index,
                None => choices.push((arg, 1 << index)),
            }
        }
    }
}

struct Replay<'a> {
    region: &'a Region,
    routines: &'a Routines,
    registers: Registers,
    has_products: bool,
}

impl Replay<'_> {
    /// Copies the region, with each step's result read from its register.
    fn evaluate(&self, b: &mut Builder, registers: &[Value]) -> Copies {
        let mut copies = Copies::default();
        for &value in &self.region.insts {
            let inst = copies.inst(b, value);
            let copy = match self.registers.of_step.get(&value) {
                Some(&register) => registers[register],
                None if self.region.fragile.contains(&value) => self.routines.in_integers(b, &inst),
                None => b.emit_inst(inst),
            };
            copies.insert(value, copy);
        }
        copies
    }

    /// Takes the step with this index, and gives the registers after it.
    fn step(&self, b: &mut Builder, index: Value, registers: &[Value]) -> Values {
        let one = b.constant(Type::I32, 1);
        let current = b.binary(Op::Shl, one, index);
        let copies = self.evaluate(b, registers);
        let calls = self.calls(b, &copies);

        let (last, others) = calls.split_last().expect("the region has a step");
        let mut arms = Vec::new();
        for call in others {
            let is_its_turn = is_among(b, current, call.steps);
            arms.push(b.arm(is_its_turn, |b| self.call(b, call, current)));
        }
        let results = self.call(b, last, current);
        let result = b.merge(arms, results)[0];

        let written = registers.iter().zip(&self.registers.writers);
        written
            .map(|(&old, &writers)| {
                let is_written = is_among(b, current, writers);
                b.select(is_written, result, old)
            })
            .collect()
    }

    fn calls(&self, b: &mut Builder, copies: &Copies) -> Vec<Call> {
        let mut calls: Vec<Call> = Vec::new();
        for (index, &step) in self.region.steps.iter().enumerate() {
            let (routine, args) = self.routine_for(b, step, copies);
            let known = calls.iter().position(|call| call.routine == routine);
            let position = known.unwrap_or(calls.len());
            if known.is_none() {
                calls.push(Call {
                    routine,
                    steps: 0,
                    choices: Vec::new(),
                });
            }
            calls[position].add_step(index, &args);
        }
        calls
    }

    /// A region with products needs the fused multiply-add, which then does its sums too.
    fn routine_for(&self, b: &mut Builder, step: Value, copies: &Copies) -> (Routine, Values) {
        let op = b[step].op;
        let mut args = copies.all(&b[step].args);
        if op == Op::FSub {
            args[1] = b.emit(Op::FNeg, Type::F64, &[args[1]]);
        }
        match op {
            Op::FDiv => return (Routine::Divide, args),
            Op::Sqrt => return (Routine::Sqrt, args),
            Op::FAdd | Op::FSub if !self.has_products => return (Routine::Add, args),
            Op::FAdd | Op::FSub => args.insert(1, double(b, 1.0)),
            // Unlike +0, this keeps the sign of a product that is zero.
            Op::FMul => args.push(double(b, -0.0)),
            _ => {}
        }
        (Routine::Fma, args)
    }

    fn call(&self, b: &mut Builder, call: &Call, current: Value) -> Values {
        let mut args = Values::new();
        for choices in &call.choices {
            let (mut arg, _) = choices[0];
            for &(value, steps) in &choices[1..] {
                let is_chosen = is_among(b, current, steps);
                arg = b.select(is_chosen, value, arg);
            }
            args.push(arg);
        }
        smallvec::smallvec![self.routines.call(b, call.routine, &args, Type::F64)]
    }
}

/// `current` is the set that holds only the current step.
fn is_among(b: &mut Builder, current: Value, steps: Steps) -> Value {
    let shared = b.binary_imm(Op::And, current, steps.into());
    b.binary_imm(Op::Ne, shared, 0)
}

fn double(func: &mut Function, number: f64) -> Value {
    func.constant(Type::F64, number.to_bits())
}
