//! Variables, addresses, loads, stores and copies.

use super::{Operand, Outcome, Reader, no_result, one};
use crate::error::Result;
use crate::module::{Id, Instruction, Kind};
use spirv::{MemoryAccess, Op as Spv};
use tuff_ir::{Access, Builder, Op, Space, Type, Value, Values};

/// A copy of more pieces than this is a loop.
const UNROLLED_COPY: u64 = 64;

impl Reader<'_, '_> {
    pub(super) fn memory(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::Variable => {
                let (_, pointee) = self.module.pointer(inst.word(0)?)?;
                let extent = self.module.extent(inst.word(1)?, pointee)?;
                let slot = self.b.new_slot(extent);
                if !inst.from(3).is_empty() {
                    let initial = self.operand(inst, 3)?;
                    self.store(Access::new(Space::Private, extent.align), slot, &initial)?;
                }
                one(slot)
            }
            Spv::Load => {
                if let Some(parts) = self.built_in(inst.word(2)?, inst.word(0)?)? {
                    return Ok(Some(parts));
                }
                let (access, address) = self.place(inst, 2, inst.from(3))?;
                self.load(inst.word(0)?, access, address).map(Some)
            }
            Spv::Store => {
                let ((access, address), value) =
                    (self.place(inst, 0, inst.from(2))?, self.operand(inst, 1)?);
                self.store(access, address, &value)?;
                no_result()
            }
            Spv::CopyMemory | Spv::CopyMemorySized => self.copy_memory(inst),
            Spv::AccessChain | Spv::InBoundsAccessChain => self.access_chain(inst, false),
            Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain => self.access_chain(inst, true),
            Spv::PtrDiff => {
                let (a, b) = (self.operand(inst, 2)?, self.scalar(inst, 3)?);
                let (size, a) = (
                    self.module.ty(self.module.pointer(a.ty)?.1)?.size,
                    a.parts[0],
                );
                let bytes = self.b.binary(Op::ISub, a, b);
                let (count, ty) = (
                    self.b.binary_imm(Op::SDiv, bytes, size),
                    self.result_element(inst)?,
                );
                one(self.b.resize(Op::SExt, ty, count))
            }
            Spv::SizeOf => {
                let pointer = self.operand(inst, 2)?.ty;
                one(self.int(self.module.ty(self.module.pointer(pointer)?.1)?.size as u32))
            }
            Spv::LifetimeStart => {
                // clang 22 declares an array of pointers as one pointer, and gives its true size only here.
                let address = self.scalar(inst, 0)?;
                if let Op::Slot(slot) = self.b[address].op {
                    let size = &mut self.b.slots[slot].size;
                    *size = inst
                        .word(1)?
                        .min(crate::limits::VARIABLE_BYTES as u32)
                        .max(*size);
                }
                no_result()
            }
            Spv::LifetimeStop | Spv::AssumeTrueKHR => no_result(),
            _ => Ok(None),
        }
    }

    /// The pointer at `index`, and how the memory operands `flags` say to access it.
    pub(super) fn place(
        &mut self,
        inst: Instruction,
        index: usize,
        flags: &[u32],
    ) -> Result<(Access, Value)> {
        let pointer = self.operand(inst, index)?;
        let (space, pointee) = self.module.pointer(pointer.ty)?;
        let mask = MemoryAccess::from_bits_truncate(flags.first().copied().unwrap_or(0));
        let align = flags
            .get(1)
            .copied()
            .filter(|_| mask.contains(MemoryAccess::ALIGNED));
        let access = Access::new(space, align.unwrap_or(self.module.ty(pointee)?.align));
        Ok((
            Access {
                volatile: mask.contains(MemoryAccess::VOLATILE) && space != Space::Private,
                ..access
            },
            pointer.parts[0],
        ))
    }

    pub(super) fn load(&mut self, ty: Id, access: Access, address: Value) -> Result<Values> {
        let mut load = |(offset, ty): (u64, Type)| {
            let value = self.b.load(ty.max(Type::I8), access, address, offset);
            if ty == Type::Bool {
                self.b.binary_imm(Op::Ne, value, 0)
            } else {
                value
            }
        };
        Ok(self.module.parts(ty)?.into_iter().map(&mut load).collect())
    }

    pub(super) fn store(&mut self, access: Access, address: Value, value: &Operand) -> Result<()> {
        for ((offset, ty), &part) in self.module.parts(value.ty)?.into_iter().zip(&value.parts) {
            let part = if ty == Type::Bool {
                self.b.emit(Op::ZExt, Type::I8, &[part])
            } else {
                part
            };
            self.b.store(access, address, offset, part);
        }
        Ok(())
    }

    fn access_chain(&mut self, inst: Instruction, steps_pointer: bool) -> Outcome {
        let (module, base) = (self.module, self.operand(inst, 2)?);
        let (mut ty, mut address) = (module.pointer(base.ty)?.1, base.parts[0]);
        for position in 3..inst.words.len() {
            let index = self.wide(inst, position, Op::SExt)?;
            match &module.ty(ty)?.kind {
                _ if steps_pointer && position == 3 => {}
                Kind::Sequence(element, _) => ty = *element,
                Kind::Struct(fields) => {
                    let field = self
                        .b
                        .as_const(index)
                        .and_then(|index| fields.get(index as usize));
                    let &(member, offset) =
                        field.ok_or_else(|| inst.malformed("names no member"))?;
                    (ty, address) = (member, self.b.offset(address, offset));
                    continue;
                }
                _ => return Err(inst.malformed("indexes a scalar")),
            }
            // In a constant, clang 22 gives a byte offset into any array as an index with a byte result.
            let last = position + 1 == inst.words.len() && position > 3;
            let in_bytes =
                last && self.depth > 0 && module.ty(module.pointer(inst.word(0)?)?.1)?.size == 1;
            address = element(
                &mut self.b,
                address,
                index,
                if in_bytes { 1 } else { module.ty(ty)?.size },
            );
        }
        one(address)
    }

    fn copy_memory(&mut self, inst: Instruction) -> Outcome {
        let first = inst.from(if inst.op == Spv::CopyMemory { 2 } else { 3 });
        let aligned = first
            .first()
            .is_some_and(|mask| mask & MemoryAccess::ALIGNED.bits() != 0);
        let second = first
            .get(1 + usize::from(aligned)..)
            .filter(|rest| !rest.is_empty())
            .unwrap_or(first);
        let (mut to, mut from) = (self.place(inst, 0, first)?, self.place(inst, 1, second)?);
        let bytes = if inst.op == Spv::CopyMemory {
            let pointer = self.operand(inst, 0)?.ty;
            self.b.constant(
                Type::I64,
                self.module.ty(self.module.pointer(pointer)?.1)?.size,
            )
        } else {
            self.wide(inst, 2, Op::ZExt)?
        };
        for (access, address) in [&mut to, &mut from] {
            access.align = access
                .align
                .max(1 << self.b[*address].zeros.trailing_ones().min(4));
        }
        copy(&mut self.b, to, from, bytes);
        no_result()
    }

    /// The callee's own copy of what the by-value parameter `id` points to.
    pub(super) fn private_copy(&mut self, id: Id, pointer: &Operand) -> Result<Value> {
        let (space, pointee) = self.module.pointer(pointer.ty)?;
        let extent = self.module.extent(id, pointee)?;
        let (slot, bytes) = (
            self.b.new_slot(extent),
            self.b.constant(Type::I64, extent.size.into()),
        );
        let [to, from] = [Space::Private, space].map(|space| Access::new(space, extent.align));
        copy(&mut self.b, (to, slot), (from, pointer.parts[0]), bytes);
        Ok(slot)
    }
}

/// The address of element `index`, an `i64`, of an array at `address`.
pub(super) fn element(b: &mut Builder, address: Value, index: Value, stride: u64) -> Value {
    let offset = b.binary_imm(Op::IMul, index, stride);
    b.binary(Op::PtrAdd, address, offset)
}

pub(super) fn copy(b: &mut Builder, to: (Access, Value), from: (Access, Value), bytes: Value) {
    let unit = u32::from(to.0.align.min(from.0.align).min(8))
        .min(1 << b[bytes].zeros.trailing_ones().min(3));
    let (ty, count) = (Type::int(unit), b.binary_imm(Op::UDiv, bytes, unit.into()));
    if let Some(count @ ..=UNROLLED_COPY) = b.as_const(count) {
        let offsets = (0..count).map(|index| index * u64::from(unit));
        let pieces: Vec<Value> = offsets
            .clone()
            .map(|offset| b.load(ty, from.0, from.1, offset))
            .collect();
        return offsets
            .zip(pieces)
            .for_each(|(offset, piece)| b.store(to.0, to.1, offset, piece));
    }
    let count = b.resize(
        Op::ZExt,
        if !b[count].zeros >> 32 == 0 {
            Type::I32
        } else {
            Type::I64
        },
        count,
    );
    b.repeat(count, &[], |b, index, _| {
        let index = b.resize(Op::ZExt, Type::I64, index);
        let [target, source] =
            [to.1, from.1].map(|address| element(b, address, index, unit.into()));
        let piece = b.load(ty, from.0.at(unit.into()), source, 0);
        b.store(to.0.at(unit.into()), target, 0, piece);
        Values::new()
    });
}
