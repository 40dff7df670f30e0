//! Computes each place in a buffer as an offset of 32 bits, and adds that to the buffer's address at the access.
//! See [`tuff_abi::Quirks::costly_addresses`].
//!
//! Legal because an access through a pointer that comes from one buffer lies in that buffer, which is smaller than
//! 2^31 bytes, so its offset modulo 2^32 tells where. The offset counts as signed: kernels that read a little before
//! their buffer and ignore the result are common, and must not be sent 4 GiB past it.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::{Setting, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use tuff_abi::{Bounds, Buffer, LARGE_BUFFER_BYTES};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{Block, Builder, Function, Op, Rewrite, Space, Type, Value, rewrite};

/// What is left of 31 bits beside the largest buffer.
const SPARE: u64 = (1 << 31) - LARGE_BUFFER_BYTES;

/// How offsets are made to fit.
#[derive(Clone, Copy)]
struct Range {
    /// Accesses widen an offset without its sign, so one that may be negative is raised by this, and the address lowered.
    bias: u64,
    /// A constant below this stays apart from the offset, for the access to add. The rest then still fits.
    immediate: u64,
}

const UNSIGNED: Range = Range {
    bias: 1 << 31,
    immediate: SPARE,
};

/// Vulkan gives an access chain's offset 32 bits and does not say if one is a sign, so here the top one stays clear.
const CHAINED: Range = Range {
    bias: SPARE / 2,
    immediate: SPARE / 4,
};

pub fn needed(setting: Setting) -> bool {
    setting.target.quirks.costly_addresses
        && setting.target.hardware.device_addresses
        && !setting.variant.large_buffers
        // A checked kernel may stray as far as it likes.
        && setting.variant.bounds == Bounds::Unchecked
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    for func in &mut ir.functions {
        narrow(unit, func);
    }
    Ok(())
}

fn narrow(unit: &Unit, func: &mut Function) {
    let order = Cfg::order(func);
    let chained = unit.setting.target.quirks.chained_offsets;
    let mut offsets = Offsets {
        range: if chained { CHAINED } else { UNSIGNED },
        buffers: buffers(unit, func, &order),
        of: FxHashMap::default(),
        forward: FxHashSet::default(),
    };
    let mut params = Vec::new();
    for &block in &order {
        for (index, param) in func[block].params.clone().into_iter().enumerate() {
            if offsets.buffers.contains_key(&param) {
                offsets.of.insert(param, func.new_param(block, Type::I32));
                params.push((block, index));
            }
        }
    }
    rewrite(func, |b, value| {
        if offsets.buffers.contains_key(&value) {
            offsets.derive(b, value);
        } else if matches!(b[value].op.space(), Some(Space::Global | Space::Constant)) {
            let address = b[value].args[0];
            b[value].args[0] = offsets.address(b, address);
        }
        Rewrite::Keep
    });
    let cfg = Cfg::new(func);
    for (block, index) in params {
        for &(pred, edge) in &cfg.preds[block] {
            let pointer = func[pred].terminator.edges[edge].args[index];
            let offset = offsets.get(func, pointer);
            func[pred].terminator.edges[edge].args.push(offset);
        }
    }
}

/// The buffer of each computed pointer that can be in only one.
fn buffers(unit: &Unit, func: &Function, order: &[Block]) -> FxHashMap<Value, Value> {
    let origins = Origins::new(func, order);
    let mut buffers = FxHashMap::default();
    for &block in order {
        for &value in func[block].params.iter().chain(&func[block].insts) {
            let origin = origins.of(value);
            if let [root] = origin.roots[..]
                && !origin.opaque
                && let Some(Buffer::Arg(_) | Buffer::Constants) = unit.buffer_of(func[root].op)
            {
                buffers.insert(value, root);
            }
        }
    }
    buffers
}

struct Offsets {
    range: Range,
    buffers: FxHashMap<Value, Value>,
    of: FxHashMap<Value, Value>,
    /// The pointers that are known not to lie before their buffer.
    forward: FxHashSet<Value>,
}

impl Offsets {
    /// A pointer that is not computed is the buffer's address, or one that nothing is accessed through.
    fn get(&self, func: &mut Function, pointer: Value) -> Value {
        let computed = self.of.get(&pointer).copied();
        computed.unwrap_or_else(|| func.constant(Type::I32, 0))
    }

    fn is_forward(&self, pointer: Value) -> bool {
        !self.buffers.contains_key(&pointer) || self.forward.contains(&pointer)
    }

    fn derive(&mut self, b: &mut Builder, pointer: Value) {
        let args = b[pointer].args.clone();
        let (offset, is_forward) = if b[pointer].op == Op::Select {
            let [yes, no] = [args[1], args[2]].map(|arm| self.get(b, arm));
            (
                b.select(args[0], yes, no),
                self.is_forward(args[1]) && self.is_forward(args[2]),
            )
        } else {
            let from = self.get(b, args[0]);
            let step = b.emit(Op::Trunc, Type::I32, &[args[1]]);
            let goes_on = b[args[1]].zeros & Type::I64.sign_bit() != 0;
            (
                b.binary(Op::IAdd, from, step),
                self.is_forward(args[0]) && goes_on,
            )
        };
        self.of.insert(pointer, offset);
        self.forward.extend(is_forward.then_some(pointer));
    }

    fn address(&self, b: &mut Builder, address: Value) -> Value {
        let (base, constant) = match b.base_and_offset(address) {
            (base, constant) if (constant as i64).unsigned_abs() < self.range.immediate => {
                (base, constant)
            }
            _ => (address, 0),
        };
        let Some(&buffer) = self.buffers.get(&base) else {
            return address;
        };
        let bias = if self.is_forward(base) {
            0
        } else {
            self.range.bias
        };
        // Folding would move the constant of a `ptradd` to the access.
        let start = b.binary_imm(Op::ISub, buffer, bias);
        let offset = b.binary_imm(Op::IAdd, self.of[&base], bias);
        let offset = b.emit(Op::ZExt, Type::I64, &[offset]);
        let place = b.binary(Op::PtrAdd, start, offset);
        b.offset(place, constant)
    }
}
