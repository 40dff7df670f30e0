//! A kernel SPIR-V module, indexed in one pass. Function bodies are read when a kernel needs them.

mod instruction;
mod signature;
mod survey;
mod types;

pub use instruction::{Id, Instruction, literal};
pub(crate) use survey::{Needs, Survey};
pub use types::{Kind, TypeInfo};

use crate::error::{Error, Result, fail};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, Op};
use std::ops::Range;

const HEADER_WORDS: usize = 5;

#[derive(Default)]
pub struct Module {
    words: Vec<u32>,
    specialization: FxHashMap<u32, u64>,
    /// Where each constant, variable, string and extended instruction set is defined.
    definitions: FxHashMap<Id, usize>,
    types: FxHashMap<Id, TypeInfo>,
    /// Where the instructions that decorate each id are.
    decorations: FxHashMap<Id, SmallVec<[usize; 2]>>,
    names: FxHashMap<Id, usize>,
    capabilities: Vec<u32>,
    modes: Vec<usize>,
    strings: Vec<usize>,
    variables: Vec<usize>,
    pub(crate) functions: FxHashMap<Id, FunctionInfo>,
    pub(crate) entry_points: Vec<(Id, String)>,
    /// Each function that is enqueued as a kernel, with the constant that is the size of its block.
    pub(crate) blocks: Vec<(Id, Id)>,
    pub(crate) exports: FxHashMap<String, Export>,
    pub(crate) imports: FxHashMap<Id, String>,
    pub(crate) opencl_std: SmallVec<[Id; 1]>,
}

#[derive(Default)]
pub(crate) struct FunctionInfo {
    /// From `OpFunction` up to `OpFunctionEnd`.
    pub words: Range<usize>,
    pub has_body: bool,
    /// One entry for each call.
    pub callees: Vec<Id>,
    pub instructions: u64,
    /// The size of its variables.
    pub private_bytes: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Export {
    pub id: Id,
    /// `LinkOnceODR`: other modules may define it too.
    pub repeatable: bool,
}

impl Module {
    /// `specialization` gives values to specialisation constants, by `SpecId`.
    pub fn parse(mut words: Vec<u32>, specialization: &[(u32, u64)]) -> Result<Self> {
        if words.first() == Some(&spirv::MAGIC_NUMBER.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if words.len() <= HEADER_WORDS || words[0] != spirv::MAGIC_NUMBER {
            fail!(Invalid, "the header is missing");
        }
        if !(0x1_0000..=0x1_0600).contains(&words[1]) {
            fail!(
                Unsupported,
                "SPIR-V {}.{}; 1.0 to 1.6 are",
                words[1] >> 16,
                words[1] >> 8 & 0xff
            );
        }
        let mut module = Self {
            specialization: specialization.iter().copied().collect(),
            ..Self::default()
        };
        let (mut at, mut has_model) = (HEADER_WORDS, false);
        while at < words.len() {
            let inst = Instruction::at(&words, at)?;
            has_model |= inst.op == Op::MemoryModel;
            if inst.op == Op::Function {
                at = module.index_function(&words, at)?;
            } else {
                module.index(&words, inst, at)?;
                at += inst.word_count();
            }
        }
        if !has_model {
            fail!(Invalid, "there is no OpMemoryModel");
        }
        module.words = words;
        Ok(module)
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Each specialisation constant's `SpecId` and size in bytes.
    pub fn spec_constants(&self) -> Vec<(u32, usize)> {
        let describe = |&id: &Id| {
            let spec_id = *self.decoration(id, Decoration::SpecId)?.first()?;
            Some((
                spec_id,
                self.ty(self.definition(id).ok()?.word(0).ok()?).ok()?.size as usize,
            ))
        };
        self.decorations.keys().filter_map(describe).collect()
    }

    fn index(&mut self, words: &[u32], inst: Instruction, at: usize) -> Result<()> {
        match inst.op {
            Op::MemoryModel => match (inst.word(0)?, inst.word(1)?) {
                (2, 2) => {}
                (1, 2) => fail!(
                    Unsupported,
                    "32-bit addressing; devices have 64-bit addresses"
                ),
                _ => fail!(
                    Invalid,
                    "not an OpenCL module: it lacks the Physical64 OpenCL memory model"
                ),
            },
            Op::ExtInstImport => {
                self.definitions.insert(inst.word(0)?, at);
                if inst.string(1)?.0 == "OpenCL.std" {
                    self.opencl_std.push(inst.word(0)?);
                }
            }
            Op::Capability => self.capabilities.push(inst.word(0)?),
            Op::EntryPoint => self.entry_points.push((inst.word(1)?, inst.string(2)?.0)),
            Op::ExecutionMode | Op::ExecutionModeId => self.modes.push(at),
            Op::String => self.strings.push(at),
            Op::Name => _ = self.names.insert(inst.word(0)?, at),
            Op::Decorate | Op::DecorateId => self.decorate(inst.word(0)?, inst, at)?,
            Op::GroupDecorate => {
                for at in self
                    .decorations
                    .get(&inst.word(0)?)
                    .cloned()
                    .unwrap_or_default()
                {
                    inst.from(1)
                        .iter()
                        .try_for_each(|&id| self.decorate(id, Instruction::at(words, at)?, at))?;
                }
            }
            Op::Variable => {
                self.variables.push(at);
                self.definitions.insert(inst.word(1)?, at);
            }
            Op::Undef
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::Constant
            | Op::ConstantComposite
            | Op::ConstantSampler
            | Op::ConstantNull
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstant
            | Op::SpecConstantComposite
            | Op::SpecConstantOp => _ = self.definitions.insert(inst.word(1)?, at),
            _ => self.index_type(words, inst)?,
        }
        Ok(())
    }

    fn decorate(&mut self, id: Id, inst: Instruction, at: usize) -> Result<()> {
        self.decorations.entry(id).or_default().push(at);
        if inst.word(1)? == Decoration::LinkageAttributes as u32 {
            let (name, next) = inst.string(2)?;
            match inst.word(next)? {
                1 => _ = self.imports.insert(id, name),
                kind => {
                    _ = self.exports.insert(
                        name,
                        Export {
                            id,
                            repeatable: kind != 0,
                        },
                    )
                }
            }
        }
        Ok(())
    }

    /// Gives the word after the function.
    fn index_function(&mut self, words: &[u32], start: usize) -> Result<usize> {
        let mut info = FunctionInfo {
            words: start..start,
            ..FunctionInfo::default()
        };
        loop {
            // Most of a module is here, so only the opcodes that matter are decoded.
            let at = info.words.end;
            let first = words.get(at).copied().unwrap_or(0);
            match first & 0xffff {
                _ if first >> 16 == 0 => fail!(Invalid, "the function at word {start} has no end"),
                op if op == Op::FunctionEnd as u32 => break,
                op if op == Op::Label as u32 => info.has_body = true,
                op if op == Op::FunctionCall as u32 => {
                    info.callees.push(Instruction::at(words, at)?.word(2)?)
                }
                op if op == Op::EnqueueKernel as u32 => {
                    let inst = Instruction::at(words, at)?;
                    self.blocks.push((inst.word(8)?, inst.word(10)?));
                }
                op if op == Op::Variable as u32 => {
                    info.private_bytes = info
                        .private_bytes
                        .saturating_add(self.variable_bytes(Instruction::at(words, at)?));
                }
                _ => {}
            }
            info.instructions += 1;
            info.words.end += (first >> 16) as usize;
        }
        let end = info.words.end + 1;
        self.functions
            .insert(Instruction::at(words, start)?.word(1)?, info);
        Ok(end)
    }

    /// 0 for one that is malformed, which is refused when it is read.
    fn variable_bytes(&self, variable: Instruction) -> u64 {
        let pointee = variable.word(0).and_then(|pointer| self.pointer(pointer));
        pointee
            .and_then(|(_, pointee)| self.ty(pointee))
            .map_or(0, |info| info.size)
    }

    /// The variables outside functions.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (Instruction<'_>, u64)> {
        let all = self
            .variables
            .iter()
            .filter_map(|&at| Instruction::at(&self.words, at).ok());
        all.map(|variable| (variable, self.variable_bytes(variable)))
    }

    pub(crate) fn definition(&self, id: Id) -> Result<Instruction<'_>> {
        let at = self
            .definitions
            .get(&id)
            .ok_or_else(|| Error::Invalid(format!("%{id} is used but not defined")))?;
        Instruction::at(&self.words, *at)
    }

    /// With `lines`, the `OpLine`s are kept that stand before an ordinary instruction of a block.
    pub(crate) fn body(&self, function: Id, lines: bool) -> Result<Vec<Instruction<'_>>> {
        let Some(info) = self.functions.get(&function) else {
            fail!(Invalid, "%{function} is not a function")
        };
        let (mut at, mut body, mut line) = (info.words.start, Vec::new(), None);
        while at < info.words.end {
            let inst = Instruction::at(&self.words, at)?;
            at += inst.word_count();
            match inst.op {
                Op::Line if lines => line = Some(inst),
                Op::Line | Op::NoLine | Op::Nop => {}
                Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label | Op::Phi => {
                    body.push(inst)
                }
                _ => body.extend(line.take().into_iter().chain([inst])),
            }
        }
        Ok(body)
    }

    /// The operands of each decoration of this kind on `id`.
    fn decorations_in<'a>(
        &'a self,
        words: &'a [u32],
        id: Id,
        kind: Decoration,
    ) -> impl Iterator<Item = &'a [u32]> {
        let all = self
            .decorations
            .get(&id)
            .into_iter()
            .flatten()
            .filter_map(|&at| Instruction::at(words, at).ok());
        all.filter(move |inst| inst.words[1] == kind as u32)
            .map(|inst| inst.from(2))
    }

    pub(crate) fn decoration(&self, id: Id, kind: Decoration) -> Option<&[u32]> {
        self.decorations_in(&self.words, id, kind).next()
    }

    pub(crate) fn has_attribute(
        &self,
        param: Id,
        attribute: spirv::FunctionParameterAttribute,
    ) -> bool {
        self.decorations_in(&self.words, param, Decoration::FuncParamAttr)
            .any(|words| words == [attribute as u32])
    }

    /// The value of a scalar constant, after specialisation.
    fn scalar_in(&self, words: &[u32], id: Id) -> Option<u64> {
        let inst = Instruction::at(words, *self.definitions.get(&id)?).ok()?;
        let spec_id = self
            .decorations_in(words, id, Decoration::SpecId)
            .next()
            .and_then(|operands| operands.first());
        let given = spec_id
            .and_then(|spec_id| self.specialization.get(spec_id))
            .copied();
        match inst.op {
            Op::Constant | Op::SpecConstant => Some(given.unwrap_or(literal(inst.from(2)))),
            Op::ConstantTrue | Op::SpecConstantTrue => {
                Some(given.is_none_or(|bits| bits != 0).into())
            }
            Op::ConstantFalse | Op::SpecConstantFalse => {
                Some(given.is_some_and(|bits| bits != 0).into())
            }
            Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    pub(crate) fn scalar(&self, id: Id) -> Option<u64> {
        self.scalar_in(&self.words, id)
    }

    pub(crate) fn name(&self, id: Id) -> Option<String> {
        Some(
            Instruction::at(&self.words, *self.names.get(&id)?)
                .ok()?
                .string(1)
                .ok()?
                .0,
        )
    }

    /// The text of an `OpString`.
    pub(crate) fn text(&self, id: Id) -> Option<String> {
        let mut all = self
            .strings
            .iter()
            .filter_map(|&at| Instruction::at(&self.words, at).ok());
        Some(
            all.find(|inst| inst.words.first() == Some(&id))?
                .string(1)
                .ok()?
                .0,
        )
    }

    /// What messages call a function or variable.
    pub(crate) fn describe(&self, id: Id) -> String {
        let exported = || {
            self.exports
                .iter()
                .find(|export| export.1.id == id)
                .map(|export| export.0.clone())
        };
        let entry = || {
            self.entry_points
                .iter()
                .find(|entry| entry.0 == id)
                .map(|entry| entry.1.clone())
        };
        self.name(id)
            .or_else(entry)
            .or_else(exported)
            .unwrap_or_else(|| format!("%{id}"))
    }
}
