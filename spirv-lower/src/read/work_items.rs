//! The built-in variables behind the work-item functions.
//!
//! In a plain range these are Vulkan's own, of 32 bits. In a [general](tuff_abi::Variant::general_range) one, the
//! dispatch is only a part of the launch, and the argument block says which.

use super::reader::{Operand, Outcome, Reader};
use crate::error::{Result, fail};
use crate::module::{Id, Instruction};
use spirv::{BuiltIn, Decoration};
use tuff_abi::Source;
use tuff_ir::{Input, Op, Type, Value, Values};

impl Reader<'_, '_> {
    /// The value of `variable` as a `ty`, if it is built in.
    pub(super) fn built_in(&mut self, variable: Id, ty: Id) -> Outcome {
        use BuiltIn::{
            SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask,
        };
        let Some(number) = self.module.decoration_word(variable, Decoration::BuiltIn) else {
            return Ok(None);
        };
        let Some(which) = BuiltIn::from_u32(number) else {
            fail!(Invalid, "unknown built-in variable {number}")
        };
        self.unit.asks_about_group |= !matches!(
            which,
            BuiltIn::WorkDim
                | BuiltIn::GlobalSize
                | BuiltIn::GlobalOffset
                | BuiltIn::GlobalInvocationId
                | BuiltIn::GlobalLinearId
        );
        if let SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask =
            which
        {
            let kind = self.int(number - SubgroupEqMask as u32);
            return self
                .call_library("__lane_mask", &[kind], &[Type::I32; 4])
                .map(Some);
        }
        let mut parts = Values::new();
        for (axis, part) in (0..3).zip(self.module.parts(ty)?) {
            let value = self.work_item(which, axis)?;
            parts.push(self.b.resize(Op::ZExt, part.ty, value));
        }
        Ok(Some(parts))
    }

    /// A private copy of a built-in variable, for producers that take its address.
    pub(super) fn built_in_variable(&mut self, variable: Instruction) -> Result<Option<Value>> {
        let id = variable.result_id()?;
        let (_, ty) = self.module.pointer(variable.result_type()?)?;
        let Some(parts) = self.built_in(id, ty)? else {
            return Ok(None);
        };
        let copy = self.new_private(self.module.extent(id, ty)?);
        self.store(copy, &Operand { ty, parts })?;
        Ok(Some(copy.address))
    }

    /// One component of a built-in variable, as an `i64`.
    pub(super) fn work_item(&mut self, which: BuiltIn, axis: u8) -> Result<Value> {
        let general = self.setting.variant.general_range;
        let required_sizes = self.setting.kernel.required_group_size;
        let required = required_sizes.map(|sizes| sizes[usize::from(axis)]);
        let value = match which {
            BuiltIn::WorkDim => self.field(Source::WorkDim),
            BuiltIn::LocalInvocationId if required == Some(1) => self.int(0),
            BuiltIn::LocalInvocationId => self.input(Input::LocalId, axis),
            BuiltIn::LocalInvocationIndex => {
                self.linear(BuiltIn::LocalInvocationId, BuiltIn::WorkgroupSize)?
            }
            BuiltIn::GlobalLinearId => {
                self.linear(BuiltIn::GlobalInvocationId, BuiltIn::GlobalSize)?
            }
            // The last group of a non-uniform range is smaller than was asked.
            BuiltIn::WorkgroupSize if general => self.input(Input::GroupSize, axis),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => match required {
                Some(size) => self.int(size),
                None if general => self.field(Source::EnqueuedGroupSize(axis)),
                None => self.input(Input::GroupSize, axis),
            },
            BuiltIn::GlobalOffset if general => self.field(Source::GlobalOffset(axis)),
            BuiltIn::GlobalOffset => self.int(0),
            BuiltIn::GlobalSize if general => self.field(Source::GlobalSize(axis)),
            BuiltIn::GlobalSize if self.setting.variant.padded => {
                let size = self.field(Source::GlobalSize(axis));
                let size = self.b.emit(Op::Trunc, Type::I32, &[size]);
                self.b.binary_imm(Op::And, size, i32::MAX as u64)
            }
            BuiltIn::GlobalSize => {
                let groups = self.input(Input::GroupCount, axis);
                let size = self.work_item(BuiltIn::WorkgroupSize, axis)?;
                let size = self.b.emit(Op::Trunc, Type::I32, &[size]);
                let total = self.b.binary(Op::IMul, groups, size);
                // The mask changes nothing, but tells the passes the range.
                self.b.binary_imm(Op::And, total, i32::MAX as u64)
            }
            BuiltIn::NumWorkgroups if general => self.field(Source::GroupCount(axis)),
            BuiltIn::NumWorkgroups => self.input(Input::GroupCount, axis),
            BuiltIn::WorkgroupId if general => {
                let first = self.field(Source::FirstGroup(axis));
                let own = self.input(Input::GroupId, axis);
                let own = self.b.emit(Op::ZExt, Type::I64, &[own]);
                self.b.binary(Op::IAdd, first, own)
            }
            BuiltIn::WorkgroupId => self.input(Input::GroupId, axis),
            BuiltIn::GlobalInvocationId if general => {
                let group = self.work_item(BuiltIn::WorkgroupId, axis)?;
                let size = self.work_item(BuiltIn::EnqueuedWorkgroupSize, axis)?;
                let before = self.b.binary(Op::IMul, group, size);
                let offset = self.work_item(BuiltIn::GlobalOffset, axis)?;
                let start = self.b.binary(Op::IAdd, before, offset);
                let own = self.work_item(BuiltIn::LocalInvocationId, axis)?;
                self.b.binary(Op::IAdd, start, own)
            }
            BuiltIn::GlobalInvocationId => self.input(Input::GlobalId, axis),
            BuiltIn::SubgroupMaxSize => self.int(self.sub_group_size()?),
            BuiltIn::SubgroupId => self.sub_group_id()?,
            BuiltIn::SubgroupLocalInvocationId => self.sub_group_local_id()?,
            BuiltIn::NumSubgroups => self.sub_group_count(BuiltIn::WorkgroupSize)?,
            BuiltIn::NumEnqueuedSubgroups => {
                self.sub_group_count(BuiltIn::EnqueuedWorkgroupSize)?
            }
            // All sub-groups but the last are full.
            BuiltIn::SubgroupSize => {
                let items = self.group_items(BuiltIn::WorkgroupSize)?;
                let size = self.sub_group_size()?.into();
                let id = self.sub_group_id()?;
                let before = self.b.binary_imm(Op::IMul, id, size);
                let left = self.b.binary(Op::ISub, items, before);
                self.b.binary_imm(Op::UMin, left, size)
            }
            _ => fail!(Unsupported, "the built-in variable {which:?}"),
        };
        Ok(self.b.emit(Op::ZExt, Type::I64, &[value]))
    }

    /// Whether the work-item is one of the range's, and no [padding](tuff_abi::Variant::padded).
    pub(super) fn is_in_range(&mut self) -> Result<Value> {
        let mut all = self.b.constant(Type::Bool, 1);
        for axis in 0..3 {
            let id = self.work_item(BuiltIn::GlobalInvocationId, axis)?;
            let offset = self.work_item(BuiltIn::GlobalOffset, axis)?;
            let size = self.work_item(BuiltIn::GlobalSize, axis)?;
            let place = self.b.binary(Op::ISub, id, offset);
            let is_inside = self.b.binary(Op::ULt, place, size);
            all = self.b.binary(Op::And, all, is_inside);
        }
        Ok(all)
    }

    fn input(&mut self, input: Input, axis: u8) -> Value {
        self.b.leaf(Op::Input(input, axis.into()), Type::I32)
    }

    fn sub_group_id(&mut self) -> Result<Value> {
        // This fails on a device without sub-groups.
        let size = self.sub_group_size()?;
        let id = self.input(Input::SubGroupId, 0);
        let whole = self.setting.hardware_sub_group_size();
        let Some(whole) = whole.filter(|&whole| whole != size) else {
            return Ok(id);
        };
        let lane = self.input(Input::SubGroupLocalId, 0);
        let part = self.b.binary_imm(Op::UDiv, lane, size.into());
        let before = self.b.binary_imm(Op::IMul, id, (whole / size).into());
        Ok(self.b.binary(Op::IAdd, before, part))
    }

    fn sub_group_count(&mut self, sides: BuiltIn) -> Result<Value> {
        let items = self.group_items(sides)?;
        let size = u64::from(self.sub_group_size()?);
        let rounded = self.b.binary_imm(Op::IAdd, items, size - 1);
        Ok(self.b.binary_imm(Op::UDiv, rounded, size))
    }

    /// The product of `sides`, as an `i32`.
    fn group_items(&mut self, sides: BuiltIn) -> Result<Value> {
        let mut product = self.int(1);
        for axis in 0..3 {
            let side = self.work_item(sides, axis)?;
            let side = self.b.emit(Op::Trunc, Type::I32, &[side]);
            product = self.b.binary(Op::IMul, product, side);
        }
        Ok(product)
    }

    /// The position of `id` in a box of `size`, with x varying fastest.
    fn linear(&mut self, id: BuiltIn, size: BuiltIn) -> Result<Value> {
        let mut sum = self.b.constant(Type::I64, 0);
        for axis in (0..3).rev() {
            let mut own = self.work_item(id, axis)?;
            let size = self.work_item(size, axis)?;
            if id == BuiltIn::GlobalInvocationId {
                let offset = self.work_item(BuiltIn::GlobalOffset, axis)?;
                own = self.b.binary(Op::ISub, own, offset);
            }
            let scaled = self.b.binary(Op::IMul, sum, size);
            sum = self.b.binary(Op::IAdd, scaled, own);
        }
        Ok(sum)
    }
}
