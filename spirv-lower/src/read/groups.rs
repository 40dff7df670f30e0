//! Sub-group and work-group instructions. The hardware sees only words and wider numbers; see the library's `groups.cl`.

use super::conversions::clamp;
use super::{Outcome, Reader, one};
use crate::error::{Result, fail};
use crate::module::Instruction;
use spirv::{BuiltIn, GroupOperation, Op as Spv, Scope};
use tuff_ir::{Builder, Extent, GlobalData, Group, Input, Op, Space, Type, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn sub_group_size(&self) -> Result<u32> {
        let (target, kernel) = (self.setting.target, self.setting.kernel);
        match target
            .hardware
            .sub_groups
            .zip(target.sub_group_size(kernel))
        {
            Some((groups, size)) if groups.sizes().any(|offered| offered == size) => Ok(size),
            Some((_, size)) => fail!(Unsupported, "sub-groups of {size} work-items"),
            None => fail!(
                Unsupported,
                "the kernel needs sub-groups, which this device lacks"
            ),
        }
    }

    pub(super) fn lane(&mut self) -> Result<Value> {
        let (size, lane) = (
            self.sub_group_size()?,
            self.b.leaf(Op::Input(Input::SubGroupLocalId, 0), Type::I32),
        );
        self.b[lane].zeros |= !u64::from(size - 1);
        Ok(lane)
    }

    /// Local memory with eight bytes for each sub-group.
    pub(super) fn exchange(&mut self) -> Value {
        let items = self
            .setting
            .kernel
            .required_group_size
            .map(|sides| sides.into_iter().fold(1, u32::saturating_mul));
        let items = items
            .unwrap_or(u32::MAX)
            .clamp(1, self.setting.target.hardware.max_group_size);
        let extent = Extent {
            size: 8 * items.div_ceil(self.sub_group_size().unwrap_or(items)),
            align: 16,
        };
        let data = GlobalData {
            space: Space::Local,
            extent,
            bytes: Vec::new(),
            relocations: Vec::new(),
        };
        let global = *self
            .unit
            .exchange
            .get_or_insert_with(|| self.unit.module.globals.push(data));
        self.b.address(Op::Global(global), extent.align)
    }

    /// Whether the execution scope at `index` is the work-group, not the sub-group.
    pub(super) fn is_work_group(&mut self, inst: Instruction, index: usize) -> Result<bool> {
        let scope = self.scalar(inst, index)?;
        match self
            .b
            .as_const(scope)
            .and_then(|scope| Scope::from_u32(scope as u32))
        {
            Some(Scope::Workgroup) => Ok(true),
            Some(Scope::Subgroup) => Ok(false),
            _ => Err(inst.malformed("has a scope that is neither a work-group nor a sub-group")),
        }
    }

    pub(super) fn group(&mut self, inst: Instruction) -> Outcome {
        if let Some(op) = arithmetic(inst.op) {
            return self.group_arithmetic(inst, op);
        }
        match inst.op {
            Spv::GroupAll | Spv::GroupAny | Spv::GroupNonUniformAll | Spv::GroupNonUniformAny => {
                let (predicate, any) = (
                    self.predicate(inst)?,
                    matches!(inst.op, Spv::GroupAny | Spv::GroupNonUniformAny),
                );
                if self.is_work_group(inst, 2)? {
                    let op = if any {
                        Spv::GroupNonUniformBitwiseOr
                    } else {
                        Spv::GroupNonUniformBitwiseAnd
                    };
                    return one(self.combine(
                        "work_group",
                        op,
                        GroupOperation::Reduce as u32,
                        predicate,
                        0,
                    )?);
                }
                let flipped = self.b.binary_imm(Op::Xor, predicate, any.into());
                let all = self.b.emit(Op::Group(Group::All), Type::Bool, &[flipped]);
                one(self.b.binary_imm(Op::Xor, all, any.into()))
            }
            Spv::GroupNonUniformElect => {
                let lane = self.lane()?;
                let first = self.b.emit(Op::Group(Group::First), Type::I32, &[lane]);
                one(self.b.binary(Op::Eq, lane, first))
            }
            Spv::GroupNonUniformAllEqual => {
                let mut equal = self.b.constant(Type::Bool, 1);
                for own in self.parts(inst, 3)? {
                    let first = moved(&mut self.b, own, None);
                    let op = if self.b[own].ty.is_float() {
                        Op::FEq
                    } else {
                        Op::Eq
                    };
                    let pair = [own, first].map(|part| {
                        if self.b[part].ty == Type::Bool {
                            self.b.emit(Op::ZExt, Type::I32, &[part])
                        } else {
                            part
                        }
                    });
                    let same = self.b.binary(op, pair[0], pair[1]);
                    equal = self.b.binary(Op::And, equal, same);
                }
                one(self.b.emit(Op::Group(Group::All), Type::Bool, &[equal]))
            }
            Spv::GroupBroadcast if self.is_work_group(inst, 2)? => self.work_group_broadcast(inst),
            Spv::GroupNonUniformBroadcastFirst => Ok(Some(
                self.parts(inst, 3)?
                    .iter()
                    .map(|&part| moved(&mut self.b, part, None))
                    .collect(),
            )),
            Spv::GroupBroadcast
            | Spv::GroupNonUniformBroadcast
            | Spv::GroupNonUniformShuffle
            | Spv::GroupNonUniformShuffleXor
            | Spv::GroupNonUniformShuffleUp
            | Spv::GroupNonUniformShuffleDown
            | Spv::GroupNonUniformRotateKHR => self.shuffle(inst),
            _ => self.ballot(inst),
        }
    }

    fn predicate(&mut self, inst: Instruction) -> Result<Value> {
        let value = self.scalar(inst, 3)?;
        Ok(if self.b[value].ty == Type::Bool {
            value
        } else {
            self.b.binary_imm(Op::Ne, value, 0)
        })
    }

    fn shuffle(&mut self, inst: Instruction) -> Outcome {
        let (own, given, size) = (self.lane()?, self.word(inst, 4)?, self.sub_group_size()?);
        let cluster = match inst.op {
            Spv::GroupNonUniformRotateKHR if inst.words.len() > 5 => self.cluster(inst)?,
            _ => size,
        };
        let b = &mut self.b;
        let source = match inst.op {
            Spv::GroupNonUniformShuffleXor => b.binary(Op::Xor, own, given),
            Spv::GroupNonUniformShuffleUp => b.binary(Op::ISub, own, given),
            Spv::GroupNonUniformShuffleDown | Spv::GroupNonUniformRotateKHR => {
                b.binary(Op::IAdd, own, given)
            }
            _ => given,
        };
        let (within, start) = (
            b.binary_imm(Op::And, source, (cluster - 1).into()),
            b.binary_imm(Op::And, own, (size - cluster).into()),
        );
        let source = b.binary(Op::Or, start, within);
        Ok(Some(
            self.parts(inst, 3)?
                .iter()
                .map(|&part| moved(&mut self.b, part, Some(source)))
                .collect(),
        ))
    }

    /// The cluster size that is the last operand, or the whole sub-group if that is less.
    fn cluster(&mut self, inst: Instruction) -> Result<u32> {
        let size = self.word(inst, 5)?;
        match self.b.as_const(size) {
            Some(size) if size.is_power_of_two() => Ok((size as u32).min(self.sub_group_size()?)),
            _ => fail!(
                Unsupported,
                "a cluster size that is not a constant power of two"
            ),
        }
    }

    fn ballot(&mut self, inst: Instruction) -> Outcome {
        let (name, at) = match inst.op {
            Spv::GroupNonUniformBallot => {
                let (predicate, words) = (
                    self.predicate(inst)?,
                    self.sub_group_size()?.div_ceil(32) as usize,
                );
                let ballot = self.b.emit(
                    Op::Group(Group::Ballot),
                    Type::Vector(tuff_ir::Lane::I32, 4),
                    &[predicate],
                );
                return Ok(Some(
                    (0..4)
                        .map(|word| {
                            if word < words {
                                self.b.extract(Type::I32, ballot, word)
                            } else {
                                self.int(0)
                            }
                        })
                        .collect(),
                ));
            }
            Spv::GroupNonUniformInverseBallot | Spv::GroupNonUniformBallotBitExtract => ("bit", 3),
            Spv::GroupNonUniformBallotBitCount => ("count", 4),
            Spv::GroupNonUniformBallotFindLSB => ("lowest", 3),
            Spv::GroupNonUniformBallotFindMSB => ("highest", 3),
            _ => return Ok(None),
        };
        let mut args = self.parts(inst, at)?;
        match inst.op {
            Spv::GroupNonUniformInverseBallot => args.push(self.lane()?),
            Spv::GroupNonUniformBallotBitExtract => args.push(self.word(inst, 4)?),
            Spv::GroupNonUniformBallotBitCount => args.push(self.int(inst.word(3)?)),
            _ => {}
        }
        let (result, ty) = (
            self.call_library(&format!("__ballot_{name}"), &args, &[Type::I32])?[0],
            self.result_element(inst)?,
        );
        one(if ty == Type::Bool {
            self.b.binary_imm(Op::Ne, result, 0)
        } else {
            self.b.resize(Op::ZExt, ty, result)
        })
    }

    fn work_group_broadcast(&mut self, inst: Instruction) -> Outcome {
        let mut is_source = self.b.constant(Type::Bool, 1);
        let (parts, id) = (self.parts(inst, 3)?, self.parts(inst, 4)?);
        for (axis, &wanted) in (0..3).zip(&id) {
            let own = self.work_item(
                if id.len() == 1 {
                    BuiltIn::LocalInvocationIndex
                } else {
                    BuiltIn::LocalInvocationId
                },
                axis,
            )?;
            let wanted = self.b.resize(Op::ZExt, Type::I64, wanted);
            let here = self.b.binary(Op::Eq, own, wanted);
            is_source = self.b.binary(Op::And, is_source, here);
        }
        let is_source = self.b.emit(Op::ZExt, Type::I32, &[is_source]);
        let send = |part: Value| {
            let (bits, ty) = (to_bits(&mut self.b, part), self.b[part].ty);
            let wide = self.b[bits].ty;
            let received = self.call_library(
                &format!("__work_group_broadcast_{}", wide.name()),
                &[bits, is_source],
                &[wide],
            )?[0];
            Ok(from_bits(&mut self.b, received, ty))
        };
        parts.into_iter().map(send).collect::<Result<_>>().map(Some)
    }

    fn group_arithmetic(&mut self, inst: Instruction, op: Spv) -> Outcome {
        let (scope, mode) = (
            if self.is_work_group(inst, 2)? {
                "work_group"
            } else {
                "sub_group"
            },
            inst.word(3)?,
        );
        let cluster = match GroupOperation::from_u32(mode) {
            Some(
                GroupOperation::Reduce
                | GroupOperation::InclusiveScan
                | GroupOperation::ExclusiveScan,
            ) => 0,
            Some(GroupOperation::ClusteredReduce) if scope == "sub_group" => self.cluster(inst)?,
            _ => return Err(inst.malformed("has an unknown group operation")),
        };
        let parts = self.parts(inst, 4)?;
        let on_floats = matches!(
            op,
            Spv::GroupNonUniformFAdd
                | Spv::GroupNonUniformFMul
                | Spv::GroupNonUniformFMin
                | Spv::GroupNonUniformFMax
        );
        if self.b[parts[0]].ty.is_float() != on_floats {
            return Err(inst.malformed("has an operand of the wrong type"));
        }
        parts
            .iter()
            .map(|&part| self.combine(scope, op, mode, part, cluster))
            .collect::<Result<_>>()
            .map(Some)
    }

    /// A narrow type is widened, and the identity that an exclusive scan starts with narrowed again.
    fn combine(
        &mut self,
        scope: &str,
        op: Spv,
        mode: u32,
        value: Value,
        cluster: u32,
    ) -> Result<Value> {
        let (ty, signed) = (
            self.b[value].ty,
            matches!(op, Spv::GroupNonUniformSMin | Spv::GroupNonUniformSMax),
        );
        let value = match ty {
            Type::F16 => self.b.emit(Op::FConvert, Type::F32, &[value]),
            _ if ty.bits() < 32 => self.b.emit(
                if signed { Op::SExt } else { Op::ZExt },
                Type::I32,
                &[value],
            ),
            _ => value,
        };
        let (wide, args) = (
            self.b[value].ty,
            [
                self.int(op as u32),
                self.int(mode),
                value,
                self.int(cluster),
            ],
        );
        let result = self.call_library(&format!("__{scope}_{}", wide.name()), &args, &[wide])?[0];
        Ok(match ty {
            _ if ty == wide => result,
            Type::F16 => self.b.emit(Op::FConvert, ty, &[result]),
            _ => {
                let result = if signed && ty != Type::Bool {
                    clamp(&mut self.b, result, true, ty, true)
                } else {
                    result
                };
                from_bits(&mut self.b, result, ty)
            }
        })
    }
}

/// As an integer of at least a word.
fn to_bits(b: &mut Builder, value: Value) -> Value {
    let ty = b[value].ty;
    let bits = if ty == Type::Bool {
        value
    } else {
        b.bitcast(ty.as_int(), value)
    };
    b.emit(Op::ZExt, ty.as_int().max(Type::I32), &[bits])
}

fn from_bits(b: &mut Builder, bits: Value, ty: Type) -> Value {
    if ty == Type::Bool {
        return b.binary_imm(Op::Ne, bits, 0);
    }
    let bits = b.emit(Op::Trunc, ty.as_int(), &[bits]);
    b.bitcast(ty, bits)
}

/// The `value` of the work-item in `lane`, or else of the first that is active.
pub(super) fn moved(b: &mut Builder, value: Value, lane: Option<Value>) -> Value {
    let (bits, ty) = (to_bits(b, value), b[value].ty);
    let words = b.split(bits, 4);
    let fetch = |word: Value| match lane {
        Some(lane) => b.emit(Op::Group(Group::Shuffle), Type::I32, &[word, lane]),
        None => b.emit(Op::Group(Group::First), Type::I32, &[word]),
    };
    let words: Values = words.into_iter().map(fetch).collect();
    let bits = b.join(b[bits].ty, &words);
    from_bits(b, bits, ty)
}

/// The non-uniform instruction that does the arithmetic of `op`, on numbers.
fn arithmetic(op: Spv) -> Option<Spv> {
    Some(match op {
        Spv::GroupIAdd => Spv::GroupNonUniformIAdd,
        Spv::GroupFAdd => Spv::GroupNonUniformFAdd,
        Spv::GroupSMin => Spv::GroupNonUniformSMin,
        Spv::GroupUMin => Spv::GroupNonUniformUMin,
        Spv::GroupFMin => Spv::GroupNonUniformFMin,
        Spv::GroupSMax => Spv::GroupNonUniformSMax,
        Spv::GroupUMax => Spv::GroupNonUniformUMax,
        Spv::GroupFMax => Spv::GroupNonUniformFMax,
        Spv::GroupNonUniformLogicalAnd => Spv::GroupNonUniformBitwiseAnd,
        Spv::GroupNonUniformLogicalOr => Spv::GroupNonUniformBitwiseOr,
        Spv::GroupNonUniformLogicalXor => Spv::GroupNonUniformBitwiseXor,
        _ if (Spv::GroupNonUniformIAdd..=Spv::GroupNonUniformBitwiseXor).contains(&op) => op,
        _ => return None,
    })
}
