//! Declarations and function definitions.

use super::Parser;
use super::declarator::{Declarator, Naming, Parameters};
use super::specifier::Specifiers;
use crate::check::{Binding, Declared, Storage};
use crate::diagnostics::Result;
use crate::lexer::Kind as TokenKind;
use crate::symbol::sym;
use crate::tree::{Body, Function, FunctionId, Linkage, NO_ASSEMBLY, Spelling, Stmt};
use crate::types::{Kind, Type};
use crate::warning::Warning;

impl Parser<'_> {
    /// Appends the statements that initialise what is declared.
    pub(super) fn declaration(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        self.obey_pragmas();
        while self.eat(sym::EXTENSION) {}
        if self.is(sym::ASM) {
            if let Stmt::Assembly(loc) = self.assembly_statement()? {
                self.check.cx.error(loc, NO_ASSEMBLY);
            }
            return self.semicolon();
        }
        if self.eat(sym::SEMICOLON) {
            return Ok(());
        }
        if self.is(sym::STATIC_ASSERT) {
            return self.static_assertion().and_then(|()| self.semicolon());
        }
        let loc = self.loc();
        let specifiers = self.specifiers()?;
        if self.eat(sym::SEMICOLON) {
            if !specifiers.has_tag {
                self.check.cx.warning(
                    Warning::MissingDeclaration,
                    loc,
                    "declaration does not declare anything",
                );
            }
            return Ok(());
        }
        loop {
            let mut declarator = self.declarator(&specifiers, Naming::Required)?;
            match declarator
                .parameters
                .take_if(|_| specifiers.storage != Storage::Typedef)
            {
                Some(parameters) if self.is(sym::LBRACE) => {
                    return self.function_definition(&specifiers, &declarator, parameters);
                }
                // Old programs declare `printf` themselves.
                Some(parameters)
                    if parameters.variadic
                        && self.check.cx.symbols.bytes(declarator.name) == b"printf" => {}
                Some(parameters) => {
                    self.function(&specifiers, &declarator, parameters, false)?;
                }
                None => {
                    let stops = [sym::COMMA, sym::SEMICOLON];
                    let declared = self.recovering(&stops, |this| {
                        this.object(&specifiers, &declarator, statements)
                    })?;
                    if declared.is_none() && self.check.names.get_here(declarator.name).is_none() {
                        self.check.names.set(declarator.name, Binding::Broken);
                    }
                }
            }
            if !self.eat(sym::COMMA) {
                return self.semicolon();
            }
        }
    }

    /// Stops before the semicolon.
    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let loc = self.next().loc;
        self.expect(sym::LPAREN)?;
        let holds = self.constant_expression()? != 0;
        let mut message = String::new();
        if self.eat(sym::COMMA) {
            if self.peek().kind != TokenKind::String {
                return Err(self.expected("a string"));
            }
            message = format!(": {}", String::from_utf8_lossy(&self.string_literal()?));
        }
        if !holds {
            self.check
                .cx
                .error(loc, format!("static assertion failed{message}"));
        }
        self.expect(sym::RPAREN)
    }

    /// A typedef, or a variable with its initialiser.
    fn object(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        statements: &mut Vec<Stmt>,
    ) -> Result<()> {
        let Declarator { name, loc, .. } = *declarator;
        let ty = self.object_type(declarator)?;
        if specifiers.is_inline || specifiers.is_kernel {
            return self
                .check
                .fail(loc, "only a function can be 'inline' or 'kernel'");
        }
        if specifiers.storage == Storage::Typedef {
            let aligned = declarator.attributes.packing.aligned;
            let ty = Type {
                alignment: aligned.map(|bytes| bytes.ilog2() as u8).or(ty.alignment),
                ..ty
            };
            if let Kind::Record(id) = ty.kind
                && let record @ &mut crate::types::Record {
                    name: sym::EMPTY, ..
                } = &mut self.check.tree.types.records[id.0 as usize]
            {
                record.name = name;
            }
            let pointer_sized = matches!(specifiers.spelling, Spelling::PointerSized(_))
                && ty.kind == specifiers.ty.kind;
            return self
                .check
                .bind(name, Binding::Typedef { ty, pointer_sized }, loc);
        }
        if let Kind::Closure(_) = ty.kind {
            if !self.eat(sym::ASSIGN) {
                return self.check.fail(loc, "a block variable must be initialized");
            }
            let value = self.assignment_expression()?;
            statements.extend(self.check.bind_closure(name, ty, value, loc)?);
            return Ok(());
        }
        let declared = Declared {
            name,
            loc,
            ty,
            storage: specifiers.storage,
            aligned: declarator.attributes.packing.aligned,
        };
        if specifiers.infers {
            return self.inferred_variable(declared, statements);
        }
        let variable = self
            .check
            .declare_variable(declared, self.is(sym::ASSIGN))?;
        if self.eat(sym::ASSIGN) {
            let outer = std::mem::replace(
                &mut self.check.in_static_initializer,
                matches!(variable, Binding::Global(_)),
            );
            let initializer = self.initializer(self.check.variable_type(variable));
            self.check.in_static_initializer = outer;
            let (ty, initializer) = initializer?;
            self.check.initialize(variable, ty, initializer, loc)?;
            if let Binding::Local(id) = variable {
                statements.push(Stmt::Initialize(id));
            }
        }
        Ok(())
    }

    /// A variable of GNU's `__auto_type`. It comes into scope after its initialiser.
    fn inferred_variable(
        &mut self,
        mut declared: Declared,
        statements: &mut Vec<Stmt>,
    ) -> Result<()> {
        if !declared.ty.is_void() || !self.eat(sym::ASSIGN) {
            return self.check.fail(
                declared.loc,
                "'__auto_type' needs a plain name and an initializer",
            );
        }
        let value = self.assignment_expression()?;
        let value = self.check.value(value)?;
        declared.ty = self.check.ty(value).inside(declared.ty);
        let variable = self.check.declare_variable(declared, true)?;
        let ty = self.check.variable_type(variable);
        self.check
            .initialize(variable, ty, vec![(0, value)], declared.loc)?;
        if let Binding::Local(id) = variable {
            statements.push(Stmt::Initialize(id));
        }
        Ok(())
    }

    fn function(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        parameters: Parameters,
        defines: bool,
    ) -> Result<FunctionId> {
        if parameters.variadic {
            return self.check.fail(
                declarator.loc,
                "OpenCL C does not have functions with a variable number of arguments",
            );
        }
        let function = Function {
            name: declarator.name,
            loc: declarator.loc,
            result: declarator.ty,
            parameters: parameters.list,
            linkage: if specifiers.storage == Storage::Static {
                Linkage::Internal
            } else {
                Linkage::External
            },
            inline_only: specifiers.is_inline && specifiers.storage != Storage::Extern,
            is_kernel: specifiers.is_kernel,
            hints: declarator.attributes.hints,
            body: None,
            builtin: None,
        };
        self.check.declare_function(function, defines)
    }

    fn function_definition(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        parameters: Parameters,
    ) -> Result<()> {
        if self.check.names.depth() > 0 {
            return self
                .check
                .fail(self.loc(), "a function cannot be defined here");
        }
        let id = self.function(specifiers, declarator, parameters, true)?;
        let body = self.scoped(|this| {
            let variables = this.check.begin_function(id);
            this.function_body().map(|body| (variables, body))
        });
        self.check.function = None;
        let (variables, body) = body?;
        if !declarator.ty.is_void()
            && !self.check.cx.has_errors()
            && self.check.falls_through(&body, true)
        {
            let end = self.input.tokens[self.input.at - 1].loc;
            self.check.cx.warning(
                Warning::ReturnType,
                end,
                "non-void function does not return a value in all control paths",
            );
        }
        self.check.tree[id].body = Some(Body {
            parameters: variables,
            statement: body,
        });
        Ok(())
    }
}
