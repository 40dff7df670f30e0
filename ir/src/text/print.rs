//! Printing. Values and blocks are numbered afresh, so equal programs print the same.

use crate::analysis::Cfg;
use crate::{Access, Edge, Function, Module, Op, Space, TerminatorKind, Type, Unroll, Value};
use cranelift_entity::SecondaryMap;
use std::fmt::{Display, Formatter, Result};

impl Display for Space {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Private => f.write_str("private"),
            Self::Local => f.write_str("local"),
            Self::Global => f.write_str("global"),
            Self::Constant => f.write_str("constant"),
            Self::Generic => f.write_str("generic"),
            Self::Array(index) => write!(f, "array{index}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}.{}", self.space, self.align)?;
        if let Some(ty) = self.narrow {
            write!(f, ".{ty}")?;
        }
        if self.volatile {
            f.write_str(".volatile")?;
        }
        if self.coherent {
            f.write_str(".coherent")?;
        }
        Ok(())
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match *self {
            Self::Undef => f.write_str("undef"),
            Self::Slot(slot) => write!(f, "{slot}"),
            Self::Global(global) => write!(f, "{global}"),
            Self::Input(input, index) => write!(f, "{}.{index}", input.name()),
            Self::Extract(index) => write!(f, "extract.{index}"),
            Self::Compose => f.write_str("compose"),
            Self::Load(access) => write!(f, "load.{access}"),
            Self::Store(access) => write!(f, "store.{access}"),
            Self::Atomic(op, space) => write!(f, "atomic.{}.{space}", op.name()),
            Self::Barrier => f.write_str("barrier"),
            Self::Fence => f.write_str("fence"),
            Self::Group(op) => write!(f, "group.{}", op.name()),
            Self::Matrix(op) => write!(f, "matrix.{}", op.name()),
            Self::MatrixLoad(space) => write!(f, "matrix.load.{space}"),
            Self::MatrixStore(space) => write!(f, "matrix.store.{space}"),
            Self::Clock => f.write_str("clock"),
            Self::Call(callee) => write!(f, "call.{callee}"),
            Self::Image(op) => write!(f, "image.{}", op.name()),
            _ => match self.pure() {
                Some((name, _)) => f.write_str(name),
                None => write!(f, "{self:?}"),
            },
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for (id, global) in &self.globals {
            write!(
                f,
                "global {id} {} {} {}",
                global.space, global.extent.size, global.extent.align
            )?;
            f.write_str(if global.bytes.is_empty() { "" } else { " " })?;
            for byte in &global.bytes {
                write!(f, "{byte:02x}")?;
            }
            for (offset, to) in &global.relocations {
                write!(f, " {offset}:{to}")?;
            }
            writeln!(f)?;
        }
        self.functions
            .iter()
            .try_for_each(|(id, func)| write!(f, "function {id} {func}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let cfg = Cfg::new(self);
        let mut printer = Printer {
            func: self,
            cfg: &cfg,
            numbers: SecondaryMap::with_default(usize::MAX),
        };
        let defined = cfg
            .order
            .iter()
            .flat_map(|&block| self[block].params.iter().chain(&self[block].insts));
        let named = defined.filter(|&&value| {
            self[value].ty != Type::Void || matches!(self[value].op, Op::Call(_))
        });
        for (number, &value) in named.enumerate() {
            printer.numbers[value] = number;
        }

        f.write_str(if self.name.is_empty() {
            "_"
        } else {
            &self.name
        })?;
        for ty in &self.results {
            write!(f, " {ty}")?;
        }
        writeln!(f)?;
        let mut used = SecondaryMap::new();
        for value in cfg.order.iter().flat_map(|&block| self.uses_in(block)) {
            if let Op::Slot(slot) = self[value].op {
                used[slot] = true;
            }
        }
        for (slot, extent) in self.slots.iter().filter(|slot| used[slot.0]) {
            writeln!(f, "  slot {slot} {} {}", extent.size, extent.align)?;
        }
        cfg.order
            .iter()
            .try_for_each(|&block| printer.block(f, block))
    }
}

struct Printer<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    numbers: SecondaryMap<Value, usize>,
}

impl Printer<'_> {
    fn block(&self, f: &mut Formatter, block: crate::Block) -> Result {
        let data = &self.func[block];
        write!(f, "b{}", self.cfg.position[block])?;
        if !data.params.is_empty() {
            let params: Vec<_> = data
                .params
                .iter()
                .map(|&param| self.definition(param))
                .collect();
            write!(f, " ({})", params.join(" "))?;
        }
        match data.unroll {
            Unroll::Auto => writeln!(f)?,
            Unroll::Always => writeln!(f, " unroll")?,
            Unroll::Times(count) => writeln!(f, " unroll.{count}")?,
            Unroll::Never => writeln!(f, " nounroll")?,
        }
        for &value in &data.insts {
            let inst = &self.func[value];
            f.write_str("  ")?;
            if self.numbers[value] != usize::MAX {
                write!(f, "{} = ", self.definition(value))?;
            }
            write!(
                f,
                "{}{}",
                inst.op,
                if inst.relaxed { ".relaxed" } else { "" }
            )?;
            for &arg in &inst.args {
                write!(f, " {}", self.operand(arg))?;
            }
            writeln!(f)?;
        }
        f.write_str(match data.terminator.kind {
            TerminatorKind::Unreachable => "  unreachable",
            TerminatorKind::Return => "  return",
            TerminatorKind::Jump => "  jump",
            TerminatorKind::Branch => "  branch",
            TerminatorKind::Switch(_) => "  switch",
        })?;
        for &arg in &data.terminator.args {
            write!(f, " {}", self.operand(arg))?;
        }
        for (index, edge) in data.terminator.edges.iter().enumerate() {
            if let TerminatorKind::Switch(cases) = &data.terminator.kind {
                for case in cases.iter().filter(|case| case.1 == index) {
                    write!(f, " ={}", case.0)?;
                }
            }
            self.edge(f, edge)?;
        }
        writeln!(f)
    }

    fn edge(&self, f: &mut Formatter, edge: &Edge) -> Result {
        write!(f, " b{}", self.cfg.position[edge.to])?;
        let args: Vec<_> = edge.args.iter().map(|&arg| self.operand(arg)).collect();
        if args.is_empty() {
            Ok(())
        } else {
            write!(f, " ({})", args.join(" "))
        }
    }

    fn definition(&self, value: Value) -> String {
        format!("v{}:{}", self.numbers[value], self.func[value].ty)
    }

    fn operand(&self, value: Value) -> String {
        let op = self.func[value].op;
        let ty = self.func[value].ty;
        match op {
            Op::Const(bits) if ty.is_float() => format!("{bits:#x}:{ty}"),
            Op::Const(bits) if ty == Type::Bool => format!("{bits}:bool"),
            Op::Const(bits) => format!("{}:{}", ty.signed(bits), ty),
            Op::Slot(_) | Op::Global(_) => op.to_string(),
            _ if op.is_leaf() => format!("{op}:{ty}"),
            _ => format!("v{}", self.numbers[value]),
        }
    }
}
