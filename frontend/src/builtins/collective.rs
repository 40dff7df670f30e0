//! The sub-group and work-group functions that are one group instruction each.

use super::signature::Expander;
use super::table::ANY_WIDTH;
use super::{Builtin, ByElement};
use crate::types::Scalar::{self, *};
use rustc_hash::FxHashMap;
use spirv::{Capability, GroupOperation, Op, Scope};
use std::sync::LazyLock;
use tuff_abi::Extension;

#[derive(Clone, Debug)]
pub struct Collective {
    /// By the element of the first operand.
    pub ops: ByElement,
    pub scope: Scope,
    pub mode: Option<GroupOperation>,
    pub capability: Capability,
    /// The first operand is an `int` that SPIR-V takes as a `bool`.
    pub takes_truth: bool,
    /// The same for the result.
    pub gives_truth: bool,
    /// In the tables' notation, with `test` for such an `int`.
    signatures: Vec<String>,
    elements: &'static [Scalar],
    widths: &'static [u8],
}

const ANY: &[Scalar] = &Scalar::ELEMENTS;
const WIDE: &[Scalar] = &[Int, UInt, Long, ULong, Half, Float, Double];
const WIDE_INTEGERS: &[Scalar] = WIDE.split_at(4).0;
const INTEGERS: &[Scalar] = ANY.split_at(8).0;

#[derive(Default)]
struct Table(FxHashMap<String, Collective>);

impl Table {
    fn add(
        &mut self,
        name: &str,
        ops: ByElement,
        capability: Capability,
        signatures: &[&str],
        elements: &'static [Scalar],
    ) -> &mut Collective {
        let words: Vec<&str> = signatures[0].split(' ').collect();
        let collective = Collective {
            ops,
            capability,
            elements,
            scope: if name.starts_with("work_group") {
                Scope::Workgroup
            } else {
                Scope::Subgroup
            },
            mode: None,
            takes_truth: words.get(1) == Some(&"test"),
            gives_truth: words[0] == "test",
            signatures: signatures
                .iter()
                .map(|signature| signature.replace("test", "int"))
                .collect(),
            widths: &[1],
        };
        self.0.entry(name.into()).or_insert(collective)
    }

    fn arithmetic(&mut self) {
        use spirv::Capability::{
            GroupNonUniformArithmetic, GroupNonUniformClustered, GroupUniformArithmeticKHR, Groups,
        };
        use spirv::Op::*;
        let modes = [
            ("reduce", GroupOperation::Reduce),
            ("scan_inclusive", GroupOperation::InclusiveScan),
            ("scan_exclusive", GroupOperation::ExclusiveScan),
        ];
        let uniform = [
            ("add", ByElement::integer_or_float(GroupIAdd, GroupFAdd)),
            (
                "min",
                ByElement {
                    signed: GroupSMin,
                    unsigned: GroupUMin,
                    float: GroupFMin,
                },
            ),
            (
                "max",
                ByElement {
                    signed: GroupSMax,
                    unsigned: GroupUMax,
                    float: GroupFMax,
                },
            ),
        ];
        #[rustfmt::skip]
        let non_uniform = [
            ("add", ByElement::integer_or_float(GroupNonUniformIAdd, GroupNonUniformFAdd), "T T", ANY),
            ("mul", ByElement::integer_or_float(GroupNonUniformIMul, GroupNonUniformFMul), "T T", ANY),
            ("min", ByElement { signed: GroupNonUniformSMin, unsigned: GroupNonUniformUMin, float: GroupNonUniformFMin }, "T T", ANY),
            ("max", ByElement { signed: GroupNonUniformSMax, unsigned: GroupNonUniformUMax, float: GroupNonUniformFMax }, "T T", ANY),
            ("and", ByElement::same(GroupNonUniformBitwiseAnd), "T T", INTEGERS),
            ("or", ByElement::same(GroupNonUniformBitwiseOr), "T T", INTEGERS),
            ("xor", ByElement::same(GroupNonUniformBitwiseXor), "T T", INTEGERS),
            ("logical_and", ByElement::same(GroupNonUniformLogicalAnd), "test test", &[Int]),
            ("logical_or", ByElement::same(GroupNonUniformLogicalOr), "test test", &[Int]),
            ("logical_xor", ByElement::same(GroupNonUniformLogicalXor), "test test", &[Int]),
        ];
        #[rustfmt::skip]
        let work_group = [
            ("mul", ByElement::integer_or_float(GroupIMulKHR, GroupFMulKHR), "T T", WIDE),
            ("and", ByElement::same(GroupBitwiseAndKHR), "T T", WIDE_INTEGERS),
            ("or", ByElement::same(GroupBitwiseOrKHR), "T T", WIDE_INTEGERS),
            ("xor", ByElement::same(GroupBitwiseXorKHR), "T T", WIDE_INTEGERS),
            ("logical_and", ByElement::same(GroupLogicalAndKHR), "test test", &[Int]),
            ("logical_or", ByElement::same(GroupLogicalOrKHR), "test test", &[Int]),
            ("logical_xor", ByElement::same(GroupLogicalXorKHR), "test test", &[Int]),
        ];
        for (kind, mode) in modes {
            for (name, ops, signature, elements) in work_group {
                let name = format!("work_group_{kind}_{name}");
                self.add(
                    &name,
                    ops,
                    GroupUniformArithmeticKHR,
                    &[signature],
                    elements,
                )
                .mode = Some(mode);
            }
            for (name, ops) in uniform {
                self.add(
                    &format!("work_group_{kind}_{name}"),
                    ops,
                    Groups,
                    &["T T"],
                    WIDE,
                )
                .mode = Some(mode);
                self.add(
                    &format!("sub_group_{kind}_{name}"),
                    ops,
                    Groups,
                    &["T T"],
                    ANY,
                )
                .mode = Some(mode);
            }
            for (name, ops, signature, elements) in non_uniform {
                self.add(
                    &format!("sub_group_non_uniform_{kind}_{name}"),
                    ops,
                    GroupNonUniformArithmetic,
                    &[signature],
                    elements,
                )
                .mode = Some(mode);
            }
        }
        for (name, ops, signature, elements) in non_uniform {
            let name = format!("sub_group_clustered_reduce_{name}");
            let signature = format!("{signature} uint");
            self.add(
                &name,
                ops,
                GroupNonUniformClustered,
                &[&signature],
                elements,
            )
            .mode = Some(GroupOperation::ClusteredReduce);
        }
        for (name, (_, mode)) in ["bit_count", "inclusive_scan", "exclusive_scan"]
            .into_iter()
            .zip(modes)
        {
            let ops = ByElement::same(GroupNonUniformBallotBitCount);
            self.add(
                &format!("sub_group_ballot_{name}"),
                ops,
                spirv::Capability::GroupNonUniformBallot,
                &["uint uint4"],
                &[Int],
            )
            .mode = Some(mode);
        }
    }

    #[rustfmt::skip]
    fn others(&mut self) {
        use Capability::{GroupNonUniformBallot as Ballot, GroupNonUniformShuffleRelative as Relative, GroupNonUniformVote as Vote, Groups};
        let shuffle = Capability::GroupNonUniformShuffle;
        let rotate = Capability::GroupNonUniformRotateKHR;
        let one = &[Int][..];
        let broadcasts = ["T T size", "T T size size", "T T size size size"];
        self.add("work_group_broadcast", ByElement::same(Op::GroupBroadcast), Groups, &broadcasts, WIDE);
        for (name, op, capability, signature, elements) in [
            ("work_group_all", Op::GroupAll, Groups, "test test", one),
            ("work_group_any", Op::GroupAny, Groups, "test test", one),
            ("sub_group_all", Op::GroupAll, Groups, "test test", one),
            ("sub_group_any", Op::GroupAny, Groups, "test test", one),
            ("sub_group_broadcast", Op::GroupBroadcast, Groups, "T T uint", ANY),
            ("sub_group_elect", Op::GroupNonUniformElect, Capability::GroupNonUniform, "test", one),
            ("sub_group_non_uniform_all", Op::GroupNonUniformAll, Vote, "test test", one),
            ("sub_group_non_uniform_any", Op::GroupNonUniformAny, Vote, "test test", one),
            ("sub_group_non_uniform_all_equal", Op::GroupNonUniformAllEqual, Vote, "test T", ANY),
            // Before SPIR-V 1.5 a broadcast takes only a constant lane.
            ("sub_group_non_uniform_broadcast", Op::GroupNonUniformShuffle, shuffle, "T T uint", ANY),
            ("sub_group_broadcast_first", Op::GroupNonUniformBroadcastFirst, Ballot, "T T", ANY),
            ("sub_group_ballot", Op::GroupNonUniformBallot, Ballot, "uint4 test", one),
            ("sub_group_inverse_ballot", Op::GroupNonUniformInverseBallot, Ballot, "test uint4", one),
            ("sub_group_ballot_bit_extract", Op::GroupNonUniformBallotBitExtract, Ballot, "test uint4 uint", one),
            ("sub_group_ballot_find_lsb", Op::GroupNonUniformBallotFindLSB, Ballot, "uint uint4", one),
            ("sub_group_ballot_find_msb", Op::GroupNonUniformBallotFindMSB, Ballot, "uint uint4", one),
            ("sub_group_shuffle", Op::GroupNonUniformShuffle, shuffle, "T T uint", ANY),
            ("sub_group_shuffle_xor", Op::GroupNonUniformShuffleXor, shuffle, "T T uint", ANY),
            ("sub_group_shuffle_up", Op::GroupNonUniformShuffleUp, Relative, "T T uint", ANY),
            ("sub_group_shuffle_down", Op::GroupNonUniformShuffleDown, Relative, "T T uint", ANY),
            ("sub_group_rotate", Op::GroupNonUniformRotateKHR, rotate, "T T int", ANY),
            ("sub_group_clustered_rotate", Op::GroupNonUniformRotateKHR, rotate, "T T int uint", ANY),
        ] {
            let added = self.add(name, ByElement::same(op), capability, &[signature], elements);
            if name.ends_with("broadcast") {
                added.widths = ANY_WIDTH;
            }
        }
    }
}

pub fn overloads(name: &str, expander: &mut Expander) {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table::default();
        table.arithmetic();
        table.others();
        table
    });
    let offered = match name.split_once("_group_") {
        Some(("work", _)) => expander.language.has(Extension::WorkGroupCollectives),
        Some(("sub", _)) => expander.language.has(super::table::SUB_GROUPS),
        _ => false,
    };
    if let Some(collective) = offered.then(|| TABLE.0.get(name)).flatten() {
        for signature in &collective.signatures {
            expander.add(
                signature,
                collective.elements,
                collective.widths,
                Builtin::Collective(collective),
            );
        }
    }
}
