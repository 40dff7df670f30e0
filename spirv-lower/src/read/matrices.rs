//! `SPV_KHR_cooperative_matrix`. Between instructions a matrix is a [handle](Matrix::Handle), so variables, phis and
//! calls need nothing new.

use super::reader::{FIRST, Outcome, Reader, no_result, one};
use crate::error::{Result, fail};
use crate::module::{Id, Instruction, Kind};
use spirv::{CooperativeMatrixOperands as Operands, CooperativeMatrixUse as Role, Op as Spv};
use tuff_abi::{MatrixComponent, MatrixProduct};
use tuff_ir::{Access, Matrix, MatrixType, Op, Space, Type, Value};

impl Reader<'_, '_> {
    pub(super) fn matrix_type(&self, ty: Id) -> Option<MatrixType> {
        match self.module.ty(ty).ok()?.kind {
            Kind::Matrix(matrix) => Some(matrix),
            _ => None,
        }
    }

    pub(super) fn matrix(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::Load | Spv::Store => self.access_component(inst),
            Spv::CooperativeMatrixStoreKHR => {
                let (_, stored) = self.matrix_operand(inst, 1)?;
                let (space, [address, stride, layout]) = self.matrix_place(inst, 0, 2)?;
                self.b.emit(
                    Op::MatrixStore(space),
                    Type::Void,
                    &[address, stride, layout, stored],
                );
                no_result()
            }
            Spv::CooperativeMatrixLengthKHR => {
                let Some(ty) = self.matrix_type(inst.word(FIRST)?) else {
                    return Err(inst.malformed("needs a matrix type"));
                };
                let ty = self.offered(ty)?;
                let any = self.b.constant(ty, 0);
                one(self.b.emit(Op::Matrix(Matrix::Length), Type::I32, &[any]))
            }
            Spv::CompositeExtract | Spv::VectorExtractDynamic => {
                let whole = self.operand(inst, FIRST)?;
                if self.matrix_type(whole.ty).is_none() {
                    return Ok(None);
                }
                let (ty, whole) = self.matrix_operand(inst, FIRST)?;
                let index = self.component_index(inst, 3)?;
                one(self.component(whole, ty, index))
            }
            _ => match inst.optional(0).and_then(|ty| self.matrix_type(ty)) {
                Some(ty) => self.new_matrix(inst, ty),
                None => Ok(None),
            },
        }
    }

    /// A load or store, if it is of one component of a matrix.
    fn access_component(&mut self, inst: Instruction) -> Outcome {
        let pointer = if inst.op == Spv::Load { FIRST } else { 0 };
        let Some(&(ty, index)) = self.components.get(&inst.word(pointer)?) else {
            return Ok(None);
        };
        let access = Access::new(Space::Private, 4);
        let address = self.scalar(inst, pointer)?;
        let handle = self.b.load(Type::I32, access, address, 0);
        let whole = self
            .b
            .emit(Op::Matrix(Matrix::Of), self.offered(ty)?, &[handle]);
        if inst.op == Spv::Load {
            return one(self.component(whole, ty, index));
        }
        let part = self.component_operand(inst, 1, ty)?;
        let handle = self.on_matrices(Matrix::Insert, ty, &[whole, index, part])?;
        self.b.store(access, address, 0, handle);
        no_result()
    }

    /// An instruction whose result is a `ty`. Those that only pass it on are left to their own families.
    fn new_matrix(&mut self, inst: Instruction, ty: MatrixType) -> Outcome {
        let handle = match inst.op {
            Spv::CooperativeMatrixLoadKHR => {
                let (space, place) = self.matrix_place(inst, FIRST, 3)?;
                let loaded = self
                    .b
                    .emit(Op::MatrixLoad(space), self.offered(ty)?, &place);
                self.b
                    .emit(Op::Matrix(Matrix::Handle), Type::I32, &[loaded])
            }
            Spv::CooperativeMatrixMulAddKHR => self.product(inst, ty)?,
            Spv::CompositeConstruct | Spv::ConstantComposite | Spv::SpecConstantComposite => {
                let part = self.component_operand(inst, FIRST, ty)?;
                match self.b.as_const(part) {
                    Some(0) => self.int(0),
                    _ => self.on_matrices(Matrix::Splat, ty, &[part])?,
                }
            }
            Spv::CompositeInsert | Spv::VectorInsertDynamic => {
                let [whole, part] = if inst.op == Spv::CompositeInsert {
                    [3, 2]
                } else {
                    [2, 3]
                };
                let (_, whole) = self.matrix_operand(inst, whole)?;
                let part = self.component_operand(inst, part, ty)?;
                let index = self.component_index(inst, 4)?;
                self.on_matrices(Matrix::Insert, ty, &[whole, index, part])?
            }
            Spv::MatrixTimesScalar => {
                let (_, whole) = self.matrix_operand(inst, FIRST)?;
                let factor = self.component_operand(inst, 3, ty)?;
                let factors = self.b.emit(Op::Matrix(Matrix::Splat), ty.into(), &[factor]);
                let opcode = self.int(if ty.is_float { Spv::FMul } else { Spv::IMul } as u32);
                self.on_matrices(Matrix::Each, ty, &[opcode, whole, factors])?
            }
            // SPIR-V's integers have no sign, so this changes nothing.
            Spv::Bitcast => self.scalar(inst, FIRST)?,
            op => {
                let Some((arity, takes_floats, gives_floats)) = componentwise(op) else {
                    return Ok(None);
                };
                let mut args = vec![self.int(op as u32)];
                for index in FIRST..FIRST + arity {
                    let (from, operand) = self.matrix_operand(inst, index)?;
                    let is_alike = MatrixType {
                        is_float: ty.is_float,
                        bytes: ty.bytes,
                        ..from
                    } == ty;
                    if !is_alike || (from.is_float, ty.is_float) != (takes_floats, gives_floats) {
                        return Err(inst.malformed("has matrices that do not fit"));
                    }
                    args.push(operand);
                }
                self.on_matrices(Matrix::Each, ty, &args)?
            }
        };
        one(handle)
    }

    /// Gives the handle of the result.
    fn on_matrices(&mut self, op: Matrix, ty: MatrixType, args: &[Value]) -> Result<Value> {
        let result = self.b.emit(Op::Matrix(op), self.offered(ty)?, args);
        Ok(self
            .b
            .emit(Op::Matrix(Matrix::Handle), Type::I32, &[result]))
    }

    /// `ty`, if one of the device's products takes or gives it.
    fn offered(&self, ty: MatrixType) -> Result<Type> {
        let target = self.setting.target;
        let products = &target.hardware.matrix_products;
        if !products
            .iter()
            .any(|product| matrices_of(product).contains(&ty))
        {
            let MatrixType { rows, columns, .. } = ty;
            let role = ["A", "B", "an accumulator"]
                .get(ty.role as usize)
                .unwrap_or(&"that");
            fail!(
                Unsupported,
                "a cooperative matrix of {rows} x {columns} {} as {role}, which none of the device's products has",
                ty.component()
            );
        }
        if target.hardware.sub_groups.map(|groups| groups.size) != Some(self.sub_group_size()?) {
            fail!(
                Unsupported,
                "cooperative matrices in sub-groups of any size but the device's own"
            );
        }
        Ok(ty.into())
    }

    fn matrix_operand(&mut self, inst: Instruction, index: usize) -> Result<(MatrixType, Value)> {
        let operand = self.operand(inst, index)?;
        let Some(ty) = self.matrix_type(operand.ty) else {
            return Err(inst.malformed("needs a cooperative matrix"));
        };
        let matrix = self
            .b
            .emit(Op::Matrix(Matrix::Of), self.offered(ty)?, &operand.parts);
        Ok((ty, matrix))
    }

    fn component(&mut self, whole: Value, ty: MatrixType, index: Value) -> Value {
        let part = self
            .b
            .emit(Op::Matrix(Matrix::Extract), ty.scalar(), &[whole, index]);
        match ty.is_float {
            true => part,
            false => self.b.resize(Op::ZExt, ty.component(), part),
        }
    }

    fn component_operand(
        &mut self,
        inst: Instruction,
        index: usize,
        ty: MatrixType,
    ) -> Result<Value> {
        let part = self.scalar(inst, index)?;
        Ok(match ty.is_float {
            true => part,
            false => self.b.resize(Op::ZExt, ty.scalar(), part),
        })
    }

    fn component_index(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        match inst.op {
            Spv::CompositeExtract | Spv::CompositeInsert => Ok(self.int(inst.word(index)?)),
            _ => self.word(inst, index),
        }
    }

    /// The address, stride and layout of a load or store. The stride is the operand after the layout.
    fn matrix_place(
        &mut self,
        inst: Instruction,
        pointer: usize,
        layout: usize,
    ) -> Result<(Space, [Value; 3])> {
        let place = self.place(inst, pointer, &[])?;
        let space = place.access.space;
        if !matches!(space, Space::Global | Space::Local) {
            return Err(inst.malformed("needs a pointer to global or local memory"));
        }
        let pointer = self.operand(inst, pointer)?;
        let elements = self.word(inst, layout + 1)?;
        let stride = self
            .b
            .binary_imm(Op::IMul, elements, self.module.pointee_size(pointer.ty)?);
        let layout = self.word(inst, layout)?;
        if !matches!(self.b.as_const(layout), Some(0 | 1)) {
            fail!(
                Unsupported,
                "a matrix that lies neither row by row nor column by column"
            );
        }
        Ok((space, [place.address, stride, layout]))
    }

    fn product(&mut self, inst: Instruction, result: MatrixType) -> Result<Value> {
        let (a_type, a) = self.matrix_operand(inst, 2)?;
        let (b_type, b) = self.matrix_operand(inst, 3)?;
        let (c_type, c) = self.matrix_operand(inst, 4)?;
        let operands = inst.optional(5).unwrap_or(0);
        let fits = |product: &MatrixProduct| {
            matrices_of(product) == [a_type, b_type, c_type, result]
                && operands_of(product).bits() == operands
        };
        if !self
            .setting
            .target
            .hardware
            .matrix_products
            .iter()
            .any(fits)
        {
            fail!(
                Unsupported,
                "a product of cooperative matrices with these sizes, types, signs and saturation; \
                 clGetDeviceCooperativeMatrixInfoKHR lists the device's"
            );
        }
        let operands = self.int(operands);
        self.on_matrices(Matrix::Product, result, &[operands, a, b, c])
    }
}

/// The types of `a`, `b`, `c` and the result.
fn matrices_of(product: &MatrixProduct) -> [MatrixType; 4] {
    let matrix = |component: MatrixComponent, rows: u32, columns: u32, role: Role| MatrixType {
        is_float: component.is_float(),
        bytes: component.bytes(),
        rows: rows as u8,
        columns: columns as u8,
        role: role as u8,
    };
    let &MatrixProduct { m, n, k, .. } = product;
    [
        matrix(product.a, m, k, Role::MatrixAKHR),
        matrix(product.b, k, n, Role::MatrixBKHR),
        matrix(product.c, m, n, Role::MatrixAccumulatorKHR),
        matrix(product.result, m, n, Role::MatrixAccumulatorKHR),
    ]
}

fn operands_of(product: &MatrixProduct) -> Operands {
    let mut operands = Operands::empty();
    operands.set(
        Operands::MATRIX_A_SIGNED_COMPONENTS_KHR,
        product.a.is_signed(),
    );
    operands.set(
        Operands::MATRIX_B_SIGNED_COMPONENTS_KHR,
        product.b.is_signed(),
    );
    operands.set(
        Operands::MATRIX_C_SIGNED_COMPONENTS_KHR,
        product.c.is_signed(),
    );
    operands.set(
        Operands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
        product.result.is_signed(),
    );
    operands.set(Operands::SATURATING_ACCUMULATION_KHR, product.saturating);
    operands
}

/// For an instruction that works on each component: its number of operands, and whether it takes and gives floats.
fn componentwise(op: Spv) -> Option<(usize, bool, bool)> {
    Some(match op {
        Spv::FAdd | Spv::FSub | Spv::FMul | Spv::FDiv => (2, true, true),
        Spv::IAdd | Spv::ISub | Spv::IMul | Spv::SDiv | Spv::UDiv => (2, false, false),
        Spv::FNegate | Spv::FConvert => (1, true, true),
        Spv::SNegate | Spv::SConvert | Spv::UConvert => (1, false, false),
        Spv::ConvertFToS | Spv::ConvertFToU => (1, true, false),
        Spv::ConvertSToF | Spv::ConvertUToF => (1, false, true),
        _ => return None,
    })
}
