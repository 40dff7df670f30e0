//! The reachable blocks, their order and their predecessors.

use crate::{Block, Function, Value};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

pub struct Cfg {
    /// Reverse postorder: every block comes after its dominators.
    pub order: Vec<Block>,
    /// Each block's place in `order`; `usize::MAX` if unreachable.
    pub position: SecondaryMap<Block, usize>,
    /// Incoming edges, as a block and an index among its edges.
    pub preds: SecondaryMap<Block, SmallVec<[(Block, usize); 2]>>,
}

impl Cfg {
    pub fn new(func: &Function) -> Self {
        let order = Self::order(func);
        let mut cfg = Self {
            order,
            position: SecondaryMap::with_default(usize::MAX),
            preds: SecondaryMap::new(),
        };
        cfg.position.resize(func.blocks.len());
        cfg.preds.resize(func.blocks.len());
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = position;
            for (index, edge) in func[block].terminator.edges.iter().enumerate() {
                cfg.preds[edge.to].push((block, index));
            }
        }
        cfg
    }

    /// Reverse postorder alone. A block's first successor comes first, as in the source.
    pub fn order(func: &Function) -> Vec<Block> {
        let mut seen = SecondaryMap::<Block, bool>::with_capacity(func.blocks.len());
        let mut order = Vec::new();
        let mut stack = vec![(
            Function::ENTRY,
            func[Function::ENTRY].terminator.edges.iter(),
        )];
        while let Some((block, edges)) = stack.last_mut() {
            match edges.next_back() {
                Some(edge) if seen[edge.to] => {}
                Some(edge) => {
                    seen[edge.to] = true;
                    stack.push((edge.to, func[edge.to].terminator.edges.iter()));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Whether an edge retreats in `order`. In a reducible graph those are the loops' back edges.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.position[to] <= self.position[from]
    }

    /// The block that defines each value; none for leaves.
    pub fn homes(&self, func: &Function) -> SecondaryMap<Value, Option<Block>> {
        let mut homes = SecondaryMap::with_capacity(func.insts.len());
        for &block in &self.order {
            for &value in func[block].params.iter().chain(&func[block].insts) {
                homes[value] = Some(block);
            }
        }
        homes
    }
}
