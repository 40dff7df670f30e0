//! What an address says of its address space.
//!
//! Local and private addresses have an upper half that no device address has. That keeps them apart
//! from null and from one another, so a generic pointer needs no other form.

use tuff_ir::{Builder, Op, Space, Type, Value};

/// The upper half of every local address.
pub const LOCAL_TAG: u64 = 0x4c00_0000;
/// The upper half of every private address.
pub const PRIVATE_TAG: u64 = 0x5000_0000;

pub fn address_space_is(b: &mut Builder, address: Value, space: Space) -> Value {
    let tag = b.emit(Op::High, Type::I32, &[address]);
    let local = b.binary_imm(Op::Eq, tag, LOCAL_TAG);
    let private = b.binary_imm(Op::Eq, tag, PRIVATE_TAG);
    match space {
        Space::Local => local,
        Space::Private => private,
        _ => {
            let either = b.binary(Op::Or, local, private);
            b.not(either)
        }
    }
}
