//! The functions that the built-in library declares and leaves to the lowering: hardware
//! operations, facts about the target, and raw image access.

use super::arithmetic::unfused_mad;
use super::reader::Reader;
use crate::error::{Result, fail};
use smallvec::smallvec;
use tuff_abi::{Buffer, Source};
use tuff_ir::{Group, Image, Op, Type, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        args: &[Value],
        results: &[Type],
    ) -> Result<Values> {
        let (stem, ty) = split_type_suffix(name);
        let result = results.first().copied().unwrap_or(Type::Void);
        // Where the device fuses, the library relies on it.
        if let ("__hw_fma", &[x, y, z]) = (stem, args)
            && self.setting.target.quirks.unfused_mad
            && !self.setting.behavior(ty).fused_fma
        {
            return Ok(smallvec![unfused_mad(&mut self.b, [x, y, z])]);
        }
        if let Some(op) = stem.strip_prefix("__hw_").and_then(hardware_op) {
            return Ok(smallvec![self.b.emit(op, result, args)]);
        }
        if let Some(op) = stem.strip_prefix("__image_").and_then(Image::from_name) {
            return Ok(self.image_intrinsic(op, args, results));
        }
        if let Some(holds) = self.fact(stem, ty) {
            return Ok(smallvec![self.int(holds.into())]);
        }
        let value = match stem {
            "__group_arithmetic" => self.b.emit(Op::Group(Group::Arithmetic), result, args),
            "__group_exchange" => self.exchange(),
            "__requests" => self.field(Source::Address(Buffer::Requests)),
            "__command" => self.field(Source::Command),
            "__most_items" => self.int(self.setting.target.hardware.max_group_size),
            _ => fail!(
                Internal,
                "the built-in library calls the unknown function `{name}`"
            ),
        };
        Ok(smallvec![value])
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

    /// A fact is a constant, so the library's code for other devices folds away.
    fn fact(&self, name: &str, ty: Type) -> Option<bool> {
        let setting = self.setting;
        if let Some(quirk) = name.strip_prefix("__quirk_") {
            return setting.target.quirks.get(quirk);
        }
        let hardware = &setting.target.hardware;
        let groups = hardware.sub_groups;
        let float = setting.behavior(ty);
        Some(match name {
            "__has_fused_fma" => float.fused_fma,
            "__has_denormals" => float.denormals || ty == Type::F64 && setting.restores_denormals(),
            "__restores_denormals" => setting.restores_denormals(),
            "__has_round_to_even" => float.round_to_even_mode,
            "__has_exact_divide_sqrt" => float.exact_divide_sqrt,
            "__has_accurate_exp2" => hardware.accurate_exp2,
            "__has_wide_products" => setting.has_wide_products(),
            "__has_dot_product" => hardware.dot_product,
            "__has_narrow_sub_groups" => setting.narrow_sub_groups().is_some(),
            "__has_clusters" => groups.is_some_and(|groups| groups.clustered),
            "__has_group_arithmetic" => match ty {
                Type::I64 => groups.is_some_and(|groups| groups.int64),
                Type::F64 => !setting.target.emulates_doubles(),
                _ => true,
            },
            "__finite_math" => setting.options.finite_math,
            _ => return None,
        })
    }
}

/// `__hw_sqrt_f32` is `__hw_sqrt` for `f32`. A name without a type is for `void`.
fn split_type_suffix(name: &str) -> (&str, Type) {
    let split = name.rsplit_once('_');
    let typed = split.and_then(|(stem, suffix)| Some((stem, Type::from_name(suffix)?)));
    typed.unwrap_or((name, Type::Void))
}

/// The names are the IR's, in which `trunc` alone is the operation on integers.
fn hardware_op(name: &str) -> Option<Op> {
    match name {
        "trunc" => Some(Op::FTrunc),
        _ => Op::pure_from_name(name),
    }
}
