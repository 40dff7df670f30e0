//! Global memory on a device without buffer addresses. See [`Binding::Buffer`] for what an address is.
//!
//! An access goes straight to its binding where the pointer's buffer is known. Otherwise it compares the
//! address's upper half with that of each buffer that it could be in.

use super::elements::{self, Home};
use super::indices::Addresses;
use super::lower_arguments::outgrows_push_constants;
use super::roots::{self, Root};
use crate::error::Result;
use crate::shader_ir::{Array, ShaderIr, Storage, number};
use crate::unit::Unit;
use tuff_abi::{Binding, Buffer};
use tuff_ir::{Builder, Op, Rewrite, Space, Type, Value, Values, rewrite};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let all = roots::all(unit, ir);
    let needed = all.len() + usize::from(outgrows_push_constants(unit, ir));
    let gathered = needed > unit.setting.target.hardware.bound_buffers as usize;
    for func in &mut ir.functions {
        let candidates = roots::of_accesses(unit, &ir.shader, func, &all);
        let mut binder = Binder {
            arrays: &mut ir.arrays,
            bindings: &mut ir.shader.bindings,
            gathered,
        };
        rewrite(func, |b, value| match candidates.get(&value) {
            Some(candidates) => Rewrite::with(&binder.dispatch(b, value, &candidates.roots)),
            None => Rewrite::Keep,
        });
    }
    Ok(())
}

struct Binder<'a> {
    arrays: &'a mut Vec<Array>,
    bindings: &'a mut Vec<Binding>,
    /// All buffers are in [`Binding::Gathered`].
    gathered: bool,
}

impl Binder<'_> {
    fn dispatch(&mut self, b: &mut Builder, value: Value, roots: &[Root]) -> Values {
        let Some((last, others)) = roots.split_last() else {
            // The address is null or undefined, so this never runs.
            let ty = b[value].ty;
            return Values::from_iter((ty != Type::Void).then(|| b.undef(ty)));
        };
        if self.gathered {
            return self.perform(b, value, last.buffer);
        }
        let address = b[value].args[0];
        let mut arms = Vec::new();
        for root in others {
            let start = b.leaf(root.leaf, Type::I64);
            let its_tag = b.emit(Op::High, Type::I32, &[start]);
            let own_tag = b.emit(Op::High, Type::I32, &[address]);
            let inside = b.binary(Op::Eq, own_tag, its_tag);
            arms.push(b.arm(inside, |b| self.perform(b, value, root.buffer)));
        }
        let results = self.perform(b, value, last.buffer);
        b.merge(arms, results)
    }

    fn perform(&mut self, b: &mut Builder, value: Value, buffer: Buffer) -> Values {
        let op = b[value].op;
        let binding = if self.gathered {
            Binding::Gathered
        } else {
            Binding::Buffer(buffer)
        };
        let array = Array {
            storage: Storage::Bound {
                binding: number(self.bindings, binding),
                constant: op.space() == Some(Space::Constant),
                coherent: (op.access()).is_some_and(|access| access.coherent || access.volatile),
            },
            ty: b.accessed_type(value).as_int(),
        };
        let home = Home {
            number: number(self.arrays, array),
            array,
            base: 0,
        };
        elements::perform(b, value, home, &Addresses::default())
    }
}
