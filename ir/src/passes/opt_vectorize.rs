//! Joins neighbouring loads, and neighbouring stores, into aligned accesses of up to 16 bytes.
//!
//! Stores move down to the last of their group, and loads up to the first. Why that is legal:
//!
//! - A group lies in one block, and ends at any barrier, atomic, call, image or volatile access.
//! - An access passes another in its address space only if their addresses differ by a constant that
//!   keeps their bytes apart, or if both are loads.
//! - Stores are joined first and loads afterwards, so each moves past accesses that stand still. Were both
//!   planned at once, a store could sink past a load's old place while the load rose past the store's.
//! - A wide store writes only what its members wrote. A wide load may read bytes that nothing asked for,
//!   since memory comes in whole aligned units of 16 bytes.
//! - Private variables come in no such units, so there only accesses that fill 16 bytes are joined.
//!
//! Where a narrow store takes atomic operations, stores that fill a word are joined even if it is not known to be
//! aligned. The shader then tests that.

use crate::analysis::{Cfg, Linear};
use crate::{Access, Builder, Function, Op, Rewrite, Space, Type, Value, Values, rewrite};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// These keep the search linear in blocks with very many accesses.
const OPEN_GROUPS: usize = 32;
const GROUP_SIZE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Load,
    Store,
}

#[derive(Clone, Copy)]
struct Member {
    inst: Value,
    kind: Kind,
    /// Its place in the block.
    position: usize,
    /// The constant part of its address.
    offset: i64,
    ty: Type,
    access: Access,
}

impl Member {
    /// Both must have the same variable part of their addresses. Offsets wrap, as addresses do.
    fn overlaps(&self, other: &Self) -> bool {
        let begins_in =
            |a: &Self, b: &Self| (a.offset.wrapping_sub(b.offset) as u64) < u64::from(b.ty.bytes());
        begins_in(self, other) || begins_in(other, self)
    }
}

/// Accesses of one kind whose addresses differ by constants, and that may be brought together.
struct Group {
    address: Linear,
    members: Vec<Member>,
    /// In a group of loads, the stores that a later load would rise past.
    passed: Vec<Member>,
}

/// One wide access, made where `members[0]` stands.
struct Wide {
    offset: i64,
    bytes: u32,
    members: Vec<Member>,
    /// Its alignment is tested when it runs.
    is_guess: bool,
}

/// What accesses the device has.
#[derive(Clone, Copy)]
pub struct Memory {
    /// Local memory has accesses of every size, not of words alone.
    pub local_views: bool,
    /// The fewest bytes that global memory has a store of.
    pub least_store: u32,
}

impl Memory {
    fn widest(self, space: Space) -> u32 {
        if space == Space::Local && !self.local_views {
            4
        } else {
            16
        }
    }

    fn lacks_store(self, space: Space, ty: Type) -> bool {
        let least = match space {
            Space::Private => 1,
            Space::Local if self.local_views => 1,
            Space::Local => 4,
            _ => self.least_store,
        };
        ty.bytes() < least
    }
}

pub fn run(func: &mut Function, memory: Memory) {
    join(func, Kind::Store, memory);
    join(func, Kind::Load, memory);
}

fn join(func: &mut Function, kind: Kind, memory: Memory) {
    let mut wides = Vec::new();
    for block in Cfg::order(func) {
        for group in groups(func, &func[block].insts, kind) {
            plan(func, &group, memory, &mut wides);
        }
    }
    if wides.is_empty() {
        return;
    }
    let mut plans = FxHashMap::default();
    for wide in &wides {
        plans.extend(wide.members.iter().map(|member| (member.inst, wide)));
    }
    let mut loaded = FxHashMap::default();
    rewrite(func, |b, value| {
        let Some(wide) = plans.get(&value) else {
            return Rewrite::Keep;
        };
        let is_its_place = wide.members[0].inst == value;
        match kind {
            Kind::Load if is_its_place => load(b, wide, &mut loaded),
            Kind::Store if is_its_place && wide.is_guess => store_if_aligned(b, wide),
            Kind::Store if is_its_place => store(b, wide),
            _ => {}
        }
        (loaded.get(&value)).map_or(Rewrite::Remove, |&result| Rewrite::Replace(result))
    });
}

fn groups(func: &Function, insts: &[Value], kind: Kind) -> Vec<Group> {
    let mut open: Vec<Group> = Vec::new();
    let mut closed = Vec::new();
    for (position, &inst) in insts.iter().enumerate() {
        let (own_kind, access) = match func[inst].op {
            Op::Load(access) if !access.volatile => (Kind::Load, access),
            Op::Store(access) if !access.volatile => (Kind::Store, access),
            // An image may share its bytes with a buffer.
            op if op.has_effects() || matches!(op, Op::Image(_)) => {
                closed.extend(open.extract_if(.., |group| group.space() != Space::Constant));
                continue;
            }
            _ => continue,
        };
        if matches!(access.space, Space::Generic | Space::Array(_)) {
            continue;
        }
        let address = Linear::of(func, func[inst].args[0]);
        let member = Member {
            inst,
            kind: own_kind,
            position,
            offset: address.constant as i64,
            ty: func.accessed_type(inst),
            access,
        };
        closed.extend(open.extract_if(.., |group| !group.stays_open(&address, &member)));
        if own_kind != kind || member.ty.is_vector() {
            continue;
        }
        match open.iter_mut().find(|group| group.takes(&address, access)) {
            Some(group) => group.members.push(member),
            None => open.push(Group {
                address,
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

impl Group {
    fn space(&self) -> Space {
        self.members[0].access.space
    }

    fn takes(&self, address: &Linear, access: Access) -> bool {
        let first = self.members[0].access;
        let align = first.align;
        self.address.terms == address.terms && Access { align, ..access } == first
    }

    /// Whether the group can go on past `other`, which comes next in the block and may be its next member.
    fn stays_open(&mut self, address: &Linear, other: &Member) -> bool {
        if self.space() != other.access.space {
            return true;
        }
        if self.members.len() + self.passed.len() >= GROUP_SIZE {
            return false;
        }
        let related = self.address.terms == address.terms;
        let overlaps = |members: &[Member]| members.iter().any(|member| member.overlaps(other));
        match (self.members[0].kind, other.kind) {
            // The stores so far would sink past it.
            (Kind::Store, _) => related && !overlaps(&self.members),
            // If it joined, it would rise past those stores.
            (Kind::Load, Kind::Load) => !(related && overlaps(&self.passed)),
            (Kind::Load, Kind::Store) => {
                self.passed.push(*other);
                related
            }
        }
    }
}

/// Divides a group among the aligned units of memory that it touches.
fn plan(func: &Function, group: &Group, memory: Memory, wides: &mut Vec<Wide>) {
    // The widest alignment that is known, and an offset that has it.
    let mut unit = 1 << group.address.low_zeros(func).min(4);
    let mut anchor = 0;
    for member in &group.members {
        if u32::from(member.access.align) > unit {
            unit = member.access.align.into();
            anchor = member.offset;
        }
    }
    let unit = unit.min(memory.widest(group.space()));
    let Member { kind, ty, .. } = group.members[0];
    if unit < 4 && kind == Kind::Store && memory.lacks_store(group.space(), ty) {
        return guess_words(group, wides);
    }
    let mut units = BTreeMap::<i64, Vec<Member>>::new();
    for member in &group.members {
        let within = member.offset.wrapping_sub(anchor).rem_euclid(unit.into());
        if member.ty.bytes() < unit && within % i64::from(member.ty.bytes()) == 0 {
            let start = member.offset.wrapping_sub(within);
            units.entry(start).or_default().push(*member);
        }
    }
    for (offset, members) in units {
        let wide = Wide {
            offset,
            bytes: unit,
            members,
            is_guess: false,
        };
        if group.space() != Space::Private || wide.is_whole_vector() {
            cover(wide, wides);
        }
    }
}

/// Takes each run of equally wide stores that fills a word.
fn guess_words(group: &Group, wides: &mut Vec<Wide>) {
    let mut members = group.members.clone();
    members.sort_by_key(|member| member.offset);
    let mut rest = &members[..];
    while let Some(first) = rest.first() {
        let bytes = first.ty.bytes();
        let run = &rest[..rest.len().min(4 / bytes.min(4) as usize)];
        let follows = |pair: &[Member]| {
            pair[1].ty.bytes() == bytes
                && pair[1].offset.wrapping_sub(pair[0].offset) == bytes.into()
        };
        if bytes >= 4 || run.len() as u32 * bytes != 4 || !run.windows(2).all(follows) {
            rest = &rest[1..];
            continue;
        }
        let mut members = run.to_vec();
        members.sort_by_key(|member| Reverse(member.position));
        wides.push(Wide {
            offset: first.offset,
            bytes: 4,
            members,
            is_guess: true,
        });
        rest = &rest[run.len()..];
    }
}

/// Takes `wide` if it is worth having and, for stores, has no gaps; otherwise tries its halves.
fn cover(mut wide: Wide, wides: &mut Vec<Wide>) {
    let fills_it = |member: &Member| member.ty.bytes() >= wide.bytes;
    if wide.members.len() < 2 || wide.members.iter().any(fills_it) {
        return;
    }
    let Member { kind, ty, .. } = wide.members[0];
    let half = wide.bytes / 2;
    let (low, high): (Vec<_>, Vec<_>) = (wide.members.iter())
        .partition(|member| member.offset.wrapping_sub(wide.offset) < half.into());
    let same_size = (wide.members.iter()).all(|member| member.ty.bytes() == ty.bytes());
    // No two stores of a group overlap, so their number tells whether there is a gap.
    let complete = kind == Kind::Load || wide.members.len() as u32 * ty.bytes() == wide.bytes;
    if same_size && complete && !low.is_empty() && !high.is_empty() {
        wide.members.sort_by_key(|member| member.position);
        if kind == Kind::Store {
            wide.members.reverse();
        }
        wides.push(wide);
        return;
    }
    for (skip, members) in [(0, low), (half, high)] {
        let part = Wide {
            offset: wide.offset.wrapping_add(skip.into()),
            bytes: half,
            members,
            is_guess: false,
        };
        cover(part, wides);
    }
}

impl Wide {
    /// Whether its members are words, and each of four has one.
    fn is_whole_vector(&self) -> bool {
        let has_word = |index: i64| {
            self.members
                .iter()
                .any(|member| member.offset.wrapping_sub(self.offset) == 4 * index)
        };
        self.bytes == 16
            && self.members.iter().all(|member| member.ty.bytes() == 4)
            && (0..4).all(has_word)
    }

    /// Its lanes have the members' own type if that is a float of a word or more, and are else words.
    fn ty(&self) -> Type {
        let lane = match self.members[0].ty {
            float @ (Type::F32 | Type::F64) => float,
            _ => Type::int(self.bytes.min(4)),
        };
        let ty = lane.vector(self.bytes / lane.bytes());
        ty.expect("at most 16 bytes, in words if there are several lanes")
    }

    fn access(&self) -> Access {
        Access {
            align: self.bytes as u8,
            ..self.members[0].access
        }
    }

    fn address(&self, b: &mut Builder) -> Value {
        let first = self.members[0];
        let address = b[first.inst].args[0];
        b.offset(address, self.offset.wrapping_sub(first.offset) as u64)
    }
}

/// Makes the wide load, and notes in `loaded` what each member reads.
fn load(b: &mut Builder, wide: &Wide, loaded: &mut FxHashMap<Value, Value>) {
    let address = wide.address(b);
    let whole = b.emit(Op::Load(wide.access()), wide.ty(), &[address]);
    let lane_bytes = wide.ty().lane().bytes();
    let lanes: Values = (0..wide.ty().lanes())
        .map(|index| b.lane(whole, index))
        .collect();
    for member in &wide.members {
        let within = member.offset.wrapping_sub(wide.offset) as u32;
        let first = within / lane_bytes;
        let count = member.ty.bytes().div_ceil(lane_bytes);
        let mut pieces = Values::from(&lanes[first as usize..][..count as usize]);
        if member.ty.bytes() < lane_bytes {
            let shifted = b.binary_imm(Op::LShr, pieces[0], (within % lane_bytes * 8).into());
            pieces[0] = b.emit(Op::Trunc, member.ty.as_int(), &[shifted]);
        }
        loaded.insert(member.inst, b.join(member.ty, &pieces));
    }
}

fn store_if_aligned(b: &mut Builder, wide: &Wide) {
    let address = wide.address(b);
    let low_half = b.emit(Op::Trunc, Type::I32, &[address]);
    let excess = b.binary_imm(Op::And, low_half, (wide.bytes - 1).into());
    let is_aligned = b.binary_imm(Op::Eq, excess, 0);
    let whole = |b: &mut Builder| {
        store(b, wide);
        Values::new()
    };
    let one_by_one = |b: &mut Builder| {
        for member in &wide.members {
            b.perform(member.inst, Op::Store(member.access));
        }
        Values::new()
    };
    b.branch(is_aligned, whole, one_by_one);
}

fn store(b: &mut Builder, wide: &Wide) {
    let address = wide.address(b);
    let lane = wide.ty().lane();
    let mut members = wide.members.clone();
    members.sort_by_key(|member| member.offset.wrapping_sub(wide.offset));
    let mut pieces = Vec::new();
    for member in members {
        let stored = b[member.inst].args[1];
        if member.ty == lane {
            pieces.push(stored);
        } else {
            pieces.extend(b.split(stored, lane.bytes()));
        }
    }
    let lanes: Values = pieces
        .chunks(pieces.len() / wide.ty().lanes() as usize)
        .map(|pieces| b.join(lane, pieces))
        .collect();
    let whole = b.compose(&lanes);
    b.emit(Op::Store(wide.access()), Type::Void, &[address, whole]);
}
