//! Restores double denormals on hardware that reads them as zero and flushes them from results.
//!
//! A test and a branch beside each operation would cost several times the operation, and a copy of the
//! integer arithmetic beside each would take the driver minutes to compile. So the pass works on
//! *regions*: stretches of a block whose results nothing but arithmetic has used yet.
//!
//! - A region runs on the hardware, and then tests a few of its values. [`checks`] picks them so that,
//!   if none is tiny, no denormal can have arisen; [`magnitude`] has the reasoning.
//! - If one is tiny, [`replay`] computes the region again, with one copy of each library routine.
//!
//! That is legal because a region holds only operations that have no effect and cannot fault, and
//! nothing outside it sees its results before its checks have passed. [`loops`] does the same for
//! whole loops.

mod checks;
mod loops;
mod magnitude;
mod region;
mod replay;
mod routines;

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use cranelift_entity::SecondaryMap;
use magnitude::Magnitudes;
use region::{Copies, Region, is_speculable};
use routines::Routines;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;
use tuff_ir::analysis::Cfg;
use tuff_ir::passes::simplify;
use tuff_ir::{Block, Builder, Function, Op, Value, Values};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let mut routines = Routines::numbered_from(ir.functions.len());
    for func in &mut ir.functions {
        let trials = loops::add_trials(func);
        if guard_regions(func, &trials, &routines) {
            routines.inline(unit, func)?;
            simplify::run(func, &unit.module.globals);
        }
    }
    Ok(())
}

/// Guards those outside `trials`, and gives whether there was one.
fn guard_regions(func: &mut Function, trials: &FxHashSet<Block>, routines: &Routines) -> bool {
    let order = Cfg::order(func);
    let mut use_counts = SecondaryMap::new();
    for value in order.iter().flat_map(|&block| func.uses_in(block)) {
        use_counts[value] += 1;
    }
    let mut walker = Walker {
        b: Builder::new(func, Function::ENTRY),
        routines,
        use_counts,
        magnitudes: Magnitudes::default(),
        region: Region::default(),
        held_stores: Vec::new(),
        changed: false,
    };
    for block in order {
        if !trials.contains(&block) {
            walker.walk(block);
        }
    }
    let changed = walker.changed;
    func.resolve_all(&Cfg::order(func));
    changed
}

struct Walker<'a> {
    b: Builder<'a>,
    routines: &'a Routines,
    use_counts: SecondaryMap<Value, usize>,
    /// What is true of every value, whichever way its region went.
    magnitudes: Magnitudes<'a>,
    region: Region,
    /// Stores that wait for the region's results. Only arithmetic passes them.
    held_stores: Vec<Value>,
    changed: bool,
}

impl Walker<'_> {
    fn walk(&mut self, block: Block) {
        let insts = take(&mut self.b[block].insts);
        let terminator = take(&mut self.b[block].terminator);
        self.b.block = block;
        for value in insts {
            self.visit(value);
        }
        self.close_region();
        self.b.finish(terminator);
    }

    fn visit(&mut self, value: Value) {
        if self.region.steps.len() == replay::MAX_STEPS {
            self.close_region();
        }
        self.b.resolve_args(value);
        let inst = &self.b[value];
        let op = inst.op;
        let in_region = |arg| self.region.members.contains(arg);
        let uses_region = inst.args.iter().any(in_region);

        if !is_speculable(op) {
            if !uses_region && self.held_stores.is_empty() {
                return self.place(value);
            }
            if let Op::Store(_) = op {
                return self.held_stores.push(value);
            }
            self.close_region();
            return self.place(value);
        }

        let fragile = self.magnitudes.is_fragile(&self.b, value);
        self.magnitudes.infer(&self.b, value);
        if !fragile && !uses_region {
            return self.place(value);
        }
        self.region.insts.push(value);
        self.region.members.insert(value);
        if fragile {
            self.region.fragile.insert(value);
        }
        if fragile && magnitude::rounds(op) {
            self.region.steps.push(value);
        }
    }

    fn place(&mut self, value: Value) {
        let block = self.b.block;
        self.b[block].insts.push(value);
    }

    fn close_region(&mut self) {
        let mut region = take(&mut self.region);
        if region.insts.is_empty() {
            return;
        }
        self.changed = true;
        region.results = self.used_outside(&region);
        let results = if region.steps.is_empty() {
            // Comparing in integers costs about as much as testing the operands would.
            replay::emit(&mut self.b, &region, self.routines)
        } else {
            self.emit_guarded(&region)
        };
        for (&old, new) in region.results.iter().zip(results) {
            self.magnitudes.copy(old, new);
            self.b.alias(old, new);
        }
        for store in take(&mut self.held_stores) {
            self.place(store);
        }
    }

    fn used_outside(&self, region: &Region) -> Values {
        let mut uses_inside: FxHashMap<Value, usize> = FxHashMap::default();
        for &arg in region.insts.iter().flat_map(|&value| &self.b[value].args) {
            *uses_inside.entry(arg).or_default() += 1;
        }
        let inside = |value| uses_inside.get(&value).copied().unwrap_or(0);
        let insts = region.insts.iter().copied();
        insts
            .filter(|&value| self.use_counts[value] > inside(value))
            .collect()
    }

    /// The region on the hardware, its checks, and the replay that they lead to.
    fn emit_guarded(&mut self, region: &Region) -> Values {
        let checks = checks::plan(&self.b, &region.insts, &self.magnitudes);
        let b = &mut self.b;
        let mut copies = Copies::default();
        for &value in &region.insts {
            let inst = copies.inst(b, value);
            copies.insert(value, b.emit_inst(inst));
        }
        let none = checks::no_flags(b);
        let flags = checks::emit(b, &checks, &copies, none);
        let failed = checks::any_failed(b, flags);
        b.branch(
            failed,
            |b| replay::emit(b, region, self.routines),
            |_| copies.all(&region.results),
        )
    }
}
