//! Gives images and samplers their bindings, and reads images' properties from the argument block.
//!
//! A binding must be a constant. Where the kernel chooses an image, a sampler or a written level as it runs,
//! the operation is repeated under a branch for each value that the operand can have.

use super::choices::possible_values;
use crate::error::{Result, fail};
use crate::shader_ir::{ShaderIr, number};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{
    Access, Addressing, ArgKind, Binding, ImageBits, ImageProperty, ImageShape, Sampler, Source,
};
use tuff_abi::{Bounds, Texels};
use tuff_ir::analysis::Cfg;
use tuff_ir::{Builder, Function, Image, Input, Op, Opaque, Rewrite, Type, Value, Values, rewrite};

/// In the order of the library's numbers for them.
const PROPERTIES: [ImageProperty; 5] = [
    ImageProperty::Width,
    ImageProperty::Height,
    ImageProperty::Depth,
    ImageProperty::ChannelOrder,
    ImageProperty::ChannelType,
];

/// The values that an operation's first two operands can have.
struct Operands {
    images: Vec<u64>,
    /// For a sampled read.
    samplers: Vec<u64>,
}

/// An image argument.
#[derive(Clone, Copy)]
struct Argument {
    index: u32,
    shape: ImageShape,
    access: Access,
    texels: Texels,
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    for func in &mut ir.functions {
        let operands = operands(func)?;
        let mut binder = Binder {
            unit,
            bindings: &mut ir.shader.bindings,
        };
        rewrite(func, |b, value| match (b[value].op, operands.get(&value)) {
            (Op::Image(op), Some(operands)) => Rewrite::with(&binder.lower(b, value, op, operands)),
            _ => Rewrite::Keep,
        });
    }
    Ok(())
}

fn operands(func: &Function) -> Result<FxHashMap<Value, Operands>> {
    let cfg = Cfg::new(func);
    let homes = cfg.homes(func);
    let possible = |value: Value| match possible_values(func, &cfg, &homes, value) {
        Some(values) => Ok(values),
        None => fail!(Unsupported, "an image or sampler that is kept in memory"),
    };
    let mut all = FxHashMap::default();
    for value in func.insts_of(&cfg.order) {
        let inst = &func[value];
        let samplers = match inst.op {
            Op::Image(Image::Sample) => possible(inst.args[1])?,
            Op::Image(_) => Vec::new(),
            _ => continue,
        };
        let images = possible(inst.args[0])?;
        all.insert(value, Operands { images, samplers });
    }
    Ok(all)
}

/// Builds `perform` for each of `cases`, under a test that `selector` has that case's number. The last needs
/// no test. With no case the operation `value` never runs, and its result is undefined.
fn dispatch<T: Copy>(
    b: &mut Builder,
    value: Value,
    selector: Value,
    cases: &[(u64, T)],
    mut perform: impl FnMut(&mut Builder, T) -> Values,
) -> Values {
    let Some((&(_, last), others)) = cases.split_last() else {
        let ty = b[value].ty;
        return Values::from_iter((ty != Type::Void).then(|| b.undef(ty)));
    };
    let mut arms = Vec::new();
    for &(bits, case) in others {
        let chosen = b.binary_imm(Op::Eq, selector, bits);
        arms.push(b.arm(chosen, |b| perform(b, case)));
    }
    let results = perform(b, last);
    if arms.is_empty() {
        results
    } else {
        b.merge(arms, results)
    }
}

struct Binder<'b, 'a> {
    unit: &'b mut Unit<'a>,
    bindings: &'b mut Vec<Binding>,
}

impl Binder<'_, '_> {
    fn lower(&mut self, b: &mut Builder, value: Value, op: Image, operands: &Operands) -> Values {
        let case = |&bits: &u64| Some((bits, self.argument(bits)?));
        let images: Vec<_> = operands.images.iter().filter_map(case).collect();
        let selector = b[value].args[0];
        dispatch(b, value, selector, &images, |b, image| match op {
            Image::Query => self.query(b, value, image),
            Image::Fetch => self.perform(b, value, image, read_binding(image), None),
            Image::Sample => self.sample(b, value, image, &operands.samplers),
            Image::Write => self.write(b, value, image),
        })
    }

    fn argument(&self, bits: u64) -> Option<Argument> {
        let setting = self.unit.setting;
        let index = ImageBits(bits as u32).arg();
        let ArgKind::Image(shape, access) = setting.kernel.args.get(index as usize)?.kind else {
            return None;
        };
        Some(Argument {
            index,
            shape,
            access,
            texels: setting.texels(index),
        })
    }

    fn query(&mut self, b: &mut Builder, value: Value, image: Argument) -> Values {
        let selector = b[value].args[1];
        let mut properties: Vec<_> = (0..).zip(PROPERTIES).collect();
        if let Some(wanted) = b.as_const(selector) {
            properties.retain(|&(number, _)| number == wanted);
        }
        dispatch(b, value, selector, &properties, |b, property| {
            let source = Source::Image(image.index, property);
            Values::from_slice(&[self.unit.field(b, source, 0)])
        })
    }

    fn sample(&mut self, b: &mut Builder, value: Value, image: Argument, bits: &[u64]) -> Values {
        let mut samplers: Vec<_> = bits
            .iter()
            .map(|&bits| (bits, Sampler::for_device(bits as u32)))
            .collect();
        // The list may hold values that the library's own branches keep from this image.
        samplers.retain(|&(_, sampler)| can_sample(image, sampler));
        let selector = b[value].args[1];
        dispatch(b, value, selector, &samplers, |b, sampler| {
            self.perform(b, value, image, read_binding(image), Some(sampler))
        })
    }

    /// Vulkan writes an image through a view of one level.
    fn write(&mut self, b: &mut Builder, value: Value, image: Argument) -> Values {
        let selector = b[value].args[b[value].args.len() - 1];
        let last = image.texels.last_level;
        let levels = match b.as_const(selector) {
            Some(level) => vec![level.min(last.into()) as u8],
            None => (0..=last).collect(),
        };
        let levels: Vec<_> = levels
            .into_iter()
            .map(|level| (level.into(), level))
            .collect();
        dispatch(b, value, selector, &levels, |b, level| {
            self.perform(
                b,
                value,
                image,
                Binding::StorageImage(image.index, level),
                None,
            )
        })
    }

    fn perform(
        &mut self,
        b: &mut Builder,
        value: Value,
        image: Argument,
        binding: Binding,
        sampler: Option<Sampler>,
    ) -> Values {
        let mut inst = b[value].clone();
        inst.args[0] = self.bind(b, binding, Opaque::Image);
        if let Some(sampler) = sampler {
            inst.args[1] = self.bind(b, Binding::Sampler(sampler), Opaque::Sampler);
        } else if image.shape == ImageShape::D1Buffer
            && self.unit.setting.variant.bounds == Bounds::Confined
        {
            // Vulkan confines accesses to every other kind of image itself.
            let width = Source::Image(image.index, ImageProperty::Width);
            let width = self.unit.field(b, width, 0);
            let last = b.binary_imm(Op::ISub, width, 1);
            inst.args[1] = b.binary(Op::UMin, inst.args[1], last);
        }
        let has_result = inst.ty != Type::Void;
        let result = b.emit_inst(inst);
        Values::from_iter(has_result.then_some(result))
    }

    fn bind(&mut self, b: &mut Builder, binding: Binding, kind: Opaque) -> Value {
        let input = Op::Input(Input::Binding, number(self.bindings, binding));
        b.leaf(input, Type::Opaque(kind))
    }
}

fn read_binding(image: Argument) -> Binding {
    match image.access {
        Access::Read => Binding::SampledImage(image.index),
        _ => Binding::StorageImage(image.index, 0),
    }
}

/// Whether Vulkan allows the pair.
fn can_sample(image: Argument, sampler: Sampler) -> bool {
    let allows_unnormalized = matches!(image.shape, ImageShape::D1 | ImageShape::D2)
        && image.texels.last_level == 0
        && matches!(
            sampler.addressing,
            Addressing::ClampToEdge | Addressing::Clamp
        );
    !image.texels.unfiltered && (sampler.normalized || allows_unnormalized)
}
