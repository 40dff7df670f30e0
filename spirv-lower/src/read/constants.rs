//! Constants and module-scope variables.

use super::reader::{FIRST, Operand, Reader};
use crate::error::{Result, fail};
use crate::module::{Id, Instruction, Kind, Part};
use crate::symbol::Symbol;
use crate::unit::Unit;
use smallvec::smallvec;
use spirv::{Decoration, Op as Spv};
use tuff_ir::{Function, Global, GlobalData, Op, Space, Value, Values};

/// Bounds the recursion, which a constant that names itself would never end.
const MAX_DEPTH: u32 = 256;

/// Reads a module-scope variable with its initialiser.
pub fn variable(unit: &mut Unit, symbol: Symbol) -> Result<Global> {
    Reader::new(unit, symbol, &mut Function::default()).variable(symbol.id)
}

impl Reader<'_, '_> {
    /// Evaluates an id that is defined outside any function.
    pub(super) fn constant(&mut self, id: Id) -> Result<Operand> {
        let inst = self.module.definition(id)?;
        let ty = inst.result_type()?;
        let parts = self.nested(|reader| reader.constant_parts(inst))?;
        if parts.len() as u64 != self.module.ty(ty)?.part_count {
            return Err(inst.malformed("does not fit its type"));
        }
        Ok(Operand { ty, parts })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.constant_depth > MAX_DEPTH {
            fail!(Limit, "constants nest more than {MAX_DEPTH} deep");
        }
        self.constant_depth += 1;
        let result = read(self);
        self.constant_depth -= 1;
        result
    }

    fn constant_parts(&mut self, inst: Instruction) -> Result<Values> {
        let layout = self.module.parts(inst.result_type()?)?;
        let id = inst.result_id()?;
        match inst.op {
            Spv::Undef | Spv::ConstantFunctionPointerINTEL => self.evaluate(inst),
            Spv::ConstantComposite | Spv::SpecConstantComposite
                if self.matrix_type(inst.result_type()?).is_some() =>
            {
                self.evaluate(inst)
            }
            Spv::ConstantComposite | Spv::SpecConstantComposite => {
                self.concatenate(inst.from(FIRST))
            }
            Spv::ConstantSampler => Ok(smallvec![self.literal_sampler(inst)?]),
            Spv::SpecConstantOp => {
                let Some(op) = Spv::from_u32(inst.word(FIRST)?) else {
                    return Err(inst.malformed("has an unknown opcode"));
                };
                // Without the opcode among them, the words are those of the ordinary instruction.
                let words = &[&inst.words[..FIRST], inst.from(FIRST + 1)].concat();
                self.evaluate(Instruction { op, words })
            }
            Spv::Variable => {
                if let Some(address) = self.built_in_variable(inst)? {
                    return Ok(smallvec![address]);
                }
                let global = self.variable(id)?;
                let align = self.unit.module.globals[global].extent.align;
                Ok(smallvec![self.b.address(Op::Global(global), align)])
            }
            _ => {
                // `OpConstantNull` of any type comes here too.
                let Some(bits) = self.module.scalar(id) else {
                    return Err(inst.malformed("is not a value"));
                };
                Ok(layout
                    .iter()
                    .map(|part| self.b.constant(part.ty, bits))
                    .collect())
            }
        }
    }

    fn variable(&mut self, id: Id) -> Result<Global> {
        let symbol = self.setting.program.resolve(self.symbol_of(id))?;
        if let Some(&global) = self.unit.variables.get(&symbol) {
            return Ok(global);
        }
        // Another module may define it, and the instructions of its initialiser belong to no function.
        let mut scratch = Function::default();
        let mut reader = Reader::new(self.unit, symbol, &mut scratch);
        reader.constant_depth = self.constant_depth;
        reader.define_variable()
    }

    /// Reads the variable that is this reader's symbol.
    fn define_variable(&mut self) -> Result<Global> {
        let id = self.symbol.id;
        let inst = self.module.definition(id)?;
        let (space, pointee) = self.module.pointer(inst.result_type()?)?;
        let extent = self.module.lasting_extent(id, pointee)?;
        let space = match space {
            Space::Global if self.module.is_decorated(id, Decoration::Constant) => Space::Constant,
            Space::Global | Space::Constant | Space::Local => space,
            _ => {
                let name = self.module.describe(id);
                fail!(Unsupported, "the private program-scope variable {name}")
            }
        };
        let initializer = inst.optional(3).filter(|_| space != Space::Local);
        let mut bytes = Vec::new();
        if space == Space::Constant || initializer.is_some() {
            bytes.resize(extent.size as usize, 0);
        }
        let global = self.unit.module.globals.push(GlobalData {
            space,
            extent,
            bytes,
            relocations: Vec::new(),
        });
        // It is known before its initialiser is read, which may take its address.
        self.unit.variables.insert(self.symbol, global);
        if let Some(initializer) = initializer {
            self.initialize(global, 0, initializer)?;
        }
        Ok(global)
    }

    /// Writes the constant `id` at `offset` in a variable. A composite is written member by member,
    /// since it may have more parts than a value can.
    fn initialize(&mut self, global: Global, offset: u64, id: Id) -> Result<()> {
        let module = self.module;
        let inst = module.definition(id)?;
        match inst.op {
            Spv::ConstantNull | Spv::Undef => {}
            Spv::ConstantComposite | Spv::SpecConstantComposite => {
                for (index, &member) in inst.from(FIRST).iter().enumerate() {
                    let within = match &module.ty(inst.result_type()?)?.kind {
                        Kind::Struct(members) if index < members.len() => members[index].offset,
                        &Kind::Sequence { element, .. } => {
                            module.ty(element)?.size.saturating_mul(index as u64)
                        }
                        _ => return Err(inst.malformed("does not fit its type")),
                    };
                    let offset = offset.saturating_add(within);
                    self.nested(|reader| reader.initialize(global, offset, member))?;
                }
            }
            _ => {
                let operand = self.constant(id)?;
                for (mut part, value) in module.parts(operand.ty)?.into_iter().zip(operand.parts) {
                    part.offset = part.offset.saturating_add(offset);
                    self.initialize_part(global, part, value)?;
                }
            }
        }
        Ok(())
    }

    fn initialize_part(&mut self, global: Global, part: Part, value: Value) -> Result<()> {
        let (base, addend) = self.b.base_and_offset(value);
        let data = &mut self.unit.module.globals[global];
        let bits = match self.b[base].op {
            Op::Const(bits) => bits,
            Op::Global(pointee) => {
                data.relocations.push((part.offset as u32, pointee));
                addend
            }
            _ => fail!(
                Unsupported,
                "an initialiser that is neither a number nor an address"
            ),
        };
        let start = part.offset as usize;
        let length = part.ty.bytes() as usize;
        let Some(bytes) = data.bytes.get_mut(start..start.saturating_add(length)) else {
            fail!(Invalid, "an initialiser is larger than its variable");
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..length]);
        Ok(())
    }
}
