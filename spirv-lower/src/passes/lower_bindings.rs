//! Global memory on a device without buffer addresses. See [`Binding::Buffer`] for what an address is.
//!
//! An access goes straight to its binding where the pointer's buffer is known. Otherwise it compares the
//! address's upper half with that of each buffer that it could be in.

use super::elements::{Addresses, Element, accessed};
use crate::error::Result;
use crate::shader_ir::{Array, ShaderIr, Storage, number};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{Binding, Buffer, Source};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{Atomic, Builder, Function, Input, Op, Rewrite, Space, Type, Value, Values, rewrite};

/// A buffer, with the leaf that is its address.
type Root = (Op, Buffer);

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let root = |op: Op| match op {
        Op::Input(Input::Buffer, field) => match unit.fields[field as usize].0 {
            Source::Address(buffer) => Some((op, buffer)),
            _ => None,
        },
        _ => None,
    };
    let mut all = Vec::new();
    ir.leaves()
        .filter_map(root)
        .for_each(|root| _ = number(&mut all, root));
    let needed = all.len() + usize::from(super::lower_arguments::spills(unit, ir));
    let gathered = needed > unit.setting.target.hardware.bound_buffers as usize;

    let ShaderIr {
        functions,
        shader,
        arrays,
        ..
    } = ir;
    let mut plan = Plan {
        arrays,
        bindings: &mut shader.bindings,
        gathered,
    };
    for func in functions {
        let order = Cfg::order(func);
        let origins = Origins::new(func, &order);
        let candidates = |value: Value| {
            let origin = origins.of(func[value].args[0]);
            let known = || {
                origin
                    .roots
                    .iter()
                    .filter_map(|&leaf| root(func[leaf].op))
                    .collect()
            };
            let mut roots: Vec<Root> = if origin.opaque { all.clone() } else { known() };
            if !matches!(func[value].op, Op::Load(_) | Op::Atomic(Atomic::Load, _)) {
                roots.retain(|root| match root.1 {
                    Buffer::Arg(arg) => shader.writes[arg as usize],
                    other => other != Buffer::Constants,
                });
            }
            roots.truncate(if gathered { 1 } else { usize::MAX });
            (value, roots)
        };
        let accesses = func
            .insts_of(&order)
            .filter(|&value| is_global(func, value));
        let candidates: FxHashMap<Value, Vec<Root>> = accesses.map(candidates).collect();
        rewrite(func, |b, value| {
            match candidates
                .get(&value)
                .map(|roots| plan.dispatch(b, value, roots))
            {
                None => Rewrite::Keep,
                Some(lanes) => match lanes[..] {
                    [] => Rewrite::Remove,
                    [only] => Rewrite::Replace(only),
                    _ => Rewrite::Replace(b.tuple(&lanes)),
                },
            }
        });
    }
    Ok(())
}

fn is_global(func: &Function, value: Value) -> bool {
    matches!(
        func[value].op.space(),
        Some(Space::Global | Space::Constant)
    )
}

struct Plan<'a> {
    arrays: &'a mut Vec<Array>,
    bindings: &'a mut Vec<Binding>,
    gathered: bool,
}

impl Plan<'_> {
    /// Gives the lanes of the result.
    fn dispatch(&mut self, b: &mut Builder, value: Value, roots: &[Root]) -> Values {
        let ty = b[value].ty;
        let lanes = if ty == Type::Void {
            0
        } else {
            accessed(b, value).1.into()
        };
        let Some((&(_, last), others)) = roots.split_last() else {
            return (0..lanes).map(|_| b.undef(ty)).collect();
        };
        let mut ends = Vec::new();
        for &(leaf, buffer) in others {
            let addresses = [b[value].args[0], b.leaf(leaf, Type::I64)];
            let [own, its] = addresses.map(|address| b.emit(Op::High, Type::I32, &[address]));
            let inside = b.binary(Op::Eq, own, its);
            ends.push(b.arm(inside, |b| self.perform(b, value, buffer)));
        }
        let results = self.perform(b, value, last);
        b.merge(ends, results)
    }

    fn perform(&mut self, b: &mut Builder, value: Value, buffer: Buffer) -> Values {
        let (op, (ty, lanes)) = (b[value].op, accessed(b, value));
        let storage = Storage::Bound {
            binding: number(
                self.bindings,
                if self.gathered {
                    Binding::Gathered
                } else {
                    Binding::Buffer(buffer)
                },
            ),
            constant: op.space() == Some(Space::Constant),
            coherent: matches!(op, Op::Load(access) | Op::Store(access) if access.coherent || access.volatile),
        };
        let (array, address) = (Array { storage, ty, lanes }, b[value].args[0]);
        let element = Element::new(
            b,
            number(self.arrays, array),
            array,
            address,
            0,
            &Addresses::default(),
        );
        match element.perform(b, value) {
            Some(tuple) if lanes > 1 => b[tuple].args.clone(),
            result => result.into_iter().collect(),
        }
    }
}
