//! The dominator tree, by Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).

use super::Cfg;
use crate::{Block, Function};
use cranelift_entity::SecondaryMap;

pub struct Dominators {
    parent: SecondaryMap<Block, Option<Block>>,
    /// A subtree is the preorder numbers `first..first + size`.
    first: SecondaryMap<Block, u32>,
    size: SecondaryMap<Block, u32>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let idom = immediate_dominators(cfg);
        let mut tree = Self {
            parent: SecondaryMap::new(),
            first: SecondaryMap::new(),
            size: SecondaryMap::new(),
        };
        for (position, &block) in cfg.order.iter().enumerate().rev() {
            tree.size[block] += 1;
            if position > 0 {
                let parent = cfg.order[idom[position]];
                tree.parent[block] = Some(parent);
                tree.size[parent] += tree.size[block];
            }
        }
        // The preorder number that each block gives its next child.
        let mut next = SecondaryMap::<Block, u32>::new();
        next[Function::ENTRY] = 1;
        for (position, &block) in cfg.order.iter().enumerate().skip(1) {
            let parent = cfg.order[idom[position]];
            tree.first[block] = next[parent];
            next[parent] += tree.size[block];
            next[block] = tree.first[block] + 1;
        }
        tree
    }

    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.first[b].wrapping_sub(self.first[a]) < self.size[a]
    }

    /// How many blocks `block` dominates.
    pub fn size(&self, block: Block) -> u32 {
        self.size[block]
    }

    /// The blocks in an order where each subtree is contiguous, its root first.
    pub fn preorder(&self, cfg: &Cfg) -> Vec<Block> {
        let mut order = cfg.order.clone();
        for &block in &cfg.order {
            order[self.first[block] as usize] = block;
        }
        order
    }

    /// For each block, the joins where its dominance ends.
    pub fn frontiers(&self, cfg: &Cfg) -> SecondaryMap<Block, Vec<Block>> {
        let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
        for &join in cfg
            .order
            .iter()
            .filter(|&&block| cfg.preds[block].len() > 1)
        {
            for &(pred, _) in &cfg.preds[join] {
                let mut runner = Some(pred);
                while let Some(block) = runner.filter(|_| runner != self.parent[join]) {
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                    runner = self.parent[block];
                }
            }
        }
        frontiers
    }
}

/// By position in reverse postorder, as positions. The entry's is itself.
fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    const UNSET: usize = usize::MAX;
    let mut idom = vec![UNSET; cfg.order.len()];
    idom[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (position, &block) in cfg.order.iter().enumerate().skip(1) {
            // From the latest predecessor back, so that a ladder of branches to one block is climbed once.
            let preds = cfg.preds[block]
                .iter()
                .rev()
                .map(|&(pred, _)| cfg.position[pred]);
            let common = preds
                .filter(|&pred| idom[pred] != UNSET)
                .reduce(|a, b| common_dominator(&idom, a, b))
                .unwrap_or(UNSET);
            changed |= idom[position] != common;
            idom[position] = common;
        }
    }
    idom
}

fn common_dominator(idom: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a > b {
            a = idom[a];
        } else {
            b = idom[b];
        }
    }
    a
}
