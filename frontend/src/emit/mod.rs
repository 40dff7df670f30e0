//! Kernel SPIR-V from the typed tree, for the functions that a kernel or an export reaches.

mod atomic;
mod body;
mod builder;
mod builtin;
mod collective;
mod convert;
mod expression;
mod function;
mod global;
mod image;
mod kernel;
mod local;
mod place;
mod statement;
mod types;

use crate::Options;
use crate::diagnostics::Context;
use crate::source::Loc;
use crate::tree::{FunctionId, GlobalId, Linkage, Tree};
use builder::{Builder, Id};
use rustc_hash::FxHashMap;
use spirv::Op;
use std::rc::Rc;

struct Emitter<'a> {
    cx: &'a mut Context,
    tree: &'a Tree,
    linkable: bool,
    module: Builder,
    /// By function.
    functions: Vec<Emitted>,
    /// Functions that are needed and not yet written, each with where it is first used.
    queue: Vec<(FunctionId, Loc)>,
    variables: global::Variables,
    /// By local.
    locals: Vec<Option<place::Place>>,
    /// By label: the block, in the body of the label's function.
    labels: Vec<Option<body::Block>>,
    pointer_types: FxHashMap<crate::types::Kind, Id>,
    body: body::Body,
    /// Innermost last.
    updates: Vec<expression::Update>,
    depth: u32,
    /// The string that names each file, if lines are wanted.
    files: Option<FxHashMap<Rc<str>, Id>>,
}

#[derive(Clone, Default)]
struct Emitted {
    /// Absent until the function is named.
    id: Option<Id>,
    needed: bool,
    callees: Vec<FunctionId>,
    /// The module's variables that the body names.
    variables: Vec<Id>,
}

/// Errors are in the log, and make the result meaningless.
pub fn module(cx: &mut Context, tree: &Tree, options: &Options) -> Vec<u32> {
    let linkable = options.linkable;
    let mut emitter = Emitter {
        cx,
        tree,
        linkable,
        module: Builder::default(),
        functions: vec![Emitted::default(); tree.functions.len()],
        queue: Vec::new(),
        variables: global::Variables::default(),
        locals: vec![None; tree.locals.len()],
        labels: vec![None; tree.labels.len()],
        pointer_types: FxHashMap::default(),
        body: body::Body::default(),
        updates: Vec::new(),
        depth: 0,
        files: options.lines.then(FxHashMap::default),
    };
    let defined = || {
        (0..tree.functions.len() as u32)
            .map(FunctionId)
            .filter(|&id| tree[id].body.is_some())
    };
    for id in defined().filter(|&id| tree[id].is_kernel || (linkable && is_exported(tree, id))) {
        emitter.need(id, tree[id].loc);
        while let Some((id, loc)) = emitter.queue.pop() {
            emitter.function(id, loc);
        }
    }
    for id in (0..tree.globals.len() as u32).map(GlobalId) {
        // Writable ones count towards the program's size whether or not they are used.
        let kept = linkable && tree[id].linkage == Linkage::External
            || tree[id].ty.space() == crate::types::Space::Global;
        if kept && tree[id].defined {
            emitter.variable(id);
        }
    }
    for id in defined().filter(|&id| tree[id].is_kernel) {
        emitter.entry_point(id, options.kernel_arg_info);
    }
    emitter.module.finish()
}

fn is_exported(tree: &Tree, id: FunctionId) -> bool {
    let function = &tree[id];
    function.linkage == Linkage::External && (function.is_kernel || !function.inline_only)
}

impl Emitter<'_> {
    fn function_id(&mut self, function: FunctionId) -> Id {
        let emitted = &mut self.functions[function.0 as usize];
        *emitted.id.get_or_insert_with(|| self.module.id())
    }

    fn need(&mut self, function: FunctionId, loc: Loc) {
        if !std::mem::replace(&mut self.functions[function.0 as usize].needed, true) {
            self.queue.push((function, loc));
        }
    }

    fn mark_line(&mut self, loc: Loc) {
        let Some(files) = &mut self.files else { return };
        let at = self.cx.sources.position(loc);
        let file = *files.entry(at.name.clone()).or_insert_with(|| {
            let id = self.module.id();
            let name: String = at.name.chars().take(crate::limits::NAME_BYTES).collect();
            builder::push(
                &mut self.module.strings,
                Op::String,
                &[&[id], &builder::string(&name)],
            );
            id
        });
        let operands = [file, at.line, at.column as u32 + 1];
        self.effect(Op::Line, &operands);
    }

    /// Counts a level of recursion on an expression. False, with an error, past the limit.
    fn descend(&mut self, loc: Loc) -> bool {
        self.mark_line(loc);
        if self.depth == crate::limits::EXPRESSION_DEPTH {
            self.cx.fatal(
                loc,
                format!("the expression is more than {} operators deep", self.depth),
            );
        }
        if self.cx.has_stopped() {
            return false;
        }
        self.depth += 1;
        true
    }
}
