//! Functions, blocks and branches.

use super::{Operand, Reader};
use crate::error::{Error, Result, fail};
use crate::module::{Id, Instruction, Kind, literal};
use crate::symbol::Symbol;
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use spirv::{FunctionParameterAttribute, LoopControl, Op};
use tuff_ir::analysis::Cfg;
use tuff_ir::{Block, Edge, Function, Terminator, TerminatorKind, Type, Unroll, Values};

/// Also gives whether it takes or returns an image or sampler, and so must be inlined.
pub fn function(unit: &mut Unit, symbol: Symbol) -> Result<(Function, bool)> {
    let mut func = unit.new_function();
    let mut reader = Reader::new(unit, symbol, &mut func);
    let module = reader.module;
    let body = module.body(
        symbol.id,
        reader.setting.variant.bounds == tuff_abi::Bounds::Reported,
    )?;
    reader.b.name = module
        .name(symbol.id)
        .unwrap_or_else(|| format!("%{}", symbol.id));
    reader.b.results = module
        .parts(body[0].word(0)?)?
        .iter()
        .map(|part| part.1)
        .collect();

    let mut takes_images = false;
    for (ty, id) in module.params(symbol.id)? {
        let mut operand = reader.params(Function::ENTRY, ty)?;
        if module.has_attribute(id, FunctionParameterAttribute::ByVal) {
            operand.parts[0] = reader.private_copy(id, &operand)?;
        }
        takes_images |= matches!(
            module.ty(ty)?.kind,
            Kind::Image(..) | Kind::Sampler | Kind::SampledImage(_)
        );
        reader.values.insert(id, operand);
    }
    reader.blocks(&body)?;
    if reader.setting.variant.bounds == tuff_abi::Bounds::Reported {
        reader.guard_accesses()?;
    }
    Ok((func, takes_images))
}

/// A block as SPIR-V has it.
struct Source<'a> {
    label: Id,
    phis: Vec<Instruction<'a>>,
    /// The rest, ending with its terminator.
    insts: Vec<Instruction<'a>>,
}

type Blocks<'a> = FxHashMap<Block, Source<'a>>;

impl Reader<'_, '_> {
    fn params(&mut self, block: Block, ty: Id) -> Result<Operand> {
        Ok(Operand {
            ty,
            parts: self
                .module
                .parts(ty)?
                .iter()
                .map(|part| self.b.new_param(block, part.1))
                .collect(),
        })
    }

    fn blocks(&mut self, body: &[Instruction]) -> Result<()> {
        let (mut blocks, mut labels) = (Blocks::default(), FxHashMap::default());
        for insts in body.chunk_by(|_, next| next.op != Op::Label).skip(1) {
            let block = self.b.new_block();
            if labels.is_empty() {
                self.b.finish(Terminator::jump(Edge::new(block, &[])));
            }
            let (phis, rest): (Vec<_>, _) = insts[1..].iter().partition(|inst| inst.op == Op::Phi);
            for phi in &phis {
                let operand = self.params(block, Instruction::word(phi, 0)?)?;
                self.values.insert(phi.word(1)?, operand);
            }
            labels.insert(insts[0].word(0)?, block);
            blocks.insert(
                block,
                Source {
                    label: insts[0].word(0)?,
                    phis,
                    insts: rest,
                },
            );
        }
        let block_of = |label: &Id| {
            labels
                .get(label)
                .copied()
                .ok_or_else(|| Error::Invalid(format!("%{label} is not a block")))
        };

        // Some producers put blocks before their dominators, so the edges are found first.
        for (&block, source) in &blocks {
            let Some(&last) = source.insts.last() else {
                fail!(Invalid, "block %{} is empty", source.label)
            };
            let targets = match last.op {
                Op::Branch => vec![last.word(0)?],
                Op::BranchConditional => vec![last.word(1)?, last.word(2)?],
                Op::Switch => {
                    let cases = last.from(2).chunks(self.case_words(body, last, &labels)?);
                    [last.word(1)?]
                        .into_iter()
                        .chain(cases.map(|case| case[case.len() - 1]))
                        .collect()
                }
                _ => Vec::new(),
            };
            let edges = targets
                .iter()
                .map(|label| Ok(Edge::new(block_of(label)?, &[])));
            self.b[block].terminator.edges = edges.collect::<Result<_>>()?;
        }
        for block in Cfg::order(&self.b) {
            // Copying the parameters may have made blocks of its own.
            let Some(source) = blocks.get(&block) else {
                continue;
            };
            let targets: Vec<Block> = self.b[block]
                .terminator
                .edges
                .iter()
                .map(|edge| edge.to)
                .collect();
            self.b.block = block;
            for &inst in &source.insts[..source.insts.len() - 1] {
                match inst.op {
                    Op::LoopMerge => self.b[block].unroll = unroll_hint(inst.word(2)?),
                    Op::SelectionMerge => {}
                    Op::Line => {
                        self.lines
                            .push((self.b.insts.next_key(), inst.word(0)?, inst.word(1)?))
                    }
                    _ => self.instruction(inst)?,
                }
            }
            let terminator = self.terminator(source, &targets, &blocks)?;
            self.b.finish(terminator);
        }
        Ok(())
    }

    /// The words in each case of a switch. Its selector may not have been read yet.
    fn case_words(
        &self,
        body: &[Instruction],
        switch: Instruction,
        labels: &FxHashMap<Id, Block>,
    ) -> Result<usize> {
        let (selector, cases) = (switch.word(0)?, switch.from(2));
        let fits = |words: usize| {
            cases.len().is_multiple_of(words)
                && cases
                    .chunks(words)
                    .all(|case| labels.contains_key(&case[words - 1]))
        };
        if fits(2) != fits(3) || cases.is_empty() {
            return Ok(if fits(2) { 2 } else { 3 });
        }
        let defines = |inst: &&Instruction| {
            inst.words.get(1) == Some(&selector) && self.module.ty(inst.words[0]).is_ok()
        };
        let definition = body
            .iter()
            .find(defines)
            .copied()
            .map_or_else(|| self.module.definition(selector), Ok)?;
        Ok(if self.module.element(definition.word(0)?)? == Type::I64 {
            3
        } else {
            2
        })
    }

    fn terminator(
        &mut self,
        source: &Source,
        targets: &[Block],
        blocks: &Blocks,
    ) -> Result<Terminator> {
        let last = source.insts[source.insts.len() - 1];
        let mut edge = |to: Block| {
            Ok(Edge {
                to,
                args: self.phi_args(source.label, &blocks[&to])?,
            })
        };
        Ok(match last.op {
            Op::Branch => Terminator::jump(edge(targets[0])?),
            Op::BranchConditional => {
                let (yes, no) = (edge(targets[0])?, edge(targets[1])?);
                Terminator::branch(self.scalar(last, 0)?, yes, no)
            }
            Op::Switch => {
                let (mut terminator, mut indices, mut cases) =
                    (Terminator::default(), FxHashMap::default(), Vec::new());
                for &to in targets {
                    if *indices.entry(to).or_insert(terminator.edges.len())
                        == terminator.edges.len()
                    {
                        terminator.edges.push(edge(to)?);
                    }
                }
                let selector = self.scalar(last, 0)?;
                let ty = self.b[selector].ty;
                for (case, to) in last
                    .from(2)
                    .chunks(if ty == Type::I64 { 3 } else { 2 })
                    .zip(&targets[1..])
                {
                    cases.extend(
                        (indices[to] != 0)
                            .then(|| (literal(&case[..case.len() - 1]) & ty.mask(), indices[to])),
                    );
                }
                terminator.args.push(
                    self.b
                        .resize(tuff_ir::Op::ZExt, ty.max(Type::I32), selector),
                );
                Terminator {
                    kind: TerminatorKind::Switch(cases),
                    ..terminator
                }
            }
            Op::Return => Terminator::ret(&[]),
            Op::ReturnValue => Terminator::ret(&self.operand(last, 0)?.parts),
            Op::Unreachable => Terminator::default(),
            _ => return Err(last.malformed("cannot end a block")),
        })
    }

    fn phi_args(&mut self, from: Id, to: &Source) -> Result<Values> {
        let mut args = Values::new();
        for phi in &to.phis {
            let Some(pair) = phi.from(2).chunks_exact(2).find(|pair| pair[1] == from) else {
                return Err(phi.malformed("lacks a value for one of its block's predecessors"));
            };
            args.extend(self.value(pair[0])?.parts);
        }
        Ok(args)
    }
}

fn unroll_hint(control: u32) -> Unroll {
    match LoopControl::from_bits_truncate(control) {
        control if control.contains(LoopControl::DONT_UNROLL) => Unroll::Never,
        control if control.intersects(LoopControl::UNROLL | LoopControl::PARTIAL_COUNT) => {
            Unroll::Always
        }
        _ => Unroll::Auto,
    }
}
