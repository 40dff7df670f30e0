//! Functions, blocks, branches and the launch's inputs.

use super::Shader;
use super::writer::{Id, write};
use crate::error::{Result, fail};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, LoopControl, Op as Spv, StorageClass};
use std::mem::{swap, take};
use tuff_abi::constant_id;
use tuff_ir::analysis::Cfg;
use tuff_ir::passes::lower_control_flow::{Merge, Structure};
use tuff_ir::{Block, Function, Input, Op, TerminatorKind, Type, Unroll, Value};

pub(super) struct Emitter<'e, 'a> {
    pub shader: &'e mut Shader<'a>,
    pub func: &'a Function,
    ids: SecondaryMap<Value, Id>,
    labels: SecondaryMap<Block, Id>,
    /// The function's own arrays, and their declarations.
    pub arrays: FxHashMap<u32, Id>,
    pub variables: Vec<u32>,
    /// The loads of inputs, which follow the variables.
    prologue: Vec<u32>,
    pub code: Vec<u32>,
}

pub(super) fn emit(
    shader: &mut Shader,
    index: usize,
    structure: &Structure,
    out: &mut Vec<u32>,
) -> Result<()> {
    let func = &shader.kernel.functions[index];
    let (ids, labels, arrays) = (
        SecondaryMap::new(),
        SecondaryMap::new(),
        FxHashMap::default(),
    );
    let mut e = Emitter {
        shader,
        func,
        ids,
        labels,
        arrays,
        variables: Vec::new(),
        prologue: Vec::new(),
        code: Vec::new(),
    };
    structure
        .order
        .iter()
        .for_each(|&block| e.labels[block] = e.shader.w.id());

    let (params, result) = (&func[Function::ENTRY].params, e.result_type(&func.results));
    let signature: Vec<Id> = [result]
        .into_iter()
        .chain(params.iter().map(|&param| e.type_of(param)))
        .collect();
    let signature = e.shader.w.ty(Spv::TypeFunction, &signature);
    write(
        out,
        Spv::Function,
        &[&[result, e.shader.functions[index], 0, signature]],
    );
    params.iter().for_each(|&param| {
        write(
            out,
            Spv::FunctionParameter,
            &[&[e.type_of(param), e.id(param)]],
        )
    });
    write(out, Spv::Label, &[&[e.labels[Function::ENTRY]]]);

    let cfg = Cfg::new(func);
    for &block in &structure.order {
        if block != Function::ENTRY {
            e.begin(block, &cfg);
        }
        func[block]
            .insts
            .iter()
            .try_for_each(|&value| e.instruction(value))?;
        e.end(block, structure.merges[block]);
    }
    [&e.variables, &e.prologue, &e.code]
        .into_iter()
        .for_each(|part| out.extend(part));
    write(out, Spv::FunctionEnd, &[]);
    Ok(())
}

impl Emitter<'_, '_> {
    pub fn type_of(&mut self, value: Value) -> Id {
        self.shader.w.scalar(self.func[value].ty)
    }

    pub fn id(&mut self, value: Value) -> Id {
        if self.ids[value] == 0 {
            let ty = self.func[value].ty;
            self.ids[value] = match self.func[value].op {
                Op::Const(bits) => self.shader.w.constant(ty, bits),
                // `OpUndef` may differ at each use, so a bounds check would say nothing of its access.
                // It is no safer in a phi: NVIDIA 580 confuses the phis of a loop that start so.
                Op::Undef => self.shader.w.constant(ty, 0),
                Op::Input(input, index) => {
                    swap(&mut self.code, &mut self.prologue);
                    let id = self.input(input, index, ty);
                    swap(&mut self.code, &mut self.prologue);
                    id
                }
                _ => self.shader.w.id(),
            };
        }
        self.ids[value]
    }

    pub fn ids(&mut self, values: &[Value]) -> smallvec::SmallVec<[Id; 4]> {
        values.iter().map(|&value| self.id(value)).collect()
    }

    /// An instruction whose result is a step towards some value.
    pub fn step(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.shader.w.id();
        write(&mut self.code, op, &[&[ty, id], operands]);
        id
    }

    /// The instruction that defines `value`, with the type `ty`.
    pub fn define_as(&mut self, value: Value, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.id(value);
        write(&mut self.code, op, &[&[ty, id], operands]);
        id
    }

    pub fn define(&mut self, value: Value, op: Spv, operands: &[u32]) -> Id {
        let ty = self.type_of(value);
        self.define_as(value, op, ty, operands)
    }

    /// Results are returned in a structure, however many there are.
    fn result_type(&mut self, results: &[Type]) -> Id {
        let members: Vec<Id> = results.iter().map(|&ty| self.shader.w.scalar(ty)).collect();
        if results.is_empty() {
            self.shader.w.scalar(Type::Void)
        } else {
            self.shader.w.ty(Spv::TypeStruct, &members)
        }
    }

    fn input(&mut self, input: Input, index: u32, ty: Type) -> Id {
        let (w, members) = (&mut self.shader.w, &self.shader.kernel.push_constants);
        let built_in = match input {
            Input::GlobalId => BuiltIn::GlobalInvocationId,
            Input::LocalId => BuiltIn::LocalInvocationId,
            Input::GroupId => BuiltIn::WorkgroupId,
            Input::GroupCount => BuiltIn::NumWorkgroups,
            Input::SubGroupId => BuiltIn::SubgroupId,
            Input::SubGroupLocalId => BuiltIn::SubgroupLocalInvocationId,
            Input::GroupSize => return w.specialized(constant_id::GROUP_SIZE + index),
            Input::Specialized => return w.specialized(index),
            Input::Push | Input::Buffer | Input::LocalArg | Input::Field => {
                let block = w.once(Spv::Variable, &[StorageClass::PushConstant as u32], |w| {
                    let members: Vec<_> = members
                        .iter()
                        .map(|&(offset, ty)| (offset, w.scalar(ty)))
                        .collect();
                    let block = w.block(&members);
                    w.variable(StorageClass::PushConstant, block)
                });
                let (member, ty) = (
                    w.int(members.partition_point(|member| member.0 < index) as u32),
                    w.scalar(ty),
                );
                let pointer = w.pointer(StorageClass::PushConstant, ty);
                let pointer = self.step(Spv::AccessChain, pointer, &[block, member]);
                return self.step(Spv::Load, ty, &[pointer]);
            }
        };
        let is_scalar = matches!(input, Input::SubGroupId | Input::SubGroupLocalId);
        w.capabilities
            .extend(is_scalar.then_some(spirv::Capability::GroupNonUniform));
        let (whole, ty) = (
            w.vector(Type::I32, if is_scalar { 1 } else { 3 }),
            w.scalar(ty),
        );
        let variable = w.once(
            Spv::Variable,
            &[StorageClass::Input as u32, built_in as u32],
            |w| {
                let variable = w.variable(StorageClass::Input, whole);
                w.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
                variable
            },
        );
        let all = self.step(Spv::Load, whole, &[variable]);
        if is_scalar {
            all
        } else {
            self.step(Spv::CompositeExtract, ty, &[all, index])
        }
    }

    fn begin(&mut self, block: Block, cfg: &Cfg) {
        let func = self.func;
        write(&mut self.code, Spv::Label, &[&[self.labels[block]]]);
        for (index, &param) in func[block].params.iter().enumerate() {
            let pair = |&(pred, edge): &(Block, usize)| {
                [
                    self.id(func[pred].terminator.edges[edge].args[index]),
                    self.labels[pred],
                ]
            };
            let pairs: Vec<Id> = cfg.preds[block].iter().flat_map(pair).collect();
            self.define(param, Spv::Phi, &pairs);
        }
    }

    fn instruction(&mut self, value: Value) -> Result<()> {
        let inst = &self.func[value];
        match inst.op {
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store(value, access),
            Op::Atomic(op, space) => self.atomic(value, op, space),
            Op::Barrier | Op::Fence => self.barrier(value),
            Op::Image(op) => self.image(value, op)?,
            Op::Group(op) => self.group(value, op)?,
            Op::Clock => self.clock(value),
            Op::Extract(index) => {
                let whole = self.id(inst.args[0]);
                self.define(value, Spv::CompositeExtract, &[whole, index]);
            }
            Op::Call(callee) => {
                let callee = callee.as_u32() as usize;
                let (ty, args) = (
                    self.result_type(&self.shader.kernel.functions[callee].results),
                    self.ids(&inst.args),
                );
                self.define_as(
                    value,
                    Spv::FunctionCall,
                    ty,
                    &[&[self.shader.functions[callee]], &args[..]].concat(),
                );
            }
            _ if self.arithmetic(value).is_some() => {}
            op => fail!(Internal, "{op} cannot be emitted"),
        }
        Ok(())
    }

    fn end(&mut self, block: Block, merge: Option<Merge>) {
        let terminator = &self.func[block].terminator;
        let mut operands = self.ids(&terminator.args).to_vec();
        let targets: Vec<Id> = terminator
            .edges
            .iter()
            .map(|edge| self.labels[edge.to])
            .collect();
        let op = match &terminator.kind {
            TerminatorKind::Unreachable => Spv::Unreachable,
            TerminatorKind::Return if operands.is_empty() => Spv::Return,
            TerminatorKind::Return => {
                let (ty, results) = (self.result_type(&self.func.results), take(&mut operands));
                operands.push(self.step(Spv::CompositeConstruct, ty, &results));
                Spv::ReturnValue
            }
            TerminatorKind::Jump | TerminatorKind::Branch => {
                operands.extend(targets);
                if terminator.kind == TerminatorKind::Jump {
                    Spv::Branch
                } else {
                    Spv::BranchConditional
                }
            }
            TerminatorKind::Switch(cases) => {
                operands.push(targets[0]);
                let words = self.func[terminator.args[0]].ty.bytes() as usize / 4;
                for &(bits, edge) in cases {
                    operands.extend(
                        [bits as u32, (bits >> 32) as u32]
                            .into_iter()
                            .take(words)
                            .chain([targets[edge]]),
                    );
                }
                Spv::Switch
            }
        };
        match merge {
            Some(Merge::Selection(merge)) => write(
                &mut self.code,
                Spv::SelectionMerge,
                &[&[self.labels[merge], 0]],
            ),
            Some(Merge::Loop {
                merge,
                latch,
                unroll,
            }) => {
                let control = if unroll == Unroll::Never {
                    LoopControl::DONT_UNROLL
                } else {
                    LoopControl::NONE
                };
                write(
                    &mut self.code,
                    Spv::LoopMerge,
                    &[&[self.labels[merge], self.labels[latch], control.bits()]],
                );
            }
            None => {}
        }
        write(&mut self.code, op, &[&operands]);
    }
}
