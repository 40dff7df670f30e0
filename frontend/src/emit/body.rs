//! The blocks of the function being written.
//!
//! They are laid out last, in reverse postorder and without those that nothing reaches, so what a
//! block calls or decorates is kept with it.

use super::Emitter;
use super::builder::{Id, push};
use crate::source::Loc;
use crate::tree::FunctionId;
use smallvec::SmallVec;
use spirv::{Decoration, Op};

#[derive(Clone, Copy)]
struct Phi {
    ty: Id,
    id: Id,
    /// Each value with the block that gives it.
    incoming: [(Id, Block); 2],
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Block(u32);

#[derive(Default)]
struct Contents {
    label: Id,
    /// Only `?:`, `&&` and `||` make one.
    phi: Option<Phi>,
    words: Vec<u32>,
    decorations: Vec<u32>,
    calls: Vec<(FunctionId, Loc)>,
    successors: SmallVec<[Block; 2]>,
    /// Named by a loop's merge instruction, so it must exist even if nothing reaches it.
    pinned: bool,
}

#[derive(Default)]
pub struct Body {
    blocks: Vec<Contents>,
    pub current: Block,
    /// The `OpVariable`s that open the first block.
    pub locals: Vec<u32>,
    /// The module's variables that are named.
    pub variables: Vec<Id>,
    /// Where a structure result goes.
    pub result: Id,
}

impl Body {
    fn here(&mut self) -> &mut Contents {
        &mut self.blocks[self.current.0 as usize]
    }

    pub fn label(&self, block: Block) -> Id {
        self.blocks[block.0 as usize].label
    }

    pub fn pin(&mut self, block: Block) -> Id {
        self.blocks[block.0 as usize].pinned = true;
        self.label(block)
    }

    pub fn note_call(&mut self, callee: FunctionId, loc: Loc) {
        self.here().calls.push((callee, loc));
    }

    /// The reachable blocks, each after its dominators; and for every block, whether it is reachable.
    fn order(&self) -> (Vec<usize>, Vec<bool>) {
        let mut reached = vec![false; self.blocks.len()];
        reached[0] = true;
        let mut order = Vec::new();
        let mut path = vec![(0, self.blocks[0].successors.iter())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.next_back().map(|next| next.0 as usize) {
                Some(next) if std::mem::replace(&mut reached[next], true) => {}
                Some(next) => path.push((next, self.blocks[next].successors.iter())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        (order, reached)
    }
}

impl Emitter<'_> {
    pub(super) fn new_block(&mut self) -> Block {
        self.body.blocks.push(Contents {
            label: self.module.id(),
            ..Contents::default()
        });
        Block(self.body.blocks.len() as u32 - 1)
    }

    /// An instruction with a result.
    pub(super) fn op(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.id();
        push(&mut self.body.here().words, op, &[&[ty, id], operands]);
        id
    }

    pub(super) fn effect(&mut self, op: Op, operands: &[u32]) {
        push(&mut self.body.here().words, op, &[operands]);
    }

    /// Decorates a result of the current block.
    pub(super) fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        push(
            &mut self.body.here().decorations,
            Op::Decorate,
            &[&[id, decoration as u32], operands],
        );
    }

    /// Ends the current block. Another must be entered before anything more is written.
    pub(super) fn terminate(&mut self, op: Op, operands: &[u32], successors: &[Block]) {
        self.effect(op, operands);
        self.body.here().successors = successors.into();
    }

    /// Gives the block that was left.
    pub(super) fn jump(&mut self, to: Block) -> Block {
        self.terminate(Op::Branch, &[self.body.label(to)], &[to]);
        self.body.current
    }

    pub(super) fn branch(&mut self, test: Id, yes: Block, no: Block) {
        self.terminate(
            Op::BranchConditional,
            &[test, self.body.label(yes), self.body.label(no)],
            &[yes, no],
        );
    }

    pub(super) fn enter(&mut self, block: Block) {
        self.body.current = block;
    }

    pub(super) fn fall_into(&mut self, block: Block) {
        self.jump(block);
        self.enter(block);
    }

    pub(super) fn enter_first_block(&mut self) {
        debug_assert!(self.body.blocks.is_empty());
        self.body.current = self.new_block();
    }

    /// Goes on in a block that nothing reaches.
    pub(super) fn enter_dead_code(&mut self) {
        self.body.current = self.new_block();
    }

    pub(super) fn phi(&mut self, ty: Id, incoming: [(Id, Block); 2]) -> Id {
        let id = self.module.id();
        self.body.here().phi = Some(Phi { ty, id, incoming });
        id
    }

    /// Writes the blocks to the module, and gives the calls and the module's variables in them.
    pub(super) fn finish_body(&mut self) -> (Vec<(FunctionId, Loc)>, Vec<Id>) {
        let body = std::mem::take(&mut self.body);
        let (order, reached) = body.order();
        let out = &mut self.module.definitions;
        let mut calls = Vec::new();
        for index in order {
            let block = &body.blocks[index];
            push(out, Op::Label, &[&[block.label]]);
            if index == 0 {
                out.extend(&body.locals);
            }
            if let Some(Phi { ty, id, incoming }) = block.phi {
                let live = incoming.iter().filter(|(_, from)| reached[from.0 as usize]);
                let pairs: SmallVec<[u32; 4]> = live
                    .flat_map(|&(value, from)| [value, body.label(from)])
                    .collect();
                push(out, Op::Phi, &[&[ty, id], &pairs]);
            }
            out.extend(&block.words);
            self.module.decorations.extend(&block.decorations);
            calls.extend(&block.calls);
        }
        for (block, _) in body
            .blocks
            .iter()
            .zip(reached)
            .filter(|(block, reached)| block.pinned && !reached)
        {
            push(out, Op::Label, &[&[block.label]]);
            push(out, Op::Unreachable, &[]);
        }
        push(out, Op::FunctionEnd, &[]);
        (calls, body.variables)
    }
}
