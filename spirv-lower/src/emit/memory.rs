//! Loads and stores, through device addresses and in arrays.

use super::emitter::Emitter;
use super::writer::{Id, Writer, write};
use crate::shader_ir::{Array, Storage};
use smallvec::{SmallVec, smallvec};
use spirv::{Capability, Decoration, MemoryAccess, Op as Spv, Scope, StorageClass};
use tuff_abi::constant_id;
use tuff_ir::{Access, Space, Type, Value};

impl Emitter<'_, '_> {
    pub fn load(&mut self, value: Value, access: Access) {
        let inst = &self.func[value];
        let in_memory = access.narrow.unwrap_or(inst.ty);
        let pointer = self.pointer(inst.args[0], access, in_memory);
        let operands = [
            &[pointer],
            &self.memory_operands(access, MemoryAccess::MAKE_POINTER_VISIBLE)[..],
        ]
        .concat();
        if access.narrow.is_some() {
            let ty = self.shader.w.of(in_memory);
            let narrow = self.step(Spv::Load, ty, &operands);
            self.define(value, Spv::UConvert, &[narrow]);
        } else {
            self.define(value, Spv::Load, &operands);
        }
    }

    pub fn store(&mut self, value: Value, access: Access) {
        let args = &self.func[value].args;
        let in_memory = access.narrow.unwrap_or(self.func[args[1]].ty);
        let pointer = self.pointer(args[0], access, in_memory);
        let mut stored = self.id(args[1]);
        if access.narrow.is_some() {
            let ty = self.shader.w.of(in_memory);
            stored = self.step(Spv::UConvert, ty, &[stored]);
        }
        let operands = self.memory_operands(access, MemoryAccess::MAKE_POINTER_AVAILABLE);
        write(&mut self.code, Spv::Store, &[&[pointer, stored], &operands]);
    }

    /// In Vulkan's memory model an access itself says what `Coherent` does in GLSL's. `sharing` is the flag for that.
    fn memory_operands(&mut self, access: Access, sharing: MemoryAccess) -> SmallVec<[u32; 3]> {
        let mut flags = MemoryAccess::NONE;
        flags.set(MemoryAccess::VOLATILE, access.volatile);
        let mut operands = smallvec![0];
        let scope = match access.space {
            Space::Array(number) => self.shader.ir.arrays[number as usize].storage.scope(),
            _ => {
                flags |= MemoryAccess::ALIGNED;
                operands.push(access.align.into());
                (access.coherent || access.volatile).then_some(Scope::Device)
            }
        };
        if let Some(scope) = scope.filter(|_| self.shader.ir.has_matrices) {
            flags |= MemoryAccess::NON_PRIVATE_POINTER | sharing;
            operands.push(self.shader.w.int(scope as u32));
        }
        operands[0] = flags.bits();
        if flags.is_empty() {
            SmallVec::new()
        } else {
            operands
        }
    }

    pub fn pointer(&mut self, address: Value, access: Access, ty: Type) -> Id {
        match access.space {
            Space::Array(number) => {
                let index = self.id(address);
                self.element(number, index)
            }
            _ => self.device_pointer(address, access, ty),
        }
    }

    fn device_pointer(&mut self, address: Value, access: Access, ty: Type) -> Id {
        let chain = self.offset_chain(address);
        let address = chain.unwrap_or_else(|| self.id(address));
        let class = StorageClass::PhysicalStorageBuffer;
        let is_coherent = (access.coherent || access.volatile) && !self.shader.ir.has_matrices;
        let w = &mut self.shader.w;
        w.require(Capability::PhysicalStorageBufferAddresses);
        require_storage(w, ty);
        let cast = if w.pairs || chain.is_some() {
            Spv::Bitcast
        } else {
            Spv::ConvertUToPtr
        };
        let pointee = w.of(ty);
        let pointer = w.pointer(class, pointee);
        let decoration = match access.space {
            Space::Constant => Decoration::NonWritable,
            _ if is_coherent => Decoration::Coherent,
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

    fn element(&mut self, number: u32, index: Id) -> Id {
        let array = self.shader.ir.arrays[number as usize];
        let variable = match array.storage {
            Storage::Function(length) => self.function_variable(number, array.ty, length),
            // No other variable's key begins so, as no storage class has that number.
            _ => (self.shader.w).once(Spv::Variable, &[u32::MAX, number], |w| {
                module_variable(w, array)
            }),
        };
        let class = match array.storage {
            Storage::Function(_) => StorageClass::Function,
            Storage::Private(_) => StorageClass::Private,
            Storage::Bound { .. } => StorageClass::StorageBuffer,
            Storage::Local | Storage::LocalView => StorageClass::Workgroup,
        };
        let w = &mut self.shader.w;
        let element = w.of(array.ty);
        let pointer = w.pointer(class, element);
        if let Storage::LocalView | Storage::Bound { .. } = array.storage {
            // These are the one member of a block.
            let member = w.int(0);
            return self.step(Spv::AccessChain, pointer, &[variable, member, index]);
        }
        self.step(Spv::AccessChain, pointer, &[variable, index])
    }

    fn function_variable(&mut self, number: u32, element: Type, length: u32) -> Id {
        let w = &mut self.shader.w;
        *self.arrays.entry(number).or_insert_with(|| {
            match element {
                Type::I8 => w.require(Capability::Int8),
                Type::I16 => w.require(Capability::Int16),
                _ => {}
            }
            let class = StorageClass::Function;
            let ty = array_type(w, element, length);
            let pointer = w.pointer(class, ty);
            w.step(&mut self.variables, Spv::Variable, pointer, &[class as u32])
        })
    }
}

fn array_type(w: &mut Writer, element: Type, length: u32) -> Id {
    let operands = [w.of(element), w.int(length)];
    w.ty(Spv::TypeArray, &operands)
}

fn module_variable(w: &mut Writer, array: Array) -> Id {
    match array.storage {
        Storage::Private(length) | Storage::Function(length) => {
            let ty = array_type(w, array.ty, length);
            w.variable(StorageClass::Private, ty)
        }
        Storage::Bound {
            binding,
            constant,
            coherent,
        } => {
            let decoration = if constant {
                Some(Decoration::NonWritable)
            } else {
                coherent.then_some(Decoration::Coherent)
            };
            bound_variable(w, array.ty, binding, decoration)
        }
        Storage::Local | Storage::LocalView => local_variable(w, array),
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
    element: Type,
    binding: u32,
    decoration: Option<Decoration>,
) -> Id {
    require_storage(w, element);
    let element_id = w.of(element);
    let ty = w.new_type(Spv::TypeRuntimeArray, &[element_id]);
    w.decorate(ty, Decoration::ArrayStride, &[element.bytes()]);
    let block = w.block(&[(0, ty)]);
    if let Some(decoration) = decoration {
        w.decorate_member(block, 0, decoration, &[]);
    }
    w.descriptor(
        StorageClass::StorageBuffer,
        binding,
        block,
        &[Decoration::Aliased],
    )
}

/// An array as long as all of local memory.
fn local_variable(w: &mut Writer, array: Array) -> Id {
    let stride = array.ty.bytes();
    let element = w.of(array.ty);
    let int = w.of(Type::I32);
    let units = w.specialized(constant_id::LOCAL_UNITS);
    let per_unit = w.int(16 / stride);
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
