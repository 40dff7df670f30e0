//! Natural loops and their nesting. Cycles with several entries are not found.

use super::{Cfg, Dominators};
use crate::{Block, Function, Unroll};
use cranelift_entity::SecondaryMap;

pub struct Loop {
    pub header: Block,
    pub parent: Option<usize>,
    /// Its blocks in reverse postorder, those of inner loops included.
    pub blocks: Vec<Block>,
    pub unroll: Unroll,
    /// In a preorder of the nest, it and the loops inside it are the numbers `first..first + size`.
    first: usize,
    size: usize,
}

pub struct Loops {
    /// A loop comes before those around it.
    pub all: Vec<Loop>,
    /// The innermost loop of each block.
    pub of: SecondaryMap<Block, Option<usize>>,
}

impl Loops {
    pub fn new(func: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut loops = Self {
            all: Vec::new(),
            of: SecondaryMap::new(),
        };
        // Inner headers come first. A loop is what reaches its back edges without passing its header.
        for &header in cfg.order.iter().rev() {
            let preds = cfg.preds[header].iter().map(|pred| pred.0);
            let mut work: Vec<Block> = preds
                .filter(|&pred| dominators.dominates(header, pred))
                .collect();
            if work.is_empty() {
                continue;
            }
            let id = loops.all.len();
            loops.all.push(Loop {
                header,
                parent: None,
                blocks: Vec::new(),
                unroll: Unroll::Auto,
                first: 0,
                size: 1,
            });
            loops.of[header] = Some(id);
            while let Some(mut block) = work.pop() {
                match loops.around(block).last() {
                    Some(outermost) if outermost == id => continue,
                    // A whole inner loop is taken in, and the walk goes on from its header.
                    Some(inner) => {
                        loops.all[inner].parent = Some(id);
                        block = loops.all[inner].header;
                    }
                    None => loops.of[block] = Some(id),
                }
                work.extend(cfg.preds[block].iter().map(|pred| pred.0));
            }
        }
        loops.number_nest();
        for &block in &cfg.order {
            let mut next = loops.of[block];
            if let Some(id) = next.filter(|_| func[block].unroll != Unroll::Auto) {
                loops.all[id].unroll = func[block].unroll;
            }
            while let Some(id) = next {
                loops.all[id].blocks.push(block);
                next = loops.all[id].parent;
            }
        }
        loops
    }

    fn number_nest(&mut self) {
        for id in 0..self.all.len() {
            if let Some(parent) = self.all[id].parent {
                self.all[parent].size += self.all[id].size;
            }
        }
        // The number that each loop gives its next child, and that the next outermost loop takes.
        let mut next_inner = vec![0; self.all.len()];
        let mut next_outermost = 0;
        for (id, nest) in self.all.iter_mut().enumerate().rev() {
            let next = nest
                .parent
                .map_or(&mut next_outermost, |parent| &mut next_inner[parent]);
            nest.first = *next;
            *next += nest.size;
            next_inner[id] = nest.first + 1;
        }
    }

    /// The loops that contain `block`, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.of[block], |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: usize, block: Block) -> bool {
        let Loop { first, size, .. } = self.all[id];
        self.of[block].is_some_and(|inner| (first..first + size).contains(&self.all[inner].first))
    }

    /// The edges to a loop's header from outside it, as blocks and indices among their edges.
    pub fn entries(&self, cfg: &Cfg, id: usize) -> Vec<(Block, usize)> {
        let preds = cfg.preds[self.all[id].header].iter().copied();
        preds
            .filter(|&(pred, _)| !self.contains(id, pred))
            .collect()
    }

    /// Those from inside it.
    pub fn back_edges(&self, cfg: &Cfg, id: usize) -> Vec<(Block, usize)> {
        let preds = cfg.preds[self.all[id].header].iter().copied();
        preds.filter(|&(pred, _)| self.contains(id, pred)).collect()
    }

    /// The edges that leave it.
    pub fn exits(&self, func: &Function, id: usize) -> Vec<(Block, usize)> {
        let mut exits = Vec::new();
        for &block in &self.all[id].blocks {
            let edges = func[block].terminator.edges.iter().enumerate();
            let leaving = edges.filter(|(_, edge)| !self.contains(id, edge.to));
            exits.extend(leaving.map(|(index, _)| (block, index)));
        }
        exits
    }

    pub fn is_innermost(&self, id: usize) -> bool {
        self.all[id].size == 1
    }

    /// The loop that `block` heads.
    pub fn headed_by(&self, block: Block) -> Option<usize> {
        self.of[block].filter(|&id| self.all[id].header == block)
    }
}
