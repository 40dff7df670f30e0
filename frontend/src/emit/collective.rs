//! Sub-group and work-group instructions.

use super::Emitter;
use super::builder::Id;
use crate::builtins::Collective;
use crate::tree::ExprId;
use crate::types::{Scalar, Type};
use spirv::{Op, Scope};

impl Emitter<'_> {
    pub(super) fn collective(
        &mut self,
        collective: &Collective,
        arguments: &[ExprId],
        ty: Type,
    ) -> Id {
        self.module.require(collective.capability);
        let element = arguments
            .first()
            .map_or(Scalar::Int, |&first| self.tree[first].ty.element());
        let op = collective.ops.of(element);
        let mut operands = self.values(arguments);
        if collective.takes_truth {
            let zero = self.constant(0, Type::INT);
            operands[0] = self.typed(Op::INotEqual, Type::BOOL, &[operands[0], zero]);
        }
        if collective.scope == Scope::Workgroup && operands.len() > 2 {
            let id = self.typed(
                Op::CompositeConstruct,
                Type::number(Scalar::ULong, operands.len() as u8 - 1),
                &operands[1..],
            );
            operands = [operands[0], id][..].into();
        }
        operands.insert_many(
            0,
            [self.module.word(collective.scope as u32)]
                .into_iter()
                .chain(collective.mode.map(|mode| mode as u32)),
        );
        if collective.gives_truth {
            self.relation(op, &operands, ty)
        } else {
            self.typed(op, ty, &operands)
        }
    }
}
