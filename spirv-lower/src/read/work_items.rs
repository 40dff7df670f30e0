//! The built-in variables behind the work-item functions.

use super::{Operand, Outcome, Reader};
use crate::error::{Result, fail};
use crate::module::{Id, Instruction};
use spirv::{BuiltIn, Decoration};
use tuff_abi::Source;
use tuff_ir::{Access, Input, Op, Space, Type, Value};

impl Reader<'_, '_> {
    /// The value of `variable` as a `ty`, if it is built in.
    pub(super) fn built_in(&mut self, variable: Id, ty: Id) -> Outcome {
        let Some(&[number]) = self.module.decoration(variable, Decoration::BuiltIn) else {
            return Ok(None);
        };
        let Some(which) = BuiltIn::from_u32(number) else {
            fail!(Invalid, "unknown built-in variable {number}")
        };
        let layout = self.module.parts(ty)?;
        if let BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask = which
        {
            let kind = self.int(number - BuiltIn::SubgroupEqMask as u32);
            return self
                .call_library("__lane_mask", &[kind], &[Type::I32; 4])
                .map(Some);
        }
        let part = |(dimension, &(_, ty))| {
            let value = self.work_item(which, dimension)?;
            Ok(self.b.resize(Op::ZExt, ty, value))
        };
        (0..3)
            .zip(&layout)
            .map(part)
            .collect::<Result<_>>()
            .map(Some)
    }

    /// A private copy of a built-in variable, for producers that take its address.
    pub(super) fn built_in_variable(&mut self, variable: Instruction) -> Result<Option<Value>> {
        let (id, (_, ty)) = (variable.word(1)?, self.module.pointer(variable.word(0)?)?);
        let Some(parts) = self.built_in(id, ty)? else {
            return Ok(None);
        };
        let extent = self.module.extent(id, ty)?;
        let slot = self.b.new_slot(extent);
        self.store(
            Access::new(Space::Private, extent.align),
            slot,
            &Operand { ty, parts },
        )?;
        Ok(Some(slot))
    }

    pub(super) fn work_item(&mut self, which: BuiltIn, d: u8) -> Result<Value> {
        let general = self.setting.variant.general_range;
        let required = self
            .setting
            .kernel
            .required_group_size
            .map(|size| size[usize::from(d)]);
        let input =
            |reader: &mut Self, input: Input| reader.b.leaf(Op::Input(input, d.into()), Type::I32);
        let value = match which {
            BuiltIn::WorkDim => self.field(Source::WorkDim, 0),
            BuiltIn::LocalInvocationId if required == Some(1) => self.int(0),
            BuiltIn::LocalInvocationId => input(self, Input::LocalId),
            BuiltIn::LocalInvocationIndex => {
                self.linear(BuiltIn::LocalInvocationId, BuiltIn::WorkgroupSize)?
            }
            BuiltIn::GlobalLinearId => {
                self.linear(BuiltIn::GlobalInvocationId, BuiltIn::GlobalSize)?
            }
            BuiltIn::WorkgroupSize if general => input(self, Input::GroupSize),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => match required {
                Some(size) => self.int(size),
                None if general => self.field(Source::EnqueuedGroupSize(d), 0),
                None => input(self, Input::GroupSize),
            },
            BuiltIn::GlobalOffset if general => self.field(Source::GlobalOffset(d), 0),
            BuiltIn::GlobalOffset => self.int(0),
            BuiltIn::GlobalSize if general => self.field(Source::GlobalSize(d), 0),
            BuiltIn::GlobalSize => {
                let (groups, size) = (
                    input(self, Input::GroupCount),
                    self.work_item(BuiltIn::WorkgroupSize, d)?,
                );
                let size = self.b.emit(Op::Trunc, Type::I32, &[size]);
                let total = self.b.binary(Op::IMul, groups, size);
                // The mask changes nothing, but tells the passes the range.
                self.b.binary_imm(Op::And, total, i32::MAX as u64)
            }
            BuiltIn::NumWorkgroups if general => self.field(Source::GroupCount(d), 0),
            BuiltIn::NumWorkgroups => input(self, Input::GroupCount),
            BuiltIn::WorkgroupId if general => {
                let (first, own) = (
                    self.field(Source::FirstGroup(d), 0),
                    input(self, Input::GroupId),
                );
                let own = self.b.emit(Op::ZExt, Type::I64, &[own]);
                self.b.binary(Op::IAdd, first, own)
            }
            BuiltIn::WorkgroupId => input(self, Input::GroupId),
            BuiltIn::GlobalInvocationId if general => {
                let (group, size) = (
                    self.work_item(BuiltIn::WorkgroupId, d)?,
                    self.work_item(BuiltIn::EnqueuedWorkgroupSize, d)?,
                );
                let (start, offset) = (
                    self.b.binary(Op::IMul, group, size),
                    self.work_item(BuiltIn::GlobalOffset, d)?,
                );
                let (start, own) = (
                    self.b.binary(Op::IAdd, start, offset),
                    self.work_item(BuiltIn::LocalInvocationId, d)?,
                );
                self.b.binary(Op::IAdd, start, own)
            }
            BuiltIn::GlobalInvocationId => input(self, Input::GlobalId),
            BuiltIn::SubgroupMaxSize => {
                let size = self.sub_group_size()?;
                self.int(size)
            }
            BuiltIn::SubgroupId => self
                .sub_group_size()
                .map(|_| input(self, Input::SubGroupId))?,
            BuiltIn::SubgroupLocalInvocationId => self.lane()?,
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => {
                let sides = if which == BuiltIn::NumSubgroups {
                    BuiltIn::WorkgroupSize
                } else {
                    BuiltIn::EnqueuedWorkgroupSize
                };
                let (items, size) = (self.group_items(sides)?, u64::from(self.sub_group_size()?));
                let rounded = self.b.binary_imm(Op::IAdd, items, size - 1);
                self.b.binary_imm(Op::UDiv, rounded, size)
            }
            BuiltIn::SubgroupSize => {
                let (items, size, id) = (
                    self.group_items(BuiltIn::WorkgroupSize)?,
                    self.sub_group_size()?,
                    input(self, Input::SubGroupId),
                );
                let before = self.b.binary_imm(Op::IMul, id, size.into());
                let left = self.b.binary(Op::ISub, items, before);
                self.b.binary_imm(Op::UMin, left, size.into())
            }
            _ => fail!(Unsupported, "the built-in variable {which:?}"),
        };
        Ok(self.b.emit(Op::ZExt, Type::I64, &[value]))
    }

    /// The product of `sides`, as an `i32`.
    fn group_items(&mut self, sides: BuiltIn) -> Result<Value> {
        (0..3).try_fold(self.int(1), |product, d| {
            let side = self.work_item(sides, d)?;
            let side = self.b.emit(Op::Trunc, Type::I32, &[side]);
            Ok(self.b.binary(Op::IMul, product, side))
        })
    }

    /// The position of `id` in a box of `size`, with x varying fastest.
    fn linear(&mut self, id: BuiltIn, size: BuiltIn) -> Result<Value> {
        let mut sum = self.b.constant(Type::I64, 0);
        for d in (0..3).rev() {
            let (mut own, size) = (self.work_item(id, d)?, self.work_item(size, d)?);
            if id == BuiltIn::GlobalInvocationId {
                let offset = self.work_item(BuiltIn::GlobalOffset, d)?;
                own = self.b.binary(Op::ISub, own, offset);
            }
            let scaled = self.b.binary(Op::IMul, sum, size);
            sum = self.b.binary(Op::IAdd, scaled, own);
        }
        Ok(sum)
    }
}
