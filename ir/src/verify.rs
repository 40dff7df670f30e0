//! The verifier. Among the blocks that the entry reaches:
//!
//! - no edge leads to the entry, and each edge passes the types that its target takes;
//! - each value is defined once, by an operation that may stand in a block, and dominates its uses;
//! - every operation has the operands and the result that [`signature`](crate::signature) demands;
//! - each terminator has the operands and edges of its kind, and returns match the function's results.

use crate::analysis::{Cfg, Dominators};
use crate::signature::well_typed;
use crate::{Block, Function, Op, TerminatorKind, Type, Value};
use cranelift_entity::SecondaryMap;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{function}, {block}: {problem}")]
pub struct VerifyError {
    function: String,
    block: Block,
    problem: String,
}

pub fn verify(func: &Function) -> Result<(), VerifyError> {
    let error = |block: Block, problem: String| VerifyError {
        function: func.name.clone(),
        block,
        problem,
    };
    let cfg = Cfg::new(func);
    if let Some(&(block, _)) = cfg.preds[Function::ENTRY].first() {
        return Err(error(block, "an edge leads to the entry".into()));
    }
    let mut verifier = Verifier {
        func,
        dominators: Dominators::new(&cfg),
        homes: SecondaryMap::new(),
    };
    for &block in &cfg.order {
        verifier
            .block(block)
            .map_err(|problem| error(block, problem))?;
    }
    Ok(())
}

struct Verifier<'a> {
    func: &'a Function,
    dominators: Dominators,
    /// The block of each value that has been defined so far.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Verifier<'_> {
    fn is_available(&self, value: Value, block: Block) -> bool {
        self.func[value].op.is_leaf()
            || self.homes[value].is_some_and(|home| self.dominators.dominates(home, block))
    }

    fn block(&mut self, block: Block) -> Result<(), String> {
        let func = self.func;
        let data = &func[block];
        for (position, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let inst = &func[value];
            let op = inst.op;
            if let Some(&arg) = inst
                .args
                .iter()
                .find(|&&arg| !self.is_available(arg, block))
            {
                let operand = func[arg].op;
                return Err(format!(
                    "{arg} ({operand}) does not dominate its use in {op}"
                ));
            }
            let among_params = position < data.params.len();
            if (op == Op::Param) != among_params || !well_typed(func, inst) {
                let args = inst.args.iter().map(|&arg| func[arg].ty.to_string());
                let args = args.collect::<Vec<_>>().join(", ");
                return Err(format!("{op} cannot give {} from ({args})", inst.ty));
            }
            if self.homes[value].replace(block).is_some() {
                return Err(format!("{value} is defined twice"));
            }
        }
        if let Some(arg) = data
            .terminator
            .uses()
            .find(|&arg| !self.is_available(arg, block))
        {
            return Err(format!("{arg} does not dominate its use in the terminator"));
        }
        if !terminator_well_typed(func, block) {
            return Err("the terminator's operands or edges have the wrong types".into());
        }
        Ok(())
    }
}

fn terminator_well_typed(func: &Function, block: Block) -> bool {
    let terminator = &func[block].terminator;
    let types = |values: &[Value]| -> Vec<Type> { values.iter().map(|&v| func[v].ty).collect() };
    let args = types(&terminator.args);
    let edges = terminator.edges.len();
    let fits_kind = match &terminator.kind {
        TerminatorKind::Unreachable => args.is_empty() && edges == 0,
        TerminatorKind::Return => args == func.results && edges == 0,
        TerminatorKind::Jump => args.is_empty() && edges == 1,
        TerminatorKind::Branch => args == [Type::Bool] && edges == 2,
        TerminatorKind::Switch(cases) => {
            matches!(args[..], [Type::I32 | Type::I64])
                && edges > 0
                && cases.iter().all(|&(_, edge)| edge < edges)
        }
    };
    let mut edges = terminator.edges.iter();
    fits_kind && edges.all(|edge| types(&edge.args) == types(&func[edge.to].params))
}
