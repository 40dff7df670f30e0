//! Puts local memory, and the private variables that are not in registers, into typed arrays.
//!
//! Local memory is one run of bytes. With an explicit layout it has a view for each size of access;
//! otherwise it is words, and narrower stores are atomic, since neighbours may share a word.
//! Private variables whose addresses merge share an array, and all whose addresses escape share one.

use super::elements::{Element, accessed};
use crate::addresses::{LOCAL_TAG, PRIVATE_TAG};
use crate::error::{Result, fail};
use crate::limits::PRIVATE_BYTES;
use crate::shader_ir::{Array, ShaderIr, Storage, number};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{ArgKind, Target, constant_id};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{Extent, Function, Input, Op, Rewrite, Space, Type, Value, replace_leaves, rewrite};

/// Where the addresses of private variables that do not escape begin.
const OWN_BASE: u64 = 1 << 30;

/// An array with the address of its first element.
#[derive(Clone, Copy)]
struct Home {
    array: u32,
    base: u64,
}

/// Hands out aligned offsets.
#[derive(Default)]
struct Allocator {
    end: u64,
}

impl Allocator {
    fn take(&mut self, extent: Extent) -> u64 {
        let offset = self.end.next_multiple_of(extent.align.into());
        self.end = offset + u64::from(extent.size.max(1));
        offset
    }
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let target = unit.setting.target;
    let (mut local, mut addresses) = (Allocator::default(), FxHashMap::default());
    for op in ir.leaves() {
        if let Op::Global(global) = op
            && let data = &unit.module.globals[global]
            && data.space == Space::Local
        {
            addresses
                .entry(op)
                .or_insert_with(|| LOCAL_TAG << 32 | local.take(data.extent));
        }
    }
    if local.end > target.hardware.local_memory_bytes.into() {
        fail!(
            Limit,
            "the kernel has {} bytes of local variables and the device {}",
            local.end,
            target.hardware.local_memory_bytes
        );
    }
    ir.shader.local_bytes = local.end as u32;
    let local_args = unit
        .setting
        .kernel
        .args
        .iter()
        .filter(|arg| arg.kind == ArgKind::Local);
    ir.shader.local_alignments = local_args.map(|_| tuff_abi::BUFFER_ALIGNMENT).collect();

    let needs_view = |func: &Function| {
        let odd = |value: Value| {
            func[value].op.space() == Some(Space::Local) && accessed(func, value) != (Type::I32, 1)
        };
        func.insts_of(&Cfg::order(func)).any(odd)
    };
    let views = target.hardware.explicit_local_layout && ir.functions.iter().any(needs_view);
    let words = Array {
        storage: Storage::Private(0),
        ty: Type::I32,
        lanes: 1,
    };
    let own = Allocator { end: OWN_BASE };
    let mut plan = Plan {
        arrays: vec![words],
        addresses,
        views,
        target,
        shared: Allocator::default(),
        own,
    };
    ir.functions.iter_mut().for_each(|func| plan.lower(func));

    let private_bytes = plan.shared.end + plan.own.end - OWN_BASE;
    if private_bytes > PRIVATE_BYTES {
        fail!(
            Limit,
            "the kernel has {private_bytes} bytes of private variables; {PRIVATE_BYTES} is the most"
        );
    }
    plan.arrays[0].storage = Storage::Private(plan.shared.end.div_ceil(4).max(1) as u32);
    (ir.arrays, ir.shader.private_bytes) = (plan.arrays, private_bytes as u32);
    Ok(())
}

struct Plan<'a> {
    /// The first holds the private variables that escape.
    arrays: Vec<Array>,
    addresses: FxHashMap<Op, u64>,
    views: bool,
    target: &'a Target,
    shared: Allocator,
    own: Allocator,
}

impl Plan<'_> {
    fn lower(&mut self, func: &mut Function) {
        let homes = self.place_private(func);
        rewrite(func, |b, value| {
            let home = match b[value].op.space() {
                Some(Space::Private) => homes
                    .get(&value)
                    .copied()
                    .unwrap_or(Home { array: 0, base: 0 }),
                Some(Space::Local) => Home {
                    array: self.local_array(accessed(b, value)),
                    base: 0,
                },
                _ => return Rewrite::Keep,
            };
            let (array, address) = (self.arrays[home.array as usize], b[value].args[0]);
            let element = Element::new(b, home.array, array, address, home.base, &self.addresses);
            element
                .perform(b, value)
                .map_or(Rewrite::Remove, Rewrite::Replace)
        });
        replace_leaves(func, |b, leaf| match leaf {
            Op::Input(Input::LocalArg, index) => {
                let offset = b.leaf(
                    Op::Input(Input::Specialized, constant_id::LOCAL_OFFSETS + index),
                    Type::I32,
                );
                let tag = b.constant(Type::I32, LOCAL_TAG);
                Some(b.emit(Op::Pack, Type::I64, &[offset, tag]))
            }
            _ => self
                .addresses
                .get(&leaf)
                .map(|&address| b.constant(Type::I64, address)),
        });
    }

    /// Gives each variable an address, and each access that has an array of its own that array.
    fn place_private(&mut self, func: &Function) -> FxHashMap<Value, Home> {
        let order = Cfg::order(func);
        let origins = Origins::new(func, &order);
        let mut accesses = FxHashMap::<Value, Vec<Value>>::default();
        for value in func
            .insts_of(&order)
            .filter(|&value| func[value].op.space() == Some(Space::Private))
        {
            if let Some(&root) = origins.of(func[value].args[0]).roots.first() {
                accesses.entry(root).or_default().push(value);
            }
        }
        let mut homes = FxHashMap::default();
        for origin in origins.rooted() {
            let shares = origin.opaque || origin.escapes;
            let allocator = if shares {
                &mut self.shared
            } else {
                &mut self.own
            };
            let mut base = None;
            for op in origin.roots.iter().map(|&root| func[root].op) {
                if let Op::Slot(slot) = op {
                    let offset = allocator.take(Extent {
                        align: func.slots[slot].align.max(8),
                        ..func.slots[slot]
                    });
                    self.addresses.insert(op, PRIVATE_TAG << 32 | offset);
                    base.get_or_insert(offset);
                }
            }
            if let (false, Some(base), Some(accesses)) =
                (shares, base, accesses.get(&origin.roots[0]))
            {
                let first = accessed(func, accesses[0]).0;
                let offered = (first != Type::I8 || self.target.hardware.int8)
                    && (first != Type::I16 || self.target.hardware.int16);
                let ty = if offered
                    && accesses
                        .iter()
                        .all(|&value| accessed(func, value).0 == first)
                {
                    first
                } else {
                    Type::I32
                };
                let length = (allocator.end - base).div_ceil(ty.bytes().into()) as u32;
                homes.extend(accesses.iter().map(|&value| {
                    (
                        value,
                        Home {
                            array: self.arrays.len() as u32,
                            base,
                        },
                    )
                }));
                self.arrays.push(Array {
                    storage: Storage::Function(length),
                    ty,
                    lanes: 1,
                });
            }
        }
        homes
    }

    fn local_array(&mut self, (ty, lanes): (Type, u8)) -> u32 {
        let wanted = match self.views {
            true => Array {
                storage: Storage::LocalView,
                ty,
                lanes,
            },
            false => Array {
                storage: Storage::Local,
                ty: Type::I32,
                lanes: 1,
            },
        };
        number(&mut self.arrays, wanted)
    }
}
