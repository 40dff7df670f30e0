//! Reshapes a reducible graph into nested selections and loops, as Vulkan requires.
//!
//! It walks forward with a *flow*: an unfinished block and the blocks that control may be bound for.
//! A block is placed once every forward edge to it has joined one flow. Work-items therefore meet
//! again before it, and no code is duplicated. Where a flow is bound for several blocks, a selector
//! says which.

mod flow;

use super::opt_cfg::passed_on;
use super::registers::Registers;
use super::repair::repair_dominance;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::{Block, Edge, Function, Terminator, TerminatorKind, Unroll, Values};
use cranelift_entity::SecondaryMap;
use flow::{Flow, Goal, Priority, Step};
use std::mem::take;

/// The levels of selection that a loop has room for, however deep it lies.
const LOOP_DEPTH: u32 = 2;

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

/// Past `max_depth` constructs, selections follow one another under a selector instead of nesting. No later
/// pass may change the graph.
pub fn run(func: &mut Function, max_depth: u32) -> Structure {
    let mut walk = Walk {
        max_depth,
        graph: Graph::new(func),
        func,
        structure: Structure {
            order: vec![Function::ENTRY],
            ..Structure::default()
        },
        open_loops: Vec::new(),
        registers: Registers::default(),
    };
    let terminator = take(&mut walk.func[Function::ENTRY].terminator);
    if let Some(flow) = walk.leave(Function::ENTRY, terminator, 0) {
        walk.run(flow, 0);
    }
    let structure = walk.structure;
    func.resolve_all(&structure.order);
    repair_dominance(func);
    structure
}

/// The graph as it was given. The walk empties its blocks one by one.
struct Graph {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    /// How many edges to each block are not back edges.
    forward_edges: SecondaryMap<Block, usize>,
}

impl Graph {
    fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(func, &cfg, &dominators);
        let mut forward_edges = SecondaryMap::new();
        for &block in &cfg.order {
            let preds = cfg.preds[block].iter();
            forward_edges[block] = preds
                .filter(|&&(pred, _)| !cfg.goes_back(pred, block))
                .count();
        }
        Self {
            cfg,
            dominators,
            loops,
            forward_edges,
        }
    }

    /// That of `goal` in a flow whose innermost loop is `open`.
    fn priority(&self, func: &Function, open: Option<&OpenLoop>, goal: &Goal) -> Priority {
        let to = goal.edge.to;
        let step = match open {
            Some(open) if !self.loops.contains(open.id, to) => Step::Break,
            Some(open) if self.loops.all[open.id].header == to => Step::Continue,
            _ if func[to].insts.is_empty()
                && func[to].terminator.kind == TerminatorKind::Return =>
            {
                Step::Return
            }
            _ if goal.count == self.forward_edges[to] => Step::Place,
            _ => Step::Wait,
        };
        Priority {
            step,
            position: self.cfg.position[to],
        }
    }
}

/// A loop whose body is being placed, with the flows that wait for its end.
struct OpenLoop {
    id: usize,
    breaks: Vec<Flow>,
    continues: Vec<Flow>,
}

/// Its methods give the flow that goes on after what they place, or nothing if every path has left the
/// construct. Their `depth` counts the constructs that are open.
struct Walk<'a> {
    func: &'a mut Function,
    max_depth: u32,
    graph: Graph,
    structure: Structure,
    open_loops: Vec<OpenLoop>,
    registers: Registers,
}

impl Walk<'_> {
    fn priority(&self, goal: &Goal) -> Priority {
        self.graph.priority(self.func, self.open_loops.last(), goal)
    }

    /// A flow with one goal, from a new block.
    fn new_flow(&mut self, goal: Goal) -> Flow {
        Flow::new(self.func.new_block(), self.priority(&goal), goal)
    }

    /// Places all that it can.
    fn run(&mut self, mut flow: Flow, depth: u32) -> Option<Flow> {
        loop {
            let step = flow.goals.keys().next()?.step;
            let only_breaks = flow.goals.keys().next_back()?.step == Step::Break;
            let several = flow.goals.len() > 1;
            flow = match step {
                _ if only_breaks => {
                    self.open_loops.last_mut()?.breaks.push(flow);
                    return None;
                }
                Step::Wait => return Some(flow),
                Step::Place if depth + u32::from(several) > self.max_depth => return Some(flow),
                _ if several => self.single_out(flow, depth)?,
                Step::Place => {
                    let goal = flow.pop(self.func, &mut self.registers)?;
                    self.place(flow.block, goal.edge, depth)?
                }
                Step::Return => {
                    let goal = flow.pop(self.func, &mut self.registers)?;
                    let target = &self.func[goal.edge.to];
                    let results = passed_on(target, &goal.edge, &target.terminator.args);
                    self.func[flow.block].terminator = Terminator::ret(&results);
                    return None;
                }
                Step::Break | Step::Continue => {
                    self.open_loops.last_mut()?.continues.push(flow);
                    return None;
                }
            };
        }
    }

    /// Branches on the selector, between the most urgent goal and the rest.
    fn single_out(&mut self, mut flow: Flow, depth: u32) -> Option<Flow> {
        let header = flow.block;
        let to = flow.goals.values().next()?.edge.to;
        let is_meant = flow.is_bound_for(self.func, to);
        let goal = flow.pop(self.func, &mut self.registers)?;
        let single = self.new_flow(goal);
        flow.block = self.func.new_block();
        self.func[header].terminator = Terminator::branch(
            is_meant,
            Edge::new(single.block, &[]),
            Edge::new(flow.block, &[]),
        );
        self.structure.order.push(single.block);
        let after_single = self.run(single, depth + 1);
        self.structure.order.push(flow.block);
        self.close_selection(header, after_single.into_iter().chain([flow]).collect())
    }

    /// Moves the code of the edge's target into `block`, or into a loop that `block` enters.
    fn place(&mut self, block: Block, edge: Edge, depth: u32) -> Option<Flow> {
        if let Some(id) = self.graph.loops.headed_by(edge.to) {
            return self.place_loop(block, edge, id, depth);
        }
        let data = take(&mut self.func[edge.to]);
        for (&param, &arg) in data.params.iter().zip(&edge.args) {
            self.func.alias(param, arg);
        }
        self.func[block].insts.extend(data.insts);
        self.leave(block, data.terminator, depth)
    }

    fn place_loop(&mut self, block: Block, edge: Edge, id: usize, depth: u32) -> Option<Flow> {
        // The header declares the loop, so a selection at the start of the body needs a block of its own.
        let data = take(&mut self.func[edge.to]);
        let header = self.func.new_block();
        let body = self.func.new_block();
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
        let depth = (depth + 1).min(self.max_depth - LOOP_DEPTH);
        if let Some(flow) = self.leave(body, data.terminator, depth) {
            self.run(flow, depth);
        }
        let open = self.open_loops.pop()?;

        let (latch, again) = self.join(open.continues);
        let args = again?.pop(self.func, &mut self.registers)?.edge.args;
        self.func[latch].terminator = Terminator::jump(Edge { to: header, args });

        // What was a break is now a goal of the loop around this one.
        let mut breaks = open.breaks;
        for flow in &mut breaks {
            let ranked = |goal: Goal| (self.priority(&goal), goal);
            flow.goals = take(&mut flow.goals).into_values().map(ranked).collect();
        }
        let (merge, after) = self.join(breaks);
        let unroll = self.graph.loops.all[id].unroll;
        self.structure.merges[header] = Some(Merge::Loop {
            merge,
            latch,
            unroll,
        });
        after
    }

    /// Ends `block` with an original terminator.
    fn leave(&mut self, block: Block, mut terminator: Terminator, depth: u32) -> Option<Flow> {
        match terminator.kind {
            TerminatorKind::Jump => {
                let goal = Goal {
                    edge: terminator.edges.pop()?,
                    count: 1,
                };
                Some(Flow::new(block, self.priority(&goal), goal))
            }
            TerminatorKind::Branch | TerminatorKind::Switch(_) => {
                self.select(block, terminator, depth)
            }
            TerminatorKind::Return => {
                self.func[block].terminator = terminator;
                None
            }
            TerminatorKind::Unreachable => {
                // A program that does reach the unreachable should not take the device down.
                let types = self.func.results.clone();
                let undefined: Values = types.into_iter().map(|ty| self.func.undef(ty)).collect();
                self.func[block].terminator = Terminator::ret(&undefined);
                None
            }
        }
    }

    /// Makes `header` a selection, with an arm for each edge of `terminator`.
    fn select(&mut self, header: Block, mut terminator: Terminator, depth: u32) -> Option<Flow> {
        let mut arms = Vec::new();
        for edge in &mut terminator.edges {
            let arm = self.new_flow(Goal {
                edge: edge.clone(),
                count: 1,
            });
            *edge = Edge::new(arm.block, &[]);
            arms.push(arm);
        }
        let is_branch = terminator.kind == TerminatorKind::Branch;
        self.func[header].terminator = terminator;
        if is_branch {
            // The arm that is likelier to leave for good comes first.
            arms.sort_by_key(|arm| {
                let only = arm.goals.first_key_value();
                only.map(|(priority, goal)| {
                    (priority.step, self.graph.dominators.size(goal.edge.to))
                })
            });
        }
        let mut left = Vec::new();
        for (index, arm) in arms.into_iter().enumerate() {
            self.structure.order.push(arm.block);
            // When one arm leaves for good, the other's code follows the selection instead of nesting.
            if is_branch && index == 1 && left.is_empty() {
                left.push(arm);
            } else {
                left.extend(self.run(arm, depth + 1));
            }
        }
        self.close_selection(header, left)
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
        let priority =
            |func: &Function, goal: &Goal| self.graph.priority(func, self.open_loops.last(), goal);
        (
            block,
            flow::join(self.func, &mut self.registers, block, flows, priority),
        )
    }
}
