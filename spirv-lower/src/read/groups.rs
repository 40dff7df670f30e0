//! Votes, broadcasts, shuffles and ballots in sub-groups and work-groups.
//!
//! The hardware sees only words and wider numbers; see the library's `groups.cl`. Each instruction but
//! Intel's has its scope as operand 2.

use super::reader::{Outcome, Reader, one, several};
use crate::error::{Result, fail};
use crate::module::Instruction;
use spirv::{BuiltIn, Op as Spv, Scope};
use tuff_ir::{Builder, Extent, GlobalData, Group, Input, Lane, Op, Space, Type, Value, Values};

const SCOPE: usize = 2;
/// A ballot has this many words, however small the sub-group.
const BALLOT_WORDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GroupScope {
    SubGroup,
    WorkGroup,
}

impl Reader<'_, '_> {
    pub(super) fn sub_group_size(&self) -> Result<u32> {
        let groups = self.setting.target.hardware.sub_groups;
        let Some((groups, size)) = groups.zip(self.setting.sub_group_size()) else {
            fail!(
                Unsupported,
                "the kernel needs sub-groups, which this device lacks"
            );
        };
        if !groups.offered_sizes().any(|possible| possible == size) {
            fail!(Unsupported, "sub-groups of {size} work-items");
        }
        Ok(size)
    }

    /// The work-item's number in its sub-group.
    pub(super) fn sub_group_local_id(&mut self) -> Result<Value> {
        let size = self.sub_group_size()?;
        let id = self.b.leaf(Op::Input(Input::SubGroupLocalId, 0), Type::I32);
        if self.setting.narrow_sub_groups().is_some() {
            return Ok(self.b.binary_imm(Op::And, id, u64::from(size - 1)));
        }
        self.b[id].zeros |= !u64::from(size - 1);
        Ok(id)
    }

    /// Local memory with eight bytes for each sub-group.
    pub(super) fn exchange(&mut self) -> Value {
        let max_items = self.setting.target.hardware.max_group_size;
        let items = match self.setting.kernel.required_group_size {
            Some(sides) => sides
                .into_iter()
                .fold(1, u32::saturating_mul)
                .clamp(1, max_items),
            None => max_items,
        };
        let sub_groups = items.div_ceil(self.sub_group_size().unwrap_or(items));
        let extent = Extent {
            size: 8 * sub_groups,
            align: 16,
        };
        let global = *self.unit.exchange.get_or_insert_with(|| {
            self.unit.module.globals.push(GlobalData {
                space: Space::Local,
                extent,
                bytes: Vec::new(),
                relocations: Vec::new(),
            })
        });
        self.b.address(Op::Global(global), extent.align)
    }

    pub(super) fn group_scope(&mut self, inst: Instruction) -> Result<GroupScope> {
        let scope = self.scalar(inst, SCOPE)?;
        let number = self.b.as_const(scope);
        match number.and_then(|number| Scope::from_u32(number as u32)) {
            Some(Scope::Workgroup) => Ok(GroupScope::WorkGroup),
            Some(Scope::Subgroup) => Ok(GroupScope::SubGroup),
            _ => Err(inst.malformed("has a scope that is neither a work-group nor a sub-group")),
        }
    }

    /// The cluster size that is operand 5, or the whole sub-group if that is less.
    pub(super) fn cluster_size(&mut self, inst: Instruction) -> Result<u32> {
        let size = self.word(inst, 5)?;
        match self.b.as_const(size) {
            Some(size) if size.is_power_of_two() => Ok((size as u32).min(self.sub_group_size()?)),
            _ => fail!(
                Unsupported,
                "a cluster size that is not a constant power of two"
            ),
        }
    }

    pub(super) fn group(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::GroupAll | Spv::GroupNonUniformAll => {
                let predicate = self.predicate(inst)?;
                one(self.all(inst, predicate)?)
            }
            Spv::GroupAny | Spv::GroupNonUniformAny => {
                let predicate = self.predicate(inst)?;
                let is_false = self.b.not(predicate);
                let all_false = self.all(inst, is_false)?;
                one(self.b.not(all_false))
            }
            Spv::GroupNonUniformElect => {
                let own = self.sub_group_local_id()?;
                let first = self.b.emit(Op::Group(Group::First), Type::I32, &[own]);
                one(self.b.binary(Op::Eq, own, first))
            }
            Spv::GroupNonUniformAllEqual => self.all_equal(inst),
            Spv::GroupBroadcast if self.group_scope(inst)? == GroupScope::WorkGroup => {
                self.work_group_broadcast(inst)
            }
            Spv::GroupNonUniformBroadcastFirst => {
                let parts = self.parts(inst, 3)?;
                several(parts.iter().map(|&part| from_first(&mut self.b, part)))
            }
            Spv::GroupBroadcast
            | Spv::GroupNonUniformBroadcast
            | Spv::GroupNonUniformShuffle
            | Spv::GroupNonUniformShuffleXor
            | Spv::GroupNonUniformShuffleUp
            | Spv::GroupNonUniformShuffleDown
            | Spv::GroupNonUniformRotateKHR => self.shuffle(inst),
            Spv::SubgroupShuffleINTEL | Spv::SubgroupShuffleXorINTEL => {
                let parts = self.parts(inst, 2)?;
                let mut source = self.word(inst, 3)?;
                if inst.op == Spv::SubgroupShuffleXorINTEL {
                    let own = self.sub_group_local_id()?;
                    source = self.b.binary(Op::Xor, own, source);
                }
                self.of_lane(&parts, source).map(Some)
            }
            Spv::SubgroupShuffleDownINTEL | Spv::SubgroupShuffleUpINTEL => self.shuffle_pair(inst),
            Spv::GroupNonUniformBallot => self.ballot(inst),
            Spv::GroupNonUniformInverseBallot => {
                let own = self.sub_group_local_id()?;
                self.ask_ballot(inst, 3, "__ballot_bit", Some(own))
            }
            Spv::GroupNonUniformBallotBitExtract => {
                let index = self.word(inst, 4)?;
                self.ask_ballot(inst, 3, "__ballot_bit", Some(index))
            }
            Spv::GroupNonUniformBallotBitCount => {
                let operation = self.int(inst.word(3)?);
                self.ask_ballot(inst, 4, "__ballot_count", Some(operation))
            }
            Spv::GroupNonUniformBallotFindLSB => self.ask_ballot(inst, 3, "__ballot_lowest", None),
            Spv::GroupNonUniformBallotFindMSB => self.ask_ballot(inst, 3, "__ballot_highest", None),
            _ => Ok(None),
        }
    }

    /// Operand 3, which some producers give as an integer.
    fn predicate(&mut self, inst: Instruction) -> Result<Value> {
        let value = self.scalar(inst, 3)?;
        Ok(match self.b[value].ty {
            Type::Bool => value,
            _ => self.b.binary_imm(Op::Ne, value, 0),
        })
    }

    /// Whether `predicate` holds throughout the instruction's scope.
    fn all(&mut self, inst: Instruction, predicate: Value) -> Result<Value> {
        match self.group_scope(inst)? {
            GroupScope::WorkGroup => self.work_group_all(predicate),
            GroupScope::SubGroup => {
                Ok(self.b.emit(Op::Group(Group::All), Type::Bool, &[predicate]))
            }
        }
    }

    fn all_equal(&mut self, inst: Instruction) -> Outcome {
        let parts = self.parts(inst, 3)?;
        let b = &mut self.b;
        let mut equals_first = b.constant(Type::Bool, 1);
        for mut own in parts {
            if b[own].ty == Type::Bool {
                own = to_bits(b, own);
            }
            let first = from_first(b, own);
            let op = if b[own].ty.is_float() {
                Op::FEq
            } else {
                Op::Eq
            };
            let is_same = b.binary(op, own, first);
            equals_first = b.binary(Op::And, equals_first, is_same);
        }
        one(b.emit(Op::Group(Group::All), Type::Bool, &[equals_first]))
    }

    fn shuffle(&mut self, inst: Instruction) -> Outcome {
        let own = self.sub_group_local_id()?;
        let parts = self.parts(inst, 3)?;
        let given = self.word(inst, 4)?;
        let size = self.sub_group_size()?;
        let cluster = match inst.op {
            Spv::GroupNonUniformRotateKHR if inst.optional(5).is_some() => {
                self.cluster_size(inst)?
            }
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
        // The source wraps round within the cluster, so it is always a lane that exists.
        let within = b.binary_imm(Op::And, source, (cluster - 1).into());
        let start = b.binary_imm(Op::And, own, (size - cluster).into());
        let source = b.binary(Op::Or, start, within);
        self.of_lane(&parts, source).map(Some)
    }

    /// The `parts` of the work-item that the low bits of `source` number.
    fn of_lane(&mut self, parts: &[Value], source: Value) -> Result<Values> {
        let last = self.sub_group_size()? - 1;
        let b = &mut self.b;
        let source = b.binary_imm(Op::And, source, last.into());
        let shuffle =
            |b: &mut Builder, word| b.emit(Op::Group(Group::Shuffle), Type::I32, &[word, source]);
        Ok(parts
            .iter()
            .map(|&part| word_by_word(b, part, shuffle))
            .collect())
    }

    /// The sub-group's first operands and then its second ones make one row. Shuffling down counts on from the
    /// work-item's place among the first, and shuffling up counts back from that among the second.
    fn shuffle_pair(&mut self, inst: Instruction) -> Outcome {
        let size = u64::from(self.sub_group_size()?);
        let own = self.sub_group_local_id()?;
        let delta = self.word(inst, 4)?;
        let source = if inst.op == Spv::SubgroupShuffleDownINTEL {
            self.b.binary(Op::IAdd, own, delta)
        } else {
            let start = self.b.binary_imm(Op::IAdd, own, size);
            self.b.binary(Op::ISub, start, delta)
        };
        let is_first = self.b.binary_imm(Op::ULt, source, size);
        let firsts = self.parts(inst, 2)?;
        let firsts = self.of_lane(&firsts, source)?;
        let seconds = self.parts(inst, 3)?;
        let seconds = self.of_lane(&seconds, source)?;
        let pairs = firsts.into_iter().zip(seconds);
        several(pairs.map(|(first, second)| self.b.select(is_first, first, second)))
    }

    fn ballot(&mut self, inst: Instruction) -> Outcome {
        let predicate = self.predicate(inst)?;
        let used_words = self.sub_group_size()?.div_ceil(u32::BITS) as usize;
        let ty = Type::Vector(Lane::I32, BALLOT_WORDS as u8);
        let ballot = self.b.emit(Op::Group(Group::Ballot), ty, &[predicate]);
        let mut words = Values::from_elem(self.int(0), BALLOT_WORDS);
        for (index, word) in words.iter_mut().enumerate().take(used_words) {
            *word = self.b.extract(Type::I32, ballot, index);
        }
        Ok(Some(words))
    }

    /// Calls `function` on the ballot that is operand `index`, and on `more`.
    fn ask_ballot(
        &mut self,
        inst: Instruction,
        index: usize,
        function: &str,
        more: Option<Value>,
    ) -> Outcome {
        let mut args = self.parts(inst, index)?;
        args.extend(more);
        let answer = self.call_scalar(function, &args, Type::I32)?;
        match self.result_element(inst)? {
            Type::Bool => one(self.b.binary_imm(Op::Ne, answer, 0)),
            ty => one(self.b.resize(Op::ZExt, ty, answer)),
        }
    }

    fn work_group_broadcast(&mut self, inst: Instruction) -> Outcome {
        let parts = self.parts(inst, 3)?;
        let source_id = self.parts(inst, 4)?;
        let own_id = match source_id.len() {
            1 => BuiltIn::LocalInvocationIndex,
            _ => BuiltIn::LocalInvocationId,
        };
        let mut is_source = self.b.constant(Type::Bool, 1);
        for (axis, &wanted) in (0..3).zip(&source_id) {
            let own = self.work_item(own_id, axis)?;
            let wanted = self.b.resize(Op::ZExt, Type::I64, wanted);
            let is_here = self.b.binary(Op::Eq, own, wanted);
            is_source = self.b.binary(Op::And, is_source, is_here);
        }
        let is_source = self.b.emit(Op::ZExt, Type::I32, &[is_source]);
        let mut results = Values::new();
        for part in parts {
            let ty = self.b[part].ty;
            let bits = to_bits(&mut self.b, part);
            let wide = self.b[bits].ty;
            let function = format!("__work_group_broadcast_{}", wide.name());
            let received = self.call_scalar(&function, &[bits, is_source], wide)?;
            results.push(from_bits(&mut self.b, received, ty));
        }
        Ok(Some(results))
    }
}

/// As an integer of at least a word.
fn to_bits(b: &mut Builder, value: Value) -> Value {
    let ty = b[value].ty;
    let bits = match ty {
        Type::Bool => value,
        _ => b.bitcast(ty.as_int(), value),
    };
    b.emit(Op::ZExt, ty.as_int().max(Type::I32), &[bits])
}

pub(super) fn from_bits(b: &mut Builder, bits: Value, ty: Type) -> Value {
    if ty == Type::Bool {
        return b.binary_imm(Op::Ne, bits, 0);
    }
    let bits = b.emit(Op::Trunc, ty.as_int(), &[bits]);
    b.bitcast(ty, bits)
}

/// The `value` of the sub-group's first active work-item.
pub(super) fn from_first(b: &mut Builder, value: Value) -> Value {
    word_by_word(b, value, |b, word| {
        b.emit(Op::Group(Group::First), Type::I32, &[word])
    })
}

/// Moves a value of any type between work-items, given how to move a word.
fn word_by_word(
    b: &mut Builder,
    value: Value,
    fetch: impl Fn(&mut Builder, Value) -> Value,
) -> Value {
    let ty = b[value].ty;
    let bits = to_bits(b, value);
    let mut words = b.split(bits, 4);
    for word in &mut words {
        *word = fetch(b, *word);
    }
    let bits = b.join(b[bits].ty, &words);
    from_bits(b, bits, ty)
}
