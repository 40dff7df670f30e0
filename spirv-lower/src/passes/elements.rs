//! Turns an access to bytes into accesses to the elements of a typed array.

use super::lower_subword as subword;
use crate::shader_ir::Array;
use rustc_hash::FxHashMap;
use tuff_ir::{Access, Atomic, Builder, Function, Op, Space, Type, Value, Values};

/// The addresses that have been given to variables.
pub type Addresses = FxHashMap<Op, u64>;

/// The integer type and count of the lanes that a memory operation moves.
pub fn accessed(func: &Function, value: Value) -> (Type, u8) {
    let inst = &func[value];
    let ty = if inst.ty == Type::Void {
        func[inst.args[inst.args.len() - 1]].ty
    } else {
        inst.ty
    };
    (
        ty.as_int(),
        if let Op::Load(access) | Op::Store(access) = inst.op {
            access.lanes
        } else {
            1
        },
    )
}

/// The low half of `address`, divided by `2^shift` and rounded down. Undoing the multiplication
/// that made an address leaves the index that the programmer wrote.
fn quotient(b: &mut Builder, known: &Addresses, address: Value, shift: u32, depth: u32) -> Value {
    let inst = b[address].clone();
    let constant = inst.args.get(1).and_then(|&arg| b.as_const(arg));
    let exact = |index: usize| b[inst.args[index]].zeros.trailing_ones() >= shift;
    let low = |b: &mut Builder, value: Value| b.resize(Op::SExt, Type::I32, value);
    match (inst.op, constant) {
        (op, _) if known.contains_key(&op) => {
            b.constant(Type::I32, (known[&op] & u64::from(u32::MAX)) >> shift)
        }
        (Op::PtrAdd | Op::IAdd, _) if depth < 8 && (exact(0) || exact(1)) => {
            let [x, y] = [0, 1].map(|index| quotient(b, known, inst.args[index], shift, depth + 1));
            b.binary(Op::IAdd, x, y)
        }
        (Op::Shl, Some(count @ ..32)) if count < shift.into() => {
            quotient(b, known, inst.args[0], shift - count as u32, depth + 1)
        }
        (Op::Shl, Some(count @ ..32)) => {
            let index = low(b, inst.args[0]);
            b.binary_imm(Op::Shl, index, count - u64::from(shift))
        }
        (Op::IMul, Some(factor)) if factor.trailing_zeros() >= shift => {
            let index = low(b, inst.args[0]);
            b.binary_imm(Op::IMul, index, (factor as i64 >> shift) as u64)
        }
        _ => {
            let bytes = low(b, address);
            b.binary_imm(Op::AShr, bytes, shift.into())
        }
    }
}

/// The array element in which an access begins.
pub struct Element {
    array: Array,
    access: Access,
    index: Value,
    address: Value,
}

impl Element {
    /// `base` is the low half of the address of the array's first element.
    pub fn new(
        b: &mut Builder,
        number: u32,
        array: Array,
        address: Value,
        base: u64,
        known: &Addresses,
    ) -> Self {
        let shift = (array.ty.bytes() * u32::from(array.lanes)).ilog2();
        let index = quotient(b, known, address, shift, 0);
        let access = Access {
            lanes: array.lanes,
            ..Access::new(Space::Array(number), 1)
        };
        Self {
            array,
            access,
            index: b.binary_imm(Op::ISub, index, base >> shift),
            address,
        }
    }

    /// Does here what the memory operation `value` does, and gives its result.
    pub fn perform(mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let (inst, Array { ty, lanes, storage }) = (b[value].clone(), self.array);
        self.access.volatile =
            matches!(inst.op, Op::Load(access) | Op::Store(access) if access.volatile);
        let result = match inst.op {
            Op::Load(_) if lanes > 1 => {
                let whole = b.emit(Op::Load(self.access), ty, &[self.index]);
                let mut lane = |lane: usize| {
                    let bits = b.extract(ty, whole, lane);
                    b.bitcast(inst.ty, bits)
                };
                let lanes: Values = (0..lanes.into()).map(&mut lane).collect();
                b.tuple(&lanes)
            }
            Op::Store(_) if lanes > 1 => {
                let lanes = inst.args[1..].iter().map(|&lane| b.bitcast(ty, lane));
                let args: Values = [self.index].into_iter().chain(lanes).collect();
                b.emit(Op::Store(self.access), Type::Void, &args)
            }
            Op::Load(_) => self.load(b, inst.ty),
            Op::Atomic(..) if storage.scope().is_some() => b.emit(
                inst.op.in_space(self.access.space),
                inst.ty,
                &[&[self.index], &inst.args[1..]].concat(),
            ),
            Op::Atomic(op, _) => {
                let old = self.load(b, accessed(b, value).0);
                modify(b, op, old, &inst.args[3..])
                    .into_iter()
                    .for_each(|new| self.store(b, new));
                old
            }
            _ => {
                self.store(b, inst.args[1]);
                return None;
            }
        };
        (inst.ty != Type::Void).then_some(result)
    }

    fn load(&self, b: &mut Builder, ty: Type) -> Value {
        let unit = self.array.ty;
        let read = |b: &mut Builder, skip: u32| {
            let index = b.binary_imm(Op::IAdd, self.index, skip.into());
            b.emit(Op::Load(self.access), unit, &[index])
        };
        let pieces: Values = (0..ty.bytes().div_ceil(unit.bytes()))
            .map(|skip| read(b, skip))
            .collect();
        if ty.bytes() < unit.bytes() {
            subword::extract(b, pieces[0], self.address, ty)
        } else {
            b.join(ty, &pieces)
        }
    }

    fn store(&self, b: &mut Builder, value: Value) {
        let unit = self.array.ty;
        if b[value].ty.bytes() >= unit.bytes() {
            for (skip, piece) in (0..).zip(b.split(value, unit.bytes())) {
                let index = b.binary_imm(Op::IAdd, self.index, skip);
                b.emit(Op::Store(self.access), Type::Void, &[index, piece]);
            }
            return;
        }
        let change = subword::Change::new(b, self.address, value);
        match self.array.storage.scope() {
            Some(scope) => change.make_atomically(b, self.access.space, self.index, scope),
            None => {
                let old = self.load(b, unit);
                let new = change.applied_to(b, old);
                self.store(b, new);
            }
        }
    }
}

/// What an atomic operation stores, for memory that only one work-item can reach.
fn modify(b: &mut Builder, op: Atomic, old: Value, operands: &[Value]) -> Option<Value> {
    let op = match op {
        Atomic::Load => return None,
        Atomic::Store | Atomic::Exchange => return Some(operands[0]),
        Atomic::CompareExchange => {
            let expected = b.binary(Op::Eq, old, operands[1]);
            return Some(b.select(expected, operands[0], old));
        }
        Atomic::Add => Op::IAdd,
        Atomic::Sub => Op::ISub,
        other => Op::pure_from_name(other.name())?,
    };
    Some(b.binary(op, old, operands[0]))
}
