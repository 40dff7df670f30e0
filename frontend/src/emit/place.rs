//! Places: finding them, loading and storing them.

use super::Emitter;
use super::builder::{Id, NO_VALUE};
use crate::tree::{ExprId, ExprKind, swizzle_lanes};
use crate::types::{Scalar, Space, Type};
use smallvec::SmallVec;
use spirv::{MemoryAccess, Op};

/// An object. `pointer` points to the memory type of `ty`, in its address space.
#[derive(Clone, Copy)]
pub struct Memory {
    pub pointer: Id,
    pub ty: Type,
    pub alignment: u32,
}

#[derive(Clone, Copy)]
pub enum Place {
    Memory(Memory),
    /// A value that is never changed.
    Value(Id),
    /// These lanes of a vector, packed as in a swizzle, and how many they are.
    Lanes(Memory, u64, u8),
    /// A lane of a vector, at an index that is computed.
    Lane(Memory, Id),
}

impl Memory {
    pub fn new(pointer: Id, ty: Type, alignment: u32) -> Self {
        Self {
            pointer,
            ty,
            alignment,
        }
    }

    /// The alignment of an address that is a multiple of `step` bytes further.
    pub fn alignment_after(self, step: u64) -> u32 {
        1 << (u64::from(self.alignment) | step).trailing_zeros()
    }

    fn access(self) -> [u32; 2] {
        let volatile = if self.ty.has(Type::VOLATILE) {
            MemoryAccess::VOLATILE
        } else {
            MemoryAccess::NONE
        };
        [(MemoryAccess::ALIGNED | volatile).bits(), self.alignment]
    }
}

impl Emitter<'_> {
    pub(super) fn place(&mut self, id: ExprId) -> Place {
        let expr = &self.tree[id];
        if !expr.kind.is_place() && !expr.ty.is_aggregate() {
            return Place::Value(self.value(id));
        }
        if !self.descend(expr.loc) {
            return Place::Value(NO_VALUE);
        }
        let place = match expr.kind {
            ExprKind::Local(local) => self.local(local),
            ExprKind::Literal(local) => {
                self.initialize(local);
                self.local(local)
            }
            ExprKind::Global(global) => {
                let variable = self.variable(global);
                let global = &self.tree[global];
                Place::Memory(self.variable_memory(variable, expr.ty, global.alignment))
            }
            ExprKind::Deref(pointer) => Place::Memory(Memory::new(
                self.value(pointer),
                expr.ty,
                self.tree.types.alignment(expr.ty),
            )),
            ExprKind::Member(whole, offset) => {
                let whole = self.memory(whole);
                Place::Memory(self.part(whole, offset, expr.ty))
            }
            ExprKind::Element(array, index) => Place::Memory(self.element(array, index, expr.ty)),
            ExprKind::Swizzle(vector, lanes) => self.swizzle(vector, lanes, expr.ty),
            ExprKind::Lane(vector, index) => self.lane(vector, index, expr.ty),
            _ => Place::Memory(self.aggregate(id)),
        };
        self.depth -= 1;
        place
    }

    /// The object that holds an aggregate, or whose address is taken.
    pub(super) fn memory(&mut self, id: ExprId) -> Memory {
        match self.place(id) {
            Place::Memory(memory) => memory,
            _ => {
                debug_assert!(
                    self.cx.has_errors(),
                    "only an expression that is too deep has no object"
                );
                Memory::new(NO_VALUE, self.tree[id].ty, 1)
            }
        }
    }

    /// An object that holds the value of a structure expression, which may be a variable itself.
    fn aggregate(&mut self, id: ExprId) -> Memory {
        let expr = &self.tree[id];
        match expr.kind {
            ExprKind::Load(place) => self.memory(place),
            ExprKind::Assign(target, value) => {
                let source = self.memory(value);
                let target = self.memory(target);
                self.copy(target, source);
                target
            }
            ExprKind::Call(function, arguments) => {
                let result = self.temporary(expr.ty);
                self.call(function, &self.tree[arguments], Some(result), expr.loc);
                result
            }
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.memory(second)
            }
            ExprKind::Block(block, Some(value)) => {
                self.statement(&self.tree[block]);
                self.memory(value)
            }
            ExprKind::Choose(test, yes, no) => {
                let result = self.temporary(expr.ty);
                self.either(test, [yes, no], |this, arm| {
                    let source = this.memory(arm);
                    this.copy(result, source);
                    NO_VALUE
                });
                result
            }
            kind => unreachable!("{kind:?} gives no aggregate"),
        }
    }

    pub(super) fn recast(&mut self, pointer: Id, pointee: Type) -> Id {
        let ty = self.pointer_to(pointee);
        self.op(Op::Bitcast, ty, &[pointer])
    }

    pub(super) fn part(&mut self, whole: Memory, offset: u64, ty: Type) -> Memory {
        let ty = ty.inside(whole.ty);
        let mut pointer = whole.pointer;
        if offset != 0 {
            let byte = Type::VOID.inside(whole.ty);
            let bytes = self.pointer_to(byte);
            let start = self.recast(pointer, byte);
            let offset = self.module.size(offset);
            pointer = self.op(Op::InBoundsPtrAccessChain, bytes, &[start, offset]);
        }
        Memory::new(self.recast(pointer, ty), ty, whole.alignment_after(offset))
    }

    fn element(&mut self, array: ExprId, index: ExprId, ty: Type) -> Memory {
        let whole = self.memory(array);
        let size = self.size(ty);
        let ty = ty.inside(whole.ty);
        let step = if let ExprKind::Constant(at) = self.tree[index].kind {
            at.wrapping_mul(size)
        } else {
            size
        };
        let pointer_type = self.pointer_to(ty);
        let index = self.value(index);
        let pointer = if self.size(whole.ty) == 0 {
            let first = self.recast(whole.pointer, ty);
            self.op(Op::InBoundsPtrAccessChain, pointer_type, &[first, index])
        } else {
            self.op(
                Op::InBoundsAccessChain,
                pointer_type,
                &[whole.pointer, index],
            )
        };
        Memory::new(pointer, ty, whole.alignment_after(step))
    }

    fn swizzle(&mut self, vector: ExprId, lanes: u64, ty: Type) -> Place {
        let width = self.tree[vector].ty.lanes();
        match self.place(vector) {
            Place::Memory(memory) => Place::Lanes(memory, lanes, ty.lanes()),
            Place::Lanes(memory, outer, _) => {
                // Only a swizzle with the undefined fourth lane of three is left on another.
                let outer_lane = |lane: u8| {
                    if lane < width {
                        outer >> (4 * lane) & 15
                    } else {
                        15
                    }
                };
                let lanes = swizzle_lanes(lanes, ty.lanes())
                    .enumerate()
                    .map(|(at, lane)| outer_lane(lane) << (4 * at));
                Place::Lanes(memory, lanes.sum(), ty.lanes())
            }
            place => {
                let whole = self.load(place);
                Place::Value(self.pick(whole, width, lanes, ty))
            }
        }
    }

    /// A lane past the vector's end is undefined; the first stands for it.
    fn pick(&mut self, vector: Id, width: u8, lanes: u64, ty: Type) -> Id {
        let count = ty.lanes();
        let ty = self.value_type(ty);
        let mut operands = SmallVec::<[u32; 18]>::from_slice(&[vector; 2][..count.min(2).into()]);
        operands.extend(
            swizzle_lanes(lanes, count).map(|lane| if lane < width { lane.into() } else { 0 }),
        );
        self.op(
            if count == 1 {
                Op::CompositeExtract
            } else {
                Op::VectorShuffle
            },
            ty,
            &operands,
        )
    }

    fn lane(&mut self, vector: ExprId, index: ExprId, ty: Type) -> Place {
        let place = self.place(vector);
        let index = self.value(index);
        match place {
            Place::Memory(memory) => Place::Lane(memory, index),
            Place::Lanes(memory, lanes, count) => {
                let lanes: Vec<Id> = swizzle_lanes(lanes, count)
                    .map(|lane| self.module.word(lane.into()))
                    .collect();
                let word = self.value_type(Type::UINT);
                let words = self.module.number(Scalar::UInt, count);
                let table = self
                    .module
                    .intern(Op::ConstantComposite, Some(words), &lanes);
                Place::Lane(
                    memory,
                    self.op(Op::VectorExtractDynamic, word, &[table, index]),
                )
            }
            _ => {
                let ty = self.value_type(ty);
                let whole = self.load(place);
                Place::Value(self.op(Op::VectorExtractDynamic, ty, &[whole, index]))
            }
        }
    }

    fn lane_memory(&mut self, vector: Memory, lane: u8) -> Memory {
        let ty = element_of(vector.ty).inside(vector.ty);
        let pointer_type = self.pointer_to(ty);
        let index = self.module.word(lane.into());
        let pointer = self.op(
            Op::InBoundsAccessChain,
            pointer_type,
            &[vector.pointer, index],
        );
        Memory::new(
            pointer,
            ty,
            vector.alignment_after(u64::from(lane) * self.size(ty)),
        )
    }

    pub(super) fn load(&mut self, place: Place) -> Id {
        match place {
            Place::Value(value) => value,
            Place::Memory(memory) => {
                let [mask, alignment] = memory.access();
                let truth = memory.ty.kind == Type::BOOL.kind;
                let ty = if truth {
                    self.memory_type(memory.ty)
                } else {
                    self.value_type(memory.ty)
                };
                let value = self.op(Op::Load, ty, &[memory.pointer, mask, alignment]);
                if !truth {
                    return value;
                }
                let ty = self.value_type(Type::BOOL);
                let zero = self.module.constant(Scalar::UChar, 1, 0);
                self.op(Op::INotEqual, ty, &[value, zero])
            }
            Place::Lanes(memory, lane, 1) if lane < memory.ty.lanes().into() => {
                let lane = self.lane_memory(memory, lane as u8);
                self.load(Place::Memory(lane))
            }
            Place::Lanes(memory, lanes, count) => {
                let whole = self.load(Place::Memory(memory));
                self.pick(
                    whole,
                    memory.ty.lanes(),
                    lanes,
                    Type::number(memory.ty.element(), count),
                )
            }
            Place::Lane(memory, index) => {
                let ty = self.value_type(element_of(memory.ty));
                let whole = self.load(Place::Memory(memory));
                self.op(Op::VectorExtractDynamic, ty, &[whole, index])
            }
        }
    }

    /// Only the lanes that are named are written: other work-items may own the rest.
    pub(super) fn store(&mut self, place: Place, value: Id) {
        match place {
            Place::Value(_) => {
                debug_assert!(self.cx.has_errors(), "an assigned variable has memory")
            }
            Place::Memory(memory) => {
                let truth = memory.ty.kind == Type::BOOL.kind;
                let value = if truth {
                    self.convert(value, Type::BOOL, Scalar::UChar.into())
                } else {
                    value
                };
                let [mask, alignment] = memory.access();
                self.effect(Op::Store, &[memory.pointer, value, mask, alignment]);
            }
            Place::Lanes(memory, lanes, count) => {
                let element = self.value_type(element_of(memory.ty));
                for (at, lane) in (0..)
                    .zip(swizzle_lanes(lanes, count))
                    .filter(|&(_, lane)| lane < memory.ty.lanes())
                {
                    let part = if count == 1 {
                        value
                    } else {
                        self.op(Op::CompositeExtract, element, &[value, at])
                    };
                    let target = self.lane_memory(memory, lane);
                    self.store(Place::Memory(target), part);
                }
            }
            Place::Lane(memory, index) if memory.ty.space() == Space::Private => {
                let ty = self.value_type(memory.ty);
                let whole = self.load(Place::Memory(memory));
                let changed = self.op(Op::VectorInsertDynamic, ty, &[whole, value, index]);
                self.store(Place::Memory(memory), changed);
            }
            Place::Lane(memory, index) => {
                let ty = element_of(memory.ty).inside(memory.ty);
                let pointer_type = self.pointer_to(ty);
                let pointer = self.op(
                    Op::InBoundsAccessChain,
                    pointer_type,
                    &[memory.pointer, index],
                );
                self.store(
                    Place::Memory(Memory::new(
                        pointer,
                        ty,
                        memory.alignment_after(self.size(ty)),
                    )),
                    value,
                );
            }
        }
    }

    pub(super) fn copy(&mut self, target: Memory, source: Memory) {
        let bytes = self.size(target.ty);
        if bytes != 0 {
            let both = Memory::new(
                0,
                target.ty.with(source.ty.qualifiers),
                target.alignment.min(source.alignment),
            );
            let [mask, alignment] = both.access();
            let size = self.module.size(bytes);
            self.effect(
                Op::CopyMemorySized,
                &[target.pointer, source.pointer, size, mask, alignment],
            );
        }
    }
}

fn element_of(vector: Type) -> Type {
    vector.element().into()
}
