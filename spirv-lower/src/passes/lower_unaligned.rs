//! Splits an access that is aligned to less than its size, as in a packed structure.

use tuff_ir::{Function, Op, Rewrite, Type, Values, rewrite};

pub fn run(func: &mut Function) {
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let (Op::Load(mut access) | Op::Store(mut access)) = inst.op else {
            return Rewrite::Keep;
        };
        let (address, stored) = (inst.args[0], inst.args.get(1).copied());
        let ty = stored.map_or(inst.ty, |stored| b[stored].ty);
        access.align = access
            .align
            .max(1 << b[address].zeros.trailing_ones().min(4));
        let unit = u32::from(access.align);
        if unit >= ty.bytes() {
            b[value].op = if stored.is_some() {
                Op::Store(access)
            } else {
                Op::Load(access)
            };
            return Rewrite::Keep;
        }
        let offsets = (0..u64::from(ty.bytes())).step_by(unit as usize);
        let Some(stored) = stored else {
            let pieces: Values = offsets
                .map(|offset| b.load(Type::int(unit), access, address, offset))
                .collect();
            return Rewrite::Replace(b.join(ty, &pieces));
        };
        offsets
            .zip(b.split(stored, unit))
            .for_each(|(offset, piece)| b.store(access, address, offset, piece));
        Rewrite::Remove
    });
}
