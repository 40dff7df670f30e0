//! Device-side enqueue, as records for the runtime. See [`tuff_abi::enqueue`] and the library's `enqueue.cl`.

use super::copy::{Place, copy, element};
use super::reader::{FIRST, Outcome, Reader, no_result, one};
use crate::error::{Result, fail};
use crate::module::{Instruction, Kind};
use smallvec::smallvec;
use spirv::Op as Spv;
use tuff_abi::enqueue::RANGE_WORDS;
use tuff_abi::{ArgKind, Buffer, Extension, Source};
use tuff_ir::{Access, Builder, Extent, Op, Space, Type, Value, Values};

/// `CLK_SUCCESS` and `CLK_ENQUEUE_FAILURE`.
const SUCCESS: i32 = 0;
const FAILURE: i32 = -101;
/// The size of a record's words.
const WORD_BYTES: u32 = 8;
/// What a group's size is best a multiple of, on a device whose sub-groups are hidden.
const USUAL_SUB_GROUP_SIZE: u32 = 32;

/// The operands of `OpEnqueueKernel`.
mod operand {
    pub const QUEUE: usize = 2;
    pub const RANGE: usize = 4;
    pub const WAIT_COUNT: usize = 5;
    pub const WAITS: usize = 6;
    pub const EVENT: usize = 7;
    pub const FUNCTION: usize = 8;
    pub const BLOCK: usize = 9;
    pub const BLOCK_ALIGNMENT: usize = 11;
    pub const LOCAL_SIZES: usize = 12;
}

impl Reader<'_, '_> {
    pub(super) fn enqueue(&mut self, inst: Instruction) -> Outcome {
        let target = self.setting.target;
        let max_group_size = target.hardware.max_group_size;
        match inst.op {
            Spv::GetDefaultQueue => {
                let exists = self.field(Source::DefaultQueue);
                one(self.b.emit(Op::ZExt, Type::I64, &[exists]))
            }
            Spv::BuildNDRange => self.build_range(inst),
            // Events are numbers that are never used again.
            Spv::RetainEvent | Spv::ReleaseEvent => no_result(),
            Spv::IsValidEvent => {
                let event = self.wide(inst, FIRST)?;
                let from_zero = self.b.binary_imm(Op::ISub, event, 1);
                one(self.b.binary_imm(Op::ULt, from_zero, u32::MAX.into()))
            }
            Spv::GetKernelWorkGroupSize => one(self.int(max_group_size)),
            Spv::GetKernelPreferredWorkGroupSizeMultiple => {
                one(self.int(self.sub_group_size().unwrap_or(USUAL_SUB_GROUP_SIZE)))
            }
            Spv::GetKernelNDrangeMaxSubGroupSize => one(self.int(self.sub_group_size()?)),
            Spv::GetKernelMaxNumSubgroups => {
                one(self.int(max_group_size.div_ceil(self.sub_group_size()?)))
            }
            Spv::GetKernelNDrangeSubGroupCount => {
                let range = self.range(inst, FIRST)?;
                let size = self.int(self.sub_group_size()?);
                let usual_items = self.int(target.tuning.group_size);
                one(self.call_scalar(
                    "__sub_groups_of_range",
                    &[range, size, usual_items],
                    Type::I32,
                )?)
            }
            Spv::EnqueueKernel => self.enqueue_kernel(inst),
            Spv::EnqueueMarker => self.request("__enqueue_marker", inst.from(FIRST), &[Type::I32]),
            Spv::CreateUserEvent => self.request("__new_event", inst.from(FIRST), &[Type::I64]),
            Spv::SetUserEventStatus => self.request("__set_event_status", inst.words, &[]),
            Spv::CaptureEventProfilingInfo => {
                self.request("__capture_event_times", inst.words, &[])
            }
            _ => Ok(None),
        }
    }

    fn require_device_enqueue(&self) -> Result<()> {
        if !self.setting.target.supports(Extension::DeviceEnqueue) {
            fail!(
                Unsupported,
                "the kernel needs device-side enqueue, which this device lacks"
            );
        }
        Ok(())
    }

    /// An instruction whose operands the library's function takes as they are.
    fn request(&mut self, function: &str, operands: &[u32], results: &[Type]) -> Outcome {
        self.require_device_enqueue()?;
        let args = self.concatenate(operands)?;
        self.call_library(function, &args, results).map(Some)
    }

    /// The address of the range at `index`, which producers give as a pointer or as a value.
    fn range(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        let range = self.operand(inst, index)?;
        if let Kind::Pointer { .. } = self.module.ty(range.ty)?.kind {
            return Ok(range.parts[0]);
        }
        let variable = self.new_private(Extent {
            size: WORD_BYTES * RANGE_WORDS as u32,
            align: WORD_BYTES,
        });
        self.store(variable, &range)?;
        Ok(variable.address)
    }

    /// In the order of [`tuff_abi::enqueue::range`].
    fn build_range(&mut self, inst: Instruction) -> Outcome {
        let global = self.parts(inst, 2)?;
        let local = self.parts(inst, 3)?;
        let offset = self.parts(inst, 4)?;
        let zero = self.b.constant(Type::I64, 0);
        let mut parts: Values = smallvec![self.int(global.len() as u32)];
        for mut sizes in [offset, global, local] {
            sizes.resize(3, zero);
            parts.extend(sizes);
        }
        Ok(Some(parts))
    }

    /// The size of each `local` argument of the block, as an `i64`.
    fn local_sizes(&mut self, inst: Instruction) -> Result<Values> {
        let mut sizes = Values::new();
        for index in operand::LOCAL_SIZES..inst.words.len() {
            let mut given = self.operand(inst, index)?;
            // llvm-spirv gives the address of each size.
            if let Kind::Pointer { space, pointee } = self.module.ty(given.ty)?.kind {
                let place = Place {
                    access: Access::new(space, 4),
                    address: given.parts[0],
                };
                given.parts = self.load(pointee, place)?;
            }
            if let Some(&size) = given.parts.last() {
                sizes.push(self.b.resize(Op::ZExt, Type::I64, size));
            }
        }
        Ok(sizes)
    }

    /// The library claims the record and writes its start. The local sizes and the block, whose number
    /// and size only this call knows, are written here.
    fn enqueue_kernel(&mut self, inst: Instruction) -> Outcome {
        self.require_device_enqueue()?;
        let program = self.setting.program;
        let function = self.symbol_of(inst.word(operand::FUNCTION)?);
        let Some(index) = program.block_index(function) else {
            return Err(inst.malformed("names no function"));
        };
        let kernel = &program.all_kernels()[index];
        let Some(ArgKind::Value(block_bytes)) = kernel.args.first().map(|arg| arg.kind) else {
            return Err(inst.malformed("names no block"));
        };
        let sizes = self.local_sizes(inst)?;
        if sizes.len() + 1 != kernel.args.len() {
            return Err(inst.malformed("does not give a size for each local pointer of its block"));
        }
        let block = self.aligned_place(inst, operand::BLOCK, operand::BLOCK_ALIGNMENT)?;
        let args = [
            self.wide(inst, operand::QUEUE)?,
            self.word(inst, operand::WAIT_COUNT)?,
            self.wide(inst, operand::WAITS)?,
            self.wide(inst, operand::EVENT)?,
            self.range(inst, operand::RANGE)?,
            self.int(index as u32),
            self.int(sizes.len() as u32 + block_bytes.div_ceil(WORD_BYTES)),
        ];
        let next_word = self.call_scalar("__enqueue_kernel", &args, Type::I32)?;
        let is_accepted = self.b.binary_imm(Op::Ne, next_word, 0);
        let buffer = self.field(Source::Address(Buffer::Requests));
        let success = self.int(SUCCESS as u32);
        let failure = self.int(FAILURE as u32);
        let write_the_rest = |b: &mut Builder| {
            let access = Access::new(Space::Global, WORD_BYTES);
            let next_word = b.emit(Op::ZExt, Type::I64, &[next_word]);
            let mut address = element(b, buffer, next_word, WORD_BYTES.into());
            for &size in &sizes {
                b.store(access, address, 0, size);
                address = b.offset(address, WORD_BYTES.into());
            }
            let bytes = b.constant(Type::I64, block_bytes.into());
            copy(b, Place { access, address }, block, bytes);
            smallvec![success]
        };
        Ok(Some(self.b.branch(is_accepted, write_the_rest, |_| {
            smallvec![failure]
        })))
    }
}
