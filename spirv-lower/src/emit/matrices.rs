//! Cooperative matrices.

use super::emitter::Emitter;
use super::writer::{Id, write};
use crate::error::{Result, fail};
use spirv::{Capability, Decoration, MemoryAccess, Op as Spv, StorageClass};
use tuff_abi::MatrixProduct;
use tuff_ir::{Access, Matrix, MatrixType, Space, Type, Value};

impl Emitter<'_, '_> {
    pub fn matrix(&mut self, value: Value, op: Matrix) -> Result<()> {
        let inst = &self.func[value];
        let first = inst.args[0];
        let literal = self.func.as_const(first).unwrap_or(0) as u32;
        let Some(ty) = inst.ty.as_matrix().or(self.func[first].ty.as_matrix()) else {
            fail!(Internal, "{} has no matrix", inst.op)
        };
        match (op, Spv::from_u32(literal)) {
            (Matrix::Splat, _) => {
                let part = self.as_component(first, ty);
                self.define(value, Spv::CompositeConstruct, &[part]);
            }
            (Matrix::Length, _) => {
                let ty = self.type_of(first);
                self.define(value, Spv::CooperativeMatrixLengthKHR, &[ty]);
            }
            (Matrix::Extract, _) => {
                let (_, pointer) = self.component_pointer(value, ty);
                let component = self.shader.w.of(ty.component());
                let part = self.step(Spv::Load, component, &[pointer]);
                let is_narrow = ty.component() != ty.scalar();
                self.define(
                    value,
                    if is_narrow {
                        Spv::UConvert
                    } else {
                        Spv::CopyObject
                    },
                    &[part],
                );
            }
            (Matrix::Insert, _) => {
                let (variable, pointer) = self.component_pointer(value, ty);
                let part = self.as_component(inst.args[2], ty);
                write(&mut self.code, Spv::Store, &[&[pointer, part]]);
                self.define(value, Spv::Load, &[variable]);
            }
            (Matrix::Each, Some(opcode)) => {
                let operands = self.ids(&inst.args[1..]);
                self.define(value, opcode, &operands);
            }
            (Matrix::Product, _) => {
                let mut operands = self.ids(&inst.args[1..]);
                operands.extend((literal != 0).then_some(literal));
                self.define(value, Spv::CooperativeMatrixMulAddKHR, &operands);
            }
            _ => fail!(Internal, "{} cannot be emitted", inst.op),
        }
        Ok(())
    }

    fn as_component(&mut self, scalar: Value, ty: MatrixType) -> Id {
        let id = self.id(scalar);
        if ty.component() == ty.scalar() {
            return id;
        }
        let narrow = self.shader.w.of(ty.component());
        self.step(Spv::UConvert, narrow, &[id])
    }

    /// Only an access chain takes an index that is not a constant. So this puts the first operand of `user` in a new
    /// variable, and gives that and a pointer to the component that the second operand numbers.
    fn component_pointer(&mut self, user: Value, ty: MatrixType) -> (Id, Id) {
        let operands = self.ids(&self.func[user].args[..2]);
        let class = StorageClass::Function;
        let w = &mut self.shader.w;
        let [to_whole, to_part] = [ty.into(), ty.component()].map(|pointee| {
            let pointee = w.of(pointee);
            w.pointer(class, pointee)
        });
        let variable = w.step(
            &mut self.variables,
            Spv::Variable,
            to_whole,
            &[class as u32],
        );
        write(&mut self.code, Spv::Store, &[&[variable, operands[0]]]);
        let pointer = self.step(Spv::AccessChain, to_part, &[variable, operands[1]]);
        (variable, pointer)
    }

    /// A load or a store. Memory is an array of words here, and the stride counts those.
    pub fn move_matrix(&mut self, value: Value, space: Space) {
        let args = &self.func[value].args;
        // Other work-items have a part in it, so barriers must order it.
        let mut access = vec![MemoryAccess::NON_PRIVATE_POINTER.bits()];
        let pointer = if let Space::Array(_) = space {
            self.pointer(args[0], Access::new(space, 4), Type::I32)
        } else {
            access[0] |= MemoryAccess::ALIGNED.bits();
            access.push(MatrixProduct::ALIGNMENT);
            self.first_word(args[0])
        };
        let word = self.shader.w.of(Type::I32);
        let shift = [self.id(args[1]), self.shader.w.int(2)];
        let stride = self.step(Spv::ShiftRightLogical, word, &shift);
        let layout = self.id(args[2]);
        match args.get(3) {
            Some(&stored) => {
                let operands = [pointer, self.id(stored), layout, stride];
                write(
                    &mut self.code,
                    Spv::CooperativeMatrixStoreKHR,
                    &[&operands, &access],
                );
            }
            None => {
                let operands = [&[pointer, layout, stride], &access[..]].concat();
                self.define(value, Spv::CooperativeMatrixLoadKHR, &operands);
            }
        }
    }

    /// A pointer to the first element of an array of words at a device address.
    fn first_word(&mut self, address: Value) -> Id {
        let address = self.id(address);
        let class = StorageClass::PhysicalStorageBuffer;
        let w = &mut self.shader.w;
        w.require(Capability::PhysicalStorageBufferAddresses);
        let word = w.of(Type::I32);
        let to_block = w.once(Spv::TypeRuntimeArray, &[word], |w| {
            let words = w.new_type(Spv::TypeRuntimeArray, &[word]);
            w.decorate(words, Decoration::ArrayStride, &[Type::I32.bytes()]);
            let block = w.block(&[(0, words)]);
            w.pointer(class, block)
        });
        let to_word = w.pointer(class, word);
        let zero = w.int(0);
        let cast = if w.pairs {
            Spv::Bitcast
        } else {
            Spv::ConvertUToPtr
        };
        let block = self.step(cast, to_block, &[address]);
        self.step(Spv::AccessChain, to_word, &[block, zero, zero])
    }
}
