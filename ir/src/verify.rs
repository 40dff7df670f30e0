//! The verifier. Among the blocks that the entry reaches:
//!
//! - no edge leads to the entry, and each edge passes the types that its target takes;
//! - each value is defined once, by an operation that may stand in a block, and dominates its uses;
//! - operands and results have the types that the operation's shape demands;
//! - each terminator has the operands and edges of its kind, and returns match the function's results.

use crate::analysis::{Cfg, Dominators};
use crate::{Block, Function, Inst, Op, Shape, Space, TerminatorKind, Type, Value};
use cranelift_entity::SecondaryMap;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{function}, {block}: {problem}")]
pub struct VerifyError {
    function: String,
    block: Block,
    problem: String,
}

pub fn verify(func: &Function) -> Result<(), VerifyError> {
    let cfg = Cfg::new(func);
    if let Some(&(block, _)) = cfg.preds[Function::ENTRY].first() {
        return Err(VerifyError {
            function: func.name.clone(),
            block,
            problem: "an edge leads to the entry".into(),
        });
    }
    let dominators = Dominators::new(&cfg);
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    for &block in &cfg.order {
        let fail = |problem: String| {
            Err(VerifyError {
                function: func.name.clone(),
                block,
                problem,
            })
        };
        let available = |homes: &SecondaryMap<Value, Option<Block>>, value: Value| {
            func[value].op.is_leaf()
                || homes[value].is_some_and(|home| dominators.dominates(home, block))
        };
        let data = &func[block];
        for (position, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let inst = &func[value];
            if let Some(arg) = inst.args.iter().find(|&&arg| !available(&homes, arg)) {
                return fail(format!(
                    "{arg} ({:?}) does not dominate its use in {:?}",
                    func[*arg].op, inst.op
                ));
            }
            if (inst.op == Op::Param) != (position < data.params.len()) || !well_typed(func, inst) {
                let args: Vec<_> = inst.args.iter().map(|&arg| func[arg].ty.name()).collect();
                return fail(format!(
                    "{:?} cannot give {} from ({})",
                    inst.op,
                    inst.ty.name(),
                    args.join(", ")
                ));
            }
            if homes[value].replace(block).is_some() {
                return fail(format!("{value} is defined twice"));
            }
        }
        if let Some(arg) = data.terminator.uses().find(|&arg| !available(&homes, arg)) {
            return fail(format!("{arg} does not dominate its use in the terminator"));
        }
        if !terminator_well_typed(func, block) {
            return fail("the terminator's operands or edges have the wrong types".into());
        }
    }
    Ok(())
}

fn well_typed(func: &Function, inst: &Inst) -> bool {
    let args: smallvec::SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| func[arg].ty).collect();
    let ty = inst.ty;
    let uniform =
        |count: usize| args.len() == count && args.iter().all(|&arg| arg == ty) && ty != Type::Void;
    let address = |space: Space| {
        args.first()
            == Some(if let Space::Array(_) = space {
                &Type::I32
            } else {
                &Type::I64
            })
    };
    let storable = |ty: Type| ty.bits() >= 8;
    match (inst.op.pure().map(|pure| pure.1), &args[..]) {
        (Some(Shape::Int(count)), _) => {
            uniform(count)
                && !ty.is_float()
                && (ty != Type::Bool || matches!(inst.op, Op::And | Op::Or | Op::Xor))
        }
        (Some(Shape::Float(count)), _) => uniform(count) && ty.is_float(),
        (Some(Shape::Compare), &[a, b]) => {
            ty == Type::Bool
                && a == b
                && a.is_float() == matches!(inst.op, Op::FEq | Op::FNe | Op::FLt | Op::FLe)
        }
        (Some(Shape::Convert), &[from]) => converts(inst.op, from, ty),
        (Some(Shape::Pack), &[a, b]) => a == b && converts(Op::High, ty, a),
        (Some(Shape::Select), &[condition, a, b]) => condition == Type::Bool && a == ty && b == ty,
        (Some(_), _) => false,
        (None, _) => match inst.op {
            Op::Load(access) => address(access.space) && args.len() == 1 && storable(ty),
            Op::Store(access) => {
                address(access.space)
                    && args.len() == 1 + usize::from(access.lanes)
                    && args[1..]
                        .iter()
                        .all(|&lane| lane == args[1] && storable(lane))
            }
            Op::Atomic(_, space) => address(space) && args.len() >= 3 && !ty.is_float(),
            Op::Extract(_) => args.len() == 1,
            Op::Barrier => args.len() == 3,
            Op::Fence => args.len() == 2,
            Op::Group(_) | Op::Clock | Op::Param | Op::Call(_) | Op::Image(_) => true,
            _ => false,
        },
    }
}

fn converts(op: Op, from: Type, to: Type) -> bool {
    let kinds = (from.is_float(), to.is_float());
    to.bits() >= 8
        && match op {
            Op::ZExt | Op::SExt => {
                kinds == (false, false) && from != Type::Void && from.bits() < to.bits()
            }
            Op::Trunc => kinds == (false, false) && from.bits() > to.bits(),
            Op::High => kinds == (false, false) && from.bits() == 2 * to.bits(),
            Op::Bitcast => from.bits() == to.bits(),
            Op::FConvert => kinds == (true, true),
            Op::FToS | Op::FToU => kinds == (true, false),
            Op::SToF | Op::UToF => kinds == (false, true) && from.bits() >= 8,
            Op::HalfBits => (from, to) == (Type::F16, Type::I32),
            Op::BitsHalf => (from, to) == (Type::I32, Type::F16),
            Op::PackHalf => (from, to) == (Type::F32, Type::I32),
            _ => (from, to) == (Type::I32, Type::F32),
        }
}

fn terminator_well_typed(func: &Function, block: Block) -> bool {
    let terminator = &func[block].terminator;
    let types = |values: &[Value]| {
        values
            .iter()
            .map(|&value| func[value].ty)
            .collect::<Vec<_>>()
    };
    let (args, edges) = (types(&terminator.args), terminator.edges.len());
    let shape = match &terminator.kind {
        TerminatorKind::Unreachable => args.is_empty() && edges == 0,
        TerminatorKind::Return => args == func.results && edges == 0,
        TerminatorKind::Jump => args.is_empty() && edges == 1,
        TerminatorKind::Branch => args == [Type::Bool] && edges == 2,
        TerminatorKind::Switch(cases) => {
            matches!(args[..], [Type::I32 | Type::I64])
                && edges > 0
                && cases.iter().all(|case| case.1 < edges)
        }
    };
    shape
        && terminator
            .edges
            .iter()
            .all(|edge| types(&edge.args) == types(&func[edge.to].params))
}
