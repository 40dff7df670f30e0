//! Sets pointers apart from device addresses by a fixed bias, so that the host can share them.
//!
//! So far each value has been a pointer, as the kernel sees it. But the argument block holds device addresses, and
//! accesses need those. A value that only adds offsets to buffers' addresses and chooses among them stays a device
//! address, so most kernels do not change. The bias is taken off where such a value is stored, compared or otherwise
//! seen, and is added to any other that is followed.

use crate::pass::Context;
use rustc_hash::FxHashSet;
use std::mem::take;
use tuff_abi::constant_id;
use tuff_ir::analysis::Cfg;
use tuff_ir::{Block, Builder, Function, Input, Op, Space, Type, Value};

pub fn run(func: &mut Function, _: Context) {
    let cfg = Cfg::new(func);
    let addresses = Addresses::find(func, &cfg);
    for &block in &cfg.order {
        let insts = take(&mut func[block].insts);
        let mut terminator = take(&mut func[block].terminator);
        let b = &mut Builder::new(func, block);
        for value in insts {
            for index in 0..b[value].args.len() {
                let wanted = addresses.are_taken(b, value, index);
                b[value].args[index] = addresses.convert(b, b[value].args[index], wanted);
            }
            b[block].insts.push(value);
        }
        for arg in &mut terminator.args {
            *arg = addresses.convert(b, *arg, false);
        }
        for edge in &mut terminator.edges {
            for (index, arg) in edge.args.iter_mut().enumerate() {
                let wanted = addresses.has(b, b[edge.to].params[index]);
                *arg = addresses.convert(b, *arg, wanted);
            }
        }
        b.finish(terminator);
    }
}

/// The instructions and parameters that are device addresses.
struct Addresses(FxHashSet<Value>);

impl Addresses {
    /// Takes every candidate for one, then drops those with another kind of source until none is left.
    fn find(func: &Function, cfg: &Cfg) -> Self {
        let mut candidates = Vec::<(Value, Vec<Value>)>::new();
        for &block in &cfg.order {
            for (index, &param) in func[block].params.iter().enumerate() {
                let passed =
                    |&(pred, edge): &(Block, usize)| func[pred].terminator.edges[edge].args[index];
                if block != Function::ENTRY {
                    candidates.push((param, cfg.preds[block].iter().map(passed).collect()));
                }
            }
            for &value in &func[block].insts {
                match func[value].op {
                    Op::PtrAdd => candidates.push((value, func[value].args[..1].into())),
                    Op::Select => candidates.push((value, func[value].args[1..].into())),
                    _ => {}
                }
            }
        }
        candidates.retain(|&(value, _)| func[value].ty == Type::I64);
        let mut found = Self(candidates.iter().map(|&(value, _)| value).collect());
        loop {
            let before = candidates.len();
            candidates.retain(|(value, sources)| {
                let fits =
                    |&source: &Value| func[source].op == Op::Undef || found.has(func, source);
                sources.iter().all(fits) || !found.0.remove(value)
            });
            if candidates.len() == before {
                return found;
            }
        }
    }

    fn has(&self, func: &Function, value: Value) -> bool {
        matches!(func[value].op, Op::Input(Input::Buffer, _)) || self.0.contains(&value)
    }

    /// Whether an instruction takes a device address as this operand.
    fn are_taken(&self, func: &Function, user: Value, index: usize) -> bool {
        let inst = &func[user];
        match inst.op {
            Op::PtrAdd => index == 0 && self.has(func, user),
            Op::Select => index != 0 && self.has(func, user),
            // The bias has no low half, and drops out of a difference.
            Op::Trunc => self.has(func, inst.args[0]),
            Op::Eq | Op::Ne | Op::ISub => inst.args.iter().all(|&arg| self.has(func, arg)),
            op => index == 0 && matches!(op.space(), Some(Space::Global | Space::Constant)),
        }
    }

    fn convert(&self, b: &mut Builder, value: Value, to_address: bool) -> Value {
        if self.has(b, value) == to_address || b[value].op == Op::Undef {
            return value;
        }
        let low = b.constant(Type::I32, 0);
        let high = b.leaf(
            Op::Input(Input::Specialized, constant_id::ADDRESS_BIAS),
            Type::I32,
        );
        let bias = b.emit(Op::Pack, Type::I64, &[low, high]);
        if !to_address {
            return b.binary(Op::ISub, value, bias);
        }
        // Accesses at constant offsets from one pointer share the sum.
        let (base, offset) = b.base_and_offset(value);
        let address = b.binary(Op::PtrAdd, base, bias);
        b.offset(address, offset)
    }
}
