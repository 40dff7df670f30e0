//! Does in 32 bits the 64-bit arithmetic whose upper half nothing reads: most `size_t` arithmetic.
//!
//! Legal because only operations whose low half depends on their operands' low halves alone are narrowed, and only
//! if every use is a truncation or another such operation. The narrow form may wrap, so it loses `relaxed`.

use crate::analysis::Cfg;
use crate::{Block, Builder, Function, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use std::mem::take;

pub fn run(func: &mut Function) {
    let cfg = Cfg::new(func);
    let narrowed = find(func, &cfg);
    let low = |b: &mut Builder, value: Value| match narrowed[value] {
        true => value,
        false => b.emit(Op::Trunc, Type::I32, &[value]),
    };
    for value in narrowed.keys().filter(|&value| narrowed[value]) {
        let inst = &mut func[value];
        inst.ty = Type::I32;
        inst.relaxed = false;
        inst.zeros |= !Type::I32.mask();
        if inst.op == Op::PtrAdd {
            inst.op = Op::IAdd;
        }
    }
    for &block in &cfg.order {
        let mut b = Builder::new(func, block);
        for value in take(&mut b[block].insts) {
            b.resolve_args(value);
            if narrowed[value] {
                for index in usize::from(b[value].op == Op::Select)..b[value].args.len() {
                    let arg = b[value].args[index];
                    b[value].args[index] = low(&mut b, arg);
                }
            } else if b[value].op == Op::Trunc && b[b[value].args[0]].ty == b[value].ty {
                let arg = b[value].args[0];
                b.alias(value, arg);
                continue;
            }
            b[block].insts.push(value);
        }
        let mut terminator = take(&mut b[block].terminator);
        for arg in terminator.uses_mut() {
            *arg = b.resolve(*arg);
        }
        for edge in &mut terminator.edges {
            for (index, arg) in edge.args.iter_mut().enumerate() {
                if narrowed[b[edge.to].params[index]] {
                    *arg = low(&mut b, *arg);
                }
            }
        }
        b.finish(terminator);
    }
}

/// Whether the low half of the result depends only on the low halves of the operands.
fn can_narrow(func: &Function, value: Value) -> bool {
    func[value].ty == Type::I64
        && match func[value].op {
            Op::IAdd
            | Op::PtrAdd
            | Op::ISub
            | Op::IMul
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Select
            | Op::Param => true,
            Op::Shl => !func[func[value].args[1]].zeros < 32,
            _ => false,
        }
}

fn find(func: &Function, cfg: &Cfg) -> SecondaryMap<Value, bool> {
    let mut narrowed = SecondaryMap::with_capacity(func.insts.len());
    let mut places = SecondaryMap::<Value, Option<(Block, usize)>>::new();
    let mut wide: Vec<Value> = func[Function::ENTRY].params.clone();
    for &block in &cfg.order {
        for (index, &param) in func[block].params.iter().enumerate() {
            places[param] = Some((block, index));
        }
        for &value in func[block].params.iter().chain(&func[block].insts) {
            if can_narrow(func, value) {
                narrowed[value] = true;
            } else if func[value].op != Op::Trunc {
                wide.extend(&func[value].args);
            }
        }
        wide.extend(&func[block].terminator.args);
    }
    while let Some(value) = wide.pop() {
        if take(&mut narrowed[value]) {
            wide.extend(&func[value].args);
            if let Some((block, index)) = places[value] {
                wide.extend(
                    cfg.preds[block]
                        .iter()
                        .map(|&(pred, edge)| func[pred].terminator.edges[edge].args[index]),
                );
            }
        }
    }
    narrowed
}
