//! The `__builtin_*` functions that no formula can express.

use super::{Checker, fold};
use crate::builtins::{Builtin, Intrinsic};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar, Space, Type, VECTOR_WIDTHS};

impl Checker<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        name: Symbol,
        given: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        use Intrinsic::*;
        let wanted = match intrinsic {
            Infinity(_) | Line | Column | File | Function => 0,
            IsConstant | Nan(_) => 1,
            ObjectSize => 2,
            Choose | Copy | Fill => 3,
            Shuffle => given.len().max(2),
            Math(..) | Printf => given.len(),
        };
        self.expect_arguments(name, wanted, given.len(), loc)?;
        match intrinsic {
            Infinity(scalar) => self.real(scalar, f64::INFINITY, loc),
            Nan(scalar) => self.real(scalar, f64::NAN, loc),
            IsConstant => Ok(self.constant(self.bits(given[0]).is_some().into(), Type::INT, loc)),
            Choose if self.integer_constant(given[0])? != 0 => Ok(given[1]),
            Choose => Ok(given[2]),
            Math(builtin, scalar) => {
                let ty = Type::from(self.language.nearest_offered(scalar));
                let list = self.pass(given, &vec![ty; given.len()])?;
                let operands = self.tree[list].to_vec();
                self.call_named(builtin, &operands, loc)
            }
            Printf => self.call_named("printf", given, loc),
            ObjectSize => {
                // The size is never known: the greatest that it can be is unbounded, and the least is 0.
                let asks_for_least = self.integer_constant(given[1])? >= 2;
                Ok(self.constant(if asks_for_least { 0 } else { u64::MAX }, Type::SIZE, loc))
            }
            Line => Ok(self.constant(self.cx.sources.position(loc).line.into(), Type::UINT, loc)),
            Column => Ok(self.constant(
                self.cx.sources.position(loc).column as u64 + 1,
                Type::UINT,
                loc,
            )),
            File => {
                let name = self.string(self.cx.sources.position(loc).name.as_bytes().to_vec(), loc);
                self.value(name)
            }
            Function => {
                let name = self.function_name(loc);
                self.value(name)
            }
            Shuffle if given.len() == 2 => self.call_named("shuffle", given, loc),
            Shuffle => self.shuffle_vector(given, loc),
            Copy => {
                let source = self.byte_pointer(given[1], Type::CONST)?;
                self.write_bytes(Builtin::Copy, source, given, loc)
            }
            Fill => self.write_bytes(Builtin::Fill, Scalar::UChar.into(), given, loc),
        }
    }

    /// `__func__`.
    pub fn function_name(&mut self, loc: Loc) -> ExprId {
        let name = self
            .function
            .map_or(sym::EMPTY, |function| self.tree[function].name);
        self.string(self.cx.symbols.bytes(name).to_vec(), loc)
    }

    fn real(&mut self, scalar: Scalar, value: f64, loc: Loc) -> Result<ExprId> {
        let scalar = self.language.nearest_offered(scalar);
        self.require_half(scalar.into(), loc)?;
        Ok(self.constant(fold::from_real(scalar, value), scalar.into(), loc))
    }

    /// `memcpy` or `memset`, whose second parameter has the type `source`.
    fn write_bytes(
        &mut self,
        builtin: Builtin,
        source: Type,
        given: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let target = self.byte_pointer(given[0], 0)?;
        let list = self.pass(given, &[target, source, Type::SIZE])?;
        Ok(self.add(ExprKind::Builtin(builtin, list), target, loc))
    }

    fn call_named(&mut self, name: &str, arguments: &[ExprId], loc: Loc) -> Result<ExprId> {
        let name = self.cx.symbols.intern(name.as_bytes());
        self.call_builtin(name, arguments, loc)
    }

    /// A pointer to `void` in the address space that `pointer` points to.
    fn byte_pointer(&mut self, pointer: ExprId, qualifiers: u8) -> Result<Type> {
        match self.tree.types.pointee(self.ty(pointer)).map(Type::space) {
            Some(space) if space != Space::Constant || qualifiers != 0 => Ok(self
                .tree
                .types
                .pointer(Type::VOID.with(qualifiers).within(space))),
            _ => Err(self.type_error(
                self.loc(pointer),
                "cannot copy or fill memory through",
                self.ty(pointer),
            )),
        }
    }

    fn shuffle_vector(&mut self, given: &[ExprId], loc: Loc) -> Result<ExprId> {
        let count = VECTOR_WIDTHS
            .into_iter()
            .find(|&width| usize::from(width) == given.len() - 2);
        let (Kind::Number(element, lanes @ 2..), Some(count), true) = (
            self.ty(given[0]).kind,
            count,
            self.ty(given[0]) == self.ty(given[1]),
        ) else {
            return self.fail(
                loc,
                "__builtin_shufflevector needs two vectors of one type, and an index for each lane",
            );
        };
        let sources = [given[0], given[1]].map(|vector| self.temporary(vector));
        let mut parts = Vec::new();
        for &index in &given[2..] {
            // -1 leaves the lane undefined.
            let at = self.integer_constant(index)?;
            if !(-1..2 * i128::from(lanes)).contains(&at) {
                return self.fail(
                    self.loc(index),
                    "the index is past the end of the two vectors",
                );
            }
            let at = at.max(0) as u8;
            let lane = self.swizzle(sources[usize::from(at / lanes)].1, &[at % lanes], loc);
            parts.push(self.value(lane)?);
        }
        let ty = Type::number(element, count);
        let list = self.list(&parts);
        let result = self.add(ExprKind::Vector(list), ty, loc);
        Ok(sources.iter().rev().fold(result, |rest, &(store, _)| {
            self.add(ExprKind::Comma(store, rest), ty, loc)
        }))
    }
}
