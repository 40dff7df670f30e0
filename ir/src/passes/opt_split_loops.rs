//! Runs a loop that carries more values than there are registers several times, each for a part of them. That is
//! the usual shape of a generated convolution or matrix product: hundreds of sums that do not depend on one another.
//!
//! Legal because the loop has no effects, so each copy computes what the original does. Removing dead code then
//! leaves in each only what its part needs. A part's results wait in private memory, out of the next part's way.

use super::copy::Copier;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::{Access, Block, Builder, Edge, Extent, Function, Op, Space, Terminator, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use std::mem::{replace, take};

/// A part aims at this share of the most words, which leaves registers for what it computes with.
const PART_PERCENT: usize = 65;

/// `hidden_zeros` gives two `i64` zeros that the driver cannot tell to be equal, or it would keep the results in
/// registers after all.
pub fn run(
    func: &mut Function,
    most_words: usize,
    mut hidden_zeros: impl FnMut(&mut Builder) -> [Value; 2],
) {
    let is_crowded = |func: &Function, block: Block| words(func, &func[block].params) > most_words;
    let mut headers = Cfg::order(func);
    headers.retain(|&block| is_crowded(func, block));
    for header in headers {
        let cfg = Cfg::new(func);
        let loops = Loops::new(func, &cfg, &Dominators::new(&cfg));
        let Some(id) = loops.headed_by(header) else {
            continue;
        };
        // What an outer loop carries stays in registers whatever is done here.
        let is_outermost =
            (loops.around(header).skip(1)).all(|outer| !is_crowded(func, loops.all[outer].header));
        if is_outermost && let Some(plan) = Plan::new(func, &cfg, &loops, id, most_words) {
            plan.apply(func, &mut hidden_zeros);
        }
    }
}

fn words(func: &Function, values: &[Value]) -> usize {
    values
        .iter()
        .map(|&value| func[value].ty.bytes().div_ceil(4) as usize)
        .sum()
}

struct Plan {
    /// The header is first.
    blocks: Vec<Block>,
    entry: (Block, usize),
    exit: (Block, usize),
    /// The results of each copy. The original gives the others.
    parts: Vec<Vec<Value>>,
}

impl Plan {
    fn new(
        func: &Function,
        cfg: &Cfg,
        loops: &Loops,
        id: usize,
        most_words: usize,
    ) -> Option<Self> {
        let blocks = loops.all[id].blocks.clone();
        let (&[entry], &[exit]) = (&loops.entries(cfg, id)[..], &loops.exits(func, id)[..]) else {
            return None;
        };
        if func
            .insts_of(&blocks)
            .any(|value| func[value].op.has_effects())
        {
            return None;
        }
        let mut used_after = EntitySet::<Value>::new();
        let outside = cfg
            .order
            .iter()
            .filter(|&&block| !loops.contains(id, block));
        let passed_on = func[exit.0].terminator.edges[exit.1].args.iter().copied();
        for value in outside
            .flat_map(|&block| func.uses_in(block))
            .chain(passed_on)
        {
            used_after.insert(value);
        }
        let own = blocks
            .iter()
            .flat_map(|&block| func[block].params.iter().chain(&func[block].insts));
        let (results, unparked): (Vec<Value>, Vec<Value>) =
            (own.copied().filter(|&value| used_after.contains(value)))
                .partition(|&value| func[value].ty.bits() >= 16 && !func[value].ty.is_vector());

        let count = words(func, &results).div_ceil(most_words * PART_PERCENT / 100);
        if count < 2 {
            return None;
        }
        let mut parts: Vec<Vec<Value>> = results
            .chunks(results.len().div_ceil(count))
            .map(Vec::from)
            .collect();
        parts.last_mut()?.extend(unparked);
        let homes = cfg.homes(func);
        let fits = |part: &Vec<Value>| {
            words(func, &carried_for(func, cfg, &homes, &blocks, part)) <= most_words
        };
        if !parts.iter().all(fits) {
            return None;
        }
        parts.pop();
        Some(Self {
            blocks,
            entry,
            exit,
            parts,
        })
    }

    fn apply(
        &self,
        func: &mut Function,
        hidden_zeros: &mut impl FnMut(&mut Builder) -> [Value; 2],
    ) {
        // What the exit passes on is then used outside the loop, like any other result.
        let after = func.new_block();
        let onward = replace(
            &mut func[self.exit.0].terminator.edges[self.exit.1],
            Edge::new(after, &[]),
        );
        func[after].terminator = Terminator::jump(onward);
        let mut users = Cfg::order(func);
        users.retain(|block| !self.blocks.contains(block));

        let source = func.clone();
        let before = func.new_block();
        let entry = replace(
            &mut func[self.entry.0].terminator.edges[self.entry.1],
            Edge::new(before, &[]),
        );
        let mut offsets = FxHashMap::default();
        let mut size = 0u32;
        for &value in self.parts.iter().flatten() {
            let bytes = func[value].ty.bytes().max(4);
            offsets.insert(value, u64::from(size.next_multiple_of(bytes)));
            size = size.next_multiple_of(bytes) + bytes;
        }
        let b = &mut Builder::new(func, before);
        let variable = b.new_slot(Extent {
            size,
            align: ALIGNMENT,
        });
        let [to, from] = hidden_zeros(b).map(|zero| {
            let aligned = b.binary_imm(Op::IMul, zero, ALIGNMENT.into());
            b.binary(Op::PtrAdd, variable, aligned)
        });

        for part in &self.parts {
            let mut copier = Copier::new(&source);
            for &block in &self.blocks {
                copier.declare(b, block);
            }
            let parked = b.new_block();
            copier.blocks.insert(after, parked);
            b.finish(Terminator::jump(Edge::new(
                copier.blocks[&entry.to],
                &entry.args,
            )));
            for block in &self.blocks {
                b.block = copier.blocks[block];
                let terminator = copier.fill(b, *block);
                b.finish(terminator);
            }
            b.block = parked;
            for &value in part {
                b.store(private(), to, offsets[&value], copier.value(value));
            }
        }
        b.finish(Terminator::jump(entry));
        for block in users {
            reload(func, block, from, &offsets);
        }
    }
}

const ALIGNMENT: u32 = 8;

fn private() -> Access {
    Access::new(Space::Private, ALIGNMENT)
}

/// The parameters of the header that `results` and the loop's own branches depend on.
fn carried_for(
    func: &Function,
    cfg: &Cfg,
    homes: &SecondaryMap<Value, Option<Block>>,
    blocks: &[Block],
    results: &[Value],
) -> Vec<Value> {
    let mut needed = EntitySet::<Value>::new();
    let mut work = results.to_vec();
    work.extend(
        blocks
            .iter()
            .flat_map(|&block| &func[block].terminator.args),
    );
    while let Some(value) = work.pop() {
        let Some(home) = homes[value].filter(|home| blocks.contains(home) && needed.insert(value))
        else {
            continue;
        };
        match func[home].params.iter().position(|&param| param == value) {
            Some(index) => work.extend(
                cfg.preds[home]
                    .iter()
                    .map(|&(pred, edge)| func[pred].terminator.edges[edge].args[index]),
            ),
            None => work.extend(&func[value].args),
        }
    }
    let params = func[blocks[0]].params.iter().copied();
    params.filter(|&param| needed.contains(param)).collect()
}

/// Loads each waiting result just before its first use in `block`.
fn reload(func: &mut Function, block: Block, address: Value, offsets: &FxHashMap<Value, u64>) {
    let mut loaded = FxHashMap::default();
    let mut fetch = |b: &mut Builder, value: Value| match offsets.get(&value) {
        Some(&offset) => {
            let ty = b[value].ty;
            *loaded
                .entry(value)
                .or_insert_with(|| b.load(ty, private(), address, offset))
        }
        None => value,
    };
    let b = &mut Builder::new(func, block);
    for value in take(&mut b[block].insts) {
        for index in 0..b[value].args.len() {
            let arg = b[value].args[index];
            b[value].args[index] = fetch(b, arg);
        }
        b[block].insts.push(value);
    }
    let mut terminator = take(&mut b[block].terminator);
    for arg in terminator.uses_mut() {
        *arg = fetch(b, *arg);
    }
    b.finish(terminator);
}
