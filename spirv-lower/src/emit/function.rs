//! Functions, blocks and branches.

use super::emitter::Emitter;
use super::shader::Shader;
use super::writer::{Id, write};
use crate::error::{Result, fail};
use cranelift_entity::{EntityRef, SecondaryMap};
use spirv::{FunctionControl, LoopControl, Op as Spv, SelectionControl};
use tuff_ir::analysis::Cfg;
use tuff_ir::passes::lower_control_flow::Merge;
use tuff_ir::{Block, FuncId, Function, Op, TerminatorKind, Type, Unroll, Value};

type Labels = SecondaryMap<Block, Id>;

/// Appends the function with this index to `out`.
pub fn emit(shader: &mut Shader, index: usize, out: &mut Vec<u32>) -> Result<()> {
    let func = &shader.ir.functions[index];
    let structure = &shader.ir.structures[index];
    let mut labels = Labels::new();
    for &block in &structure.order {
        labels[block] = shader.w.id();
    }
    let mut e = Emitter::new(shader, func);
    e.declare(index, out);
    write(out, Spv::Label, &[&[labels[Function::ENTRY]]]);

    let cfg = Cfg::new(func);
    for &block in &structure.order {
        if block != Function::ENTRY {
            e.begin(block, &cfg, &labels);
        }
        for &value in &func[block].insts {
            e.instruction(value)?;
        }
        // The merge instruction must come just before the branch, whose operands may take instructions.
        let (op, operands) = e.terminator(block, &labels);
        if let Some(merge) = structure.merges[block] {
            e.merge(merge, &labels);
        }
        write(&mut e.code, op, &[&operands]);
    }
    out.extend([e.variables, e.prologue, e.code].concat());
    write(out, Spv::FunctionEnd, &[]);
    Ok(())
}

impl Emitter<'_, '_> {
    fn declare(&mut self, index: usize, out: &mut Vec<u32>) {
        let params = &self.func[Function::ENTRY].params;
        let result = self.result_type(&self.func.results);
        let mut signature = vec![result];
        signature.extend(params.iter().map(|&param| self.type_of(param)));
        let signature = self.shader.w.ty(Spv::TypeFunction, &signature);
        let id = self.shader.functions[index];
        // A function is left only where inlining it would make the shader too long to compile.
        let control = match index {
            0 => FunctionControl::NONE,
            _ => FunctionControl::DONT_INLINE,
        };
        write(
            out,
            Spv::Function,
            &[&[result, id, control.bits(), signature]],
        );
        for &param in params {
            write(
                out,
                Spv::FunctionParameter,
                &[&[self.type_of(param), self.id(param)]],
            );
        }
    }

    /// Results are returned in a structure, however many there are.
    fn result_type(&mut self, results: &[Type]) -> Id {
        let w = &mut self.shader.w;
        if results.is_empty() {
            return w.of(Type::Void);
        }
        let members: Vec<Id> = results.iter().map(|&ty| w.of(ty)).collect();
        w.ty(Spv::TypeStruct, &members)
    }

    fn begin(&mut self, block: Block, cfg: &Cfg, labels: &Labels) {
        let func = self.func;
        write(&mut self.code, Spv::Label, &[&[labels[block]]]);
        for (index, &param) in func[block].params.iter().enumerate() {
            let mut operands = Vec::new();
            for &(pred, edge) in &cfg.preds[block] {
                let arg = func[pred].terminator.edges[edge].args[index];
                operands.extend([self.id(arg), labels[pred]]);
            }
            self.define(param, Spv::Phi, &operands);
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
            Op::Matrix(op) => self.matrix(value, op)?,
            Op::MatrixLoad(space) | Op::MatrixStore(space) => self.move_matrix(value, space),
            Op::Clock => self.clock(value),
            Op::Call(callee) => self.call(value, callee),
            Op::Extract(index) => {
                let whole = self.id(inst.args[0]);
                self.define(value, Spv::CompositeExtract, &[whole, index]);
            }
            Op::Compose => {
                let lanes = self.ids(&inst.args);
                self.define(value, Spv::CompositeConstruct, &lanes);
            }
            op => {
                if self.arithmetic(value).is_none() {
                    fail!(Internal, "{op} cannot be emitted");
                }
            }
        }
        Ok(())
    }

    fn call(&mut self, value: Value, callee: FuncId) {
        let ty = self.result_type(&self.shader.ir.functions[callee.index()].results);
        let mut operands = vec![self.shader.functions[callee.index()]];
        operands.extend(self.ids(&self.func[value].args));
        self.define_as(value, Spv::FunctionCall, ty, &operands);
    }

    /// The opcode and operands of the instruction that ends `block`.
    fn terminator(&mut self, block: Block, labels: &Labels) -> (Spv, Vec<u32>) {
        let terminator = &self.func[block].terminator;
        let args = self.ids(&terminator.args);
        let target = |edge: usize| labels[terminator.edges[edge].to];
        match &terminator.kind {
            TerminatorKind::Unreachable => (Spv::Unreachable, Vec::new()),
            TerminatorKind::Return if args.is_empty() => (Spv::Return, Vec::new()),
            TerminatorKind::Return => {
                let ty = self.result_type(&self.func.results);
                let results = self.step(Spv::CompositeConstruct, ty, &args);
                (Spv::ReturnValue, vec![results])
            }
            TerminatorKind::Jump => (Spv::Branch, vec![target(0)]),
            TerminatorKind::Branch => (Spv::BranchConditional, vec![args[0], target(0), target(1)]),
            TerminatorKind::Switch(cases) => {
                let is_wide = self.func[terminator.args[0]].ty == Type::I64;
                let mut operands = vec![args[0], target(0)];
                for &(bits, edge) in cases {
                    operands.push(bits as u32);
                    operands.extend(is_wide.then_some((bits >> 32) as u32));
                    operands.push(target(edge));
                }
                (Spv::Switch, operands)
            }
        }
    }

    fn merge(&mut self, merge: Merge, labels: &Labels) {
        match merge {
            Merge::Selection(merge) => {
                let operands = [labels[merge], SelectionControl::NONE.bits()];
                write(&mut self.code, Spv::SelectionMerge, &[&operands]);
            }
            Merge::Loop {
                merge,
                latch,
                unroll,
            } => {
                let control = match unroll {
                    Unroll::Never => LoopControl::DONT_UNROLL,
                    _ => LoopControl::NONE,
                };
                let operands = [labels[merge], labels[latch], control.bits()];
                write(&mut self.code, Spv::LoopMerge, &[&operands]);
            }
        }
    }
}
