//! Puts local memory, and the private variables that are not in registers, into typed arrays.
//!
//! Local memory is one run of bytes. With an explicit layout it has a view for each size of access;
//! otherwise it is words, and narrower stores are atomic, since neighbours may share a word.
//!
//! Private variables whose addresses merge share an array, and all whose addresses escape share one. So
//! every access has exactly one array that it can be in.

use super::elements::{self, Home};
use super::indices::Addresses;
use crate::error::{Result, fail};
use crate::limits::PRIVATE_BYTES;
use crate::shader_ir::{Array, ShaderIr, Storage, number};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{ArgKind, BUFFER_ALIGNMENT, Hardware, constant_id};
use tuff_ir::analysis::{Cfg, Origin, Origins};
use tuff_ir::{
    Builder, Extent, Function, Input, LOCAL_TAG, Lane, Op, PRIVATE_TAG, Rewrite, Space, Type,
    Value, replace_leaves, rewrite,
};

/// The array of the private variables that escape. Its length is known only at the end.
const ESCAPED: Home = Home {
    number: 0,
    array: Array {
        storage: Storage::Private(0),
        ty: Type::I32,
    },
    base: 0,
};

const VECTOR: Type = Type::Vector(Lane::I32, 4);

/// Where the addresses of private variables that do not escape begin.
const OWN_BASE: u64 = 1 << 30;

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
    let hardware = &unit.setting.target.hardware;
    let mut plan = Plan {
        arrays: vec![ESCAPED.array],
        addresses: place_local(unit, ir)?,
        views: hardware.explicit_local_layout && ir.functions.iter().any(needs_views),
        hardware,
        escaped: Allocator::default(),
        own: Allocator { end: OWN_BASE },
    };
    for func in &mut ir.functions {
        plan.lower(func);
    }
    let private_bytes = plan.escaped.end + plan.own.end - OWN_BASE;
    if private_bytes > PRIVATE_BYTES {
        fail!(
            Limit,
            "the kernel has {private_bytes} bytes of private variables; {PRIVATE_BYTES} is the most"
        );
    }
    let escaped_words = plan.escaped.end.div_ceil(4).max(1) as u32;
    plan.arrays[ESCAPED.number as usize].storage = Storage::Private(escaped_words);
    ir.arrays = plan.arrays;
    ir.shader.private_bytes = private_bytes as u32;
    Ok(())
}

/// Gives each local variable an address. The launch places the `local` arguments after them.
fn place_local(unit: &Unit, ir: &mut ShaderIr) -> Result<Addresses> {
    let mut local = Allocator::default();
    let mut addresses = Addresses::default();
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
    let bytes = local.end;
    let limit = unit.setting.target.hardware.local_memory_bytes;
    if bytes > limit.into() {
        fail!(
            Limit,
            "the kernel has {bytes} bytes of local variables and the device {limit}"
        );
    }
    let args = unit.setting.kernel.args.iter();
    let local_args = args.filter(|arg| arg.kind == ArgKind::Local).count();
    ir.shader.local_bytes = bytes as u32;
    ir.shader.local_alignments = vec![BUFFER_ALIGNMENT; local_args];
    Ok(addresses)
}

/// Whether it accesses local memory other than by the word.
fn needs_views(func: &Function) -> bool {
    func.reachable_insts().into_iter().any(|value| {
        func[value].op.space() == Some(Space::Local)
            && func.accessed_type(value).as_int() != Type::I32
    })
}

struct Plan<'a> {
    arrays: Vec<Array>,
    addresses: Addresses,
    views: bool,
    hardware: &'a Hardware,
    escaped: Allocator,
    own: Allocator,
}

impl Plan<'_> {
    fn lower(&mut self, func: &mut Function) {
        let homes = self.place_private(func);
        rewrite(func, |b, value| {
            let home = match b[value].op.space() {
                Some(Space::Private) => homes.get(&value).copied().unwrap_or(ESCAPED),
                Some(Space::Local) => self.local_home(b.accessed_type(value)),
                _ => return Rewrite::Keep,
            };
            Rewrite::with(&elements::perform(b, value, home, &self.addresses))
        });
        replace_leaves(func, |b, leaf| match leaf {
            Op::Input(Input::LocalArg, index) => Some(local_argument(b, index)),
            _ => Some(b.constant(Type::I64, *self.addresses.get(&leaf)?)),
        });
    }

    /// Gives each variable an address, and each access that has an array of its own that array.
    fn place_private(&mut self, func: &Function) -> FxHashMap<Value, Home> {
        let order = Cfg::order(func);
        let origins = Origins::new(func, &order);
        // By the first root of their class.
        let mut accesses = FxHashMap::<Value, Vec<Value>>::default();
        for value in func.insts_of(&order) {
            if func[value].op.space() == Some(Space::Private)
                && let Some(&root) = origins.of(func[value].args[0]).roots.first()
            {
                accesses.entry(root).or_default().push(value);
            }
        }
        let mut homes = FxHashMap::default();
        for origin in origins.rooted() {
            let escapes = origin.opaque || origin.escapes;
            let first_offset = self.place_class(func, origin, escapes);
            if !escapes
                && let Some(base) = first_offset
                && let Some(accesses) = accesses.get(&origin.roots[0])
            {
                let ty = self.element_type(func, accesses);
                let length = (self.own.end - base).div_ceil(ty.bytes().into()) as u32;
                let storage = Storage::Function(length);
                let home = Home {
                    number: self.arrays.len() as u32,
                    array: Array { storage, ty },
                    base,
                };
                self.arrays.push(home.array);
                homes.extend(accesses.iter().map(|&value| (value, home)));
            }
        }
        homes
    }

    /// Places the private variables of a class one after another, and gives the offset of the first.
    fn place_class(&mut self, func: &Function, origin: &Origin, escapes: bool) -> Option<u64> {
        let allocator = if escapes {
            &mut self.escaped
        } else {
            &mut self.own
        };
        let mut first = None;
        for &root in &origin.roots {
            if let Op::Slot(slot) = func[root].op {
                // So that the first begins at an element, whatever type those get.
                let align = func.slots[slot].align.max(16);
                let offset = allocator.take(Extent {
                    align,
                    ..func.slots[slot]
                });
                self.addresses
                    .insert(func[root].op, PRIVATE_TAG << 32 | offset);
                first.get_or_insert(offset);
            }
        }
        first
    }

    /// Vectors, if nearly all of `accesses` are to those. Else the size that all have, if the device has such
    /// integers; else words.
    fn element_type(&self, func: &Function, accesses: &[Value]) -> Type {
        let size = |value: Value| func.accessed_type(value).as_int();
        let others = accesses
            .iter()
            .filter(|&&value| size(value) != VECTOR)
            .count();
        if others <= accesses.len() / 8 {
            return VECTOR;
        }
        let first = size(accesses[0]);
        let is_offered = match first {
            Type::I8 => self.hardware.int8,
            Type::I16 => self.hardware.int16,
            _ => true,
        };
        if is_offered && accesses.iter().all(|&value| size(value) == first) {
            first
        } else {
            Type::I32
        }
    }

    fn local_home(&mut self, accessed: Type) -> Home {
        let (storage, ty) = if self.views {
            (Storage::LocalView, accessed.as_int())
        } else {
            (Storage::Local, Type::I32)
        };
        let array = Array { storage, ty };
        Home {
            number: number(&mut self.arrays, array),
            array,
            base: 0,
        }
    }
}

fn local_argument(b: &mut Builder, index: u32) -> Value {
    let id = constant_id::LOCAL_OFFSETS + index;
    let offset = b.leaf(Op::Input(Input::Specialized, id), Type::I32);
    let tag = b.constant(Type::I32, LOCAL_TAG);
    b.emit(Op::Pack, Type::I64, &[offset, tag])
}
