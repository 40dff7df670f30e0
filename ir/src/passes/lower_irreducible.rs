//! Gives every cycle a single entry. A cycle with several gets a new header that routes by number,
//! so no code is duplicated (Bahmann et al., "Perfect Reconstructability of Control Flow", 2015).
//!
//! What is left of the cycle may have several entries again, and gets a router inside the first. A web of
//! `goto`s would so become a nest as deep as it is long, and a shader that grows with the square of it.
//! Such a *tangle* gets one router for all its back edges instead, which makes it a state machine.

use super::demote::demote_values;
use super::lower_to_ssa;
use super::registers::Registers;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::{Block, Edge, Function, Op, Terminator, TerminatorKind, Type, Values};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

/// A cycle with more irreducible edges than this is a tangle.
const TANGLE_EDGES: usize = 16;

pub fn run(func: &mut Function) {
    let Some(original) = Original::new(func) else {
        return;
    };
    let mut has_tangle = false;
    let mut regions = vec![Region {
        header: Function::ENTRY,
        blocks: original.cfg.order[1..].to_vec(),
    }];
    while let Some(region) = regions.pop() {
        // A cycle's router takes only the edges into that cycle, so this stays true for the others.
        let incoming = region.incoming_edges(func);
        for mut cycle in cycles(func, &region.blocks, &incoming) {
            cycle.sort_by_key(|&block| original.cfg.position[block]);
            let inside: FxHashSet<Block> = cycle.iter().copied().collect();
            let edges: Vec<Incoming> = cycle
                .iter()
                .flat_map(|block| &incoming[block])
                .copied()
                .collect();
            let enters = |edge: &Incoming| !inside.contains(&edge.from);
            let entries: FxHashSet<Block> = edges
                .iter()
                .filter(|edge| enters(edge))
                .map(|edge| edge.to)
                .collect();
            if entries.len() == 1 {
                let header = cycle.remove(
                    cycle
                        .iter()
                        .take_while(|block| !entries.contains(block))
                        .count(),
                );
                regions.push(Region {
                    header,
                    blocks: cycle,
                });
                continue;
            }

            let irreducible = edges
                .iter()
                .filter(|edge| !enters(edge) && original.is_irreducible(edge));
            let is_tangle =
                irreducible.count() > TANGLE_EDGES && !needs_work_items_together(func, &cycle);
            has_tangle |= is_tangle;
            let is_routed = |edge: &Incoming| match enters(edge) {
                true => true,
                false if is_tangle => {
                    original.is_irreducible(edge) || original.repeats_a_tangle(edge)
                }
                // Forward edges and true loops inside the cycle stay, so work-items still meet there.
                false => entries.contains(&edge.to) && original.is_irreducible(edge),
            };
            let routed: Vec<Incoming> = edges.iter().copied().filter(is_routed).collect();
            regions.push(Region {
                header: add_router(func, &routed),
                blocks: cycle,
            });
        }
    }
    if has_tangle {
        // An entry's dominators are all outside its cycle, but a tangle's router also leads past some inside it.
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        demote_values(func, &cfg, |home, user| !dominators.dominates(home, user));
        lower_to_ssa::promote_all(func);
    }
}

/// One of the edges of `from`.
#[derive(Clone, Copy)]
struct Incoming {
    from: Block,
    index: usize,
    to: Block,
}

/// What was true of the graph before any router was added.
struct Original {
    cfg: Cfg,
    dominators: Dominators,
    /// The headers of the natural loops that have an irreducible edge inside.
    tangled_headers: EntitySet<Block>,
}

impl Original {
    /// Nothing if the graph is reducible.
    fn new(func: &Function) -> Option<Self> {
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        let has_irreducible_edge = |&to: &Block| {
            cfg.preds[to]
                .iter()
                .any(|&(from, _)| cfg.goes_back(from, to) && !dominators.dominates(to, from))
        };
        let targets: Vec<Block> = cfg
            .order
            .iter()
            .copied()
            .filter(has_irreducible_edge)
            .collect();
        if targets.is_empty() {
            return None;
        }
        let loops = Loops::new(func, &cfg, &dominators);
        let mut tangled_headers = EntitySet::new();
        for target in targets {
            let headers = loops.around(target).map(|id| loops.all[id].header);
            for header in headers.filter(|&header| header != target) {
                if !tangled_headers.insert(header) {
                    break;
                }
            }
        }
        Some(Self {
            cfg,
            dominators,
            tangled_headers,
        })
    }

    fn is_irreducible(&self, edge: &Incoming) -> bool {
        self.cfg.goes_back(edge.from, edge.to) && !self.dominators.dominates(edge.to, edge.from)
    }

    /// Whether it is the back edge of a natural loop that a tangle's router will lead into.
    fn repeats_a_tangle(&self, edge: &Incoming) -> bool {
        self.cfg.goes_back(edge.from, edge.to) && self.tangled_headers.contains(edge.to)
    }
}

/// In a state machine, work-items that part ways do not meet again before it ends.
fn needs_work_items_together(func: &Function, blocks: &[Block]) -> bool {
    func.insts_of(blocks)
        .map(|value| func[value].op)
        .any(|op| op.is_collective() || matches!(op, Op::Barrier | Op::Call(_)))
}

/// A header and the blocks that are entered only through it.
struct Region {
    header: Block,
    blocks: Vec<Block>,
}

type IncomingEdges = FxHashMap<Block, Vec<Incoming>>;

impl Region {
    /// Has an entry for each of the blocks, and for no other.
    fn incoming_edges(&self, func: &Function) -> IncomingEdges {
        let mut incoming: IncomingEdges = self
            .blocks
            .iter()
            .map(|&block| (block, Vec::new()))
            .collect();
        for &from in self.blocks.iter().chain([&self.header]) {
            for (index, to) in successors(func, from).enumerate() {
                if let Some(edges) = incoming.get_mut(&to) {
                    edges.push(Incoming { from, index, to });
                }
            }
        }
        incoming
    }
}

fn successors(func: &Function, block: Block) -> impl Iterator<Item = Block> {
    func[block].terminator.edges.iter().map(|edge| edge.to)
}

/// The strongly connected components of more than one block, by Kosaraju's algorithm.
fn cycles(func: &Function, blocks: &[Block], incoming: &IncomingEdges) -> Vec<Vec<Block>> {
    let mut unseen: FxHashSet<Block> = blocks.iter().copied().collect();
    let mut postorder = Vec::new();
    for &root in blocks {
        if !unseen.remove(&root) {
            continue;
        }
        let mut stack = vec![(root, successors(func, root))];
        while let Some((block, rest)) = stack.last_mut() {
            match rest.find(|next| unseen.remove(next)) {
                Some(next) => stack.push((next, successors(func, next))),
                None => {
                    postorder.push(*block);
                    stack.pop();
                }
            }
        }
    }

    unseen.extend(blocks);
    let mut components = Vec::new();
    for root in postorder.into_iter().rev() {
        if !unseen.remove(&root) {
            continue;
        }
        let mut component = vec![root];
        let mut done = 0;
        while let Some(block) = component.get(done) {
            let preds = incoming[block].iter().map(|edge| edge.from);
            component.extend(preds.filter(|pred| unseen.remove(pred)));
            done += 1;
        }
        if component.len() > 1 {
            components.push(component);
        }
    }
    components
}

/// Sends `edges`, which are grouped by target, through a new block. It takes the number of the target, and
/// then that target's arguments in parameters that all the targets share.
fn add_router(func: &mut Function, edges: &[Incoming]) -> Block {
    let groups: Vec<&[Incoming]> = edges.chunk_by(|a, b| a.to == b.to).collect();
    let mut registers = Registers::default();
    let assign = |group: &&[Incoming]| {
        registers.assign(func[group[0].to].params.iter().map(|&param| func[param].ty))
    };
    let assignments: Vec<Vec<usize>> = groups.iter().map(assign).collect();

    let router = func.new_block();
    let selector = func.new_param(router, Type::I32);
    let params: Values = registers
        .types
        .iter()
        .map(|&ty| func.new_param(router, ty))
        .collect();
    let undefined: Values = registers.types.iter().map(|&ty| func.undef(ty)).collect();
    let cases = (1..groups.len())
        .map(|number| (number as u64, number))
        .collect();
    func[router].terminator = Terminator {
        kind: TerminatorKind::Switch(cases),
        args: [selector][..].into(),
        ..Terminator::default()
    };
    for (number, (group, assigned)) in groups.into_iter().zip(assignments).enumerate() {
        let args = assigned.iter().map(|&register| params[register]).collect();
        func[router].terminator.edges.push(Edge {
            to: group[0].to,
            args,
        });
        let number = func.constant(Type::I32, number as u64);
        for incoming in group {
            let edge = &mut func[incoming.from].terminator.edges[incoming.index];
            let mut args = undefined.clone();
            for (&register, &arg) in assigned.iter().zip(&edge.args) {
                args[register] = arg;
            }
            args.insert(0, number);
            *edge = Edge { to: router, args };
        }
    }
    router
}
