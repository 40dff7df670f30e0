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
    /// What `index` counts: elements, or words for a narrower access to a private array of vectors.
    unit: Type,
    access: Access,
    index: Value,
    address: Value,
}

/// Does in `home` what the memory operation `value` does, and gives its result if it has one.
pub fn perform(b: &mut Builder, value: Value, home: Home, known: &Addresses) -> Values {
    let inst = b[value].clone();
    let Array { storage, ty } = home.array;
    let is_narrower = ty.is_vector() && b.accessed_type(value).as_int() != ty;
    let ty = if is_narrower { Type::I32 } else { ty };
    let address = inst.args[0];
    let is_small = !matches!(storage, Storage::Bound { .. });
    let index = indices::index(b, known, address, ty.bytes(), is_small);
    let element = Element {
        array: home.array,
        unit: ty,
        access: Access {
            volatile: inst.op.access().is_some_and(|access| access.volatile),
            ..Access::new(Space::Array(home.number), 1)
        },
        index: b.binary_imm(Op::ISub, index, home.base / u64::from(ty.bytes())),
        address,
    };
    let result = match inst.op {
        Op::Load(_) => element.load(b, inst.ty),
        Op::Atomic(..) | Op::MatrixLoad(_) | Op::MatrixStore(_) if storage.scope().is_some() => {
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
    fn load_unit(&self, b: &mut Builder, index: Value) -> Value {
        if self.unit == self.array.ty {
            return b.emit(Op::Load(self.access), self.unit, &[index]);
        }
        let (_, lanes) = self.vector_with(b, index);
        let (_, first) = lanes[0];
        (lanes[1..].iter()).fold(first, |other, &(is_meant, lane)| {
            b.select(is_meant, lane, other)
        })
    }

    fn store_unit(&self, b: &mut Builder, mut index: Value, mut value: Value) {
        if self.unit != self.array.ty {
            let (element, lanes) = self.vector_with(b, index);
            let lanes = lanes.map(|(is_meant, lane)| b.select(is_meant, value, lane));
            index = element;
            value = b.compose(&lanes);
        }
        b.emit(Op::Store(self.access), Type::Void, &[index, value]);
    }

    /// The index of the vector that holds a word, and for each of its lanes whether it is that word, and its value.
    fn vector_with(&self, b: &mut Builder, word: Value) -> (Value, [(Value, Value); 4]) {
        let index = b.binary_imm(Op::LShr, word, 2);
        let vector = b.emit(Op::Load(self.access), self.array.ty, &[index]);
        let meant = b.binary_imm(Op::And, word, 3);
        let lanes = [0, 1, 2, 3].map(|lane| {
            (
                b.binary_imm(Op::Eq, meant, lane.into()),
                b.lane(vector, lane),
            )
        });
        (index, lanes)
    }

    fn load(&self, b: &mut Builder, ty: Type) -> Value {
        let unit = self.unit;
        let mut pieces = Values::new();
        for skip in 0..ty.bytes().div_ceil(unit.bytes()) {
            let index = b.binary_imm(Op::IAdd, self.index, skip.into());
            pieces.push(self.load_unit(b, index));
        }
        if ty.bytes() < unit.bytes() {
            words::extract(b, pieces[0], self.address, ty)
        } else if ty.is_vector() && !unit.is_vector() {
            let lanes: Values = pieces
                .iter()
                .map(|&word| b.bitcast(ty.lane(), word))
                .collect();
            b.compose(&lanes)
        } else {
            b.join(ty, &pieces)
        }
    }

    fn store(&self, b: &mut Builder, value: Value) {
        let unit = self.unit;
        if b[value].ty.bytes() >= unit.bytes() {
            for (skip, piece) in (0..).zip(pieces(b, value, unit)) {
                let index = b.binary_imm(Op::IAdd, self.index, skip);
                self.store_unit(b, index, piece);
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

/// A vector is either a whole element, or has lanes as wide as one.
fn pieces(b: &mut Builder, value: Value, unit: Type) -> Values {
    let ty = b[value].ty;
    if !ty.is_vector() || unit.is_vector() {
        return b.split(value, unit.bytes());
    }
    let piece = |index| {
        let lane = b.lane(value, index);
        b.bitcast(unit, lane)
    };
    (0..ty.lanes()).map(piece).collect()
}

/// What an atomic operation stores. The operands have the type that it computes in.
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
