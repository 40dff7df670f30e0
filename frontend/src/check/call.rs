//! Calls, and the choice among overloads. As in clang, that follows C++'s rules.

use super::{Binding, Checker, Purpose};
use crate::builtins::{self, Builtin, Intrinsic, Overload};
use crate::diagnostics::{Failed, Result};
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{ExprId, ExprKind, FunctionId, List};
use crate::types::{Kind, Scalar, Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::OpenclStd100Op as CLOp;
use std::rc::Rc;

/// All that the choice of an overload asks about an argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Argument {
    ty: Type,
    is_null: bool,
}

type Arguments = SmallVec<[Argument; 4]>;
type Ranks = SmallVec<[Rank; 4]>;

#[derive(Default)]
pub struct Builtins {
    overloads: FxHashMap<Symbol, Rc<[Overload]>>,
    /// Which of a name's overloads these arguments have chosen before.
    chosen: FxHashMap<(Symbol, Arguments), usize>,
}

/// How well an argument fits a parameter, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    AddsQualifier,
    ToGeneric,
    Promotion,
    Conversion,
    /// A null constant, to a pointer that names its address space. It ranks lower so that one overload wins.
    NullToNamed,
    Widening,
    /// C allows these, most with a warning.
    FromVoid,
    DropsQualifier,
    Incompatible,
}

impl Checker<'_> {
    pub fn call(&mut self, name: Symbol, arguments: &mut [ExprId], loc: Loc) -> Result<ExprId> {
        for argument in arguments.iter_mut() {
            *argument = self.value(*argument)?;
        }
        match self.names.get(name) {
            Some(Binding::Function) => match self.functions[&name][..] {
                [only] if !self.tree[only].hints.overloadable => {
                    self.call_function(only, arguments, loc)
                }
                _ => self.call_overloaded(name, arguments, loc),
            },
            Some(Binding::Closure(..)) => {
                let callee = self.identifier(name, loc)?;
                self.call_value(callee, arguments, loc)
            }
            Some(Binding::Broken) => Err(Failed),
            Some(_) => self.fail(
                loc,
                format!("called object {} is not a function", self.quote(name)),
            ),
            None => self.call_builtin(name, arguments, loc),
        }
    }

    pub(super) fn call_function(
        &mut self,
        id: FunctionId,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let function = &self.tree[id];
        let name = function.name;
        let result = function.result;
        let parameters: SmallVec<[Type; 8]> = function
            .parameters
            .iter()
            .map(|parameter| parameter.ty)
            .collect();
        self.expect_arguments(name, parameters.len(), arguments.len(), loc)?;
        if !result.is_void() {
            self.size_of(result, loc)?;
        }
        let list = self.pass(arguments, &parameters)?;
        Ok(self.add(ExprKind::Call(id, list), result.unqualified(), loc))
    }

    pub(super) fn expect_arguments(
        &mut self,
        name: Symbol,
        wanted: usize,
        given: usize,
        loc: Loc,
    ) -> Result<()> {
        if wanted == given {
            return Ok(());
        }
        let amount = if given < wanted { "few" } else { "many" };
        self.fail(
            loc,
            format!(
                "too {amount} arguments to {}: expected {wanted}, have {given}",
                self.quote(name)
            ),
        )
    }

    pub(super) fn pass(&mut self, arguments: &[ExprId], parameters: &[Type]) -> Result<List> {
        let mut values = SmallVec::<[ExprId; 8]>::new();
        for (&argument, &parameter) in arguments.iter().zip(parameters) {
            values.push(self.assignment_conversion(argument, parameter, Purpose::Passing)?);
        }
        Ok(self.list(&values))
    }

    pub(super) fn builtin_overloads(&mut self, name: Symbol) -> Rc<[Overload]> {
        let make = || {
            builtins::overloads(
                &self.cx.symbols.text(name),
                self.language,
                &mut self.tree.types,
            )
            .into()
        };
        self.builtins
            .overloads
            .entry(name)
            .or_insert_with(make)
            .clone()
    }

    fn describe(&self, arguments: &[ExprId]) -> Arguments {
        arguments
            .iter()
            .map(|&argument| Argument {
                ty: self.ty(argument),
                is_null: self.is_null(argument),
            })
            .collect()
    }

    /// The program's own overloads stand beside the built-in ones that they do not repeat.
    fn call_overloaded(&mut self, name: Symbol, arguments: &[ExprId], loc: Loc) -> Result<ExprId> {
        let builtins = self.builtin_overloads(name);
        let functions = &self.functions[&name];
        let types = |&id: &FunctionId| {
            self.tree[id]
                .parameters
                .iter()
                .map(|p| p.ty.unqualified())
                .collect()
        };
        let own: Vec<SmallVec<[Type; 4]>> = functions.iter().map(types).collect();
        let others: Vec<&Overload> = builtins
            .iter()
            .filter(|overload| !own.contains(&overload.parameters))
            .collect();
        let candidates = own
            .iter()
            .chain(others.iter().map(|overload| &overload.parameters));
        let choice = self.choose(
            candidates.map(|parameters| &parameters[..]),
            &self.describe(arguments),
        );
        match choice {
            Ok(index) if index < own.len() => self.call_function(functions[index], arguments, loc),
            Ok(index) => self.call_overload(others[index - own.len()], arguments, loc),
            Err(problem) => Err(self.no_choice(problem, name, arguments, loc)),
        }
    }

    pub(super) fn call_builtin(
        &mut self,
        name: Symbol,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let overloads = self.builtin_overloads(name);
        if overloads.is_empty() {
            return self.call_special(name, arguments, loc);
        }
        let key = (name, self.describe(arguments));
        let index = match self.builtins.chosen.get(&key) {
            Some(&index) => index,
            None => {
                let choice = self.choose(
                    overloads.iter().map(|overload| &overload.parameters[..]),
                    &key.1,
                );
                let index =
                    choice.map_err(|problem| self.no_choice(problem, name, arguments, loc))?;
                self.builtins.chosen.insert(key, index);
                index
            }
        };
        self.call_overload(&overloads[index], arguments, loc)
    }

    fn call_overload(
        &mut self,
        overload: &Overload,
        arguments: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        let list = self.pass(arguments, &overload.parameters)?;
        if let Some(bits) = self.fold_in_formula(overload, list) {
            return Ok(self.constant(bits, overload.result, loc));
        }
        Ok(self.add(
            ExprKind::Builtin(overload.builtin, list),
            overload.result,
            loc,
        ))
    }

    /// The built-ins that no list of overloads describes.
    fn call_special(&mut self, name: Symbol, arguments: &[ExprId], loc: Loc) -> Result<ExprId> {
        let text = self.cx.name(name);
        if text == "printf" {
            return self.printf(arguments, loc);
        }
        if let Some(call) = self.call_polymorphic(name, arguments, loc) {
            return call;
        }
        if let Some(call) = self.call_on_matrices(name, arguments, loc) {
            return call;
        }
        if let Some(intrinsic) = Intrinsic::named(&text) {
            return self.intrinsic(intrinsic, name, arguments, loc);
        }
        let ty = text.strip_prefix("as_").and_then(|ty| match ty {
            "size_t" | "uintptr_t" => Some((Scalar::ULong, 1)),
            "ptrdiff_t" | "intptr_t" => Some((Scalar::Long, 1)),
            _ => builtins::numeric_type(ty),
        });
        match ty {
            Some((Scalar::Half, _)) if !self.language.half => Err(self.undeclared(name, loc)),
            Some((Scalar::Double, _)) if !self.language.double => Err(self.undeclared(name, loc)),
            Some((element, lanes)) => {
                self.expect_arguments(name, 1, arguments.len(), loc)?;
                self.reinterpret(arguments[0], Type::number(element, lanes), loc)
            }
            None => Err(self.undeclared(name, loc)),
        }
    }

    /// A `float` is passed as it is: the host widens it exactly, which a device might not.
    fn printf(&mut self, arguments: &[ExprId], loc: Loc) -> Result<ExprId> {
        let Some((&format, rest)) = arguments.split_first() else {
            return self.fail(loc, "printf needs a format");
        };
        let text = self.tree.types.pointer(
            Type::from(Scalar::Char)
                .with(Type::CONST)
                .within(Space::Constant),
        );
        let mut values = vec![self.assignment_conversion(format, text, Purpose::Passing)?];
        for &argument in rest {
            let ty = self.ty(argument);
            values.push(match ty.kind {
                Kind::Number(Scalar::Half, 1) => self.convert(argument, Scalar::Float.into()),
                Kind::Number(scalar, 1) => self.convert(argument, scalar.promoted().into()),
                Kind::Number(..) | Kind::Pointer(_) => argument,
                _ => {
                    return Err(self.type_error(
                        self.loc(argument),
                        "printf cannot print a value of type",
                        ty,
                    ));
                }
            });
        }
        if values.len() > crate::limits::PARAMETERS {
            return self.fail(
                loc,
                format!(
                    "printf takes at most {} arguments",
                    crate::limits::PARAMETERS
                ),
            );
        }
        let list = self.list(&values);
        Ok(self.add(
            ExprKind::Builtin(Builtin::Std(CLOp::printf), list),
            Type::INT,
            loc,
        ))
    }

    fn no_choice(&mut self, problem: &str, name: Symbol, arguments: &[ExprId], loc: Loc) -> Failed {
        let types: Vec<String> = arguments
            .iter()
            .map(|&argument| self.show(self.ty(argument)))
            .collect();
        self.cx.error(
            loc,
            format!(
                "{problem} {} with arguments ({})",
                self.quote(name),
                types.join(", ")
            ),
        )
    }

    /// The index of the candidate that fits no argument worse than any other does.
    fn choose<'c>(
        &self,
        candidates: impl Iterator<Item = &'c [Type]>,
        arguments: &[Argument],
    ) -> std::result::Result<usize, &'static str> {
        let ranks = |parameters: &[Type]| -> Option<Ranks> {
            arguments
                .iter()
                .zip(parameters)
                .map(|(&argument, &parameter)| self.rank(argument, parameter))
                .collect()
        };
        let mut viable: Vec<(Ranks, usize)> = (candidates.enumerate())
            .filter(|(_, parameters)| parameters.len() == arguments.len())
            .filter_map(|(index, parameters)| Some((ranks(parameters)?, index)))
            .collect();
        // A pointer that would draw a warning outweighs all the other arguments.
        let is_clean =
            |(ranks, _): &(Ranks, usize)| ranks.iter().all(|&rank| rank < Rank::DropsQualifier);
        if viable.iter().any(is_clean) {
            viable.retain(is_clean);
        }
        let (best, index) = viable
            .iter()
            .min()
            .ok_or("no matching function for call to")?;
        let beats = |other: &Ranks| best != other && best.iter().zip(other).all(|(a, b)| a <= b);
        let unique = viable.iter().all(|(other, at)| at == index || beats(other));
        if unique {
            Ok(*index)
        } else {
            Err("ambiguous call to")
        }
    }

    /// Nothing if the argument does not convert.
    fn rank(&self, argument: Argument, to: Type) -> Option<Rank> {
        let Argument { ty: from, is_null } = argument;
        let types = &self.tree.types;
        match (from.kind, to.kind) {
            (a, b) if a == b => Some(Rank::Exact),
            (Kind::Number(small, 1), Kind::Number(Scalar::Int, 1)) if small < Scalar::Int => {
                Some(Rank::Promotion)
            }
            (Kind::Number(Scalar::Float, 1), Kind::Number(Scalar::Double, 1)) => {
                Some(Rank::Promotion)
            }
            (Kind::Number(_, 1) | Kind::Pointer(_), Kind::Number(Scalar::Bool, 1)) => {
                Some(Rank::Conversion)
            }
            (Kind::Number(_, 1), Kind::Number(_, 1)) => Some(Rank::Conversion),
            (Kind::Number(_, 1), Kind::Number(..)) => Some(Rank::Widening),
            (_, Kind::Handle(_)) if is_null => Some(Rank::Conversion),
            (_, Kind::Pointer(_)) if is_null => {
                let is_default = types.pointee(to)?.space() == self.language.default_space();
                Some(if is_default {
                    Rank::Conversion
                } else {
                    Rank::NullToNamed
                })
            }
            (_, Kind::Sampler) if from.is_integer() => Some(Rank::Conversion),
            _ => {
                let from = types.pointee(from)?;
                let to = types.pointee(to)?;
                let compatible = types.compatible(from, to);
                to.space().contains(from.space()).then_some(match () {
                    _ if !compatible && from.is_void() => Rank::FromVoid,
                    _ if !compatible && !to.is_void() => Rank::Incompatible,
                    _ if from.qualifiers & !to.qualifiers != 0 => Rank::DropsQualifier,
                    _ if !compatible => Rank::Conversion,
                    _ if from.space != to.space => Rank::ToGeneric,
                    _ if from.qualifiers != to.qualifiers => Rank::AddsQualifier,
                    _ => Rank::Exact,
                })
            }
        }
    }
}
