//! The shader's entry point, which gathers the kernel's arguments and calls it.

use super::Reader;
use super::images::sampler_bits;
use crate::error::Result;
use crate::module::{Id, Kind};
use crate::symbol::Symbol;
use crate::unit::Unit;
use tuff_abi::{ArgKind, Buffer, Source};
use tuff_ir::{Access, Extent, Function, Input, Op, Space, Terminator, Type, Value, Values};

pub fn entry(unit: &mut Unit, kernel: Symbol) -> Result<Function> {
    let mut func = unit.new_function();
    func.name = "main".into();
    let mut reader = Reader::new(unit, kernel, &mut func);
    let setting = reader.setting;
    let (mut args, mut samplers, mut locals) = (Values::new(), setting.variant.samplers.iter(), 0);
    for ((index, arg), (ty, _)) in (0..)
        .zip(&setting.kernel.args)
        .zip(reader.module.params(kernel.id)?)
    {
        match arg.kind {
            ArgKind::Value(bytes) => args.extend(reader.by_value(index, ty, bytes)?),
            ArgKind::Global | ArgKind::Constant if setting.variant.interior => {
                let [start, offset] = [Source::Address(Buffer::Arg(index)), Source::Offset(index)]
                    .map(|source| reader.field(source, 0));
                args.push(reader.b.binary(Op::PtrAdd, start, offset));
            }
            ArgKind::Global | ArgKind::Constant | ArgKind::Pipe(_) => {
                args.push(reader.field(Source::Address(Buffer::Arg(index)), 0))
            }
            ArgKind::Queue => args.push(reader.b.constant(tuff_ir::Type::I64, 1)),
            ArgKind::Local => {
                args.push(reader.b.address(Op::Input(Input::LocalArg, locals), 16));
                locals += 1;
            }
            ArgKind::Image(..) => {
                let texels = setting
                    .variant
                    .texels
                    .iter()
                    .find(|entry| entry.0 == index)
                    .map(|entry| entry.1);
                args.push(reader.int(super::images::image_bits(index, texels.unwrap_or_default())));
            }
            ArgKind::Sampler => args.push(reader.int(samplers.next().map_or(0, sampler_bits))),
        }
    }
    let callee = reader.unit.declare(kernel);
    reader.b.emit(Op::Call(callee), Type::Void, &args);
    reader.b.finish(Terminator::ret(&[]));
    Ok(func)
}

impl Reader<'_, '_> {
    pub(super) fn field(&mut self, source: Source, offset: u32) -> Value {
        self.unit.field(&mut self.b, source, offset)
    }

    /// The argument's words go through a private variable, of which only what is read survives.
    fn by_value(&mut self, index: u32, ty: Id, bytes: u32) -> Result<Values> {
        let slot = self.b.new_slot(Extent {
            size: bytes.next_multiple_of(4),
            align: 128,
        });
        let access = Access::new(Space::Private, 16);
        for offset in (0..bytes).step_by(4) {
            let word = self.field(Source::Value(index), offset);
            self.b.store(access, slot, offset.into(), word);
        }
        match self.module.ty(ty)?.kind {
            Kind::Pointer(..) => Ok(smallvec::smallvec![slot]),
            _ => self.load(ty, access, slot),
        }
    }
}
