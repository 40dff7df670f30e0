//! Puts local memory, and the private variables that are not in registers, into typed arrays.
//!
//! Local memory is one run of bytes. With an explicit layout it has a view for each size of access;
//! otherwise it is words, and narrower stores are atomic, since neighbours may share a word.
//! Private variables whose addresses merge share an array, and all whose addresses escape share one.

use super::{Kernel, LOCAL_TAG, PRIVATE_TAG, replace_leaves};
use crate::error::{Result, fail};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{ArgKind, constant_id};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{
    Access, Atomic, Builder, Extent, Function, Input, Op, Rewrite, Space, Type, Value, Values, rewrite,
};

const MAX_PRIVATE_BYTES: u64 = 1 << 22;
/// Where the addresses of private variables that do not escape begin.
const OWN_BASE: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// The only array of local memory.
    Local,
    /// One of several that alias.
    LocalView,
    /// This many elements, for all functions.
    Private(u32),
    /// This many elements, in one function.
    Function(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Array {
    pub storage: Storage,
    pub ty: Type,
    pub lanes: u8,
}

/// An array with the address of its first element.
#[derive(Clone, Copy)]
struct Home {
    array: u32,
    base: u64,
}

/// Hands out aligned offsets.
#[derive(Default)]
struct Allocator {
    end: u64,
}

impl Allocator {
    fn take(&mut self, extent: Extent) -> u64 {
        let offset = self.end.next_multiple_of(extent.align.into());
        self.end = offset + u64::from(extent.size.max(1));
        offset
    }
}

pub fn arrays(unit: &Unit, kernel: &mut Kernel) -> Result<()> {
    let target = unit.setting.target;
    let (mut local, mut addresses) = (Allocator::default(), FxHashMap::default());
    for op in kernel.leaves() {
        if let Op::Global(global) = op
            && let data = &unit.module.globals[global]
            && data.space == Space::Local
        {
            addresses.entry(op).or_insert_with(|| LOCAL_TAG << 32 | local.take(data.extent));
        }
    }
    if local.end > target.local_memory_bytes.into() {
        fail!(
            Limit,
            "the kernel has {} bytes of local variables and the device {}",
            local.end,
            target.local_memory_bytes
        );
    }
    kernel.shader.local_bytes = local.end as u32;
    let local_args = unit.setting.kernel.args.iter().filter(|arg| arg.kind == ArgKind::Local);
    kernel.shader.local_alignments = local_args.map(|_| tuff_abi::BUFFER_ALIGNMENT).collect();

    let needs_view = |func: &Function| {
        let odd = |value: Value| {
            func[value].op.space() == Some(Space::Local) && accessed(func, value) != (Type::I32, 1)
        };
        func.insts_of(&Cfg::order(func)).any(odd)
    };
    let views = target.explicit_local_layout && kernel.functions.iter().any(needs_view);
    let words = Array { storage: Storage::Private(0), ty: Type::I32, lanes: 1 };
    let own = Allocator { end: OWN_BASE };
    let mut plan = Plan { arrays: vec![words], addresses, views, shared: Allocator::default(), own };
    kernel.functions.iter_mut().for_each(|func| plan.lower(func));

    let private_bytes = plan.shared.end + plan.own.end - OWN_BASE;
    if private_bytes > MAX_PRIVATE_BYTES {
        fail!(
            Limit,
            "the kernel has {private_bytes} bytes of private variables; {MAX_PRIVATE_BYTES} is the most"
        );
    }
    plan.arrays[0].storage = Storage::Private(plan.shared.end.div_ceil(4).max(1) as u32);
    (kernel.arrays, kernel.shader.private_bytes) = (plan.arrays, private_bytes as u32);
    Ok(())
}

/// The integer type and count of the lanes that a memory operation moves.
fn accessed(func: &Function, value: Value) -> (Type, u8) {
    let inst = &func[value];
    let ty = if inst.ty == Type::Void { func[inst.args[inst.args.len() - 1]].ty } else { inst.ty };
    (ty.as_int(), if let Op::Load(access) | Op::Store(access) = inst.op { access.lanes } else { 1 })
}

struct Plan {
    /// The first holds the private variables that escape.
    arrays: Vec<Array>,
    addresses: FxHashMap<Op, u64>,
    views: bool,
    shared: Allocator,
    own: Allocator,
}

impl Plan {
    fn lower(&mut self, func: &mut Function) {
        let homes = self.place_private(func);
        rewrite(func, |b, value| {
            let home = match b[value].op.space() {
                Some(Space::Private) => homes.get(&value).copied().unwrap_or(Home { array: 0, base: 0 }),
                Some(Space::Local) => Home { array: self.local_array(accessed(b, value)), base: 0 },
                _ => return Rewrite::Keep,
            };
            self.access(b, value, home)
        });
        replace_leaves(func, |b, leaf| match leaf {
            Op::Input(Input::LocalArg, index) => {
                let offset =
                    b.leaf(Op::Input(Input::Specialized, constant_id::LOCAL_OFFSETS + index), Type::I32);
                let tag = b.constant(Type::I32, LOCAL_TAG);
                Some(b.emit(Op::Pack, Type::I64, &[offset, tag]))
            }
            _ => self.addresses.get(&leaf).map(|&address| b.constant(Type::I64, address)),
        });
    }

    /// Gives each variable an address, and each access that has an array of its own that array.
    fn place_private(&mut self, func: &Function) -> FxHashMap<Value, Home> {
        let order = Cfg::order(func);
        let origins = Origins::new(func, &order);
        let mut accesses = FxHashMap::<Value, Vec<Value>>::default();
        for value in func.insts_of(&order).filter(|&value| func[value].op.space() == Some(Space::Private)) {
            if let Some(&root) = origins.of(func[value].args[0]).roots.first() {
                accesses.entry(root).or_default().push(value);
            }
        }
        let mut homes = FxHashMap::default();
        for origin in origins.rooted() {
            let shares = origin.opaque || origin.escapes;
            let allocator = if shares { &mut self.shared } else { &mut self.own };
            let mut base = None;
            for op in origin.roots.iter().map(|&root| func[root].op) {
                if let Op::Slot(slot) = op {
                    let offset =
                        allocator.take(Extent { align: func.slots[slot].align.max(8), ..func.slots[slot] });
                    self.addresses.insert(op, PRIVATE_TAG << 32 | offset);
                    base.get_or_insert(offset);
                }
            }
            if let (false, Some(base), Some(accesses)) = (shares, base, accesses.get(&origin.roots[0])) {
                let first = accessed(func, accesses[0]).0;
                let ty = if accesses.iter().all(|&value| accessed(func, value).0 == first) {
                    first
                } else {
                    Type::I32
                };
                let length = (allocator.end - base).div_ceil(ty.bytes().into()) as u32;
                homes.extend(
                    accesses.iter().map(|&value| (value, Home { array: self.arrays.len() as u32, base })),
                );
                self.arrays.push(Array { storage: Storage::Function(length), ty, lanes: 1 });
            }
        }
        homes
    }

    fn local_array(&mut self, (ty, lanes): (Type, u8)) -> u32 {
        let wanted = match self.views {
            true => Array { storage: Storage::LocalView, ty, lanes },
            false => Array { storage: Storage::Local, ty: Type::I32, lanes: 1 },
        };
        let index = self.arrays.iter().position(|&array| array == wanted).unwrap_or(self.arrays.len());
        self.arrays.extend((index == self.arrays.len()).then_some(wanted));
        index as u32
    }

    /// The low half of `address`, divided by `2^shift` and rounded down. Undoing the multiplication
    /// that made an address leaves the index that the programmer wrote.
    fn quotient(&self, b: &mut Builder, address: Value, shift: u32, depth: u32) -> Value {
        let inst = b[address].clone();
        let constant = inst.args.get(1).and_then(|&arg| b.as_const(arg));
        let exact = |index: usize| b[inst.args[index]].zeros.trailing_ones() >= shift;
        let low = |b: &mut Builder, value: Value| b.resize(Op::SExt, Type::I32, value);
        match (inst.op, constant) {
            (op, _) if self.addresses.contains_key(&op) => {
                b.constant(Type::I32, (self.addresses[&op] & u64::from(u32::MAX)) >> shift)
            }
            (Op::PtrAdd | Op::IAdd, _) if depth < 8 && (exact(0) || exact(1)) => {
                let [x, y] = [0, 1].map(|index| self.quotient(b, inst.args[index], shift, depth + 1));
                b.binary(Op::IAdd, x, y)
            }
            (Op::Shl, Some(count @ ..32)) if count < shift.into() => {
                self.quotient(b, inst.args[0], shift - count as u32, depth + 1)
            }
            (Op::Shl, Some(count @ ..32)) => {
                let index = low(b, inst.args[0]);
                b.binary_imm(Op::Shl, index, count - u64::from(shift))
            }
            (Op::IMul, Some(factor)) if factor.trailing_zeros() >= shift => {
                let index = low(b, inst.args[0]);
                b.binary_imm(Op::IMul, index, (factor as i64 >> shift) as u64)
            }
            _ => {
                let bytes = low(b, address);
                b.binary_imm(Op::AShr, bytes, shift.into())
            }
        }
    }

    fn access(&self, b: &mut Builder, value: Value, home: Home) -> Rewrite {
        let (inst, array) = (b[value].clone(), self.arrays[home.array as usize]);
        let shift = (array.ty.bytes() * u32::from(array.lanes)).ilog2();
        let index = self.quotient(b, inst.args[0], shift, 0);
        let index = b.binary_imm(Op::ISub, index, home.base >> shift);
        let (space, local) = (Space::Array(home.array), inst.op.space() == Some(Space::Local));
        let volatile = matches!(inst.op, Op::Load(access) | Op::Store(access) if access.volatile);
        let access = Access { volatile, lanes: array.lanes, ..Access::new(space, 1) };
        let element = Element { access, ty: array.ty, index, address: inst.args[0], local };
        match inst.op {
            Op::Load(_) if array.lanes > 1 => {
                let whole = b.emit(Op::Load(access), array.ty, &[index]);
                let mut lane = |lane: usize| {
                    let bits = b.extract(array.ty, whole, lane);
                    b.bitcast(inst.ty, bits)
                };
                let lanes: Values = (0..array.lanes.into()).map(&mut lane).collect();
                Rewrite::Replace(b.tuple(&lanes))
            }
            Op::Store(_) if array.lanes > 1 => {
                let lanes = inst.args[1..].iter().map(|&lane| b.bitcast(array.ty, lane));
                let args: Values = [index].into_iter().chain(lanes).collect();
                b.emit(Op::Store(access), Type::Void, &args);
                Rewrite::Remove
            }
            Op::Load(_) => Rewrite::Replace(element.load(b, inst.ty)),
            Op::Atomic(..) if local => {
                (b[value].op, b[value].args[0]) = (inst.op.in_space(space), index);
                Rewrite::Keep
            }
            Op::Atomic(op, _) => {
                let old = element.load(b, accessed(b, value).0);
                modify(b, op, old, &inst.args[3..]).into_iter().for_each(|new| element.store(b, new));
                if inst.ty == Type::Void { Rewrite::Remove } else { Rewrite::Replace(old) }
            }
            _ => {
                element.store(b, inst.args[1]);
                Rewrite::Remove
            }
        }
    }
}

/// The array element in which an access begins.
struct Element {
    access: Access,
    ty: Type,
    index: Value,
    address: Value,
    local: bool,
}

impl Element {
    fn load(&self, b: &mut Builder, ty: Type) -> Value {
        let read = |b: &mut Builder, skip: u32| {
            let index = b.binary_imm(Op::IAdd, self.index, skip.into());
            b.emit(Op::Load(self.access), self.ty, &[index])
        };
        let mut pieces: Values =
            (0..ty.bytes().div_ceil(self.ty.bytes())).map(|skip| read(b, skip)).collect();
        if ty.bytes() < self.ty.bytes() {
            let position = self.bit_position(b);
            let shifted = b.binary(Op::LShr, pieces[0], position);
            pieces[0] = b.emit(Op::Trunc, ty.as_int(), &[shifted]);
        }
        b.join(ty, &pieces)
    }

    fn store(&self, b: &mut Builder, value: Value) {
        let pieces = b.split(value, self.ty.bytes());
        let ty = b[pieces[0]].ty;
        if ty == self.ty {
            for (skip, piece) in (0..).zip(pieces) {
                let index = b.binary_imm(Op::IAdd, self.index, skip);
                b.emit(Op::Store(self.access), Type::Void, &[index, piece]);
            }
            return;
        }
        let (position, mask) = (self.bit_position(b), b.constant(self.ty, ty.mask()));
        let (mask, bits) = (b.binary(Op::Shl, mask, position), b.emit(Op::ZExt, self.ty, &pieces));
        let (others, bits) = (b.not(mask), b.binary(Op::Shl, bits, position));
        if self.local {
            let (scope, relaxed) =
                (b.constant(Type::I32, spirv::Scope::Workgroup as u64), b.constant(Type::I32, 0));
            for (op, operand) in [(Atomic::And, others), (Atomic::Or, bits)] {
                b.emit(Op::Atomic(op, self.access.space), self.ty, &[self.index, scope, relaxed, operand]);
            }
        } else {
            let old = self.load(b, self.ty);
            let kept = b.binary(Op::And, old, others);
            let new = b.binary(Op::Or, kept, bits);
            self.store(b, new);
        }
    }

    /// Where in its word a narrower value lies.
    fn bit_position(&self, b: &mut Builder) -> Value {
        let address = b.emit(Op::Trunc, Type::I32, &[self.address]);
        let byte = b.binary_imm(Op::And, address, 3);
        b.binary_imm(Op::Shl, byte, 3)
    }
}

/// What an atomic operation stores, for memory that only one work-item can reach.
fn modify(b: &mut Builder, op: Atomic, old: Value, operands: &[Value]) -> Option<Value> {
    let op = match op {
        Atomic::Load => return None,
        Atomic::Store | Atomic::Exchange => return Some(operands[0]),
        Atomic::CompareExchange => {
            let expected = b.binary(Op::Eq, old, operands[1]);
            return Some(b.select(expected, operands[0], old));
        }
        Atomic::Add => Op::IAdd,
        Atomic::Sub => Op::ISub,
        other => Op::pure_from_name(other.name())?,
    };
    Some(b.binary(op, old, operands[0]))
}
