//! Loads and stores, through device addresses and in arrays.

use super::function::Emitter;
use super::writer::{Id, Writer, write};
use crate::shader_ir::{Array, Storage};
use spirv::{Capability, Decoration, MemoryAccess, Op as Spv, StorageClass};
use tuff_abi::constant_id;
use tuff_ir::{Access, Space, Type, Value};

impl Emitter<'_, '_> {
    pub fn load(&mut self, value: Value, access: Access) {
        let (inst, lane) = (
            &self.func[value],
            access.narrow.unwrap_or(self.func[value].ty),
        );
        let (pointer, ty) = (
            self.pointer(inst.args[0], access, lane),
            self.shader.w.vector(lane, access.lanes.into()),
        );
        let operands = [&[pointer], &operands(access)[..]].concat();
        if access.narrow.is_some() {
            let narrow = self.step(Spv::Load, ty, &operands);
            self.define(value, Spv::UConvert, &[narrow]);
        } else {
            self.define_as(value, Spv::Load, ty, &operands);
        }
    }

    pub fn store(&mut self, value: Value, access: Access) {
        let args = &self.func[value].args;
        let lane = access.narrow.unwrap_or(self.func[args[1]].ty);
        let (pointer, lanes) = (self.pointer(args[0], access, lane), self.ids(&args[1..]));
        let ty = self.shader.w.vector(lane, access.lanes.into());
        let stored = match lanes[..] {
            [only] if access.narrow.is_some() => self.step(Spv::UConvert, ty, &[only]),
            [only] => only,
            _ => self.step(Spv::CompositeConstruct, ty, &lanes),
        };
        write(
            &mut self.code,
            Spv::Store,
            &[&[pointer, stored], &operands(access)],
        );
    }

    pub fn pointer(&mut self, address: Value, access: Access, ty: Type) -> Id {
        let (address, pointee) = (
            self.id(address),
            self.shader.w.vector(ty, access.lanes.into()),
        );
        if let Space::Array(number) = access.space {
            return self.element(number, address, pointee);
        }
        let (w, class) = (&mut self.shader.w, StorageClass::PhysicalStorageBuffer);
        w.require(Capability::PhysicalStorageBufferAddresses);
        require_storage(w, ty);
        let cast = if w.pairs {
            Spv::Bitcast
        } else {
            Spv::ConvertUToPtr
        };
        let pointer = w.pointer(class, pointee);
        let decoration = match access.space {
            Space::Constant => Decoration::NonWritable,
            _ if access.coherent || access.volatile => Decoration::Coherent,
            _ => return self.step(cast, pointer, &[address]),
        };
        // Only a structure's member can carry the decoration.
        let block = w.once(Spv::MemberDecorate, &[pointee, decoration as u32], |w| {
            let block = w.block(&[(0, pointee)]);
            w.decorate_member(block, 0, decoration, &[]);
            w.pointer(class, block)
        });
        let first = w.int(0);
        let whole = self.step(cast, block, &[address]);
        self.step(Spv::AccessChain, pointer, &[whole, first])
    }

    fn element(&mut self, number: u32, index: Id, element: Id) -> Id {
        let (w, array) = (
            &mut self.shader.w,
            self.shader.kernel.arrays[number as usize],
        );
        let fixed = |w: &mut Writer, length: u32| {
            let length = w.int(length);
            w.ty(Spv::TypeArray, &[element, length])
        };
        let key = [u32::MAX, number];
        let (class, variable) = match array.storage {
            Storage::Function(length) => {
                w.capabilities.extend(match array.ty {
                    Type::I8 => Some(Capability::Int8),
                    Type::I16 => Some(Capability::Int16),
                    _ => None,
                });
                let declare = || {
                    let (ty, id) = (fixed(w, length), w.id());
                    let pointer = w.pointer(StorageClass::Function, ty);
                    write(
                        &mut self.variables,
                        Spv::Variable,
                        &[&[pointer, id, StorageClass::Function as u32]],
                    );
                    id
                };
                (
                    StorageClass::Function,
                    *self.arrays.entry(number).or_insert_with(declare),
                )
            }
            Storage::Private(length) => {
                let ty = fixed(w, length);
                (
                    StorageClass::Private,
                    w.once(Spv::Variable, &key, |w| {
                        w.variable(StorageClass::Private, ty)
                    }),
                )
            }
            Storage::Bound {
                binding,
                constant,
                coherent,
            } => {
                let flags = [
                    (constant, Decoration::NonWritable),
                    (coherent, Decoration::Coherent),
                ];
                let decoration = flags.into_iter().find(|flag| flag.0).map(|flag| flag.1);
                let declare =
                    |w: &mut Writer| bound_variable(w, array, element, binding, decoration);
                (
                    StorageClass::StorageBuffer,
                    w.once(Spv::Variable, &key, declare),
                )
            }
            Storage::Local | Storage::LocalView => (
                StorageClass::Workgroup,
                w.once(Spv::Variable, &key, |w| local_variable(w, array, element)),
            ),
        };
        let (pointer, first) = (w.pointer(class, element), w.int(0));
        match array.storage {
            Storage::LocalView | Storage::Bound { .. } => {
                self.step(Spv::AccessChain, pointer, &[variable, first, index])
            }
            _ => self.step(Spv::AccessChain, pointer, &[variable, index]),
        }
    }
}

fn require_storage(w: &mut Writer, ty: Type) {
    match ty.bytes() {
        1 => w.require(Capability::StorageBuffer8BitAccess),
        2 => w.require(Capability::StorageBuffer16BitAccess),
        _ => {}
    }
}

fn bound_variable(
    w: &mut Writer,
    array: Array,
    element: Id,
    binding: u32,
    decoration: Option<Decoration>,
) -> Id {
    require_storage(w, array.ty);
    let ty = w.new_type(Spv::TypeRuntimeArray, &[element]);
    w.decorate(
        ty,
        Decoration::ArrayStride,
        &[array.ty.bytes() * u32::from(array.lanes)],
    );
    let block = w.block(&[(0, ty)]);
    decoration
        .into_iter()
        .for_each(|decoration| w.decorate_member(block, 0, decoration, &[]));
    w.descriptor(
        StorageClass::StorageBuffer,
        binding,
        block,
        &[Decoration::Aliased],
    )
}

/// An array as long as all of local memory.
fn local_variable(w: &mut Writer, array: Array, element: Id) -> Id {
    let stride = array.ty.bytes() * u32::from(array.lanes);
    let (int, units, per_unit) = (
        w.scalar(Type::I32),
        w.specialized(constant_id::LOCAL_UNITS),
        w.int(16 / stride),
    );
    let length = w.value(
        Spv::SpecConstantOp,
        &[int, Spv::IMul as u32, units, per_unit],
    );
    let ty = w.new_type(Spv::TypeArray, &[element, length]);
    if array.storage == Storage::Local {
        return w.variable(StorageClass::Workgroup, ty);
    }
    w.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
    match array.ty {
        Type::I8 => w.require(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
        Type::I16 => w.require(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
        _ => {}
    }
    w.decorate(ty, Decoration::ArrayStride, &[stride]);
    let block = w.block(&[(0, ty)]);
    let variable = w.variable(StorageClass::Workgroup, block);
    w.decorate(variable, Decoration::Aliased, &[]);
    variable
}

fn operands(access: Access) -> smallvec::SmallVec<[u32; 2]> {
    let volatile = if access.volatile {
        MemoryAccess::VOLATILE
    } else {
        MemoryAccess::NONE
    };
    match access.space {
        Space::Array(_) => access
            .volatile
            .then_some(volatile.bits())
            .into_iter()
            .collect(),
        _ => [
            (volatile | MemoryAccess::ALIGNED).bits(),
            access.align.into(),
        ]
        .into(),
    }
}
