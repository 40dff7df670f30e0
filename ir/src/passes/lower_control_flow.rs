//! Reshapes a reducible graph into nested selections and loops, as Vulkan requires.
//!
//! It walks forward with a *flow*: an unfinished block and the blocks that control may be bound for.
//! A block is placed once every forward edge to it has joined one flow. Work-items therefore meet
//! again before it, and no code is duplicated. Where a flow is bound for several blocks, a selector
//! says which.

use super::repair::repair_dominance;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::{
    Block, Builder, Edge, Function, Op, Terminator, TerminatorKind, Type, Unroll, Value, Values,
};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use std::mem::take;

/// Past this depth within a loop, selections follow one another under a selector instead of nesting.
const MAX_DEPTH: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    Selection(Block),
    Loop {
        merge: Block,
        latch: Block,
        unroll: Unroll,
    },
}

#[derive(Clone, Default)]
pub struct Structure {
    /// Every block in nesting order, merge blocks that nothing reaches included.
    pub order: Vec<Block>,
    /// What each header declares.
    pub merges: SecondaryMap<Block, Option<Merge>>,
}

/// No later pass may change the graph.
pub fn run(func: &mut Function) -> Structure {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let structure = Structure {
        order: vec![Function::ENTRY],
        ..Structure::default()
    };
    let mut walk = Walk {
        func,
        cfg,
        dominators,
        loops,
        structure,
        open_loops: Vec::new(),
    };
    let exit = take(&mut walk.func[Function::ENTRY].terminator);
    walk.leave(Function::ENTRY, exit, 0)
        .and_then(|flow| walk.run(flow, 0));
    let structure = walk.structure;
    func.resolve_all(&structure.order);
    repair_dominance(func);
    structure
}

/// A block that control may be bound for.
#[derive(Clone)]
struct Goal {
    edge: Edge,
    /// How many of the original edges to it this stands for.
    count: usize,
}

struct Flow {
    block: Block,
    goals: Vec<Goal>,
    /// With several goals: the number of the block that is meant.
    selector: Option<Value>,
}

/// What a flow can do about a goal, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Break,
    Continue,
    Return,
    Place,
    Wait,
}

struct OpenLoop {
    id: usize,
    breaks: Vec<Flow>,
    continues: Vec<Flow>,
}

struct Walk<'a> {
    func: &'a mut Function,
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    structure: Structure,
    open_loops: Vec<OpenLoop>,
}

impl Walk<'_> {
    fn step(&self, goal: &Goal) -> Step {
        let to = goal.edge.to;
        let forward = || {
            self.cfg.preds[to]
                .iter()
                .filter(|pred| !self.cfg.goes_back(pred.0, to))
                .count()
        };
        match self.open_loops.last() {
            Some(open) if !self.loops.contains(open.id, to) => Step::Break,
            Some(open) if self.loops.all[open.id].header == to => Step::Continue,
            _ if self.func[to].insts.is_empty()
                && self.func[to].terminator.kind == TerminatorKind::Return =>
            {
                Step::Return
            }
            _ if goal.count == forward() => Step::Place,
            _ => Step::Wait,
        }
    }

    /// Places all that it can. Gives what is left, or nothing if every path has left the construct.
    fn run(&mut self, mut flow: Flow, depth: u32) -> Option<Flow> {
        loop {
            let steps = flow
                .goals
                .iter()
                .map(|goal| (self.step(goal), self.cfg.position[goal.edge.to]));
            let (index, (step, _)) = steps.clone().enumerate().min_by_key(|choice| choice.1)?;
            let several = flow.goals.len() > 1;
            if steps.clone().all(|(step, _)| step == Step::Break) {
                self.open_loops.last_mut()?.breaks.push(flow);
                return None;
            }
            flow = match step {
                Step::Wait => return Some(flow),
                Step::Place if depth + u32::from(several) > MAX_DEPTH => return Some(flow),
                _ if several => self.single_out(flow, index, depth)?,
                Step::Place => self.place(flow.block, flow.goals.swap_remove(0).edge, depth)?,
                Step::Return => {
                    let edge = &flow.goals[0].edge;
                    let data = &self.func[edge.to];
                    let given = |&arg: &Value| {
                        data.params
                            .iter()
                            .position(|&p| p == arg)
                            .map_or(arg, |i| edge.args[i])
                    };
                    self.func[flow.block].terminator = Terminator::ret(
                        &data.terminator.args.iter().map(given).collect::<Values>(),
                    );
                    return None;
                }
                Step::Break | Step::Continue => {
                    self.open_loops.last_mut()?.continues.push(flow);
                    return None;
                }
            };
        }
    }

    /// Branches on the selector, between one goal and the rest.
    fn single_out(&mut self, mut flow: Flow, index: usize, depth: u32) -> Option<Flow> {
        let goal = flow.goals.swap_remove(index);
        let selector = flow.selector?;
        let meant = Builder::new(self.func, flow.block).binary_imm(
            Op::Eq,
            selector,
            goal.edge.to.as_u32().into(),
        );
        let [one, rest] = [(); 2].map(|()| self.func.new_block());
        self.func[flow.block].terminator =
            Terminator::branch(meant, Edge::new(one, &[]), Edge::new(rest, &[]));
        self.structure.order.push(one);
        let first = self.run(
            Flow {
                block: one,
                goals: vec![goal],
                selector: None,
            },
            depth + 1,
        );
        self.structure.order.push(rest);
        let header = std::mem::replace(&mut flow.block, rest);
        self.close_selection(header, first.into_iter().chain([flow]).collect())
    }

    /// Moves the code of the edge's target into `block`, or into a loop that `block` enters.
    fn place(&mut self, block: Block, edge: Edge, depth: u32) -> Option<Flow> {
        let data = take(&mut self.func[edge.to]);
        let Some(id) = self.loops.headed_by(edge.to) else {
            data.params
                .iter()
                .zip(&edge.args)
                .for_each(|(&param, &arg)| self.func.alias(param, arg));
            self.func[block].insts.extend(data.insts);
            return self.leave(block, data.terminator, depth);
        };

        let [header, body] = [(); 2].map(|()| self.func.new_block());
        self.structure.order.extend([header, body]);
        self.func[block].terminator = Terminator::jump(Edge { to: header, ..edge });
        self.func[header].params = data.params;
        self.func[header].terminator = Terminator::jump(Edge::new(body, &[]));
        self.func[body].insts = data.insts;
        self.open_loops.push(OpenLoop {
            id,
            breaks: Vec::new(),
            continues: Vec::new(),
        });
        self.leave(body, data.terminator, 0)
            .and_then(|flow| self.run(flow, 0));
        let open = self.open_loops.pop()?;

        let (latch, mut again) = self.join(open.continues);
        self.func[latch].terminator = Terminator::jump(Edge {
            to: header,
            args: again.as_mut()?.goals.pop()?.edge.args,
        });
        let (merge, after) = self.join(open.breaks);
        self.structure.merges[header] = Some(Merge::Loop {
            merge,
            latch,
            unroll: self.loops.all[id].unroll,
        });
        after
    }

    /// Ends `block` with an original exit.
    fn leave(&mut self, block: Block, mut exit: Terminator, depth: u32) -> Option<Flow> {
        let flow = |block: Block, edge: Edge| Flow {
            block,
            goals: vec![Goal { edge, count: 1 }],
            selector: None,
        };
        match exit.kind {
            TerminatorKind::Jump => return Some(flow(block, exit.edges.pop()?)),
            TerminatorKind::Branch | TerminatorKind::Switch(_) => {}
            TerminatorKind::Return | TerminatorKind::Unreachable => {
                // A program that does reach the unreachable should not take the device down.
                let undefined = self
                    .func
                    .results
                    .clone()
                    .into_iter()
                    .map(|ty| self.func.undef(ty))
                    .collect::<Values>();
                self.func[block].terminator = if exit.kind == TerminatorKind::Return {
                    exit
                } else {
                    Terminator::ret(&undefined)
                };
                return None;
            }
        }
        let mut arms = Vec::new();
        for edge in &mut exit.edges {
            let arm = self.func.new_block();
            arms.push(flow(arm, std::mem::replace(edge, Edge::new(arm, &[]))));
        }
        let is_branch = exit.kind == TerminatorKind::Branch;
        self.func[block].terminator = exit;
        if is_branch {
            arms.sort_by_key(|arm| {
                (
                    self.step(&arm.goals[0]),
                    self.dominators.size(arm.goals[0].edge.to),
                )
            });
        }
        let mut left = Vec::new();
        for (index, arm) in arms.into_iter().enumerate() {
            self.structure.order.push(arm.block);
            // When one arm leaves for good, the other's code follows the selection instead of nesting.
            let follows = is_branch && index == 1 && left.is_empty();
            left.extend(if follows {
                Some(arm)
            } else {
                self.run(arm, depth + 1)
            });
        }
        self.close_selection(block, left)
    }

    fn close_selection(&mut self, header: Block, flows: Vec<Flow>) -> Option<Flow> {
        let (merge, flow) = self.join(flows);
        self.structure.merges[header] = Some(Merge::Selection(merge));
        flow
    }

    /// Ends the flows with jumps to a new block, and gives that block and the flow through it.
    fn join(&mut self, flows: Vec<Flow>) -> (Block, Option<Flow>) {
        let block = self.func.new_block();
        self.structure.order.push(block);
        let mut edges = vec![Edge::new(block, &[]); flows.len()];
        let mut offers = BTreeMap::<Block, Vec<Option<&Goal>>>::new();
        for (index, flow) in flows.iter().enumerate() {
            for goal in &flow.goals {
                offers
                    .entry(goal.edge.to)
                    .or_insert_with(|| vec![None; flows.len()])[index] = Some(goal);
            }
        }
        let mut pass = |func: &mut Function, values: Vec<Option<Value>>| {
            let first = values.iter().flatten().copied().next()?;
            if values.iter().flatten().all(|&value| value == first) {
                // Where this does not dominate the join, the repair at the end carries it there.
                return Some(first);
            }
            let ty = func[first].ty;
            edges
                .iter_mut()
                .zip(values)
                .for_each(|(edge, value)| edge.args.push(value.unwrap_or_else(|| func.undef(ty))));
            Some(func.new_param(block, ty))
        };

        let mut selector = None;
        if offers.len() > 1 {
            let number = |flow: &Flow| match &flow.goals[..] {
                [goal] => Some(self.func.constant(Type::I32, goal.edge.to.as_u32().into())),
                _ => flow.selector,
            };
            let numbers = flows.iter().map(number).collect();
            selector = pass(self.func, numbers);
        }
        let mut goals = Vec::new();
        for (to, offers) in offers {
            let arity = offers
                .iter()
                .flatten()
                .next()
                .map_or(0, |goal| goal.edge.args.len());
            let column = |index: usize| {
                offers
                    .iter()
                    .map(|goal| goal.map(|goal| goal.edge.args[index]))
                    .collect()
            };
            let args = (0..arity)
                .filter_map(|index| pass(self.func, column(index)))
                .collect();
            goals.push(Goal {
                edge: Edge { to, args },
                count: offers.iter().flatten().map(|goal| goal.count).sum(),
            });
        }
        flows
            .iter()
            .zip(edges)
            .for_each(|(flow, edge)| self.func[flow.block].terminator = Terminator::jump(edge));
        (
            block,
            (!goals.is_empty()).then_some(Flow {
                block,
                goals,
                selector,
            }),
        )
    }
}
