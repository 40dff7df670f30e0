//! Private variables and their initialisers. One that never changes is just its value.

use super::Emitter;
use super::builder::{Id, push, storage_class};
use super::place::{Memory, Place};
use crate::tree::{Data, ExprId, ExprKind, Initializer, LocalId};
use crate::types::{Space, Type};
use spirv::{Decoration, Op};

/// Objects up to this size are zeroed by a store for each scalar, so that they can live in registers.
const UNROLLED_BYTES: u64 = 1024;

/// A private array that is only read goes to constant memory if it has more constants than this.
/// Smaller ones are left where the driver can fold them as it unrolls a loop.
const TABLE_VALUES: usize = 64;

impl Emitter<'_> {
    pub(super) fn temporary(&mut self, ty: Type) -> Memory {
        self.private_variable(ty.unqualified(), self.tree.types.alignment(ty))
    }

    fn private_variable(&mut self, ty: Type, alignment: u32) -> Memory {
        let pointer_type = self.pointer_to(ty);
        let id = self.module.id();
        push(
            &mut self.body.locals,
            Op::Variable,
            &[&[pointer_type, id, storage_class(Space::Private)]],
        );
        self.module
            .decorate(id, Decoration::Alignment, &[alignment]);
        Memory::new(id, ty, alignment)
    }

    pub(super) fn local(&mut self, id: LocalId) -> Place {
        self.locals[id.0 as usize].unwrap_or_else(|| {
            let place =
                Place::Memory(self.private_variable(self.tree[id].ty, self.tree[id].alignment));
            *self.locals[id.0 as usize].insert(place)
        })
    }

    /// Gives a variable that is no aggregate its first value.
    pub(super) fn define_local(&mut self, id: LocalId, value: Id) {
        if self.tree[id].needs_memory {
            let place = self.local(id);
            self.store(place, value);
        } else {
            self.locals[id.0 as usize] = Some(Place::Value(value));
        }
    }

    pub(super) fn initialize(&mut self, id: LocalId) {
        let local = &self.tree[id];
        let Some(initializer) = &local.initializer else {
            return;
        };
        if !local.ty.is_aggregate()
            && let Some((_, value)) = initializer.last()
        {
            let value = self.value(*value);
            return self.define_local(id, value);
        }
        if let Some(data) = (!local.needs_memory)
            .then(|| self.table(initializer))
            .flatten()
        {
            let ty = local.ty.within(Space::Constant);
            let own = self.module.id();
            let variable = self.declare(own, ty, local.alignment, Some(&data));
            self.locals[id.0 as usize] = Some(Place::Memory(self.variable_memory(
                variable,
                ty,
                local.alignment,
            )));
            return;
        }
        let Place::Memory(whole) = self.local(id) else {
            return;
        };
        self.zero_uncovered(whole, initializer);
        for &(offset, value) in initializer {
            let ty = self.tree[value].ty;
            if ty.is_aggregate() {
                let source = self.memory(value);
                let target = self.part(whole, offset, ty);
                self.copy(target, source);
            } else {
                let value = self.value(value);
                let target = self.part(whole, offset, ty);
                self.store(Place::Memory(target), value);
            }
        }
    }

    /// The bytes of an initialiser that is a long list of constants.
    fn table(&self, initializer: &Initializer) -> Option<Data> {
        if initializer.len() <= TABLE_VALUES {
            return None;
        }
        let mut data = Data::default();
        for &(offset, value) in initializer {
            let (ExprKind::Constant(bits), Some(scalar)) =
                (self.tree[value].kind, self.tree[value].ty.scalar())
            else {
                return None;
            };
            data.write(offset, &bits.to_le_bytes()[..scalar.bytes() as usize]);
        }
        Some(data)
    }

    fn zero_uncovered(&mut self, whole: Memory, initializer: &Initializer) {
        // The ranges of bytes that get a value, in order and joined.
        let extent =
            |&(offset, value): &(u64, ExprId)| (offset, offset + self.size(self.tree[value].ty));
        let mut covered: Vec<(u64, u64)> = initializer.iter().map(extent).collect();
        covered.sort_unstable();
        covered.dedup_by(|next, last| {
            let joins = next.0 <= last.1;
            last.1 = if joins { last.1.max(next.1) } else { last.1 };
            joins
        });
        let size = self.size(whole.ty);
        if size <= UNROLLED_BYTES {
            self.zero_parts(whole, whole.ty, 0, &covered);
        } else if covered != [(0, size)] {
            let unit = self.unit(whole.ty);
            let first = self.part(whole, 0, unit.into());
            let zero = self.module.constant(unit, 1, 0);
            let count = self.module.size(size / u64::from(unit.bytes()));
            self.fill(first, count, zero);
        }
    }

    fn zero_parts(&mut self, whole: Memory, ty: Type, offset: u64, covered: &[(u64, u64)]) {
        let types = &self.tree.types;
        let size = self.size(ty);
        let before = covered[..covered.partition_point(|&(start, _)| start <= offset)].last();
        if size == 0 || before.is_some_and(|&(_, end)| offset + size <= end) {
            return;
        }
        let element = match (types.as_record(ty), types.element(ty)) {
            (Some(record), _) if !record.is_union => {
                for field in &record.fields {
                    self.zero_parts(whole, field.ty, offset + field.offset, covered);
                }
                return;
            }
            (Some(_), _) => self.unit(ty).into(),
            (_, Some((element, _))) => element,
            _ => {
                let zero = self.constant(0, ty);
                let target = self.part(whole, offset, ty);
                return self.store(Place::Memory(target), zero);
            }
        };
        for at in (offset..offset + size).step_by(self.size(element) as usize) {
            self.zero_parts(whole, element, at, covered);
        }
    }

    /// Stores `value` in `count` neighbouring objects.
    pub(super) fn fill(&mut self, first: Memory, count: Id, value: Id) {
        let counter = Place::Memory(self.temporary(Type::SIZE));
        let zero = self.module.size(0);
        let one = self.module.size(1);
        let test = self.new_block();
        let body = self.new_block();
        let exit = self.new_block();
        self.store(counter, zero);
        self.fall_into(test);
        let index = self.load(counter);
        let more = self.typed(Op::ULessThan, Type::BOOL, &[index, count]);
        self.branch(more, body, exit);
        self.enter(body);
        let pointer_type = self.pointer_to(first.ty);
        let pointer = self.op(
            Op::InBoundsPtrAccessChain,
            pointer_type,
            &[first.pointer, index],
        );
        self.store(
            Place::Memory(Memory::new(
                pointer,
                first.ty,
                first.alignment_after(self.size(first.ty)),
            )),
            value,
        );
        let next = self.typed(Op::IAdd, Type::SIZE, &[index, one]);
        self.store(counter, next);
        self.jump(test);
        self.enter(exit);
    }
}
