//! Joins neighbouring loads, and neighbouring stores, into aligned accesses of up to 16 bytes.
//!
//! Loads move up to the first of their group and stores down to the last, never past an access that
//! might touch the same bytes. A load may read bytes that nothing asked for, since memory comes in
//! whole units of 16 bytes.

use crate::analysis::{Cfg, Linear};
use crate::{Access, Builder, Function, Op, Rewrite, Space, Type, Value, Values, rewrite};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
struct Member {
    inst: Value,
    /// Its place in the block.
    position: usize,
    /// The constant part of its address.
    offset: i64,
    ty: Type,
    access: Access,
}

impl Member {
    fn end(&self) -> i64 {
        self.offset.wrapping_add(self.ty.bytes().into())
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.offset < other.end() && other.offset < self.end()
    }
}

/// Accesses of one kind whose addresses differ by constants, and that may be brought together.
struct Group {
    address: Linear,
    stores: bool,
    members: Vec<Member>,
    /// Accesses of the other kind, at known distances, that later loads would pass.
    passed: Vec<Member>,
}

/// One wide access, made where `members[0]` stands.
struct Wide {
    offset: i64,
    bytes: u32,
    members: Vec<Member>,
}

/// Keeps the search linear in blocks with very many accesses.
const OPEN_GROUPS: usize = 32;
const GROUP_SIZE: usize = 256;

/// Works on global memory, and on local memory if `local`.
pub fn run(func: &mut Function, local: bool) {
    let wanted =
        |space| matches!(space, Space::Global | Space::Constant) || local && space == Space::Local;
    let mut wides = Vec::new();
    for block in Cfg::order(func) {
        for group in groups(func, &func[block].insts, wanted) {
            plan(func, &group, &mut wides);
        }
    }
    let plans: FxHashMap<Value, &Wide> = wides
        .iter()
        .flat_map(|wide| wide.members.iter().map(move |member| (member.inst, wide)))
        .collect();
    let mut loaded = FxHashMap::default();
    rewrite(func, |b, value| match (plans.get(&value), b[value].op) {
        (Some(wide), Op::Load(_)) => {
            if wide.members[0].inst == value {
                load(b, wide, &mut loaded);
            }
            Rewrite::Replace(loaded[&value])
        }
        (Some(wide), _) => {
            if wide.members[0].inst == value {
                store(b, wide);
            }
            Rewrite::Remove
        }
        (None, _) => Rewrite::Keep,
    });
}

fn groups(func: &Function, insts: &[Value], wanted: impl Fn(Space) -> bool) -> Vec<Group> {
    let (mut open, mut closed): (Vec<Group>, _) = (Vec::new(), Vec::new());
    for (position, &inst) in insts.iter().enumerate() {
        let op = func[inst].op;
        let access = match op {
            Op::Load(access) | Op::Store(access) if !access.volatile && access.lanes == 1 => access,
            _ => {
                if op.has_effects() || op.space().is_some() || matches!(op, Op::Image(_)) {
                    closed.extend(
                        open.extract_if(.., |group| {
                            group.members[0].access.space != Space::Constant
                        }),
                    );
                }
                continue;
            }
        };
        if !wanted(access.space) {
            continue;
        }
        let stores = matches!(op, Op::Store(_));
        let address = Linear::of(func, func[inst].args[0]);
        let ty = func[if stores { func[inst].args[1] } else { inst }].ty;
        let member = Member {
            inst,
            position,
            offset: address.constant as i64,
            ty,
            access,
        };
        closed.extend(open.extract_if(.., |group| !admit(group, &address, stores, &member)));
        let joins = |group: &&mut Group| {
            let first = group.members[0].access;
            group.stores == stores
                && group.address.terms == address.terms
                && Access {
                    align: first.align,
                    ..access
                } == first
        };
        match open.iter_mut().find(joins) {
            Some(group) => group.members.push(member),
            None => open.push(Group {
                address,
                stores,
                members: vec![member],
                passed: Vec::new(),
            }),
        }
        if open.len() > OPEN_GROUPS {
            closed.push(open.remove(0));
        }
    }
    closed.extend(open);
    closed
}

/// Whether `group` can stay open across `member`.
fn admit(group: &mut Group, address: &Linear, stores: bool, member: &Member) -> bool {
    if group.members[0].access.space != member.access.space {
        return true;
    }
    let related = group.address.terms == address.terms;
    let clear_of =
        |others: &[Member]| related && !others.iter().any(|other| other.overlaps(member));
    group.members.len() + group.passed.len() < GROUP_SIZE
        && match (group.stores, stores) {
            (true, _) => clear_of(&group.members),
            (false, false) => !related || clear_of(&group.passed),
            (false, true) => {
                group.passed.push(*member);
                related
            }
        }
}

/// Divides a group among the aligned units of memory that it touches.
fn plan(func: &Function, group: &Group, wides: &mut Vec<Wide>) {
    let declared = group
        .members
        .iter()
        .map(|member| (u32::from(member.access.align), member.offset));
    let computed = (1 << group.address.low_zeros(func).min(4), 0);
    let (unit, anchor) = declared.fold(computed, std::cmp::max);
    let mut units = BTreeMap::<i64, Vec<Member>>::new();
    for member in &group.members {
        let within = member.offset.wrapping_sub(anchor).rem_euclid(unit.into());
        if member.ty.bytes() < unit && within % i64::from(member.ty.bytes()) == 0 {
            units
                .entry(member.offset.wrapping_sub(within))
                .or_default()
                .push(*member);
        }
    }
    units.into_iter().for_each(|(offset, members)| {
        cover(
            Wide {
                offset,
                bytes: unit,
                members,
            },
            group.stores,
            wides,
        )
    });
}

/// Takes `wide` if it is worth having and, for stores, has no gaps; otherwise tries its halves.
fn cover(mut wide: Wide, stores: bool, wides: &mut Vec<Wide>) {
    let size = wide.members.first().map_or(0, |member| member.ty.bytes());
    if wide.members.len() < 2
        || wide
            .members
            .iter()
            .any(|member| member.ty.bytes() >= wide.bytes)
    {
        return;
    }
    let bytes = wide.bytes / 2;
    let middle = wide.offset.wrapping_add(bytes.into());
    let (low, high): (Vec<_>, Vec<_>) = wide
        .members
        .iter()
        .partition(|member| member.offset < middle);
    let same_size = wide.members.iter().all(|member| member.ty.bytes() == size);
    let full = !stores || wide.members.len() as u32 * size == wide.bytes;
    if same_size && full && !low.is_empty() && !high.is_empty() {
        wide.members.sort_by_key(|member| {
            if stores {
                !member.position
            } else {
                member.position
            }
        });
        return wides.push(wide);
    }
    cover(
        Wide {
            offset: wide.offset,
            bytes,
            members: low,
        },
        stores,
        wides,
    );
    cover(
        Wide {
            offset: middle,
            bytes,
            members: high,
        },
        stores,
        wides,
    );
}

/// The access and address of `wide`, and the type of its lanes: the members' own if they are floats of
/// a word or more, else words.
fn shape(b: &mut Builder, wide: &Wide) -> (Access, Value, Type) {
    let first = wide.members[0];
    let lane = if matches!(first.ty, Type::F32 | Type::F64) {
        first.ty
    } else {
        Type::int(wide.bytes.min(4))
    };
    let access = Access {
        align: wide.bytes as u8,
        lanes: (wide.bytes / lane.bytes()) as u8,
        ..first.access
    };
    let address = b[first.inst].args[0];
    (
        access,
        b.offset(address, wide.offset.wrapping_sub(first.offset) as u64),
        lane,
    )
}

fn load(b: &mut Builder, wide: &Wide, loaded: &mut FxHashMap<Value, Value>) {
    let (access, address, lane) = shape(b, wide);
    let whole = b.emit(Op::Load(access), lane, &[address]);
    for member in &wide.members {
        let at = member.offset.wrapping_sub(wide.offset) as u32;
        let first = (at / lane.bytes()) as usize;
        let mut lanes: Values = (first..first + member.ty.bytes().div_ceil(lane.bytes()) as usize)
            .map(|index| {
                if access.lanes == 1 {
                    whole
                } else {
                    b.extract(lane, whole, index)
                }
            })
            .collect();
        if member.ty.bytes() < lane.bytes() {
            let shifted = b.binary_imm(Op::LShr, lanes[0], (at % lane.bytes() * 8).into());
            lanes[0] = b.emit(Op::Trunc, member.ty.as_int(), &[shifted]);
        }
        loaded.insert(member.inst, b.join(member.ty, &lanes));
    }
}

fn store(b: &mut Builder, wide: &Wide) {
    let (access, address, lane) = shape(b, wide);
    let mut members = wide.members.clone();
    members.sort_by_key(|member| member.offset);
    let stored = |b: &mut Builder, member: &Member| {
        let value = b[member.inst].args[1];
        if member.ty == lane {
            smallvec::smallvec![value]
        } else {
            b.split(value, lane.bytes())
        }
    };
    let pieces: Vec<Value> = members
        .iter()
        .flat_map(|member| stored(b, member))
        .collect();
    let mut args: Values = smallvec::smallvec![address];
    args.extend(
        pieces
            .chunks(pieces.len() / usize::from(access.lanes))
            .map(|pieces| b.join(lane, pieces)),
    );
    b.emit(Op::Store(access), Type::Void, &args);
}
