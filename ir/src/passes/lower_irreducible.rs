//! Gives every cycle a single entry. A cycle with several gets a new header that routes by number,
//! so no code is duplicated (Bahmann et al., "Perfect Reconstructability of Control Flow", 2015).

use crate::analysis::{Cfg, Dominators};
use crate::{Block, Edge, Function, Terminator, TerminatorKind, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn run(func: &mut Function) {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let irreducible =
        |from: Block, to: Block| cfg.goes_back(from, to) && !dominators.dominates(to, from);
    if !cfg.order.iter().any(|&block| {
        cfg.preds[block]
            .iter()
            .any(|pred| irreducible(pred.0, block))
    }) {
        return;
    }
    // A region is a header and the blocks that are entered only through it.
    let mut regions = vec![(Function::ENTRY, cfg.order[1..].to_vec())];
    while let Some((header, mut blocks)) = regions.pop() {
        for mut cycle in cycles(func, &blocks) {
            cycle.sort_by_key(|&block| cfg.position[block]);
            let inside: FxHashSet<Block> = cycle.iter().copied().collect();
            let outside = blocks
                .iter()
                .chain([&header])
                .filter(|block| !inside.contains(block));
            let entered: FxHashSet<Block> =
                outside.flat_map(|&block| successors(func, block)).collect();
            let entries: Vec<Block> = cycle
                .iter()
                .copied()
                .filter(|block| entered.contains(block))
                .collect();
            if let [entry] = entries[..] {
                cycle.retain(|&block| block != entry);
                regions.push((entry, cycle));
                continue;
            }
            // Forward edges and true loops inside the cycle stay, so work-items still meet there.
            let router = Router::new(func, entries);
            for &block in blocks.iter().chain([&header]) {
                router.reroute(func, block, |to| {
                    !inside.contains(&block) || irreducible(block, to)
                });
            }
            blocks.push(router.block);
            regions.push((router.block, cycle));
        }
    }
}

fn successors(func: &Function, block: Block) -> impl Iterator<Item = Block> {
    func[block].terminator.edges.iter().map(|edge| edge.to)
}

/// The strongly connected components of more than one block, by Kosaraju's algorithm.
fn cycles(func: &Function, blocks: &[Block]) -> Vec<Vec<Block>> {
    let mut unseen: FxHashSet<Block> = blocks.iter().copied().collect();
    let mut preds = FxHashMap::<Block, Vec<Block>>::default();
    let mut finished = Vec::new();
    for &root in blocks {
        successors(func, root).for_each(|next| preds.entry(next).or_default().push(root));
        let mut stack: Vec<_> = unseen
            .take(&root)
            .map(|root| (root, successors(func, root)))
            .into_iter()
            .collect();
        while let Some((block, rest)) = stack.last_mut() {
            match rest.find(|next| unseen.remove(next)) {
                Some(next) => stack.push((next, successors(func, next))),
                None => {
                    finished.push(*block);
                    stack.pop();
                }
            }
        }
    }
    unseen.extend(blocks);
    let mut components = Vec::new();
    for root in finished.into_iter().rev() {
        let mut component: Vec<Block> = unseen.take(&root).into_iter().collect();
        let mut done = 0;
        while let Some(block) = component.get(done) {
            component.extend(
                preds
                    .get(block)
                    .into_iter()
                    .flatten()
                    .filter(|pred| unseen.remove(pred)),
            );
            done += 1;
        }
        components.extend((component.len() > 1).then_some(component));
    }
    components
}

/// A block that takes an entry's number, then the parameters of all the entries.
struct Router {
    block: Block,
    entries: Vec<Block>,
}

impl Router {
    fn new(func: &mut Function, entries: Vec<Block>) -> Self {
        let block = func.new_block();
        let number = func.new_param(block, Type::I32);
        let cases = (1..entries.len())
            .map(|index| (index as u64, index))
            .collect();
        let mut exit = Terminator {
            kind: TerminatorKind::Switch(cases),
            args: [number][..].into(),
            ..Terminator::default()
        };
        for &to in &entries {
            let params = func[to].params.clone();
            exit.edges.push(Edge {
                to,
                args: params
                    .iter()
                    .map(|&p| func.new_param(block, func[p].ty))
                    .collect(),
            });
        }
        func[block].terminator = exit;
        Self { block, entries }
    }

    fn reroute(&self, func: &mut Function, from: Block, wanted: impl Fn(Block) -> bool) {
        for index in 0..func[from].terminator.edges.len() {
            let edge = func[from].terminator.edges[index].clone();
            let Some(number) = self
                .entries
                .iter()
                .position(|&entry| entry == edge.to && wanted(entry))
            else {
                continue;
            };
            let mut args = vec![func.constant(Type::I32, number as u64)];
            for &entry in &self.entries {
                let undefined: Vec<Value> = func[entry]
                    .params
                    .clone()
                    .iter()
                    .map(|&p| func.undef(func[p].ty))
                    .collect();
                args.extend(if entry == edge.to {
                    &edge.args[..]
                } else {
                    &undefined
                });
            }
            func[from].terminator.edges[index] = Edge::new(self.block, &args);
        }
    }
}
