//! Finds the arguments that a kernel writes, and the accesses that must be coherent.
//!
//! Unless a launch's arguments overlap, what it reads through the others is constant: such loads can be
//! moved and merged, and may use a GPU's read-only cache.
//!
//! Vulkan makes a write visible across a barrier or fence only if both accesses are coherent, which
//! may cost the first-level cache. So only memory that the kernel writes is marked, and only in
//! kernels that order global memory.

use crate::emit::ANY_ORDER;
use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use rustc_hash::FxHashSet;
use spirv::MemorySemantics;
use tuff_abi::{Access, ArgKind, Buffer, Source};
use tuff_ir::analysis::{Cfg, Origin, Origins};
use tuff_ir::{Atomic, Function, Input, Op, Space, Value};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let orders: Vec<_> = ir.functions.iter().map(Cfg::order).collect();
    let origins: Vec<_> = ir
        .functions
        .iter()
        .zip(&orders)
        .map(|(func, order)| Origins::new(func, order))
        .collect();
    let arguments = |func: &Function, origin: &Origin| -> Vec<u32> {
        let argument = |&root: &Value| match func[root].op {
            Op::Input(Input::Buffer, field) => match unit.fields[field as usize].0 {
                Source::Address(Buffer::Arg(index)) => Some(index),
                _ => None,
            },
            _ => None,
        };
        origin.roots.iter().filter_map(argument).collect()
    };

    // The kernels that it enqueues count as part of it.
    let enqueues = unit
        .fields
        .contains(&(Source::Address(Buffer::Requests), 0));
    let (mut written, mut writes_anywhere, mut ordered) = (FxHashSet::default(), enqueues, false);
    for ((func, order), origins) in ir.functions.iter().zip(&orders).zip(&origins) {
        for value in func.insts_of(order) {
            let op = func[value].op;
            ordered |= orders_global_memory(func, value);
            if op.space() == Some(Space::Global)
                && !matches!(op, Op::Load(_) | Op::Atomic(Atomic::Load, _))
            {
                let origin = origins.of(func[value].args[0]);
                writes_anywhere |= origin.opaque || origin.roots.is_empty();
                written.extend(arguments(func, origin));
            }
        }
    }
    let writes = |(index, arg): (u32, &tuff_abi::Arg)| match arg.kind {
        ArgKind::Global => writes_anywhere || written.contains(&index),
        ArgKind::Pipe(_) => true,
        ArgKind::Image(_, access) => access != Access::Read,
        _ => false,
    };
    ir.shader.writes = (0..).zip(&unit.setting.kernel.args).map(writes).collect();

    for ((func, order), origins) in ir.functions.iter_mut().zip(&orders).zip(&origins) {
        for value in func.insts_of(order).collect::<Vec<_>>() {
            let (Op::Load(access) | Op::Store(access)) = func[value].op else {
                continue;
            };
            if access.space != Space::Global {
                continue;
            }
            let origin = origins.of(func[value].args[0]);
            let arguments = arguments(func, origin);
            let changes = writes_anywhere
                || origin.opaque
                || (unit.setting.variant.overlapping
                    && !arguments
                        .iter()
                        .all(|&arg| unit.setting.kernel.args[arg as usize].restrict))
                || arguments.len() != origin.roots.len()
                || arguments.iter().any(|arg| written.contains(arg));
            if let Op::Load(access) | Op::Store(access) = &mut func[value].op {
                access.coherent = ordered && changes;
                access.space = if changes || access.volatile {
                    Space::Global
                } else {
                    Space::Constant
                };
            }
        }
    }
    Ok(())
}

fn orders_global_memory(func: &Function, value: Value) -> bool {
    let (semantics, wanted) = match func[value].op {
        Op::Barrier => (func[value].args[2], MemorySemantics::CROSS_WORKGROUP_MEMORY),
        Op::Fence => (func[value].args[1], MemorySemantics::CROSS_WORKGROUP_MEMORY),
        Op::Atomic(..) => (func[value].args[2], ANY_ORDER),
        _ => return false,
    };
    func.as_const(semantics)
        .is_none_or(|bits| bits & u64::from(wanted.bits()) != 0)
}
