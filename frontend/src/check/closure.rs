//! Blocks of `^`. OpenCL C lets none be assigned, passed or chosen, so each use knows its function.
//!
//! That function takes first a pointer to a copy of the variables that it captures.

use super::{Binding, Checker, Declared, Storage};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::{
    Body, ExprId, ExprKind, Function, FunctionId, Hints, Linkage, LocalId, Parameter, Spelling,
    Stmt,
};
use crate::types::{Scalar, Space, Type};

/// That of `long16`, and so enough for any capture.
const GREATEST_ALIGNMENT: u32 = 128;

/// A block whose body is being read.
pub struct Open {
    outer: Option<FunctionId>,
    /// The parameter that points to the captures. Variables with lower numbers are outside.
    pointer: LocalId,
    /// Each with its offset.
    captures: Vec<(LocalId, u64)>,
    size: u64,
    alignment: u32,
    /// The result's type is still to be taken from a `return`.
    infers: bool,
}

impl Checker<'_> {
    pub(super) fn captures_pointer(&mut self) -> Type {
        self.tree
            .types
            .pointer(Type::from(Scalar::UChar).within(Space::Generic))
    }

    /// Declares the parameters in the current scope, and gives their variables.
    pub fn begin_closure(
        &mut self,
        result: Option<Type>,
        mut parameters: Vec<Parameter>,
        loc: Loc,
    ) -> Result<Vec<LocalId>> {
        parameters.insert(
            0,
            Parameter {
                name: sym::EMPTY,
                loc,
                ty: self.captures_pointer(),
                spelling: Spelling::Plain,
            },
        );
        let function = Function {
            name: sym::EMPTY,
            loc,
            result: result.unwrap_or(Type::VOID),
            parameters,
            linkage: Linkage::Internal,
            inline_only: false,
            is_kernel: false,
            hints: Hints::default(),
            body: None,
            builtin: None,
        };
        self.check_signature(&function)?;
        let id = FunctionId(self.tree.functions.len() as u32);
        let outer = self.function;
        self.tree.functions.push(function);
        let variables = self.begin_function(id);
        self.closures.push(Open {
            outer,
            pointer: variables[0],
            captures: Vec::new(),
            size: 0,
            alignment: 8,
            infers: result.is_none(),
        });
        Ok(variables)
    }

    /// The type that the current function returns, given that of a `return` in it.
    pub fn result_type(&mut self, returned: Type) -> Type {
        let Some(function) = self.function else {
            return Type::VOID;
        };
        if self
            .closures
            .last_mut()
            .is_some_and(|open| std::mem::take(&mut open.infers))
            && !returned.is_unstorable()
        {
            self.tree[function].result = returned.unqualified();
        }
        self.tree[function].result
    }

    pub fn end_closure(
        &mut self,
        variables: Vec<LocalId>,
        body: Result<Stmt>,
        loc: Loc,
    ) -> Result<ExprId> {
        let open = self.closures.pop().expect("one has begun");
        let function =
            std::mem::replace(&mut self.function, open.outer).expect("it is the current function");
        self.tree[function].body = Some(Body {
            parameters: variables,
            statement: body?,
        });
        if open.captures.is_empty() {
            return Ok(self.closure(function, None, loc));
        }
        let ty = self
            .tree
            .types
            .array(Scalar::ULong.into(), Some(open.size.div_ceil(8)));
        self.check_object_size(ty, loc)?;
        let mut copy = |&(id, offset): &(LocalId, u64)| {
            let place = self.local_place(id, loc);
            (
                offset,
                self.add(ExprKind::Load(place), self.tree[id].ty.unqualified(), loc),
            )
        };
        let initializer = open.captures.iter().map(&mut copy).collect();
        let id = self.new_local(Declared {
            name: sym::EMPTY,
            loc,
            ty,
            storage: Storage::None,
            aligned: Some(open.alignment),
        });
        self.tree[id].initializer = Some(initializer);
        self.tree[id].needs_memory = true;
        let place = self.add_place(ExprKind::Literal(id), self.tree[id].ty, loc, true);
        Ok(self.closure(function, Some(place), loc))
    }

    pub(super) fn closure(
        &mut self,
        function: FunctionId,
        captures: Option<ExprId>,
        loc: Loc,
    ) -> ExprId {
        let Function {
            result, parameters, ..
        } = &self.tree[function];
        let result = *result;
        let parameters = parameters[1..]
            .iter()
            .map(|parameter| parameter.ty)
            .collect();
        let ty = self.tree.types.closure(result, parameters);
        self.add(ExprKind::Closure(function, captures), ty, loc)
    }

    /// A variable, or the current block's copy of it.
    pub(super) fn local_place(&mut self, id: LocalId, loc: Loc) -> ExprId {
        let ty = self.tree[id].ty;
        let alignment = self.tree[id].alignment;
        let constant = self.tree[id].constant;
        let Some(open) = self.closures.last_mut().filter(|open| id < open.pointer) else {
            return self.add_place(ExprKind::Local(id), ty, loc, true);
        };
        if let Some(bits) = constant.filter(|_| ty.scalar().is_none()) {
            return self.add(ExprKind::Constant(bits), ty.unqualified(), loc);
        }
        let offset = match open.captures.iter().find(|(captured, _)| *captured == id) {
            Some(&(_, offset)) => offset,
            None => {
                let offset = open.size.next_multiple_of(alignment.into());
                open.size = offset + self.tree.types.size(ty).unwrap_or(0);
                open.alignment = open.alignment.max(alignment);
                open.captures.push((id, offset));
                offset
            }
        };
        let pointer = open.pointer;
        let bytes = self.captures_pointer();
        let variable = self.add_place(ExprKind::Local(pointer), self.tree[pointer].ty, loc, true);
        let start = self.add(ExprKind::Load(variable), bytes, loc);
        let offset = self.constant(offset, Type::LONG, loc);
        let address = self.add(ExprKind::Offset(start, offset), bytes, loc);
        let copy = ty.with(Type::CONST).within(Space::Generic);
        let typed = self.tree.types.pointer(copy);
        let address = self.convert(address, typed);
        self.add_place(ExprKind::Deref(address), copy, loc, true)
    }

    /// A variable of a block's type keeps its own copy of the captures.
    pub fn bind_closure(
        &mut self,
        name: Symbol,
        ty: Type,
        value: ExprId,
        loc: Loc,
    ) -> Result<Option<Stmt>> {
        let (true, ExprKind::Closure(function, captures)) = (
            self.tree.types.compatible(ty, self.ty(value)),
            self.tree[value].kind,
        ) else {
            let to = self.show(ty);
            let from = self.show(self.ty(value));
            return self.fail(
                loc,
                format!(
                    "initializing {to} with {from} is not possible: it needs a block of its type"
                ),
            );
        };
        let mut keep = |place: ExprId| {
            let ty = self.ty(place).unqualified();
            let id = self.new_local(Declared {
                name,
                loc,
                ty,
                storage: Storage::None,
                aligned: Some(GREATEST_ALIGNMENT),
            });
            let contents = self.add(ExprKind::Load(place), ty, loc);
            self.tree[id].initializer = Some(vec![(0, contents)]);
            self.tree[id].needs_memory = true;
            id
        };
        let variable = captures.map(&mut keep);
        self.bind(name, Binding::Closure(function, variable), loc)
            .map(|()| variable.map(Stmt::Initialize))
    }

    /// A block's function, the pointer that it takes, and the size of what that points to.
    pub(super) fn open_closure(&mut self, value: ExprId) -> Option<(FunctionId, ExprId, u64)> {
        let ExprKind::Closure(function, captures) = self.tree[value].kind else {
            return None;
        };
        let ty = self.captures_pointer();
        let loc = self.loc(value);
        let Some(place) = captures else {
            return Some((function, self.constant(0, ty, loc), 0));
        };
        let own = self.tree.types.pointer(self.ty(place));
        let address = self.add(ExprKind::Address(place), own, loc);
        Some((
            function,
            self.convert(address, ty),
            self.tree.types.size(self.ty(place))?,
        ))
    }

    pub fn call_value(&mut self, callee: ExprId, arguments: &[ExprId], loc: Loc) -> Result<ExprId> {
        let Some((function, captures, _)) = self.open_closure(callee) else {
            return Err(self.type_error(loc, "cannot call a value of type", self.ty(callee)));
        };
        let wanted = self.tree[function].parameters.len() - 1;
        if wanted != arguments.len() {
            return self.fail(
                loc,
                format!(
                    "the block takes {wanted} arguments, not {}",
                    arguments.len()
                ),
            );
        }
        self.call_function(function, &[&[captures], arguments].concat(), loc)
    }
}
