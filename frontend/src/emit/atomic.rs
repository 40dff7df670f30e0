//! Atomics, fences and barriers.

use super::Emitter;
use super::builder::{Id, NO_VALUE};
use super::place::{Memory, Place};
use crate::builtins::Builtin;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar, Space, Type};
use smallvec::SmallVec;
use spirv::{Capability, MemorySemantics as Semantics, Op, Scope};

/// What each value of an OpenCL C enumeration is in SPIR-V. The first also serves for any other value.
type Translation = [(u64, u32)];

const ORDERS: &Translation = &[
    (0, Semantics::empty().bits()),
    (2, Semantics::ACQUIRE.bits()),
    (3, Semantics::RELEASE.bits()),
    (4, Semantics::ACQUIRE_RELEASE.bits()),
    (5, Semantics::SEQUENTIALLY_CONSISTENT.bits()),
];

const SCOPES: &Translation = &[
    (2, Scope::Device as u32),
    (0, Scope::Invocation as u32),
    (1, Scope::Workgroup as u32),
    (3, Scope::CrossDevice as u32),
    (4, Scope::Subgroup as u32),
];

/// The memory that each combination of `CLK_*_MEM_FENCE` names.
const FENCES: &Translation = &[
    (0, 0),
    (1, LOCAL),
    (2, GLOBAL),
    (3, LOCAL | GLOBAL),
    (4, IMAGE),
    (5, LOCAL | IMAGE),
    (6, GLOBAL | IMAGE),
    (7, LOCAL | GLOBAL | IMAGE),
];
const LOCAL: u32 = Semantics::WORKGROUP_MEMORY.bits();
const GLOBAL: u32 = Semantics::CROSS_WORKGROUP_MEMORY.bits();
const IMAGE: u32 = Semantics::IMAGE_MEMORY.bits();

impl Emitter<'_> {
    /// Translates an operand, adding `extra` bits. It is a constant if the operand is.
    fn translate(&mut self, operand: ExprId, table: &Translation, extra: u32) -> Id {
        if let ExprKind::Constant(bits) = self.tree[operand].kind {
            return self.module.word(
                table
                    .iter()
                    .find(|(from, _)| *from == bits)
                    .unwrap_or(&table[0])
                    .1
                    | extra,
            );
        }
        let value = self.value(operand);
        table[1..].iter().fold(
            self.module.word(table[0].1 | extra),
            |otherwise, &(from, to)| {
                let [from, to] = [from as u32, to | extra].map(|word| self.module.word(word));
                let matches = self.typed(Op::IEqual, Type::BOOL, &[value, from]);
                self.typed(Op::Select, Type::UINT, &[matches, to, otherwise])
            },
        )
    }

    fn scope(&mut self, operand: Option<&ExprId>, default: Scope) -> Id {
        match operand {
            Some(&operand) => self.translate(operand, SCOPES, 0),
            None => self.module.word(default as u32),
        }
    }

    /// An atomic that is not relaxed orders all of global and local memory.
    fn order(&mut self, operand: Option<&ExprId>) -> Id {
        match operand {
            Some(&operand) if matches!(self.tree[operand].kind, ExprKind::Constant(0)) => {
                self.module.word(0)
            }
            Some(&operand) => self.translate(operand, ORDERS, LOCAL | GLOBAL),
            None => self
                .module
                .word(Semantics::SEQUENTIALLY_CONSISTENT.bits() | LOCAL | GLOBAL),
        }
    }

    pub(super) fn fence(&mut self, builtin: Builtin, arguments: &[ExprId]) -> Id {
        let (semantics, scope) = match (
            builtin,
            arguments.get(1).map(|&order| self.tree[order].kind),
        ) {
            (Builtin::Fence(order), _) => {
                (self.translate(arguments[0], FENCES, order.bits()), None)
            }
            (Builtin::Barrier(_), _) => (
                self.translate(arguments[0], FENCES, Semantics::ACQUIRE_RELEASE.bits()),
                arguments.get(1),
            ),
            (_, Some(ExprKind::Constant(bits))) => {
                let order = ORDERS
                    .iter()
                    .find(|(from, _)| *from == bits)
                    .map_or(0, |(_, order)| *order);
                (
                    self.translate(arguments[0], FENCES, order),
                    arguments.get(2),
                )
            }
            _ => {
                let parts = [
                    self.translate(arguments[0], FENCES, 0),
                    self.translate(arguments[1], ORDERS, 0),
                ];
                (
                    self.typed(Op::BitwiseOr, Type::UINT, &parts),
                    arguments.get(2),
                )
            }
        };
        let execution = if let Builtin::Barrier(scope) = builtin {
            scope
        } else {
            Scope::Workgroup
        };
        let scope = self.scope(scope, execution);
        let group = self.module.word(execution as u32);
        match builtin {
            Builtin::Barrier(_) => self.effect(Op::ControlBarrier, &[group, scope, semantics]),
            _ => self.effect(Op::MemoryBarrier, &[scope, semantics]),
        }
        NO_VALUE
    }

    /// The pointer to an atomic object, and the object's type.
    fn object(&mut self, pointer: ExprId) -> (Id, Type) {
        let ty = self
            .tree
            .types
            .pointee(self.tree[pointer].ty)
            .unwrap_or(Type::VOID);
        if ty.element().bytes() == 8 {
            self.module.require(Capability::Int64Atomics);
        }
        (self.value(pointer), ty)
    }

    pub(super) fn atomic(
        &mut self,
        [signed, unsigned]: [Op; 2],
        negates: bool,
        arguments: &[ExprId],
        ty: Type,
    ) -> Id {
        let (pointer, object) = self.object(arguments[0]);
        let op = if object.element().is_signed() {
            signed
        } else {
            unsigned
        };
        let count = match op {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => 0,
            Op::AtomicCompareExchange => 2,
            _ => 1,
        };
        let mut values = self.values(&arguments[1..][..count]);
        let ordering = &arguments[1 + count..];
        if negates {
            values[0] = self.typed(Op::FNegate, ty, &values);
        }
        if let Some(capability) = float_capability(op, object.element()) {
            self.module.require(capability);
        }
        let (semantics, scope) = match object.kind {
            Kind::Atomic(_) => (
                self.order(ordering.first()),
                self.scope(ordering.get(1), Scope::Device),
            ),
            _ if object.space() == Space::Local => {
                (self.module.word(0), self.scope(None, Scope::Workgroup))
            }
            _ => (self.module.word(0), self.scope(None, Scope::Device)),
        };
        let mut operands = SmallVec::<[Id; 8]>::from_slice(&[pointer, scope, semantics]);
        // A comparing exchange has an order for failure too, and takes the new value before the expected one.
        if op == Op::AtomicCompareExchange {
            operands.push(semantics);
        }
        operands.extend(values.into_iter().rev());
        if op == Op::AtomicStore {
            self.effect(op, &operands);
            return NO_VALUE;
        }
        self.typed(op, ty, &operands)
    }

    /// C11's form, which compares bits and on failure writes what it found to `*expected`.
    pub(super) fn compare_exchange(&mut self, arguments: &[ExprId]) -> Id {
        let (mut pointer, object) = self.object(arguments[0]);
        let number = Type::from(object.element());
        let bits = Type::from(Scalar::unsigned(object.element()));
        let expected_type = self
            .tree
            .types
            .pointee(self.tree[arguments[1]].ty)
            .unwrap_or(number);
        let expected = Place::Memory(Memory::new(
            self.value(arguments[1]),
            expected_type,
            object.element().bytes(),
        ));
        let desired = self.value(arguments[2]);
        let success = self.order(arguments.get(3));
        let failure = self.order(arguments.get(4));
        let scope = self.scope(arguments.get(5), Scope::Device);
        let wanted = self.load(expected);
        if object.element().is_float() {
            pointer = self.recast(pointer, bits.inside(object));
        }
        let [desired, wanted] =
            [desired, wanted].map(|value| self.reinterpret(value, number, bits));
        let found = self.typed(
            Op::AtomicCompareExchange,
            bits,
            &[pointer, scope, success, failure, desired, wanted],
        );
        let equal = self.typed(Op::IEqual, Type::BOOL, &[found, wanted]);
        let report = self.new_block();
        let exit = self.new_block();
        self.branch(equal, exit, report);
        self.enter(report);
        let found = self.reinterpret(found, bits, number);
        self.store(expected, found);
        self.fall_into(exit);
        equal
    }

    /// `atomic_init`, and the functions on flags.
    pub(super) fn set_atomic(&mut self, builtin: Builtin, arguments: &[ExprId]) -> Id {
        let (pointer, object) = self.object(arguments[0]);
        if let Builtin::AtomicInit = builtin {
            let value = self.value(arguments[1]);
            self.store(
                Place::Memory(Memory::new(pointer, object, object.element().bytes())),
                value,
            );
            return NO_VALUE;
        }
        let semantics = self.order(arguments.get(1));
        let scope = self.scope(arguments.get(2), Scope::Device);
        if let Builtin::FlagClear = builtin {
            self.effect(Op::AtomicFlagClear, &[pointer, scope, semantics]);
            return NO_VALUE;
        }
        self.typed(
            Op::AtomicFlagTestAndSet,
            Type::BOOL,
            &[pointer, scope, semantics],
        )
    }
}

fn float_capability(op: Op, element: Scalar) -> Option<Capability> {
    let is_min_or_max = matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
    Some(match element {
        _ if !is_min_or_max && op != Op::AtomicFAddEXT => return None,
        Scalar::Half if is_min_or_max => Capability::AtomicFloat16MinMaxEXT,
        Scalar::Float if is_min_or_max => Capability::AtomicFloat32MinMaxEXT,
        _ if is_min_or_max => Capability::AtomicFloat64MinMaxEXT,
        Scalar::Half => Capability::AtomicFloat16AddEXT,
        Scalar::Float => Capability::AtomicFloat32AddEXT,
        _ => Capability::AtomicFloat64AddEXT,
    })
}
