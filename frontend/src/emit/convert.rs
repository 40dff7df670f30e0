//! Casts, `convert_*` and `as_*`.

use super::Emitter;
use super::builder::Id;
use crate::types::{Scalar, Space, Type};
use spirv::{Decoration, FPRoundingMode, Op};

impl Emitter<'_> {
    /// A conversion to `bool` is a comparison, and never comes here.
    pub(super) fn convert(&mut self, value: Id, from: Type, to: Type) -> Id {
        match (self.tree.types.pointee(from), self.tree.types.pointee(to)) {
            (Some(old), Some(new)) => self.convert_pointer(value, old, new),
            (Some(_), None) => {
                let address = self.typed(Op::ConvertPtrToU, Type::SIZE, &[value]);
                self.convert(address, Type::SIZE, to)
            }
            (None, Some(_)) => {
                let address = self.convert(value, from, Type::SIZE);
                self.typed(Op::ConvertUToPtr, to, &[address])
            }
            _ if from.element() == Scalar::Bool => {
                let [yes, no] =
                    [crate::check::one(to.element()), 0].map(|bits| self.constant(bits, to));
                self.typed(Op::Select, to, &[value, yes, no])
            }
            _ => self.convert_number(value, from.element(), to, false, None),
        }
    }

    fn convert_pointer(&mut self, mut pointer: Id, old: Type, new: Type) -> Id {
        if self.memory_type(old) != self.memory_type(new) {
            pointer = self.recast(pointer, new.within(old.space()));
        }
        if old.space() == new.space() {
            return pointer;
        }
        let ty = self.pointer_to(new);
        self.op(
            if new.space() == Space::Generic {
                Op::PtrCastToGeneric
            } else {
                Op::GenericCastToPtr
            },
            ty,
            &[pointer],
        )
    }

    pub(super) fn convert_number(
        &mut self,
        value: Id,
        from: Scalar,
        ty: Type,
        saturate: bool,
        rounding: Option<FPRoundingMode>,
    ) -> Id {
        let to = ty.element();
        let widens = to.bytes() > from.bytes();
        let (op, saturates, rounds) = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            (true, true) => (Op::FConvert, false, !widens),
            (true, false) => (
                if to.is_signed() {
                    Op::ConvertFToS
                } else {
                    Op::ConvertFToU
                },
                saturate,
                true,
            ),
            (false, true) => (
                if from.is_signed() {
                    Op::ConvertSToF
                } else {
                    Op::ConvertUToF
                },
                false,
                true,
            ),
            _ if saturate && from.is_signed() && !to.is_signed() => {
                (Op::SatConvertSToU, false, false)
            }
            _ if saturate && !from.is_signed() && to.is_signed() && !widens => {
                (Op::SatConvertUToS, false, false)
            }
            _ if from.bytes() == to.bytes() => return value,
            _ => (
                if from.is_signed() {
                    Op::SConvert
                } else {
                    Op::UConvert
                },
                saturate && !widens,
                false,
            ),
        };
        let result = self.typed(op, ty, &[value]);
        if saturates {
            self.decorate(result, Decoration::SaturatedConversion, &[]);
        }
        if let Some(mode) = rounding.filter(|_| rounds) {
            self.decorate(result, Decoration::FPRoundingMode, &[mode as u32]);
        }
        result
    }

    /// A vector of three has the size of four, so it goes by way of one.
    pub(super) fn reinterpret(&mut self, mut value: Id, from: Type, to: Type) -> Id {
        let padded = |ty: Type| Type::number(ty.element(), ty.lanes().next_power_of_two());
        if from.lanes() == to.lanes() {
            return if self.value_type(from) == self.value_type(to) {
                value
            } else {
                self.typed(Op::Bitcast, to, &[value])
            };
        }
        if from.lanes() == 3 {
            let zero = self.constant(0, from.element().into());
            value = self.typed(Op::CompositeConstruct, padded(from), &[value, zero]);
        }
        if self.value_type(padded(from)) != self.value_type(padded(to)) {
            value = self.typed(Op::Bitcast, padded(to), &[value]);
        }
        if to.lanes() == 3 {
            self.typed(Op::VectorShuffle, to, &[value, value, 0, 1, 2])
        } else {
            value
        }
    }
}
