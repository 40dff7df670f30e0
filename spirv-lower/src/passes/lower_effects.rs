//! Finds the arguments that a kernel writes, the loads of memory that never changes, and the accesses that
//! must be coherent.
//!
//! A load of `Space::Constant` can be moved and merged, and may use a GPU's read-only cache. That is legal
//! for an argument that nothing can write while the kernel runs:
//!
//! - the kernel does not, through this argument or through an address of unknown origin;
//! - no other argument of the launch overlaps it, or it is `restrict`;
//! - the kernel acquires nothing from outside its work-group, or the argument is `restrict`. Without an
//!   acquire, a write by the host or by another kernel would be a data race.
//!
//! Vulkan makes a write visible across a barrier or fence only if both accesses are coherent, which
//! may cost the first-level cache. So only memory that can change is marked, and only in kernels that
//! order global memory.

use crate::error::Result;
use crate::ordering::{ACQUIRING, ANY_ORDER, reaches_past_group, semantics};
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use rustc_hash::FxHashSet;
use spirv::MemorySemantics;
use tuff_abi::{ArgKind, Buffer, Source};
use tuff_ir::analysis::{Cfg, Origin, Origins};
use tuff_ir::{Access, Atomic, Function, Op, Space, Value};

/// What a kernel does to global memory.
#[derive(Default)]
struct Effects {
    /// The arguments that it writes.
    written: FxHashSet<u32>,
    /// It writes through an address that could be in any buffer.
    writes_anywhere: bool,
    /// It has a barrier, fence or atomic that orders global memory.
    orders: bool,
    /// One of those may let it see writes from outside its launch.
    acquires: bool,
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let origins = |func: &Function| Origins::new(func, &Cfg::order(func));
    let origins: Vec<Origins> = ir.functions.iter().map(origins).collect();
    let mut effects = Effects {
        // The kernels that it enqueues count as part of it.
        writes_anywhere: (unit.fields).contains(&(Source::Address(Buffer::Requests), 0)),
        ..Effects::default()
    };
    for (func, origins) in ir.functions.iter().zip(&origins) {
        effects.add(unit, func, origins);
    }
    for (index, arg) in (0..).zip(&unit.setting.kernel.args) {
        ir.shader.writes.push(match arg.kind {
            ArgKind::Global => effects.writes_anywhere || effects.written.contains(&index),
            ArgKind::Pipe(_) => true,
            ArgKind::Image(_, access) => access != tuff_abi::Access::Read,
            _ => false,
        });
    }
    for (func, origins) in ir.functions.iter_mut().zip(&origins) {
        effects.mark_accesses(unit, func, origins);
    }
    Ok(())
}

/// The argument whose buffer is `root`.
fn argument(unit: &Unit, func: &Function, root: Value) -> Option<u32> {
    match unit.buffer_of(func[root].op)? {
        Buffer::Arg(index) => Some(index),
        _ => None,
    }
}

impl Effects {
    fn add(&mut self, unit: &Unit, func: &Function, origins: &Origins) {
        for value in func.reachable_insts() {
            self.add_ordering(func, value);
            let op = func[value].op;
            if op.space() == Some(Space::Global) && op.writes_memory() {
                let origin = origins.of(func[value].args[0]);
                self.writes_anywhere |= origin.opaque || origin.roots.is_empty();
                let roots = origin.roots.iter();
                (self.written).extend(roots.filter_map(|&root| argument(unit, func, root)));
            }
        }
    }

    fn add_ordering(&mut self, func: &Function, value: Value) {
        let args = &func[value].args;
        let names_global =
            |operand| semantics(func, operand).contains(MemorySemantics::CROSS_WORKGROUP_MEMORY);
        match func[value].op {
            Op::Barrier if names_global(args[2]) => {
                self.orders = true;
                self.acquires |= reaches_past_group(func, args[1]);
            }
            // Whatever its scope: see `Emitter::barrier`.
            Op::Fence if names_global(args[1]) => {
                self.orders = true;
                self.acquires = true;
            }
            Op::Atomic(op, _) => {
                let order = semantics(func, args[2]);
                self.orders |= order.intersects(ANY_ORDER);
                self.acquires |= op != Atomic::Store
                    && order.intersects(ACQUIRING)
                    && reaches_past_group(func, args[1]);
            }
            _ => {}
        }
    }

    fn may_change(&self, unit: &Unit, func: &Function, origin: &Origin) -> bool {
        let has_other_writers = unit.setting.variant.overlapping || self.acquires;
        let changes = |&root: &Value| match argument(unit, func, root) {
            Some(arg) => {
                let is_restrict = unit.setting.kernel.args[arg as usize].restrict;
                self.written.contains(&arg) || has_other_writers && !is_restrict
            }
            None => true,
        };
        self.writes_anywhere || origin.opaque || origin.roots.iter().any(changes)
    }

    fn mark_accesses(&self, unit: &Unit, func: &mut Function, origins: &Origins) {
        for value in func.reachable_insts() {
            let op = func[value].op;
            let Some(access) = op.access().filter(|access| access.space == Space::Global) else {
                continue;
            };
            let changes = self.may_change(unit, func, origins.of(func[value].args[0]));
            let is_constant = !changes && !access.volatile;
            func[value].op = op.with_access(Access {
                space: if is_constant {
                    Space::Constant
                } else {
                    Space::Global
                },
                coherent: self.orders && changes,
                ..access
            });
        }
    }
}
