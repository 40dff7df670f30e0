//! What an address says of its address space.

use tuff_ir::{Builder, LOCAL_TAG, Op, PRIVATE_TAG, Space, Type, Value};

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
