//! Flows, and how they join.
//!
//! While a flow has few goals, each keeps its own arguments, which leaves a loop's counter a plain value
//! that drivers recognise. Every join must carry all of those, though, so with many goals the shader would
//! grow with the square of their number. Only the selected goal's arguments matter, so a crowded flow
//! keeps one set of *shared* values, in which each goal's arguments have their [`Registers`].

use crate::passes::registers::Registers;
use crate::{Block, Builder, Edge, Function, Op, Terminator, Type, Value, Values};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// A flow with more goals than this shares their arguments.
const CROWD: usize = 8;

/// What a flow can do about a goal, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Break,
    Continue,
    Return,
    Place,
    /// Another flow is bound for it too.
    Wait,
}

/// The order in which goals are dealt with. A block has the same one in all the flows of a join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority {
    pub step: Step,
    /// The block's place in reverse postorder.
    pub position: usize,
}

/// A block that control may be bound for.
#[derive(Clone)]
pub struct Goal {
    /// In a flow that shares, the arguments tell only their types.
    pub edge: Edge,
    /// How many of the original edges to it this stands for.
    pub count: usize,
}

/// An unfinished block, and the blocks that control may be bound for when it gets there.
pub struct Flow {
    pub block: Block,
    pub goals: BTreeMap<Priority, Goal>,
    /// With several goals: the number of the block that is meant.
    selector: Option<Value>,
    /// By register, once the flow has been crowded.
    shared: Option<Vec<Option<Value>>>,
}

impl Flow {
    pub fn new(block: Block, priority: Priority, goal: Goal) -> Self {
        Self {
            block,
            goals: BTreeMap::from([(priority, goal)]),
            selector: None,
            shared: None,
        }
    }

    /// Whether control is bound for `to`.
    pub fn is_bound_for(&self, func: &mut Function, to: Block) -> Value {
        let selector = self.selector(func);
        Builder::new(func, self.block).binary_imm(Op::Eq, selector, to.as_u32().into())
    }

    fn selector(&self, func: &mut Function) -> Value {
        match self.goals.first_key_value() {
            Some((_, only)) if self.goals.len() == 1 => {
                func.constant(Type::I32, only.edge.to.as_u32().into())
            }
            _ => self
                .selector
                .expect("a join gives several goals a selector"),
        }
    }

    /// Removes the most urgent goal, and gives it with its arguments.
    pub fn pop(&mut self, func: &Function, registers: &mut Registers) -> Option<Goal> {
        let (_, mut goal) = self.goals.pop_first()?;
        if let Some(shared) = &self.shared {
            let assigned = assign(func, registers, &goal);
            goal.edge.args = assigned
                .iter()
                .map(|&register| shared[register].expect("its goal has filled it"))
                .collect();
        }
        Some(goal)
    }

    /// Moves each goal's arguments to the shared values, if they are not there yet.
    fn share(&mut self, func: &mut Function, registers: &mut Registers) {
        if self.shared.is_some() {
            return;
        }
        let mut shared = Vec::new();
        for goal in self.goals.values() {
            let assigned = assign(func, registers, goal);
            shared.resize(registers.types.len(), None);
            let mut is_meant = None;
            for (register, &arg) in assigned.into_iter().zip(&goal.edge.args) {
                shared[register] = Some(match shared[register] {
                    Some(other) if other != arg => {
                        let is_meant =
                            *is_meant.get_or_insert_with(|| self.is_bound_for(func, goal.edge.to));
                        Builder::new(func, self.block).select(is_meant, arg, other)
                    }
                    _ => arg,
                });
            }
        }
        self.shared = Some(shared);
    }
}

fn assign(func: &Function, registers: &mut Registers, goal: &Goal) -> Vec<usize> {
    registers.assign(goal.edge.args.iter().map(|&arg| func[arg].ty))
}

/// The block at which flows meet, and the edge to it from each.
struct Meeting {
    block: Block,
    edges: Vec<Edge>,
}

impl Meeting {
    /// One value for `values`, each of which comes with the index of its flow. Other flows pass nothing.
    fn pass(&mut self, func: &mut Function, values: &[(usize, Value)]) -> Option<Value> {
        let &(_, first) = values.first()?;
        if values.iter().all(|&(_, value)| value == first) {
            // Where this does not dominate the join, the repair at the end carries it there.
            return Some(first);
        }
        let ty = func[first].ty;
        let index = func[self.block].params.len();
        let undefined = func.undef(ty);
        for edge in &mut self.edges {
            edge.args.push(undefined);
        }
        for &(flow, value) in values {
            self.edges[flow].args[index] = value;
        }
        Some(func.new_param(self.block, ty))
    }

    /// The goals of flows that do not share, each with the arguments that they pass to it.
    fn own_arguments(&mut self, func: &mut Function, flows: &[Flow]) -> BTreeMap<Priority, Values> {
        let mut offers = BTreeMap::<Priority, Vec<(usize, &Values)>>::new();
        for (index, flow) in flows.iter().enumerate() {
            for (&priority, goal) in &flow.goals {
                offers
                    .entry(priority)
                    .or_default()
                    .push((index, &goal.edge.args));
            }
        }
        let mut merged = BTreeMap::new();
        for (priority, offers) in offers {
            let mut args = Values::new();
            for position in 0..offers[0].1.len() {
                let column: Vec<_> = offers
                    .iter()
                    .map(|&(flow, args)| (flow, args[position]))
                    .collect();
                args.extend(self.pass(func, &column));
            }
            merged.insert(priority, args);
        }
        merged
    }

    fn shared_values(
        &mut self,
        func: &mut Function,
        flows: &[Flow],
        count: usize,
    ) -> Vec<Option<Value>> {
        let mut shared = Vec::new();
        for register in 0..count {
            let held = |(index, flow): (usize, &Flow)| {
                Some((index, (*flow.shared.as_ref()?.get(register)?)?))
            };
            let column: Vec<_> = flows.iter().enumerate().filter_map(held).collect();
            shared.push(self.pass(func, &column));
        }
        shared
    }
}

/// Ends `flows` with jumps to `block`, and gives the flow through it. `priority` is asked about each goal
/// that more than one of them has, since it may have nothing left to wait for.
pub fn join(
    func: &mut Function,
    registers: &mut Registers,
    block: Block,
    mut flows: Vec<Flow>,
    priority: impl Fn(&Function, &Goal) -> Priority,
) -> Option<Flow> {
    let largest = (0..flows.len()).max_by_key(|&index| flows[index].goals.len())?;
    // Only the goals of the smaller flows are visited, so all the joins together take O(n log n).
    let mut others: Vec<Priority> = Vec::new();
    for (_, flow) in flows
        .iter()
        .enumerate()
        .filter(|&(index, _)| index != largest)
    {
        others.extend(
            flow.goals
                .keys()
                .filter(|key| !flows[largest].goals.contains_key(key)),
        );
    }
    others.sort_unstable();
    others.dedup();
    let goal_count = flows[largest].goals.len() + others.len();

    let mut meeting = Meeting {
        block,
        edges: vec![Edge::new(block, &[]); flows.len()],
    };
    let mut selector = None;
    if goal_count > 1 {
        let selectors: Vec<_> = flows
            .iter()
            .map(|flow| flow.selector(func))
            .enumerate()
            .collect();
        selector = meeting.pass(func, &selectors);
    }
    let mut shared = None;
    let mut arguments = BTreeMap::new();
    if goal_count > CROWD || flows.iter().any(|flow| flow.shared.is_some()) {
        for flow in &mut flows {
            flow.share(func, registers);
        }
        shared = Some(meeting.shared_values(func, &flows, registers.types.len()));
    } else {
        arguments = meeting.own_arguments(func, &flows);
    }
    for (flow, edge) in flows.iter().zip(meeting.edges) {
        func[flow.block].terminator = Terminator::jump(edge);
    }

    let mut goals = flows.swap_remove(largest).goals;
    let mut merged = Vec::new();
    for (key, goal) in flows.into_iter().flat_map(|flow| flow.goals) {
        match goals.entry(key) {
            Entry::Vacant(vacant) => _ = vacant.insert(goal),
            Entry::Occupied(mut occupied) => {
                occupied.get_mut().count += goal.count;
                merged.push(key);
            }
        }
    }
    for (key, args) in arguments {
        goals.entry(key).and_modify(|goal| goal.edge.args = args);
    }
    for key in merged {
        if let Some(goal) = goals.remove(&key) {
            goals.insert(priority(func, &goal), goal);
        }
    }
    Some(Flow {
        block,
        goals,
        selector,
        shared,
    })
}
