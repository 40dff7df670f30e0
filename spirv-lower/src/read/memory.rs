//! Variables, addresses, loads, stores and copies.

use super::copy::{Place, copy, element, known_multiple};
use super::reader::{Operand, Outcome, Reader, no_result, one};
use crate::error::Result;
use crate::limits::VARIABLE_BYTES;
use crate::module::{Id, Instruction, Kind, Part};
use spirv::{MemoryAccess, Op as Spv};
use tuff_ir::{Access, Extent, Op, Space, Type, Value, Values};

/// No access is wider, so more alignment is of no use.
const WIDEST_ACCESS: u32 = 16;

/// Each of these memory operands is followed by a word.
const WITH_OPERAND: MemoryAccess = MemoryAccess::ALIGNED
    .union(MemoryAccess::ALIAS_SCOPE_INTEL_MASK)
    .union(MemoryAccess::NO_ALIAS_INTEL_MASK);

impl Reader<'_, '_> {
    pub(super) fn memory(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::Variable => {
                let (_, pointee) = self.module.pointer(inst.result_type()?)?;
                let extent = self.module.extent(inst.result_id()?, pointee)?;
                let variable = self.new_private(extent);
                let is_own = !self.setting.program.in_library(self.symbol);
                if is_own && self.setting.variant.zeroed_private {
                    super::copy::clear(&mut self.b, variable, extent.size);
                }
                if let Some(initializer) = inst.optional(3) {
                    let initial = self.value(initializer)?;
                    self.store(variable, &initial)?;
                }
                one(variable.address)
            }
            Spv::Load => {
                let ty = inst.result_type()?;
                if let Some(parts) = self.built_in(inst.word(2)?, ty)? {
                    return Ok(Some(parts));
                }
                let place = self.place(inst, 2, inst.from(3))?;
                self.load(ty, place).map(Some)
            }
            Spv::Store => {
                let place = self.place(inst, 0, inst.from(2))?;
                let value = self.operand(inst, 1)?;
                self.store(place, &value)?;
                no_result()
            }
            Spv::CopyMemory | Spv::CopyMemorySized => self.copy_memory(inst),
            Spv::AccessChain
            | Spv::InBoundsAccessChain
            | Spv::PtrAccessChain
            | Spv::InBoundsPtrAccessChain => self.access_chain(inst),
            Spv::PtrDiff => {
                let end = self.operand(inst, 2)?;
                let start = self.scalar(inst, 3)?;
                let size = self.module.pointee_size(end.ty)?;
                let bytes = self.b.binary(Op::ISub, end.parts[0], start);
                let count = self.b.binary_imm(Op::SDiv, bytes, size);
                let ty = self.result_element(inst)?;
                one(self.b.resize(Op::SExt, ty, count))
            }
            Spv::SizeOf => {
                let pointer = self.operand(inst, 2)?;
                let size = self.module.pointee_size(pointer.ty)?;
                one(self.int(size as u32))
            }
            Spv::LifetimeStart => {
                // clang 22 declares an array of pointers as one pointer, and gives its true size only here.
                let address = self.scalar(inst, 0)?;
                if let Op::Slot(slot) = self.b[address].op {
                    let given = inst.word(1)?.min(VARIABLE_BYTES as u32);
                    let size = &mut self.b.slots[slot].size;
                    *size = given.max(*size);
                }
                no_result()
            }
            Spv::LifetimeStop | Spv::AssumeTrueKHR => no_result(),
            _ => Ok(None),
        }
    }

    pub(super) fn new_private(&mut self, extent: Extent) -> Place {
        Place {
            access: Access::new(Space::Private, extent.align),
            address: self.b.new_slot(extent),
        }
    }

    /// The pointer at `index`, to be accessed as its `memory_operands` say.
    pub(super) fn place(
        &mut self,
        inst: Instruction,
        index: usize,
        memory_operands: &[u32],
    ) -> Result<Place> {
        let pointer = self.operand(inst, index)?;
        let (space, pointee) = self.module.pointer(pointer.ty)?;
        let mask = memory_mask(memory_operands);
        let natural = self.module.ty(pointee)?.align;
        let align = match memory_operands {
            &[_, align, ..] if mask.contains(MemoryAccess::ALIGNED) => align,
            _ => natural,
        };
        let access = Access {
            // Nothing else can see private memory, which may then become registers.
            volatile: mask.contains(MemoryAccess::VOLATILE) && space != Space::Private,
            ..Access::new(space, align)
        };
        Ok(Place {
            access,
            address: pointer.parts[0],
        })
    }

    /// The pointer at `index`, whose alignment is the operand at `alignment`.
    pub(super) fn aligned_place(
        &mut self,
        inst: Instruction,
        index: usize,
        alignment: usize,
    ) -> Result<Place> {
        let mut place = self.place(inst, index, &[])?;
        let align = self.word(inst, alignment)?;
        let align = self.b.as_const(align).unwrap_or(1);
        place.access = Access::new(place.access.space, align as u32);
        Ok(place)
    }

    /// Memory holds a `bool` as a byte.
    pub(super) fn load(&mut self, ty: Id, place: Place) -> Result<Values> {
        let mut values = Values::new();
        for Part { offset, ty } in self.module.parts(ty)? {
            if ty == Type::Bool {
                let byte = self.b.load(Type::I8, place.access, place.address, offset);
                values.push(self.b.binary_imm(Op::Ne, byte, 0));
            } else {
                values.push(self.b.load(ty, place.access, place.address, offset));
            }
        }
        Ok(values)
    }

    pub(super) fn store(&mut self, place: Place, operand: &Operand) -> Result<()> {
        for (part, &value) in self.module.parts(operand.ty)?.iter().zip(&operand.parts) {
            let stored = match part.ty {
                Type::Bool => self.b.emit(Op::ZExt, Type::I8, &[value]),
                _ => value,
            };
            self.b
                .store(place.access, place.address, part.offset, stored);
        }
        Ok(())
    }

    fn access_chain(&mut self, inst: Instruction) -> Outcome {
        const FIRST_INDEX: usize = 3;
        let module = self.module;
        // In these the first index counts whole pointees, as in pointer arithmetic.
        let steps_pointer = matches!(inst.op, Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain);
        let base = self.operand(inst, 2)?;
        let (_, mut ty) = module.pointer(base.ty)?;
        let mut address = base.parts[0];
        for position in FIRST_INDEX..inst.words.len() {
            let index = self.scalar(inst, position)?;
            let index = self.b.resize(Op::SExt, Type::I64, index);
            match &module.ty(ty)?.kind {
                _ if steps_pointer && position == FIRST_INDEX => {}
                Kind::Sequence { element, .. } => ty = *element,
                Kind::Struct(members) => {
                    let number = self.b.as_const(index);
                    let Some(member) = number.and_then(|number| members.get(number as usize))
                    else {
                        return Err(inst.malformed("names no member"));
                    };
                    ty = member.ty;
                    address = self.b.offset(address, member.offset);
                    continue;
                }
                &Kind::Matrix(matrix) if position + 1 == inst.words.len() => {
                    let index = self.b.emit(Op::Trunc, Type::I32, &[index]);
                    self.components.insert(inst.result_id()?, (matrix, index));
                    break;
                }
                _ => return Err(inst.malformed("indexes a scalar")),
            }
            // In a constant, clang 22 gives a byte offset into any array as a last index with a byte result.
            let counts_bytes = self.constant_depth > 0
                && position > FIRST_INDEX
                && position + 1 == inst.words.len()
                && module.pointee_size(inst.result_type()?)? == 1;
            let stride = if counts_bytes { 1 } else { module.ty(ty)?.size };
            address = element(&mut self.b, address, index, stride);
        }
        one(address)
    }

    fn copy_memory(&mut self, inst: Instruction) -> Outcome {
        let is_sized = inst.op == Spv::CopyMemorySized;
        // One set of memory operands serves both ends, unless the source has its own after it.
        let for_target = inst.from(2 + usize::from(is_sized));
        let length = 1 + (memory_mask(for_target) & WITH_OPERAND).bits().count_ones() as usize;
        let for_source = match for_target.get(length..) {
            Some(rest) if !rest.is_empty() => rest,
            _ => for_target,
        };
        let mut to = self.place(inst, 0, for_target)?;
        let mut from = self.place(inst, 1, for_source)?;
        let bytes = if is_sized {
            self.wide(inst, 2)?
        } else {
            let pointer = self.operand(inst, 0)?;
            let size = self.module.pointee_size(pointer.ty)?;
            self.b.constant(Type::I64, size)
        };
        for end in [&mut to, &mut from] {
            let known = known_multiple(&self.b, end.address, WIDEST_ACCESS);
            end.access.align = end.access.align.max(known as u8);
        }
        copy(&mut self.b, to, from, bytes);
        no_result()
    }

    /// The callee's own copy of what the by-value parameter `id` points to.
    pub(super) fn private_copy(&mut self, id: Id, pointer: &Operand) -> Result<Value> {
        let (space, pointee) = self.module.pointer(pointer.ty)?;
        let extent = self.module.extent(id, pointee)?;
        let own = self.new_private(extent);
        let original = Place {
            access: Access::new(space, extent.align),
            address: pointer.parts[0],
        };
        let bytes = self.b.constant(Type::I64, extent.size.into());
        copy(&mut self.b, own, original, bytes);
        Ok(own.address)
    }
}

fn memory_mask(memory_operands: &[u32]) -> MemoryAccess {
    MemoryAccess::from_bits_truncate(memory_operands.first().copied().unwrap_or(0))
}
