//! What an address says of its address space, and how far an access reaches from it.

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

/// The `i64` bytes from an access's address to its end.
pub fn reach(b: &mut Builder, access: Value) -> Value {
    let args = b[access].args.clone();
    let moved = b[args.get(3).copied().unwrap_or(access)].ty;
    let Some(matrix) = moved.as_matrix() else {
        let bytes = b.accessed_type(access).bytes();
        return b.constant(Type::I64, bytes.into());
    };
    let is_row_major =
        b.as_const(args[2]) == Some(spirv::CooperativeMatrixLayout::RowMajorKHR as u64);
    let [lines, length] = match is_row_major {
        true => [matrix.rows, matrix.columns],
        false => [matrix.columns, matrix.rows],
    };
    let stride = b.emit(Op::ZExt, Type::I64, &[args[1]]);
    let before_last = b.binary_imm(Op::IMul, stride, u64::from(lines) - 1);
    b.binary_imm(
        Op::IAdd,
        before_last,
        u64::from(length) * u64::from(matrix.bytes),
    )
}
