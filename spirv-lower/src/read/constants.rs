//! Constants and module-scope variables.

use super::{Operand, Reader};
use crate::error::{Result, fail};
use crate::module::{Id, Instruction, Kind};
use crate::symbol::Symbol;
use spirv::{Decoration, Op};
use tuff_ir::{Function, Global, GlobalData, Space, Values};

const MAX_DEPTH: u32 = 256;

/// Reads a module-scope variable with its initialiser.
pub fn variable(unit: &mut crate::unit::Unit, symbol: Symbol) -> Result<Global> {
    Reader::new(unit, symbol, &mut Function::default()).variable(symbol.id)
}

impl Reader<'_, '_> {
    /// Evaluates an id that is defined outside any function.
    pub(super) fn constant(&mut self, id: Id) -> Result<Operand> {
        let inst = self.module.definition(id)?;
        let ty = inst.word(0)?;
        let parts = self.nested(|reader| reader.constant_parts(inst))?;
        if parts.len() as u64 != self.module.ty(ty)?.parts {
            return Err(inst.malformed("does not fit its type"));
        }
        Ok(Operand { ty, parts })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_DEPTH {
            fail!(Limit, "constants nest more than {MAX_DEPTH} deep");
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn constant_parts(&mut self, inst: Instruction) -> Result<Values> {
        let (layout, id) = (self.module.parts(inst.word(0)?)?, inst.word(1)?);
        Ok(match inst.op {
            Op::Undef => layout.iter().map(|part| self.b.undef(part.1)).collect(),
            Op::ConstantComposite | Op::SpecConstantComposite => self.evaluate(Instruction {
                op: Op::CompositeConstruct,
                ..inst
            })?,
            Op::ConstantSampler => [self.literal_sampler(inst)?][..].into(),
            Op::SpecConstantOp => {
                let Some(op) = Op::from_u32(inst.word(2)?) else {
                    return Err(inst.malformed("has an unknown opcode"));
                };
                self.evaluate(Instruction {
                    op,
                    words: &[&inst.words[..2], inst.from(3)].concat(),
                })?
            }
            Op::Variable => match self.built_in_variable(inst)? {
                Some(address) => [address][..].into(),
                None => {
                    let global = self.variable(id)?;
                    let align = self.unit.module.globals[global].extent.align;
                    [self.b.address(tuff_ir::Op::Global(global), align)][..].into()
                }
            },
            _ => match self.module.scalar(id) {
                Some(bits) => layout
                    .iter()
                    .map(|part| self.b.constant(part.1, bits))
                    .collect(),
                None => return Err(inst.malformed("is not a value")),
            },
        })
    }

    fn variable(&mut self, id: Id) -> Result<Global> {
        let symbol = self.setting.program.resolve(Symbol { id, ..self.symbol })?;
        if let Some(&global) = self.unit.variables.get(&symbol) {
            return Ok(global);
        }
        let mut scratch = Function::default();
        let mut reader = Reader {
            depth: self.depth,
            ..Reader::new(self.unit, symbol, &mut scratch)
        };
        let inst = reader.module.definition(symbol.id)?;
        let (space, pointee) = reader.module.pointer(inst.word(0)?)?;
        let extent = reader.module.lasting_extent(symbol.id, pointee)?;
        let space = match space {
            Space::Global
                if reader
                    .module
                    .decoration(symbol.id, Decoration::Constant)
                    .is_some() =>
            {
                Space::Constant
            }
            Space::Global | Space::Constant | Space::Local => space,
            _ => {
                fail!(
                    Unsupported,
                    "the private program-scope variable {}",
                    reader.module.describe(symbol.id)
                )
            }
        };
        let initializer = inst.from(3).first().filter(|_| space != Space::Local);
        let bytes = if space == Space::Constant || initializer.is_some() {
            vec![0; extent.size as usize]
        } else {
            Vec::new()
        };
        let global = reader.unit.module.globals.push(GlobalData {
            space,
            extent,
            bytes,
            relocations: Vec::new(),
        });
        reader.unit.variables.insert(symbol, global);
        if let Some(&initializer) = initializer {
            reader.initialize(global, 0, initializer)?;
        }
        Ok(global)
    }

    /// Writes the constant `id` at `offset` in a variable.
    fn initialize(&mut self, global: Global, offset: u64, id: Id) -> Result<()> {
        let module = self.module;
        let inst = module.definition(id)?;
        if let Op::ConstantComposite | Op::SpecConstantComposite = inst.op {
            for (index, &member) in inst.from(2).iter().enumerate() {
                let at = match &module.ty(inst.word(0)?)?.kind {
                    Kind::Struct(fields) if index < fields.len() => fields[index].1,
                    Kind::Sequence(element, _) => {
                        module.ty(*element)?.size.saturating_mul(index as u64)
                    }
                    _ => return Err(inst.malformed("does not fit its type")),
                };
                self.nested(|reader| reader.initialize(global, offset.saturating_add(at), member))?;
            }
        } else if !matches!(inst.op, Op::ConstantNull | Op::Undef) {
            let operand = self.constant(id)?;
            for ((at, ty), part) in module.parts(operand.ty)?.into_iter().zip(operand.parts) {
                let (at, (base, addend)) = (
                    offset.saturating_add(at) as usize,
                    self.b.base_and_offset(part),
                );
                let data = &mut self.unit.module.globals[global];
                let bits = match self.b[base].op {
                    tuff_ir::Op::Const(bits) => bits,
                    tuff_ir::Op::Global(to) => {
                        data.relocations.push((at as u32, to));
                        addend
                    }
                    _ => fail!(
                        Unsupported,
                        "an initialiser that is neither a number nor an address"
                    ),
                };
                match data
                    .bytes
                    .get_mut(at..at.saturating_add(ty.bytes() as usize))
                {
                    Some(bytes) => {
                        bytes.copy_from_slice(&bits.to_le_bytes()[..ty.bytes() as usize])
                    }
                    None => fail!(Invalid, "an initialiser is larger than its variable"),
                }
            }
        }
        Ok(())
    }
}
