//! Removes instructions and block parameters on which no effect depends.

use crate::analysis::Cfg;
use crate::{Block, Function, Op, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::mem::take;

pub fn remove_dead_code(func: &mut Function) {
    let cfg = Cfg::new(func);
    let mut places = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    let mut work: Vec<Value> = func[Function::ENTRY].params.clone();
    for &block in &cfg.order {
        let data = &func[block];
        for (index, &param) in data.params.iter().enumerate() {
            places[param] = Some((block, index));
        }
        work.extend(
            data.insts
                .iter()
                .filter(|&&value| func[value].op.has_effects()),
        );
        work.extend(&data.terminator.args);
    }
    let mut live = EntitySet::<Value>::with_capacity(func.insts.len());
    while let Some(value) = work.pop() {
        if !live.insert(value) {
            continue;
        }
        match places[value].filter(|_| func[value].op == Op::Param) {
            Some((block, index)) => {
                work.extend(
                    cfg.preds[block]
                        .iter()
                        .map(|&(pred, edge)| func[pred].terminator.edges[edge].args[index]),
                );
            }
            None => work.extend(&func[value].args),
        }
    }

    for &block in &cfg.order {
        func[block].insts.retain(|&value| live.contains(value));
        if func[block].params.iter().all(|&param| live.contains(param)) {
            continue;
        }
        let mut params = take(&mut func[block].params);
        for &(pred, edge) in &cfg.preds[block] {
            let mut receivers = params.iter();
            func[pred].terminator.edges[edge]
                .args
                .retain(|_| receivers.next().is_some_and(|&param| live.contains(param)));
        }
        params.retain(|&param| live.contains(param));
        func[block].params = params;
    }
}
