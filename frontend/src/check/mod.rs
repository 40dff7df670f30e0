//! The type checker. The parser calls it for each construct, and it builds the typed tree.

mod access;
mod call;
mod closure;
mod constant;
mod convert;
mod flow;
mod fold;
mod formula;
mod function;
mod intrinsic;
mod layout;
mod matrix;
mod operator;
mod polymorphic;
mod scope;
mod variable;

pub use convert::Purpose;
pub use fold::one;
pub use layout::{Member, Packing};
pub use scope::{Binding, Tag};
pub use variable::{Declared, Storage};

use crate::diagnostics::{Context, Failed, Result};
use crate::language::Language;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{Expr, ExprId, ExprKind, FunctionId, GlobalId, Label, List, LocalId, Tree};
use crate::types::Type;
use rustc_hash::FxHashMap;
use scope::Scoped;
use std::fmt::Display;

pub struct Checker<'a> {
    pub cx: &'a mut Context,
    pub language: &'a Language,
    pub tree: Tree,
    pub names: Scoped<Binding>,
    pub tags: Scoped<Tag>,
    /// The function whose body is being read.
    pub function: Option<FunctionId>,
    /// Whether `FP_CONTRACT` is on.
    pub contract: bool,
    /// Whether this is the initialiser of a variable that outlives a call.
    pub in_static_initializer: bool,
    /// The functions of each name, and the variables that have linkage, whatever their scope.
    functions: FxHashMap<Symbol, Vec<FunctionId>>,
    linked: FxHashMap<Symbol, GlobalId>,
    strings: FxHashMap<Vec<u8>, GlobalId>,
    /// The variables in scope whose initialiser no jump can skip so far, oldest first.
    dominating: Vec<LocalId>,
    builtins: call::Builtins,
    formulas: formula::Formulas,
    /// The blocks of `^` whose bodies are being read, outermost first.
    closures: Vec<closure::Open>,
}

impl<'a> Checker<'a> {
    pub fn new(cx: &'a mut Context, language: &'a Language) -> Self {
        let mut checker = Self {
            cx,
            language,
            tree: Tree::default(),
            names: Scoped::default(),
            tags: Scoped::default(),
            function: None,
            contract: true,
            in_static_initializer: false,
            functions: FxHashMap::default(),
            linked: FxHashMap::default(),
            strings: FxHashMap::default(),
            dominating: Vec::new(),
            builtins: call::Builtins::default(),
            formulas: formula::Formulas::default(),
            closures: Vec::new(),
        };
        checker.predeclare();
        checker
    }

    pub fn add(&mut self, kind: ExprKind, ty: Type, loc: Loc) -> ExprId {
        self.tree.exprs.push(Expr {
            kind,
            ty,
            loc,
            lvalue: false,
            parenthesized: false,
            spelled: false,
        });
        ExprId(self.tree.exprs.len() as u32 - 1)
    }

    fn add_place(&mut self, kind: ExprKind, ty: Type, loc: Loc, lvalue: bool) -> ExprId {
        let place = self.add(kind, ty, loc);
        self.tree[place].lvalue = lvalue;
        place
    }

    /// An integer is wrapped to fit `ty`.
    pub fn constant(&mut self, bits: u64, ty: Type, loc: Loc) -> ExprId {
        self.add(
            ExprKind::Constant(ty.scalar().map_or(bits, |scalar| fold::wrap(scalar, bits))),
            ty,
            loc,
        )
    }

    fn list(&mut self, operands: &[ExprId]) -> List {
        let start = self.tree.operands.len() as u32;
        self.tree.operands.extend(operands);
        List {
            start,
            length: operands.len() as u32,
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.tree.labels.push(Default::default());
        Label(self.tree.labels.len() as u32 - 1)
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.tree[expr].ty
    }

    pub fn loc(&self, expr: ExprId) -> Loc {
        self.tree[expr].loc
    }

    pub fn bits(&self, expr: ExprId) -> Option<u64> {
        if let ExprKind::Constant(bits) = self.tree[expr].kind {
            Some(bits)
        } else {
            None
        }
    }

    /// The type's name in quotes.
    pub fn show(&self, ty: Type) -> String {
        format!("'{}'", self.tree.types.name(ty, &self.cx.symbols))
    }

    pub fn quote(&self, name: Symbol) -> String {
        format!("'{}'", self.cx.name(name))
    }

    pub fn fail<T>(&mut self, loc: Loc, message: impl Display) -> Result<T> {
        Err(self.cx.error(loc, message))
    }

    /// An error that ends with a type's name.
    pub fn type_error(&mut self, loc: Loc, message: &str, ty: Type) -> Failed {
        self.cx.error(loc, format!("{message} {}", self.show(ty)))
    }

    pub fn size_of(&mut self, ty: Type, loc: Loc) -> Result<u64> {
        self.tree
            .types
            .size(ty)
            .ok_or_else(|| self.type_error(loc, "invalid use of incomplete type", ty))
    }
}
