//! Copies of memory, as loads and stores.

use tuff_ir::{Access, Builder, Op, Type, Value, Values};

/// A copy of more pieces than this is a loop.
const UNROLLED_PIECES: u64 = 64;
/// The size of the widest scalar.
const MAX_PIECE_BYTES: u32 = 8;

/// An address, and how to access what is there.
#[derive(Clone, Copy)]
pub struct Place {
    pub access: Access,
    pub address: Value,
}

/// The address of element `index`, an `i64`, of an array at `address`.
pub fn element(b: &mut Builder, address: Value, index: Value, stride: u64) -> Value {
    let offset = b.binary_imm(Op::IMul, index, stride);
    b.binary(Op::PtrAdd, address, offset)
}

/// The largest power of two, up to `limit`, that `value` is known to be a multiple of.
pub fn known_multiple(b: &Builder, value: Value, limit: u32) -> u32 {
    1 << b[value].zeros.trailing_ones().min(limit.ilog2())
}

/// `bytes` is an `i64`. The pieces are as wide as the alignments and the size allow.
pub fn copy(b: &mut Builder, to: Place, from: Place, bytes: Value) {
    let align = u32::from(to.access.align.min(from.access.align));
    let piece_bytes = align.min(known_multiple(b, bytes, MAX_PIECE_BYTES));
    let ty = Type::int(piece_bytes);
    let stride = u64::from(piece_bytes);
    let count = b.binary_imm(Op::UDiv, bytes, stride);
    if let Some(count @ ..=UNROLLED_PIECES) = b.as_const(count) {
        // With all loads before the first store, no aliasing keeps either from being joined.
        let pieces: Vec<Value> = (0..count)
            .map(|index| b.load(ty, from.access, from.address, index * stride))
            .collect();
        for (index, piece) in (0..).zip(pieces) {
            b.store(to.access, to.address, index * stride, piece);
        }
        return;
    }
    let fits_a_word = !b[count].zeros <= u32::MAX.into();
    let counter = if fits_a_word { Type::I32 } else { Type::I64 };
    let count = b.resize(Op::ZExt, counter, count);
    b.repeat(count, &[], |b, index, _| {
        let index = b.resize(Op::ZExt, Type::I64, index);
        let target = element(b, to.address, index, stride);
        let source = element(b, from.address, index, stride);
        let piece = b.load(ty, from.access.at(stride), source, 0);
        b.store(to.access.at(stride), target, 0, piece);
        Values::new()
    });
}

/// Stores zeros in so many bytes.
pub fn clear(b: &mut Builder, place: Place, bytes: u32) {
    let piece_bytes =
        1 << (bytes | MAX_PIECE_BYTES | u32::from(place.access.align)).trailing_zeros();
    let zero = b.constant(Type::int(piece_bytes), 0);
    let stride = u64::from(piece_bytes);
    let count = u64::from(bytes) / stride;
    if count <= UNROLLED_PIECES {
        for index in 0..count {
            b.store(place.access, place.address, index * stride, zero);
        }
        return;
    }
    let count = b.constant(Type::I32, count);
    b.repeat(count, &[], |b, index, _| {
        let index = b.resize(Op::ZExt, Type::I64, index);
        let target = element(b, place.address, index, stride);
        b.store(place.access.at(stride), target, 0, zero);
        Values::new()
    });
}
