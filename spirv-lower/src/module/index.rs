//! What is known of a module once it is parsed, and the look-ups in that.

use super::instruction::{Id, Instruction, literal};
use super::types::TypeInfo;
use crate::error::{Error, Result, fail};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, FunctionParameterAttribute, Op};
use std::ops::Range;
use std::sync::Arc;

/// The index of an instruction's first word in its module.
pub(super) type Position = usize;

#[derive(Default)]
pub struct Module {
    /// Shared, so that the parser can read them while it fills the other fields.
    pub(super) words: Arc<Vec<u32>>,
    /// The values of specialisation constants, by `SpecId`.
    pub(super) specialization: FxHashMap<u32, u64>,
    /// Of each constant, variable and extended instruction set.
    pub(super) definitions: FxHashMap<Id, Position>,
    pub(super) types: FxHashMap<Id, TypeInfo>,
    /// Each has at least a target and a kind.
    pub(super) decorations: FxHashMap<Id, SmallVec<[Position; 2]>>,
    pub(super) names: FxHashMap<Id, Position>,
    pub(super) capabilities: Vec<u32>,
    pub(super) execution_modes: Vec<Position>,
    pub(super) strings: Vec<Position>,
    /// Those outside functions.
    pub(super) variables: Vec<Position>,
    pub(super) entry_points: Vec<EntryPoint>,
    pub(crate) functions: FxHashMap<Id, FunctionInfo>,
    pub(crate) blocks: Vec<EnqueuedBlock>,
    pub(crate) exports: FxHashMap<String, Export>,
    pub(crate) imports: FxHashMap<Id, String>,
    /// The functions whose address is taken.
    pub(crate) pointed_to: Vec<Id>,
    pub(crate) has_matrices: bool,
    /// The ids under which OpenCL.std is imported.
    pub(crate) opencl_std: SmallVec<[Id; 1]>,
}

pub(super) struct EntryPoint {
    pub function: Id,
    pub name: String,
}

/// A function that some kernel enqueues.
#[derive(Clone, Copy)]
pub(crate) struct EnqueuedBlock {
    pub function: Id,
    /// The constant that gives the bytes of what it captures.
    pub size: Id,
}

#[derive(Default)]
pub(crate) struct FunctionInfo {
    /// From `OpFunction` up to `OpFunctionEnd`.
    pub words: Range<Position>,
    pub has_body: bool,
    /// One entry for each call.
    pub callees: Vec<Id>,
    /// How many calls go through a pointer.
    pub indirect_calls: usize,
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

#[derive(Clone, Copy)]
pub(crate) struct Param {
    pub ty: Id,
    pub id: Id,
}

impl Module {
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub(super) fn instruction(&self, at: Position) -> Result<Instruction<'_>> {
        Instruction::at(&self.words, at)
    }

    /// The parser has read each of these, so none is left out.
    pub(super) fn instructions<'a>(
        &'a self,
        positions: &'a [Position],
    ) -> impl Iterator<Item = Instruction<'a>> {
        positions.iter().filter_map(|&at| self.instruction(at).ok())
    }

    pub(crate) fn definition(&self, id: Id) -> Result<Instruction<'_>> {
        match self.definitions.get(&id) {
            Some(&at) => self.instruction(at),
            None => fail!(Invalid, "%{id} is used but not defined"),
        }
    }

    pub(crate) fn ty(&self, id: Id) -> Result<&TypeInfo> {
        let unknown = || Error::Invalid(format!("%{id} is not a type"));
        self.types.get(&id).ok_or_else(unknown)
    }

    /// A function's instructions, from its `OpFunction` up to its `OpFunctionEnd`. An error is the last item.
    pub(super) fn walk(
        &self,
        function: Id,
    ) -> Result<impl Iterator<Item = Result<Instruction<'_>>>> {
        let Some(info) = self.functions.get(&function) else {
            fail!(Invalid, "%{function} is not a function")
        };
        let Range { start: mut at, end } = info.words;
        Ok(std::iter::from_fn(move || {
            if at >= end {
                return None;
            }
            let inst = self.instruction(at);
            at = inst.as_ref().map_or(end, |inst| at + inst.word_count());
            Some(inst)
        }))
    }

    /// With `lines`, the `OpLine`s are kept that stand before an ordinary instruction of a block.
    pub(crate) fn body(&self, function: Id, lines: bool) -> Result<Vec<Instruction<'_>>> {
        let mut body = Vec::new();
        let mut line = None;
        for inst in self.walk(function)? {
            let inst = inst?;
            match inst.op {
                Op::Line if lines => line = Some(inst),
                Op::Line | Op::NoLine | Op::Nop => {}
                // Debug information may stand anywhere, even after a block's last instruction.
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                    if self.is_debug_set(inst.word(2)?)? => {}
                Op::Function | Op::FunctionParameter | Op::Label | Op::Phi => body.push(inst),
                _ => {
                    body.extend(line.take());
                    body.push(inst);
                }
            }
        }
        Ok(body)
    }

    pub(crate) fn params(&self, function: Id) -> Result<Vec<Param>> {
        let mut params = Vec::new();
        for inst in self.walk(function)? {
            let inst = inst?;
            match inst.op {
                Op::FunctionParameter => params.push(Param {
                    ty: inst.result_type()?,
                    id: inst.result_id()?,
                }),
                Op::Label => break,
                _ => {}
            }
        }
        Ok(params)
    }

    /// The operands of each decoration of this kind on `id`.
    fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = &[u32]> {
        let positions = self.decorations.get(&id).map_or(&[][..], |all| all);
        self.instructions(positions)
            .filter(move |inst| inst.words[1] == kind as u32)
            .map(|inst| inst.from(2))
    }

    pub(crate) fn decoration(&self, id: Id, kind: Decoration) -> Option<&[u32]> {
        self.decorations(id, kind).next()
    }

    pub(crate) fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// The operand of a decoration that has one.
    pub(crate) fn decoration_word(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decoration(id, kind)?.first().copied()
    }

    pub(crate) fn has_attribute(&self, param: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(param, Decoration::FuncParamAttr)
            .any(|words| words == [attribute as u32])
    }

    /// Each specialisation constant's `SpecId` and size in bytes.
    pub fn spec_constants(&self) -> Vec<(u32, usize)> {
        let describe = |&id: &Id| {
            let spec_id = self.decoration_word(id, Decoration::SpecId)?;
            let ty = self.definition(id).ok()?.result_type().ok()?;
            Some((spec_id, self.ty(ty).ok()?.size as usize))
        };
        self.decorations.keys().filter_map(describe).collect()
    }

    /// The value of a scalar constant, after specialisation.
    pub(crate) fn scalar(&self, id: Id) -> Option<u64> {
        let inst = self.instruction(*self.definitions.get(&id)?).ok()?;
        let spec_id = self.decoration_word(id, Decoration::SpecId);
        let given = spec_id.and_then(|spec_id| self.specialization.get(&spec_id).copied());
        let truth = |default: bool| given.map_or(default, |bits| bits != 0).into();
        Some(match inst.op {
            Op::Constant | Op::SpecConstant => given.unwrap_or(literal(inst.from(2))),
            Op::ConstantTrue | Op::SpecConstantTrue => truth(true),
            Op::ConstantFalse | Op::SpecConstantFalse => truth(false),
            Op::ConstantNull => 0,
            _ => return None,
        })
    }

    pub(crate) fn name(&self, id: Id) -> Option<String> {
        let inst = self.instruction(*self.names.get(&id)?).ok()?;
        inst.string(1).ok()
    }

    /// The names by which the host may ask for a variable.
    pub(crate) fn host_names(&self, variable: Id) -> impl Iterator<Item = String> {
        // The number of `HostAccessINTEL` before Khronos gave it one. DPC++ writes both.
        const DRAFT_HOST_ACCESS: u32 = 6147;
        let positions = self.decorations.get(&variable).map_or(&[][..], |all| all);
        self.instructions(positions)
            .filter_map(|inst| match Decoration::from_u32(inst.words[1]) {
                Some(Decoration::LinkageAttributes) => inst.string(2).ok(),
                Some(Decoration::HostAccessINTEL) => inst.string(3).ok(),
                _ if inst.words[1] == DRAFT_HOST_ACCESS => inst.string(3).ok(),
                _ => None,
            })
            .chain(self.name(variable))
    }

    /// The text of an `OpString`.
    pub(crate) fn text(&self, id: Id) -> Option<String> {
        let mut strings = self.instructions(&self.strings);
        let inst = strings.find(|inst| inst.words.first() == Some(&id))?;
        inst.string(1).ok()
    }

    /// Whether the instructions of this extended set only describe the program.
    pub(crate) fn is_debug_set(&self, set: Id) -> Result<bool> {
        if self.opencl_std.contains(&set) {
            return Ok(false);
        }
        let name = self.definition(set)?.string(1)?;
        Ok(name.starts_with("NonSemantic.") || name.to_lowercase().contains("debug"))
    }

    /// What messages call a function or variable.
    pub(crate) fn describe(&self, id: Id) -> String {
        if let Some(name) = self.name(id) {
            return name;
        }
        if let Some(entry) = self.entry_points.iter().find(|entry| entry.function == id) {
            return entry.name.clone();
        }
        match self.exports.iter().find(|(_, export)| export.id == id) {
            Some((name, _)) => name.clone(),
            None => format!("%{id}"),
        }
    }
}
