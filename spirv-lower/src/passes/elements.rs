//! Turns an access to bytes into accesses to the elements of a typed array.

use super::indices::{self, Addresses};
use super::words;
use crate::shader_ir::{Array, Storage};
use tuff_ir::{Access, Atomic, Builder, Op, Space, Type, Value, Values};

/// An array, and where it lies.
#[derive(Clone, Copy)]
pub struct Home {
    /// What `Space::Array` calls it.
    pub number: u32,
    pub array: Array,
    /// The low half of the address of its first element.
    pub base: u64,
}

/// The array element in which an access begins.
struct Element {
    array: Array,
    access: Access,
    index: Value,
    address: Value,
}

/// Does in `home` what the memory operation `value` does, and gives its result if it has one.
pub fn perform(b: &mut Builder, value: Value, home: Home, known: &Addresses) -> Values {
    let inst = b[value].clone();
    let Array { storage, ty } = home.array;
    let address = inst.args[0];
    let is_small = !matches!(storage, Storage::Bound { .. });
    let index = indices::index(b, known, address, ty.bytes(), is_small);
    let element = Element {
        array: home.array,
        access: Access {
            volatile: inst.op.access().is_some_and(|access| access.volatile),
            ..Access::new(Space::Array(home.number), 1)
        },
        index: b.binary_imm(Op::ISub, index, home.base / u64::from(ty.bytes())),
        address,
    };
    let result = match inst.op {
        Op::Load(_) => element.load(b, inst.ty),
        Op::Atomic(..) if storage.scope().is_some() => {
            let args = [&[element.index], &inst.args[1..]].concat();
            b.emit(inst.op.in_space(element.access.space), inst.ty, &args)
        }
        // No other work-item can reach it, so plain accesses will do.
        Op::Atomic(op, _) => {
            let ty = b.accessed_type(value);
            let old = element.load(b, ty);
            if let Some(new) = modified(b, op, old, &inst.args[3..]) {
                element.store(b, new);
            }
            old
        }
        _ => {
            element.store(b, inst.args[1]);
            return Values::new();
        }
    };
    Values::from_iter((inst.ty != Type::Void).then_some(result))
}

impl Element {
    fn load(&self, b: &mut Builder, ty: Type) -> Value {
        let unit = self.array.ty;
        let mut pieces = Values::new();
        for skip in 0..ty.bytes().div_ceil(unit.bytes()) {
            let index = b.binary_imm(Op::IAdd, self.index, skip.into());
            pieces.push(b.emit(Op::Load(self.access), unit, &[index]));
        }
        if ty.bytes() < unit.bytes() {
            words::extract(b, pieces[0], self.address, ty)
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
        let change = words::Change::new(b, self.address, value);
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

/// What an atomic operation stores. `lower_float_atomics` has left none on floats.
pub fn modified(b: &mut Builder, op: Atomic, old: Value, operands: &[Value]) -> Option<Value> {
    match op {
        Atomic::Store | Atomic::Exchange => Some(operands[0]),
        Atomic::CompareExchange => {
            let expected = b.binary(Op::Eq, old, operands[1]);
            Some(b.select(expected, operands[0], old))
        }
        _ => Some(b.binary(op.combiner()?, old, operands[0])),
    }
}
