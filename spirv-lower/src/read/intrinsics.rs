//! The functions that the built-in library declares and leaves to the lowering: hardware
//! operations, facts about the target, and raw image access.

use super::Reader;
use crate::error::{Result, fail};
use tuff_ir::{Image, Op, Type, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        args: &[Value],
        results: &[Type],
    ) -> Result<Values> {
        let (stem, ty) = match name
            .rsplit_once('_')
            .map(|(stem, suffix)| (stem, Type::from_name(suffix)))
        {
            Some((stem, Some(ty))) => (stem, ty),
            _ => (name, Type::Void),
        };
        let result = results.first().copied().unwrap_or(Type::Void);
        if let Some(op) = stem.strip_prefix("__hw_").and_then(hardware) {
            return Ok([self.b.emit(op, result, args)][..].into());
        }
        if let Some(op) = stem.strip_prefix("__image_").and_then(Image::from_name) {
            return Ok(self.image_intrinsic(op, args, results));
        }
        let value = match stem {
            "__group_arithmetic" => Some(self.b.emit(
                Op::Group(tuff_ir::Group::Arithmetic),
                result,
                args,
            )),
            "__group_exchange" => Some(self.exchange()),
            "__requests" => {
                Some(self.field(tuff_abi::Source::Address(tuff_abi::Buffer::Requests), 0))
            }
            "__command" => Some(self.field(tuff_abi::Source::Command, 0)),
            "__most_items" => Some(self.int(self.setting.target.hardware.max_group_size)),
            _ => None,
        };
        if let Some(value) = value {
            return Ok([value][..].into());
        }
        match self.fact(stem, ty) {
            Some(holds) => Ok([self.int(holds.into())][..].into()),
            None => fail!(
                Internal,
                "the built-in library calls the unknown function `{name}`"
            ),
        }
    }

    /// The library passes and takes a texel lane by lane, and the IR as a vector.
    fn image_intrinsic(&mut self, op: Image, args: &[Value], results: &[Type]) -> Values {
        let b = &mut self.b;
        if let (Image::Write, &[image, x, y, z, ref lanes @ .., level]) = (op, args) {
            let texel = b.compose(lanes);
            b.emit(Op::Image(op), Type::Void, &[image, x, y, z, texel, level]);
            return Values::new();
        }
        let lanes = results.len() as u32;
        let ty = results.first().and_then(|lane| lane.vector(lanes));
        let value = b.emit(Op::Image(op), ty.unwrap_or(Type::Void), args);
        (0..lanes).map(|lane| b.lane(value, lane)).collect()
    }

    fn fact(&self, name: &str, ty: Type) -> Option<bool> {
        let target = self.setting.target;
        if let Some(quirk) = name.strip_prefix("__quirk_") {
            return target.quirks.get(quirk);
        }
        let support = match ty {
            Type::F16 => target.hardware.half,
            Type::F64 => target.hardware.double,
            _ => Some(target.hardware.float),
        };
        let support = support.unwrap_or_default();
        Some(match name {
            "__has_fused_fma" => support.fused_fma,
            "__has_denormals" => {
                support.denormals || ty == Type::F64 && self.setting.restores_denormals()
            }
            "__restores_denormals" => self.setting.restores_denormals(),
            "__has_round_to_even" => support.round_to_even_mode,
            "__has_exact_divide_sqrt" => support.exact_divide_sqrt,
            "__has_dot_product" => target.hardware.dot_product,
            "__has_clusters" => target
                .hardware
                .sub_groups
                .is_some_and(|groups| groups.clustered),
            "__has_group_arithmetic" => {
                ty != Type::I64
                    || target
                        .hardware
                        .sub_groups
                        .is_some_and(|groups| groups.int64)
            }
            "__finite_math" => self.setting.options.finite_math,
            _ => return None,
        })
    }
}

fn hardware(name: &str) -> Option<Op> {
    if name == "trunc" {
        Some(Op::FTrunc)
    } else {
        Op::pure_from_name(name)
    }
}
