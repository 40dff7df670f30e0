//! Resolving names across modules.

use crate::error::{Result, fail};
use crate::layout::Layout;
use crate::module::{Export, Id, Module};
use crate::symbol::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::sync::Arc;
use tuff_abi::Kernel;

/// The deepest chain of calls.
const MAX_CALL_DEPTH: usize = 1024;

/// How many calls to each function there are; none while its callees are being counted.
pub(crate) type CallCounts = FxHashMap<Symbol, Option<usize>>;

/// Modules linked to one another and to the built-in library.
pub struct Program {
    /// The library is last. Its names are a space of their own.
    modules: Vec<Arc<Module>>,
    exports: FxHashMap<String, (usize, Export)>,
    /// Those that the host can launch, then the blocks that kernels enqueue.
    kernels: Vec<Kernel>,
    entries: Vec<Symbol>,
    named_kernels: usize,
    pub(crate) layout: Option<Layout>,
    /// The functions whose address is taken. A pointer to one tells its place here.
    pub(crate) pointed_to: Vec<Symbol>,
    /// The functions that both lead to a call through a pointer and can be reached from one.
    pub(crate) reentrant: FxHashSet<Symbol>,
}

impl Program {
    /// Fails on a symbol that is missing or defined twice, and on recursion.
    pub fn link(modules: Vec<Arc<Module>>, library: Arc<Module>) -> Result<Self> {
        let mut exports = FxHashMap::default();
        let mut kernels = Vec::<Kernel>::new();
        let mut entries = Vec::new();
        for (index, module) in modules.iter().enumerate() {
            for (name, &export) in &module.exports {
                match exports.entry(name.clone()) {
                    Entry::Vacant(vacant) => _ = vacant.insert((index, export)),
                    Entry::Occupied(_) if export.repeatable => {}
                    Entry::Occupied(mut other) if other.get().1.repeatable => {
                        _ = other.insert((index, export))
                    }
                    Entry::Occupied(_) => fail!(Link, "`{name}` is defined more than once"),
                }
            }
            for (id, kernel) in module.kernels()? {
                if kernels.iter().any(|other| other.name == kernel.name) {
                    fail!(
                        Link,
                        "the kernel `{}` is defined more than once",
                        kernel.name
                    );
                }
                kernels.push(kernel);
                entries.push(Symbol { module: index, id });
            }
        }
        for (kernel, entry) in kernels.iter().zip(&entries) {
            exports.entry(kernel.name.clone()).or_insert((
                entry.module,
                Export {
                    id: entry.id,
                    repeatable: false,
                },
            ));
        }
        let named_kernels = kernels.len();
        for (index, module) in modules.iter().enumerate() {
            for &block in &module.blocks {
                let entry = Symbol {
                    module: index,
                    id: block.function,
                };
                if !entries[named_kernels..].contains(&entry) {
                    kernels.push(module.block_kernel(block)?);
                    entries.push(entry);
                }
            }
        }
        let layout = Layout::of(&modules)?;
        let mut program = Self {
            modules: modules.into_iter().chain([library]).collect(),
            exports,
            kernels,
            entries,
            named_kernels,
            layout,
            pointed_to: Vec::new(),
            reentrant: FxHashSet::default(),
        };
        program.find_pointed_to();
        let mut counts = CallCounts::default();
        for &entry in &program.entries {
            program.count_calls(entry, &mut counts, 0)?;
        }
        for (index, module) in program.own_modules().iter().enumerate() {
            let variable = |id: &&Id| !module.functions.contains_key(id);
            let built_in = |&id: &Id| module.decoration(id, spirv::Decoration::BuiltIn).is_some();
            for &id in module
                .imports
                .keys()
                .filter(variable)
                .filter(|id| !built_in(id))
            {
                program.resolve(Symbol { module: index, id })?;
            }
        }
        Ok(program)
    }

    /// A table of virtual functions may name one that is never defined, or that calls itself. That is an error
    /// only if the function is called by name.
    fn find_pointed_to(&mut self) {
        let mut pointed_to = Vec::new();
        let mut leads_on = FxHashMap::default();
        let mut counts = CallCounts::default();
        for (module, own) in self.own_modules().iter().enumerate() {
            for &id in &own.pointed_to {
                let Ok(symbol) = self.resolve(Symbol { module, id }) else {
                    continue;
                };
                if self.count_calls(symbol, &mut counts, 0).is_err() {
                    counts.retain(|_, count| count.is_some());
                } else if !pointed_to.contains(&symbol) {
                    pointed_to.push(symbol);
                    self.leads_to_indirect_call(symbol, &mut leads_on);
                }
            }
        }
        leads_on.retain(|_, leads| *leads);
        self.reentrant = leads_on.into_keys().collect();
        self.pointed_to = pointed_to;
    }

    /// `known` gets the answer for all that `symbol` calls too. Those calls must have been counted.
    fn leads_to_indirect_call(&self, symbol: Symbol, known: &mut FxHashMap<Symbol, bool>) -> bool {
        if let Some(&leads) = known.get(&symbol) {
            return leads;
        }
        let mut leads = false;
        if !self.in_library(symbol) {
            let info = &self.module(symbol).functions[&symbol.id];
            leads = info.indirect_calls != 0;
            for &id in &info.callees {
                let callee = self.resolve(Symbol { id, ..symbol });
                leads |= callee.is_ok_and(|callee| self.leads_to_indirect_call(callee, known));
            }
        }
        known.insert(symbol, leads);
        leads
    }

    pub(crate) fn has_matrices(&self) -> bool {
        self.modules.iter().any(|module| module.has_matrices)
    }

    /// Those that the host can launch.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels[..self.named_kernels]
    }

    /// [`Self::kernels`], then those that only kernels enqueue.
    pub fn all_kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub(crate) fn block_index(&self, function: Symbol) -> Option<usize> {
        self.entries.iter().rposition(|&entry| entry == function)
    }

    /// How often each function is called in the kernel with this index.
    pub(crate) fn call_counts(&self, kernel: usize) -> Result<CallCounts> {
        let mut counts = CallCounts::default();
        self.count_calls(self.entries[kernel], &mut counts, 0)?;
        let indirect_calls = |counts: &CallCounts| -> usize {
            let of = |&symbol: &Symbol| self.module(symbol).functions[&symbol.id].indirect_calls;
            counts.keys().map(of).sum()
        };
        if indirect_calls(&counts) != 0 {
            for &symbol in &self.pointed_to {
                self.count_calls(symbol, &mut counts, 0)?;
            }
            // Any of them may be meant each time. One such call has been counted.
            let more = indirect_calls(&counts) - 1;
            for symbol in &self.pointed_to {
                if let Some(Some(count)) = counts.get_mut(symbol) {
                    *count += more;
                }
            }
        }
        Ok(counts)
    }

    /// Without the library.
    pub(crate) fn own_modules(&self) -> &[Arc<Module>] {
        &self.modules[..self.modules.len() - 1]
    }

    pub(crate) fn entry(&self, kernel: usize) -> Symbol {
        self.entries[kernel]
    }

    pub(crate) fn module(&self, symbol: Symbol) -> &Module {
        &self.modules[symbol.module]
    }

    pub(crate) fn in_library(&self, symbol: Symbol) -> bool {
        symbol.module == self.modules.len() - 1
    }

    pub(crate) fn library_function(&self, name: &str) -> Option<Symbol> {
        let module = self.modules.len() - 1;
        self.modules[module].exports.get(name).map(|export| Symbol {
            module,
            id: export.id,
        })
    }

    /// The definition that `symbol` names.
    pub(crate) fn resolve(&self, symbol: Symbol) -> Result<Symbol> {
        let Some(name) = self.module(symbol).imports.get(&symbol.id) else {
            return Ok(symbol);
        };
        match self.exports.get(name) {
            Some(&(module, export)) => Ok(Symbol {
                module,
                id: export.id,
            }),
            None => match tuff_abi::imported_builtin(name)
                .and_then(|name| self.library_function(name))
            {
                Some(builtin) => Ok(builtin),
                None => fail!(Link, "`{name}` is declared and used, but never defined"),
            },
        }
    }

    fn count_calls(&self, symbol: Symbol, counts: &mut CallCounts, depth: usize) -> Result<()> {
        let symbol = self.resolve(symbol)?;
        let module = self.module(symbol);
        match counts.get_mut(&symbol) {
            _ if self.in_library(symbol) => {}
            Some(Some(count)) => *count += 1,
            Some(None) => fail!(
                Link,
                "`{}` is recursive, which OpenCL forbids",
                module.describe(symbol.id)
            ),
            None if depth > MAX_CALL_DEPTH => {
                fail!(Limit, "calls nest more than {MAX_CALL_DEPTH} deep")
            }
            None => {
                let Some(info) = module
                    .functions
                    .get(&symbol.id)
                    .filter(|info| info.has_body)
                else {
                    fail!(
                        Link,
                        "`{}` is called, but is not a function with a body",
                        module.describe(symbol.id)
                    );
                };
                counts.insert(symbol, None);
                for &id in &info.callees {
                    self.count_calls(Symbol { id, ..symbol }, counts, depth + 1)?;
                }
                counts.insert(symbol, Some(1));
            }
        }
        Ok(())
    }
}
