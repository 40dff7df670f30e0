//! Functions, blocks and branches.

use super::reader::{Line, Operand, Reader};
use crate::error::{Result, fail};
use crate::module::{Id, Instruction, literal};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use spirv::{FunctionParameterAttribute, LoopControl, Op};
use tuff_abi::Bounds;
use tuff_ir::analysis::Cfg;
use tuff_ir::{Block, Edge, FuncId, Function, Terminator, TerminatorKind, Type, Unroll, Values};

/// The words in a case of a switch: a literal of one or two, and a label.
const NARROW_CASE: usize = 2;
const WIDE_CASE: usize = 3;

/// Also gives whether it may take an image, a sampler or a matrix, and so must be inlined.
pub fn function(unit: &mut Unit, id: FuncId) -> Result<(Function, bool)> {
    let (symbol, _) = unit.progress[id];
    let mut callers = unit.callers.get(&id).cloned().unwrap_or_default();
    callers.extend(unit.setting.program.reentrant.get(&symbol));
    let mut func = unit.new_function();
    let mut reader = Reader::new(unit, symbol, &mut func);
    reader.callers = callers;
    let module = reader.module;
    let reports_accesses = reader.setting.variant.bounds == Bounds::Reported;
    let body = module.body(symbol.id, reports_accesses)?;
    reader.b.name = module
        .name(symbol.id)
        .unwrap_or_else(|| format!("%{}", symbol.id));
    reader.b.results = reader.result_types(body[0])?;

    let mut must_inline = module.has_matrices;
    for param in module.params(symbol.id)? {
        let mut operand = reader.new_params(Function::ENTRY, param.ty)?;
        if module.has_attribute(param.id, FunctionParameterAttribute::ByVal) {
            operand.parts[0] = reader.private_copy(param.id, &operand)?;
        }
        must_inline |= module.ty(param.ty)?.kind.is_image_or_sampler();
        reader.values.insert(param.id, operand);
    }
    reader.read_body(&body)?;
    if reports_accesses {
        reader.guard_accesses()?;
    }
    Ok((func, must_inline))
}

/// A block as SPIR-V has it.
struct Source<'a> {
    label: Id,
    phis: Vec<Instruction<'a>>,
    insts: Vec<Instruction<'a>>,
    terminator: Instruction<'a>,
}

/// A function's blocks, before their instructions are read.
#[derive(Default)]
struct Blocks<'a> {
    sources: FxHashMap<Block, Source<'a>>,
    by_label: FxHashMap<Id, Block>,
}

impl Reader<'_, '_> {
    /// A parameter of `block` for each part of a `ty`.
    fn new_params(&mut self, block: Block, ty: Id) -> Result<Operand> {
        let layout = self.module.parts(ty)?;
        let parts = layout.iter().map(|part| self.b.new_param(block, part.ty));
        Ok(Operand {
            ty,
            parts: parts.collect(),
        })
    }

    /// Some producers put blocks before their dominators. So the edges are found first, and then the
    /// blocks are read in an order in which every value comes before its uses.
    fn read_body(&mut self, body: &[Instruction]) -> Result<()> {
        let blocks = self.declare_blocks(body)?;
        for (&block, source) in &blocks.sources {
            for label in self.successors(body, source.terminator, &blocks)? {
                let Some(&to) = blocks.by_label.get(&label) else {
                    fail!(Invalid, "%{label} is not a block");
                };
                self.b[block].terminator.edges.push(Edge::new(to, &[]));
            }
        }
        for block in Cfg::order(&self.b) {
            // The entry has no source, nor have any blocks that copying the parameters has made.
            if let Some(source) = blocks.sources.get(&block) {
                self.read_block(block, source, &blocks)?;
            }
        }
        Ok(())
    }

    /// Makes each block with its phis as parameters, and jumps to the first.
    fn declare_blocks<'i>(&mut self, body: &[Instruction<'i>]) -> Result<Blocks<'i>> {
        let mut blocks = Blocks::default();
        // The first run is the function's head and its parameters.
        for run in body.chunk_by(|_, next| next.op != Op::Label).skip(1) {
            let label = run[0].word(0)?;
            let block = self.b.new_block();
            if blocks.sources.is_empty() {
                self.b.finish(Terminator::jump(Edge::new(block, &[])));
            }
            let (phis, mut insts): (Vec<Instruction>, Vec<Instruction>) =
                run[1..].iter().partition(|inst| inst.op == Op::Phi);
            let Some(terminator) = insts.pop() else {
                fail!(Invalid, "block %{label} is empty");
            };
            for phi in &phis {
                let operand = self.new_params(block, phi.result_type()?)?;
                self.values.insert(phi.result_id()?, operand);
            }
            blocks.by_label.insert(label, block);
            blocks.sources.insert(
                block,
                Source {
                    label,
                    phis,
                    insts,
                    terminator,
                },
            );
        }
        Ok(blocks)
    }

    /// The labels that a terminator names, in its order. A switch's default is first.
    fn successors(
        &self,
        body: &[Instruction],
        terminator: Instruction,
        blocks: &Blocks,
    ) -> Result<Vec<Id>> {
        Ok(match terminator.op {
            Op::Branch => vec![terminator.word(0)?],
            Op::BranchConditional => vec![terminator.word(1)?, terminator.word(2)?],
            Op::Switch => {
                let mut labels = vec![terminator.word(1)?];
                let words = self.case_words(body, terminator, blocks)?;
                labels.extend(
                    terminator
                        .from(2)
                        .chunks(words)
                        .filter_map(|case| case.last()),
                );
                labels
            }
            _ => Vec::new(),
        })
    }

    /// The words in each case of a switch, which depend on its selector's type. The selector has not
    /// been read yet, and is searched for only where the labels leave a doubt.
    fn case_words(
        &self,
        body: &[Instruction],
        switch: Instruction,
        blocks: &Blocks,
    ) -> Result<usize> {
        let selector = switch.word(0)?;
        let cases = switch.from(2);
        let fits = |words: usize| {
            let ends_in_label = |case: &[u32]| blocks.by_label.contains_key(&case[words - 1]);
            cases.len().is_multiple_of(words) && cases.chunks(words).all(ends_in_label)
        };
        match (fits(NARROW_CASE), fits(WIDE_CASE)) {
            _ if cases.is_empty() => return Ok(NARROW_CASE),
            (true, false) => return Ok(NARROW_CASE),
            (false, true) => return Ok(WIDE_CASE),
            _ => {}
        }
        let defines_selector = |inst: &&Instruction| {
            inst.optional(1) == Some(selector) && self.module.ty(inst.words[0]).is_ok()
        };
        let definition = match body.iter().find(defines_selector) {
            Some(&inst) => inst,
            None => self.module.definition(selector)?,
        };
        Ok(case_words_for(self.result_element(definition)?))
    }

    fn read_block(&mut self, block: Block, source: &Source, blocks: &Blocks) -> Result<()> {
        // An instruction may split the block, so its edges are taken before any is read.
        let edges = &self.b[block].terminator.edges;
        let targets: Vec<Block> = edges.iter().map(|edge| edge.to).collect();
        self.b.block = block;
        for &inst in &source.insts {
            match inst.op {
                Op::LoopMerge => self.b[block].unroll = unroll_hint(inst, 2)?,
                Op::LoopControlINTEL => self.b[block].unroll = unroll_hint(inst, 0)?,
                Op::SelectionMerge => {}
                Op::Line => self.lines.push(Line {
                    first_value: self.b.insts.next_key(),
                    file: inst.word(0)?,
                    number: inst.word(1)?,
                }),
                _ => self.instruction(inst)?,
            }
        }
        let terminator = self.terminator(source, &targets, blocks)?;
        self.b.finish(terminator);
        Ok(())
    }

    /// `targets` are the blocks of [`Self::successors`].
    fn terminator(
        &mut self,
        source: &Source,
        targets: &[Block],
        blocks: &Blocks,
    ) -> Result<Terminator> {
        let inst = source.terminator;
        Ok(match inst.op {
            Op::Branch => Terminator::jump(self.edge(source, targets[0], blocks)?),
            Op::BranchConditional => {
                let yes = self.edge(source, targets[0], blocks)?;
                let no = self.edge(source, targets[1], blocks)?;
                Terminator::branch(self.scalar(inst, 0)?, yes, no)
            }
            Op::Switch => self.switch(source, targets, blocks)?,
            Op::Return => Terminator::ret(&[]),
            Op::ReturnValue => Terminator::ret(&self.operand(inst, 0)?.parts),
            Op::Unreachable => Terminator::default(),
            _ => return Err(inst.malformed("cannot end a block")),
        })
    }

    /// Cases that share a target share an edge, and those that go to the default are dropped.
    fn switch(
        &mut self,
        source: &Source,
        targets: &[Block],
        blocks: &Blocks,
    ) -> Result<Terminator> {
        let mut terminator = Terminator::default();
        let mut edge_to = FxHashMap::default();
        for &to in targets {
            let next = terminator.edges.len();
            if *edge_to.entry(to).or_insert(next) == next {
                terminator.edges.push(self.edge(source, to, blocks)?);
            }
        }
        let selector = self.scalar(source.terminator, 0)?;
        let ty = self.b[selector].ty;
        let given = source.terminator.from(2).chunks(case_words_for(ty));
        let mut cases = Vec::new();
        for (case, to) in given.zip(&targets[1..]) {
            if *to != targets[0] {
                let value = literal(&case[..case.len() - 1]) & ty.mask();
                cases.push((value, edge_to[to]));
            }
        }
        terminator.kind = TerminatorKind::Switch(cases);
        let selector = self
            .b
            .resize(tuff_ir::Op::ZExt, ty.max(Type::I32), selector);
        terminator.args.push(selector);
        Ok(terminator)
    }

    /// Its arguments are what the phis of `to` take when they are reached from `from`.
    fn edge(&mut self, from: &Source, to: Block, blocks: &Blocks) -> Result<Edge> {
        let mut args = Values::new();
        for phi in &blocks.sources[&to].phis {
            let mut pairs = phi.from(2).chunks_exact(2);
            let Some(&[value, _]) = pairs.find(|pair| pair[1] == from.label) else {
                return Err(phi.malformed("lacks a value for one of its block's predecessors"));
            };
            args.extend(self.value(value)?.parts);
        }
        Ok(Edge { to, args })
    }
}

fn case_words_for(selector: Type) -> usize {
    if selector == Type::I64 {
        WIDE_CASE
    } else {
        NARROW_CASE
    }
}

/// The loop control is operand `at`.
fn unroll_hint(inst: Instruction, at: usize) -> Result<Unroll> {
    /// Each of these has an operand, which comes before that of `PartialCount`.
    const EARLIER: LoopControl = LoopControl::DEPENDENCY_LENGTH
        .union(LoopControl::MIN_ITERATIONS)
        .union(LoopControl::MAX_ITERATIONS)
        .union(LoopControl::ITERATION_MULTIPLE)
        .union(LoopControl::PEEL_COUNT);
    let control = LoopControl::from_bits_truncate(inst.word(at)?);
    Ok(if control.contains(LoopControl::DONT_UNROLL) {
        Unroll::Never
    } else if control.contains(LoopControl::PARTIAL_COUNT) {
        let skipped = (control & EARLIER).bits().count_ones() as usize;
        Unroll::Times(inst.word(at + 1 + skipped)?)
    } else if control.contains(LoopControl::UNROLL) {
        Unroll::Always
    } else {
        Unroll::Auto
    })
}
