//! The shader's entry point, which gathers the kernel's arguments and calls it.

use super::reader::Reader;
use crate::error::Result;
use crate::module::{Id, Kind};
use crate::symbol::Symbol;
use crate::unit::Unit;
use tuff_abi::{ArgKind, Buffer, ImageBits, Source};
use tuff_ir::{Builder, Extent, Function, Input, Op, Terminator, Type, Value, Values};

/// That of `long16`, the most that a type has without an attribute.
const VALUE_ALIGNMENT: u32 = 128;
/// The least that a `local` argument has.
const LOCAL_ALIGNMENT: u32 = 16;
/// All queues on the device share one buffer, so a kernel needs to know only that it has one.
const ANY_QUEUE: u64 = 1;

pub fn entry(unit: &mut Unit, kernel: Symbol) -> Result<Function> {
    let mut func = unit.new_function();
    func.name = "main".into();
    let mut reader = Reader::new(unit, kernel, &mut func);
    let setting = reader.setting;
    let params = reader.module.params(kernel.id)?;
    let mut samplers = setting.variant.samplers.iter();
    let mut local_count = 0;
    let mut args = Values::new();
    for ((index, arg), param) in (0..).zip(&setting.kernel.args).zip(params) {
        match arg.kind {
            ArgKind::Value(bytes) => args.extend(reader.by_value(index, param.ty, bytes)?),
            ArgKind::Global | ArgKind::Constant => args.push(reader.pointer_arg(index)),
            ArgKind::Pipe(_) => args.push(reader.field(Source::Address(Buffer::Arg(index)))),
            ArgKind::Queue => args.push(reader.b.constant(Type::I64, ANY_QUEUE)),
            ArgKind::Local => {
                let input = Op::Input(Input::LocalArg, local_count);
                args.push(reader.b.address(input, LOCAL_ALIGNMENT));
                local_count += 1;
            }
            ArgKind::Image(..) => {
                let texels = setting.texels(index);
                args.push(reader.int(ImageBits::new(index, texels).0));
            }
            ArgKind::Sampler => {
                let bits = samplers.next().map_or(0, |sampler| sampler.to_bits());
                args.push(reader.int(bits));
            }
        }
    }
    let callee = reader.unit.declare(kernel);
    let call = |b: &mut Builder| _ = b.emit(Op::Call(callee), Type::Void, &args);
    if setting.variant.padded {
        let is_in_range = reader.is_in_range()?;
        reader.b.only_if(is_in_range, call);
    } else {
        call(&mut reader.b);
    }
    reader.b.finish(Terminator::ret(&[]));
    Ok(func)
}

impl Reader<'_, '_> {
    fn pointer_arg(&mut self, index: u32) -> Value {
        let start = self.field(Source::Address(Buffer::Arg(index)));
        if !self.setting.variant.interior {
            return start;
        }
        let offset = self.field(Source::Offset(index));
        self.b.binary(Op::PtrAdd, start, offset)
    }

    /// The argument's words go through a private variable, of which only what is read survives.
    fn by_value(&mut self, index: u32, ty: Id, bytes: u32) -> Result<Values> {
        let variable = self.new_private(Extent {
            size: bytes.next_multiple_of(4),
            align: VALUE_ALIGNMENT,
        });
        for offset in (0..bytes).step_by(4) {
            let word = self.unit.field(&mut self.b, Source::Value(index), offset);
            self.b
                .store(variable.access, variable.address, offset.into(), word);
        }
        match self.module.ty(ty)?.kind {
            // A structure is passed as a pointer to a copy.
            Kind::Pointer { .. } => Ok(smallvec::smallvec![variable.address]),
            _ => self.load(ty, variable),
        }
    }
}
