//! Splits an access that is aligned to less than its size, as in a packed structure.

use tuff_ir::{Function, Op, Rewrite, Type, Values, rewrite};

pub fn run(func: &mut Function) {
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let Some(mut access) = inst.op.access() else {
            return Rewrite::Keep;
        };
        let address = inst.args[0];
        let ty = b.accessed_type(value);
        let proven = 1 << b[address].zeros.trailing_ones().min(4);
        access.align = access.align.max(proven);
        let unit = u32::from(access.align);
        if unit >= ty.bytes() {
            b[value].op = inst.op.with_access(access);
            return Rewrite::Keep;
        }
        let offsets = (0..u64::from(ty.bytes())).step_by(unit as usize);
        if let Op::Load(_) = inst.op {
            let pieces: Values = offsets
                .map(|offset| b.load(Type::int(unit), access, address, offset))
                .collect();
            return Rewrite::Replace(b.join(ty, &pieces));
        }
        for (offset, piece) in offsets.zip(b.split(inst.args[1], unit)) {
            b.store(access, address, offset, piece);
        }
        Rewrite::Remove
    });
}
