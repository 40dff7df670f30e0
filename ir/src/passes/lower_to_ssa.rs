//! Splits private variables that are accessed only at constant offsets into scalars, and makes those
//! SSA values: semi-pruned form, after Cytron et al. (1991) and Briggs et al. (1998).
//!
//! A value that is live at a join is passed on every edge to it. Thousands of variables around a `switch` of
//! thousands of cases would so take the square of the function's size. Those stay in memory.
//!
//! Promoting a variable is legal if its address goes nowhere but into loads and stores, since nothing else can
//! then read or change it.

use crate::analysis::{Cfg, Dominators};
use crate::{Block, Builder, Function, Op, Slot, Type, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;

/// A variable is always promoted if that adds at most this many arguments to edges for each access to it.
/// The others are promoted if the function then has no more than this for each instruction, or than the least.
const ARGUMENTS_PER_INSTRUCTION: usize = 16;
const LEAST_ARGUMENTS: usize = 1 << 14;

/// A run of a variable's bytes that some instruction reads or writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Span {
    slot: Slot,
    offset: u64,
    bytes: u32,
}

impl Span {
    fn halves(self) -> [Self; 2] {
        let bytes = self.bytes / 2;
        [0, bytes].map(|skip| Self {
            offset: self.offset.wrapping_add(skip.into()),
            bytes,
            ..self
        })
    }
}

/// A span that no access divides.
struct Scalar {
    slot: Slot,
    bytes: u32,
    accesses: usize,
    /// Floating-point accesses less integer ones.
    floats: i32,
    written_in: Vec<Block>,
    /// Some block reads it without having written it.
    crosses_blocks: bool,
}

impl Scalar {
    fn ty(&self) -> Type {
        match self.bytes {
            2 if self.floats > 0 => Type::F16,
            4 if self.floats > 0 => Type::F32,
            8 if self.floats > 0 => Type::F64,
            bytes => Type::int(bytes),
        }
    }
}

#[derive(Default)]
struct Promotion {
    /// The variables that stay in memory.
    pinned: EntitySet<Slot>,
    /// Where accesses begin and end.
    cuts: FxHashSet<(Slot, u64)>,
    /// The index of each scalar.
    numbers: FxHashMap<Span, usize>,
    scalars: Vec<Scalar>,
    /// While renaming: each scalar's value, and the older values to restore on leaving a subtree of dominators.
    current: Vec<Option<Value>>,
    undo: Vec<(usize, Option<Value>)>,
}

/// Returns whether it promoted anything.
pub fn run(func: &mut Function) -> bool {
    promote(func, true)
}

/// For variables that were made after memory was laid out, and so cannot stay in it.
pub(super) fn promote_all(func: &mut Function) {
    promote(func, false);
}

fn promote(func: &mut Function, weighs_cost: bool) -> bool {
    let cfg = Cfg::new(func);
    let mut promotion = Promotion::default();
    promotion.pin(func, &cfg.order);
    let spans: FxHashSet<Span> = func
        .insts_of(&cfg.order)
        .filter_map(|value| promotion.span(func, value))
        .collect();
    if spans.is_empty() {
        return false;
    }
    promotion.cut(&spans);
    for &block in &cfg.order {
        for &value in &func[block].insts {
            if let Some(span) = promotion.span(func, value) {
                let writes = matches!(func[value].op, Op::Store(_));
                promotion.record(span, accessed_type(func, value), block, writes);
            }
        }
    }
    let dominators = Dominators::new(&cfg);
    let room = if weighs_cost {
        room_for_arguments(func, &cfg)
    } else {
        usize::MAX
    };
    let joins = promotion.joins(&cfg, &dominators, room);
    if spans
        .iter()
        .all(|span| promotion.pinned.contains(span.slot))
    {
        return false;
    }
    let params = promotion.place_params(func, &joins);
    promotion.rename(func, &cfg, &dominators, &params);
    true
}

/// How many more arguments the edges may have. Those that they have count, so that another run does not
/// find room again.
fn room_for_arguments(func: &Function, cfg: &Cfg) -> usize {
    let allowed =
        LEAST_ARGUMENTS.max(ARGUMENTS_PER_INSTRUCTION * func.insts_of(&cfg.order).count());
    let present = cfg
        .order
        .iter()
        .map(|&block| func[block].params.len() * cfg.preds[block].len());
    allowed.saturating_sub(present.sum())
}

fn slot_of(func: &Function, address: Value) -> Option<(Slot, u64)> {
    let (base, offset) = func.base_and_offset(address);
    match func[base].op {
        Op::Slot(slot) => Some((slot, offset)),
        _ => None,
    }
}

fn accessed_type(func: &Function, access: Value) -> Type {
    func[func[access].args.get(1).copied().unwrap_or(access)].ty
}

impl Promotion {
    /// Finds the variables whose address is used for anything but a plain load or store.
    fn pin(&mut self, func: &Function, blocks: &[Block]) {
        let mut pin = |value: Value| {
            if let Some((slot, _)) = slot_of(func, value) {
                self.pinned.insert(slot);
            }
        };
        for value in func.insts_of(blocks) {
            // The first operand of these is an address that goes no further.
            let harmless = match func[value].op {
                Op::Load(_) | Op::Store(_) => !func.accessed_type(value).is_vector(),
                Op::PtrAdd => slot_of(func, value).is_some(),
                _ => false,
            };
            for &arg in func[value].args.iter().skip(harmless.into()) {
                pin(arg);
            }
        }
        for value in blocks
            .iter()
            .flat_map(|&block| func[block].terminator.uses())
        {
            pin(value);
        }
    }

    fn span(&self, func: &Function, value: Value) -> Option<Span> {
        if !matches!(func[value].op, Op::Load(_) | Op::Store(_)) {
            return None;
        }
        let (slot, offset) = slot_of(func, func[value].args[0])?;
        (!self.pinned.contains(slot)).then(|| Span {
            slot,
            offset,
            bytes: accessed_type(func, value).bytes(),
        })
    }

    fn is_cut(&self, span: Span) -> bool {
        (1..span.bytes).any(|skip| {
            self.cuts
                .contains(&(span.slot, span.offset.wrapping_add(skip.into())))
        })
    }

    /// Halves accesses until any two halves are equal or disjoint.
    fn cut(&mut self, spans: &FxHashSet<Span>) {
        for span in spans {
            self.cuts.extend(
                [0, span.bytes].map(|skip| (span.slot, span.offset.wrapping_add(skip.into()))),
            );
        }
        let mut pieces: Vec<Span> = spans.iter().copied().collect();
        loop {
            let (cut, whole): (Vec<Span>, _) =
                pieces.into_iter().partition(|&span| self.is_cut(span));
            if cut.is_empty() {
                return;
            }
            pieces = whole;
            for [low, high] in cut.into_iter().map(Span::halves) {
                self.cuts.insert((high.slot, high.offset));
                pieces.extend([low, high]);
            }
        }
    }

    fn record(&mut self, span: Span, ty: Type, block: Block, writes: bool) {
        if self.is_cut(span) {
            for half in span.halves() {
                self.record(half, Type::Void, block, writes);
            }
            return;
        }
        let number = *self.numbers.entry(span).or_insert_with(|| {
            self.scalars.push(Scalar {
                slot: span.slot,
                bytes: span.bytes,
                accesses: 0,
                floats: 0,
                written_in: Vec::new(),
                crosses_blocks: false,
            });
            self.scalars.len() - 1
        });
        let scalar = &mut self.scalars[number];
        scalar.accesses += 1;
        if ty.is_float() {
            scalar.floats += 1;
        } else if ty != Type::Void {
            scalar.floats -= 1;
        }
        if scalar.written_in.last() != Some(&block) {
            if writes {
                scalar.written_in.push(block);
            } else {
                scalar.crosses_blocks = true;
            }
        }
    }

    /// For each scalar, the blocks where it needs a parameter: the iterated dominance frontier of its writes.
    /// If all those take more than `room` arguments, pins the costly variables, whose lists are then partial.
    fn joins(&mut self, cfg: &Cfg, dominators: &Dominators, room: usize) -> Vec<Vec<Block>> {
        let mut allowances = SecondaryMap::<Slot, usize>::new();
        for scalar in &self.scalars {
            allowances[scalar.slot] += ARGUMENTS_PER_INSTRUCTION * scalar.accesses;
        }
        let frontiers = dominators.frontiers(cfg);
        let mut last_added = SecondaryMap::<Block, Option<usize>>::new();
        let mut joins = vec![Vec::new(); self.scalars.len()];
        let mut costs = SecondaryMap::<Slot, usize>::new();
        let mut total = 0;
        for (number, scalar) in self.scalars.iter().enumerate() {
            if !scalar.crosses_blocks {
                continue;
            }
            let slot = scalar.slot;
            let mut work = scalar.written_in.clone();
            while let Some(block) = work.pop()
                && (total <= room || costs[slot] <= allowances[slot])
            {
                for &join in &frontiers[block] {
                    if last_added[join].replace(number) != Some(number) {
                        joins[number].push(join);
                        work.push(join);
                        costs[slot] += cfg.preds[join].len();
                        total += cfg.preds[join].len();
                    }
                }
            }
        }
        for (slot, &cost) in costs.iter() {
            if total > room && cost > allowances[slot] {
                self.pinned.insert(slot);
            }
        }
        joins
    }

    fn place_params(&self, func: &mut Function, joins: &[Vec<Block>]) -> Params {
        let mut params = Params::new();
        for (number, (scalar, joins)) in self.scalars.iter().zip(joins).enumerate() {
            if !self.pinned.contains(scalar.slot) {
                for &join in joins {
                    params[join].push((number, func.new_param(join, scalar.ty())));
                }
            }
        }
        params
    }

    /// Replaces each access with the scalars' values, down the dominator tree.
    fn rename(&mut self, func: &mut Function, cfg: &Cfg, dominators: &Dominators, params: &Params) {
        self.current = vec![None; self.scalars.len()];
        // The dominators of the current block, each with the length that `undo` had before it.
        let mut scopes: Vec<(Block, usize)> = Vec::new();
        for block in dominators.preorder(cfg) {
            while let Some((_, mark)) = scopes.pop_if(|scope| !dominators.dominates(scope.0, block))
            {
                for (number, old) in self.undo.drain(mark..).rev() {
                    self.current[number] = old;
                }
            }
            scopes.push((block, self.undo.len()));
            for &(number, param) in &params[block] {
                self.set(number, param);
            }

            let mut b = Builder::new(func, block);
            for value in take(&mut b[block].insts) {
                // Judged before its operands resolve, since a pointer just loaded may name a slot.
                let span = self.span(&b, value);
                match span.map(|span| (span, b[value].args.get(1).copied())) {
                    Some((span, Some(stored))) => {
                        let stored = b.resolve(stored);
                        self.write(&mut b, span, stored);
                    }
                    Some((span, None)) => {
                        let ty = b[value].ty;
                        let read = self.read(&mut b, span, ty);
                        b.alias(value, read);
                    }
                    None => b[block].insts.push(value),
                }
            }
            for index in 0..func[block].terminator.edges.len() {
                for &(number, _) in &params[func[block].terminator.edges[index].to] {
                    let value = self.get(func, number);
                    func[block].terminator.edges[index].args.push(value);
                }
            }
        }
        func.resolve_all(&Cfg::order(func));
    }

    fn get(&self, func: &mut Function, number: usize) -> Value {
        self.current[number].unwrap_or_else(|| func.undef(self.scalars[number].ty()))
    }

    fn set(&mut self, number: usize, value: Value) {
        self.undo
            .push((number, self.current[number].replace(value)));
    }

    fn read(&mut self, b: &mut Builder, span: Span, ty: Type) -> Value {
        let pieces = match self.numbers.get(&span) {
            Some(&number) => &[self.get(b, number)][..],
            None => &span
                .halves()
                .map(|half| self.read(b, half, Type::int(half.bytes))),
        };
        b.join(ty, pieces)
    }

    fn write(&mut self, b: &mut Builder, span: Span, value: Value) {
        match self.numbers.get(&span) {
            Some(&number) => self.set(number, b.bitcast(self.scalars[number].ty(), value)),
            None => {
                let halves = b.split(value, span.bytes / 2);
                for (half, value) in span.halves().into_iter().zip(halves) {
                    self.write(b, half, value);
                }
            }
        }
    }
}

/// For each block, the scalars that it receives and their parameters.
type Params = SecondaryMap<Block, Vec<(usize, Value)>>;
