//! Keeps in a register the memory that a loop accesses at one address in every round, such as the bound in
//! `i < ends[row]` or the sum in `out[id] += x`. Drivers leave accesses through device addresses where they are.
//!
//! The place is loaded before the loop, and if the loop stores to it, stored afterwards. Why that is legal:
//!
//! - No other access in the loop may overlap it, unless both only load.
//! - The loop has no barrier, atomic, call, image or volatile access that could let another's write be seen, or show
//!   this one's. Constant memory needs no such care.
//! - No access is made in a new case. The loop makes one of that kind in each round that passes the test in its header,
//!   and the new one is made only if the first round will pass it.

use super::copy::Copier;
use super::lower_to_ssa;
use crate::analysis::{Aliases, Cfg, Dominators, Loops, Overlap, Place};
use crate::{
    Access, Block, Builder, Edge, Extent, Function, Op, Space, Terminator, TerminatorKind, Type,
    Value,
};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::replace;

/// Each place takes a register for the whole loop.
const MOST_PLACES: usize = 24;
/// Bounds the search in a loop with very many accesses.
const MOST_TRIES: usize = 4 * MOST_PLACES;
const VARIABLE: Extent = Extent { size: 8, align: 8 };

/// When a loop is sure to make an access.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sure {
    No,
    PastHeader,
    Always,
}

/// A place that moves to a private variable for the length of a loop.
struct Kept {
    /// These three are those of an access that is sure to be made.
    access: Access,
    address: Value,
    ty: Type,
    members: Vec<Value>,
    loaded: Sure,
    /// `No` if the loop only loads it.
    stored: Sure,
}

struct Plan {
    id: usize,
    entry: (Block, usize),
    exits: Vec<(Block, usize)>,
    /// Each comes after those that its address is loaded from.
    places: Vec<Kept>,
    /// The address of each place's variable.
    variables: Vec<Value>,
}

/// `buffers_overlap` says that two arguments may be the same memory.
pub fn run(func: &mut Function, buffers_overlap: bool) {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    if loops.all.is_empty() {
        return;
    }
    let mut search = Search {
        func,
        aliases: Aliases::new(func, &cfg.order, buffers_overlap),
        homes: cfg.homes(func),
        cfg: &cfg,
        dominators: &dominators,
        loops: &loops,
        taken: FxHashSet::default(),
    };
    // An outer loop has the first choice.
    let mut plans: Vec<Plan> = (0..loops.all.len())
        .rev()
        .filter_map(|id| search.plan(id))
        .collect();
    if plans.is_empty() {
        return;
    }
    let homes = search.homes;
    for plan in &mut plans {
        redirect(func, plan);
    }
    let source = func.clone();
    let in_loop =
        |plan: &Plan, value: Value| homes[value].is_some_and(|home| loops.contains(plan.id, home));
    let load = |plan| load_before(func, &source, plan, &|value| in_loop(plan, value));
    let entered: Vec<Value> = plans.iter().map(load).collect();
    // These come second, and so nearer to their loop, on an edge that leaves one loop and enters another.
    for (plan, entered) in plans.iter().zip(entered) {
        if plan.places.iter().any(|kept| kept.stored != Sure::No) {
            for &exit in &plan.exits {
                store_after(on_edge(func, exit), &source, plan, entered, &|value| {
                    in_loop(plan, value)
                });
            }
        }
    }
    lower_to_ssa::run(func);
}

struct Search<'a> {
    func: &'a Function,
    aliases: Aliases,
    homes: SecondaryMap<Value, Option<Block>>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    loops: &'a Loops,
    /// The accesses that belong to a plan.
    taken: FxHashSet<Value>,
}

impl Search<'_> {
    fn plan(&mut self, id: usize) -> Option<Plan> {
        let func = self.func;
        let body = &self.loops.all[id];
        let [entry] = self.loops.entries(self.cfg, id)[..] else {
            return None;
        };
        let exits = self.loops.exits(func, id);
        let sureness = self.sureness(id, &exits);
        let is_plain = |op: Op| op.access().is_some_and(|access| !access.volatile);
        let synchronises = (func.insts_of(&body.blocks).map(|value| func[value].op))
            .any(|op| op.has_effects() && !is_plain(op) || matches!(op, Op::Image(_)));
        let is_candidate = |value: Value| match func[value].op.space() {
            Some(Space::Constant) => is_plain(func[value].op),
            Some(Space::Global | Space::Local) => !synchronises,
            _ => false,
        };

        // Most loops have no access at a fixed address, and need no places.
        let mut accesses: Option<Vec<(Value, Place)>> = None;
        let mut invariant = FxHashSet::default();
        let mut places = Vec::new();
        let mut tries = 0;
        for value in func.insts_of(&body.blocks) {
            let is_fixed = |arg: &Value| {
                invariant.contains(arg)
                    || self.homes[*arg].is_none_or(|home| !self.loops.contains(id, home))
            };
            let inst = &func[value];
            if inst.op.pure().is_some() && inst.args.iter().all(is_fixed) {
                invariant.insert(value);
                continue;
            }
            if !is_candidate(value)
                || self.taken.contains(&value)
                || !is_fixed(&inst.args[0])
                || sureness(value) == Sure::No
            {
                continue;
            }
            tries += 1;
            if tries > MOST_TRIES || places.len() == MOST_PLACES {
                break;
            }
            let accesses = accesses.get_or_insert_with(|| {
                let all = func
                    .insts_of(&body.blocks)
                    .filter(|&other| is_candidate(other) && !self.taken.contains(&other));
                all.map(|other| (other, self.aliases.place(func, other)))
                    .collect()
            });
            if let Some(kept) = self.keep(value, accesses, &sureness) {
                self.taken.extend(&kept.members);
                if kept.stored == Sure::No {
                    invariant.extend(&kept.members);
                }
                places.push(kept);
            }
        }
        (!places.is_empty()).then_some(Plan {
            id,
            entry,
            exits,
            places,
            variables: Vec::new(),
        })
    }

    /// Tells of each instruction in the loop when it is sure to run.
    fn sureness(&self, id: usize, exits: &[(Block, usize)]) -> impl Fn(Value) -> Sure + use<> {
        let func = self.func;
        let header = self.loops.all[id].header;
        // The header is run once more to see whether it lets the first round through.
        let can_be_asked = func[header].terminator.kind == TerminatorKind::Branch
            && !func[header]
                .insts
                .iter()
                .any(|&value| func[value].op.has_effects());
        let header_exits = exits.iter().any(|&(block, _)| block == header);
        let ends = [exits, &self.loops.back_edges(self.cfg, id)].concat();
        let mut sure = FxHashMap::default();
        for &block in &self.loops.all[id].blocks {
            let precedes =
                |&(end, _): &(Block, usize)| end == header || self.dominators.dominates(block, end);
            let level = match block == header {
                true => Sure::Always,
                false if header_exits && !can_be_asked || !ends.iter().all(precedes) => continue,
                false if header_exits => Sure::PastHeader,
                false => Sure::Always,
            };
            sure.extend(func[block].insts.iter().map(|&value| (value, level)));
        }
        move |value| sure.get(&value).copied().unwrap_or(Sure::No)
    }

    fn keep(
        &self,
        access: Value,
        accesses: &[(Value, Place)],
        sureness: &impl Fn(Value) -> Sure,
    ) -> Option<Kept> {
        let func = self.func;
        let place = self.aliases.place(func, access);
        let writes = |&value: &Value| func[value].op.writes_memory();
        let with = |overlap: Overlap| {
            let found = accesses
                .iter()
                .filter(|(_, other)| place.overlap(other) == overlap);
            found.map(|&(value, _)| value).collect::<Vec<_>>()
        };
        let members = with(Overlap::Exact);
        let others = with(Overlap::Possible);
        let stored = members.iter().copied().filter(writes).map(sureness).max();
        let is_safe = match stored {
            None => !others.iter().any(writes),
            Some(sure) => sure != Sure::No && others.is_empty(),
        };
        // No member may run in a case in which the place is not loaded.
        let loaded = sureness(access);
        (is_safe && members.iter().all(|&member| sureness(member) <= loaded)).then(|| Kept {
            access: func[access].op.access().expect("a load or store"),
            address: func[access].args[0],
            ty: func.accessed_type(access),
            members,
            loaded,
            stored: stored.unwrap_or(Sure::No),
        })
    }
}

fn private() -> Access {
    Access::new(Space::Private, VARIABLE.align)
}

/// Points the accesses of each place at a new variable.
fn redirect(func: &mut Function, plan: &mut Plan) {
    for kept in &plan.places {
        let variable = func.new_slot(VARIABLE);
        for &member in &kept.members {
            func[member].op = func[member].op.with_access(private());
            func[member].args[0] = variable;
        }
        plan.variables.push(variable);
    }
}

/// Gives whether the first round passes the header, where a place depends on that.
fn load_before(
    func: &mut Function,
    source: &Function,
    plan: &Plan,
    in_loop: &dyn Fn(Value) -> bool,
) -> Value {
    let (mut b, onward) = on_edge(func, plan.entry);
    let header = onward.to;
    let mut copier = Copier::new(source);
    copier.values.extend(
        source[header]
            .params
            .iter()
            .copied()
            .zip(onward.args.iter().copied()),
    );
    let load_all = |b: &mut Builder, copier: &mut Copier, sure: Sure| {
        for (kept, &variable) in plan
            .places
            .iter()
            .zip(&plan.variables)
            .filter(|(kept, _)| kept.loaded == sure)
        {
            let address = copier.copy_with_operands(b, kept.address, in_loop);
            let loaded = b.load(kept.ty, kept.access, address, 0);
            b.store(private(), variable, 0, loaded);
        }
    };
    load_all(&mut b, &mut copier, Sure::Always);
    let mut enters = b.constant(Type::Bool, 1);
    if plan
        .places
        .iter()
        .any(|kept| [kept.loaded, kept.stored].contains(&Sure::PastHeader))
    {
        let test = copier.fill(&mut b, header).args[0];
        enters = if plan.exits.contains(&(header, 0)) {
            b.not(test)
        } else {
            test
        };
        b.only_if(enters, |b| load_all(b, &mut copier, Sure::PastHeader));
    }
    b.finish(Terminator::jump(onward));
    enters
}

fn store_after(
    (mut b, onward): (Builder, Edge),
    source: &Function,
    plan: &Plan,
    entered: Value,
    in_loop: &dyn Fn(Value) -> bool,
) {
    let mut copier = Copier::new(source);
    let mut store_all = |b: &mut Builder, sure: Sure| {
        for (kept, &variable) in plan
            .places
            .iter()
            .zip(&plan.variables)
            .filter(|(kept, _)| kept.stored == sure)
        {
            let address = copier.copy_with_operands(b, kept.address, in_loop);
            let value = b.load(kept.ty, private(), variable, 0);
            b.store(kept.access, address, 0, value);
        }
    };
    store_all(&mut b, Sure::Always);
    b.only_if(entered, |b| store_all(b, Sure::PastHeader));
    b.finish(Terminator::jump(onward));
}

/// Leads an edge to a new block. Gives a builder there, and the edge by which it must go on.
fn on_edge(func: &mut Function, (from, index): (Block, usize)) -> (Builder<'_>, Edge) {
    let block = func.new_block();
    let onward = replace(
        &mut func[from].terminator.edges[index],
        Edge::new(block, &[]),
    );
    (Builder::new(func, block), onward)
}
