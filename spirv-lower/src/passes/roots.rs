//! Which buffers an access to global memory can be in.

use crate::shader_ir::{ShaderIr, number};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{Buffer, Shader};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{Function, Op, Space, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Root {
    pub buffer: Buffer,
    /// The leaf that is its address.
    pub leaf: Op,
}

/// What is known of one access.
pub struct Candidates {
    pub roots: Vec<Root>,
    /// Its address came from memory or arithmetic, so `roots` are all that it may legally be in.
    pub opaque: bool,
}

fn root(unit: &Unit, leaf: Op) -> Option<Root> {
    let buffer = unit.buffer_of(leaf)?;
    Some(Root { buffer, leaf })
}

/// Every buffer whose address the shader uses.
pub fn all(unit: &Unit, ir: &ShaderIr) -> Vec<Root> {
    let mut roots = Vec::new();
    for root in ir.leaves().filter_map(|leaf| root(unit, leaf)) {
        number(&mut roots, root);
    }
    roots
}

/// The candidates of each access to global memory in `func`. A write is in no buffer that is read-only.
pub fn of_accesses(
    unit: &Unit,
    shader: &Shader,
    func: &Function,
    all: &[Root],
) -> FxHashMap<Value, Candidates> {
    let is_writable = |root: &Root| match root.buffer {
        Buffer::Arg(arg) => shader.writes[arg as usize],
        other => other != Buffer::Constants,
    };
    let order = Cfg::order(func);
    let origins = Origins::new(func, &order);
    let mut candidates = FxHashMap::default();
    for value in func.insts_of(&order) {
        let inst = &func[value];
        if !matches!(inst.op.space(), Some(Space::Global | Space::Constant)) {
            continue;
        }
        let origin = origins.of(inst.args[0]);
        let mut roots: Vec<Root> = if origin.opaque {
            all.to_vec()
        } else {
            let leaves = origin.roots.iter().map(|&leaf| func[leaf].op);
            leaves.filter_map(|leaf| root(unit, leaf)).collect()
        };
        if inst.op.writes_memory() {
            roots.retain(is_writable);
        }
        let opaque = origin.opaque;
        candidates.insert(value, Candidates { roots, opaque });
    }
    candidates
}
