//! Does two operations on halves as one on a pair, which most GPUs compute in the time of one.
//!
//! Reading has left the lanes of a vector operation next to each other, so neighbours are joined. That is legal
//! because the operations are pure, and the second does not depend on the first. It is done only where the operands
//! need at most one instruction to be paired.

use crate::analysis::Cfg;
use crate::fold::pair::whole_of;
use crate::{Block, Builder, Function, Inst, Lane, Op, Rewrite, Type, Value, Values, rewrite};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

const PAIR: Type = Type::Vector(Lane::F16, 2);

type Homes = SecondaryMap<Value, Option<Block>>;

pub fn run(func: &mut Function) {
    let cfg = Cfg::new(func);
    let partners = neighbours(func, &cfg);
    if partners.is_empty() {
        return;
    }
    let homes = cfg.homes(func);
    let mut high_lanes = FxHashMap::default();
    rewrite(func, |b, value| {
        if let Some(&lane) = high_lanes.get(&value) {
            return Rewrite::Replace(lane);
        }
        let Some(&partner) = partners.get(&value) else {
            return Rewrite::Keep;
        };
        let Some(pair) = join(b, &homes, value, partner) else {
            return Rewrite::Keep;
        };
        high_lanes.insert(partner, b.lane(pair, 1));
        Rewrite::Replace(b.lane(pair, 0))
    });
    pair_params(func, &cfg, &homes);
}

fn can_pair(inst: &Inst) -> bool {
    use Op::*;
    inst.ty == Type::F16
        && matches!(
            inst.op,
            FAdd | FSub | FMul | Fma | Mad | FNeg | FAbs | FMin | FMax
        )
}

/// For an operation, the next one if that is alike and all its operands are there in time.
fn neighbours(func: &Function, cfg: &Cfg) -> FxHashMap<Value, Value> {
    let mut partners = FxHashMap::default();
    for &block in &cfg.order {
        for next_to_each_other in func[block].insts.windows(2) {
            let [first, second] = [next_to_each_other[0], next_to_each_other[1]];
            if can_pair(&func[first])
                && (func[first].op, func[first].ty) == (func[second].op, func[second].ty)
                && !func[second].args.contains(&first)
            {
                partners.insert(first, second);
            }
        }
    }
    partners
}

fn join(b: &mut Builder, homes: &Homes, low: Value, high: Value) -> Option<Value> {
    b.resolve_args(high);
    let first = b[low].clone();
    let mut others = b[high].args.clone();
    let cost = |b: &Builder, others: &Values| {
        let pairs = first.args.iter().zip(others);
        pairs.filter(|&(&x, &y)| !is_free(b, homes, x, y)).count()
    };
    if first.op.is_commutative() {
        let swapped: Values = others.iter().rev().copied().collect();
        if cost(b, &swapped) < cost(b, &others) {
            others = swapped;
        }
    }
    if cost(b, &others) > usize::from(others.len() > 1) {
        return None;
    }
    let args: Values = (first.args.iter().zip(others))
        .map(|(&x, y)| b.compose(&[x, y]))
        .collect();
    let relaxed = first.relaxed && b[high].relaxed;
    Some(b.emit_inst(Inst {
        relaxed,
        ..Inst::new(first.op, PAIR, &args)
    }))
}

fn is_free(func: &Function, homes: &Homes, low: Value, high: Value) -> bool {
    low == high
        || func[low].op.is_leaf() && func[high].op.is_leaf()
        || whole_of(func, low, high).is_some()
        || shared_block(func, homes, low, high).is_some()
}

/// The block that has both as parameters, unless they are the function's.
fn shared_block(func: &Function, homes: &Homes, low: Value, high: Value) -> Option<Block> {
    let are_params = func[low].op == Op::Param && func[high].op == Op::Param;
    homes[low].filter(|&block| {
        are_params && low != high && homes[high] == Some(block) && block != Function::ENTRY
    })
}

/// Passes two parameters that are used as a pair in one word, so that they stay in one register round a loop.
fn pair_params(func: &mut Function, cfg: &Cfg, homes: &Homes) {
    let is_pair = |&value: &Value| func[value].op == Op::Compose && func[value].ty == PAIR;
    let composed = func.insts_of(&cfg.order).filter(is_pair);
    let mut wanted: Vec<[Value; 2]> = composed
        .map(|value| [0, 1].map(|lane| func[value].args[lane]))
        .collect();
    while let Some(lanes) = wanted.pop() {
        let Some(block) = shared_block(func, homes, lanes[0], lanes[1]) else {
            continue;
        };
        let places = lanes.map(|lane| func[block].params.iter().position(|&param| param == lane));
        let places = places.map(|place| place.expect("a parameter of its block"));
        let word = func.new_param(block, Type::I32);
        for &(pred, edge) in &cfg.preds[block] {
            let passed =
                places.map(|place| func.resolve(func[pred].terminator.edges[edge].args[place]));
            wanted.push(passed);
            let b = &mut Builder::new(func, pred);
            let pair = b.compose(&passed);
            let bits = b.bitcast(Type::I32, pair);
            func[pred].terminator.edges[edge].args.push(bits);
        }

        let rest = std::mem::take(&mut func[block].insts);
        let b = &mut Builder::new(func, block);
        let pair = b.bitcast(PAIR, word);
        for (index, (old, place)) in (0..).zip(lanes.into_iter().zip(places)) {
            let lane = b.lane(pair, index);
            // An unused parameter keeps the place, until dead code is removed.
            let unused = b.insts.push(Inst::new(Op::Param, Type::F16, &[]));
            b[block].params[place] = unused;
            b.alias(old, lane);
        }
        func[block].insts.extend(rest);
    }
    func.resolve_all(&cfg.order);
}
