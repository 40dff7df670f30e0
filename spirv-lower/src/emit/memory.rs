//! Loads and stores, through device addresses and in arrays.

use super::function::Emitter;
use super::writer::{Id, Writer, write};
use crate::lower::{Array, Storage};
use spirv::{Capability, Decoration, MemoryAccess, Op as Spv, StorageClass};
use tuff_abi::constant_id;
use tuff_ir::{Access, Space, Type, Value};

impl Emitter<'_, '_> {
    pub fn load(&mut self, value: Value, access: Access) {
        let inst = &self.func[value];
        let (pointer, ty) =
            (self.pointer(inst.args[0], access, inst.ty), self.shader.w.vector(inst.ty, access.lanes.into()));
        self.define_as(value, Spv::Load, ty, &[&[pointer], &operands(access)[..]].concat());
    }

    pub fn store(&mut self, value: Value, access: Access) {
        let args = &self.func[value].args;
        let ty = self.func[args[1]].ty;
        let (pointer, lanes) = (self.pointer(args[0], access, ty), self.ids(&args[1..]));
        let ty = self.shader.w.vector(ty, access.lanes.into());
        let stored =
            if let [only] = lanes[..] { only } else { self.step(Spv::CompositeConstruct, ty, &lanes) };
        write(&mut self.code, Spv::Store, &[&[pointer, stored], &operands(access)]);
    }

    pub fn pointer(&mut self, address: Value, access: Access, ty: Type) -> Id {
        let (address, pointee) = (self.id(address), self.shader.w.vector(ty, access.lanes.into()));
        if let Space::Array(number) = access.space {
            return self.element(number, address, pointee);
        }
        let (w, class) = (&mut self.shader.w, StorageClass::PhysicalStorageBuffer);
        w.require(Capability::PhysicalStorageBufferAddresses);
        match ty.bytes() {
            1 => w.require(Capability::StorageBuffer8BitAccess),
            2 => w.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let pointer = w.pointer(class, pointee);
        let decoration = match access.space {
            Space::Constant => Decoration::NonWritable,
            _ if access.coherent || access.volatile => Decoration::Coherent,
            _ => return self.step(Spv::ConvertUToPtr, pointer, &[address]),
        };
        // Only a structure's member can carry the decoration.
        let block = w.once(Spv::MemberDecorate, &[pointee, decoration as u32], |w| {
            let block = w.block(&[(0, pointee)]);
            w.decorate_member(block, 0, decoration, &[]);
            w.pointer(class, block)
        });
        let first = w.int(0);
        let whole = self.step(Spv::ConvertUToPtr, block, &[address]);
        self.step(Spv::AccessChain, pointer, &[whole, first])
    }

    fn element(&mut self, number: u32, index: Id, element: Id) -> Id {
        let (w, array) = (&mut self.shader.w, self.shader.kernel.arrays[number as usize]);
        let fixed = |w: &mut Writer, length: u32| {
            let length = w.int(length);
            w.ty(Spv::TypeArray, &[element, length])
        };
        let key = [u32::MAX, number];
        let (class, variable) = match array.storage {
            Storage::Function(length) => {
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
                (StorageClass::Function, *self.arrays.entry(number).or_insert_with(declare))
            }
            Storage::Private(length) => {
                let ty = fixed(w, length);
                (
                    StorageClass::Private,
                    w.once(Spv::Variable, &key, |w| w.variable(StorageClass::Private, ty)),
                )
            }
            _ => {
                (StorageClass::Workgroup, w.once(Spv::Variable, &key, |w| local_variable(w, array, element)))
            }
        };
        let (pointer, first) = (w.pointer(class, element), w.int(0));
        match array.storage {
            Storage::LocalView => self.step(Spv::AccessChain, pointer, &[variable, first, index]),
            _ => self.step(Spv::AccessChain, pointer, &[variable, index]),
        }
    }
}

/// An array as long as all of local memory.
fn local_variable(w: &mut Writer, array: Array, element: Id) -> Id {
    let stride = array.ty.bytes() * u32::from(array.lanes);
    let (int, units, per_unit) =
        (w.scalar(Type::I32), w.specialized(constant_id::LOCAL_UNITS), w.int(16 / stride));
    let length = w.value(Spv::SpecConstantOp, &[int, Spv::IMul as u32, units, per_unit]);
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
    let volatile = if access.volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE };
    match access.space {
        Space::Array(_) => access.volatile.then_some(volatile.bits()).into_iter().collect(),
        _ => [(volatile | MemoryAccess::ALIGNED).bits(), access.align.into()].into(),
    }
}
