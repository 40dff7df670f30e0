//! Parsing. Instructions are kept as written, not folded.

use crate::analysis::bits;
use crate::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    line: usize,
    text: String,
}

/// A value must be defined on an earlier line than its uses, as it is in printed text.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let mut parser = Parser::default();
    for (index, line) in text.lines().enumerate() {
        let code = line
            .split(';')
            .next()
            .unwrap_or("")
            .replace('(', " ( ")
            .replace(')', " ) ");
        let words: Vec<&str> = code.split_whitespace().collect();
        parser.line(&words).ok_or_else(|| ParseError {
            line: index + 1,
            text: line.trim().into(),
        })?;
    }
    Ok(parser.module)
}

#[derive(Default)]
struct Parser {
    module: Module,
    values: FxHashMap<String, Value>,
    blocks: FxHashMap<String, Block>,
    current: Option<Block>,
}

impl Parser {
    fn func(&mut self) -> Option<&mut Function> {
        self.module.functions.last_mut().map(|last| last.1)
    }

    fn line(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            [] => {}
            ["global", _, space, size, align, ref contents @ ..] => {
                let hex = contents.first().copied().unwrap_or("");
                let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
                let relocation = |word: &&str| {
                    let (offset, to) = word.split_once(":g")?;
                    Some((offset.parse().ok()?, Global::from_u32(to.parse().ok()?)))
                };
                self.module.globals.push(GlobalData {
                    space: parse_space(space)?,
                    extent: Extent {
                        size: size.parse().ok()?,
                        align: align.parse().ok()?,
                    },
                    bytes: (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?,
                    relocations: contents
                        .iter()
                        .skip(1)
                        .map(relocation)
                        .collect::<Option<_>>()?,
                });
            }
            ["function", _, name, ref results @ ..] => {
                let mut func = Function::default();
                func.name = name.into();
                func.results = results
                    .iter()
                    .map(|ty| Type::from_name(ty))
                    .collect::<Option<_>>()?;
                self.module.functions.push(func);
                self.values.clear();
                self.blocks = FxHashMap::from_iter([("b0".into(), Function::ENTRY)]);
            }
            ["slot", name, size, align] => {
                let slot = self.func()?.new_slot(Extent {
                    size: size.parse().ok()?,
                    align: align.parse().ok()?,
                });
                self.values.insert(name.into(), slot);
            }
            [name, ref rest @ ..] if numbered(name, "b").is_some() => self.label(name, rest)?,
            [
                kind @ ("unreachable" | "return" | "jump" | "branch" | "switch"),
                ref rest @ ..,
            ] => self.terminator(kind, rest)?,
            [result, "=", op, ref args @ ..] => {
                let (name, ty) = result.split_once(':')?;
                let value = self.inst(op, Type::from_name(ty)?, args)?;
                self.values.insert(name.into(), value);
            }
            [op, ref args @ ..] => _ = self.inst(op, Type::Void, args)?,
        }
        Some(())
    }

    fn block(&mut self, name: &str) -> Option<Block> {
        if !self.blocks.contains_key(name) {
            let block = self.func()?.new_block();
            self.blocks.insert(name.into(), block);
        }
        Some(self.blocks[name])
    }

    fn label(&mut self, name: &str, words: &[&str]) -> Option<()> {
        let block = self.block(name)?;
        self.current = Some(block);
        for &word in words {
            match word {
                "(" | ")" => {}
                "unroll" => self.func()?[block].unroll = Unroll::Always,
                _ if word.starts_with("unroll.") => {
                    let (_, count) = word.split_once('.')?;
                    self.func()?[block].unroll = Unroll::Times(count.parse().ok()?);
                }
                "nounroll" => self.func()?[block].unroll = Unroll::Never,
                _ => {
                    let (name, ty) = word.split_once(':')?;
                    let param = self.func()?.new_param(block, Type::from_name(ty)?);
                    self.values.insert(name.into(), param);
                }
            }
        }
        Some(())
    }

    fn inst(&mut self, word: &str, ty: Type, args: &[&str]) -> Option<Value> {
        let args: Values = args
            .iter()
            .map(|arg| self.operand(arg))
            .collect::<Option<_>>()?;
        let name = word.strip_suffix(".relaxed").unwrap_or(word);
        let mut inst = Inst {
            relaxed: name != word,
            ..Inst::new(parse_op(name)?, ty, &args)
        };
        let arity = match inst.op.pure() {
            Some((_, Shape::Int(count) | Shape::Float(count))) => count,
            Some((_, Shape::Compare | Shape::Pack)) => 2,
            Some((_, Shape::Convert)) => 1,
            Some((_, Shape::Select)) => 3,
            None => args.len(),
        };
        let block = self.current?;
        let func = self.func().filter(|_| arity == args.len())?;
        inst.zeros = bits::of_inst(func, &inst);
        let value = func.insts.push(inst);
        func[block].insts.push(value);
        Some(value)
    }

    fn terminator(&mut self, kind: &str, words: &[&str]) -> Option<()> {
        let mut terminator = Terminator::default();
        let mut cases = Vec::new();
        for &word in words.iter().filter(|word| !matches!(**word, "(" | ")")) {
            if let Some(case) = word.strip_prefix('=') {
                cases.push((case.parse().ok()?, terminator.edges.len()));
            } else if numbered(word, "b").is_some() {
                terminator.edges.push(Edge::new(self.block(word)?, &[]));
            } else {
                terminator
                    .edges
                    .last_mut()
                    .map_or(&mut terminator.args, |edge| &mut edge.args)
                    .push(self.operand(word)?);
            }
        }
        terminator.kind = match kind {
            "return" => TerminatorKind::Return,
            "jump" => TerminatorKind::Jump,
            "branch" => TerminatorKind::Branch,
            "switch" => TerminatorKind::Switch(cases),
            _ => TerminatorKind::Unreachable,
        };
        let block = self.current?;
        self.func()?[block].terminator = terminator;
        Some(())
    }

    fn operand(&mut self, word: &str) -> Option<Value> {
        if let Some(global) = numbered(word, "g").map(Global::from_u32) {
            let align = self.module.globals.get(global)?.extent.align;
            return Some(self.func()?.address(Op::Global(global), align));
        }
        let Some((leaf, ty)) = word.split_once(':') else {
            return self.values.get(word).copied();
        };
        let ty = Type::from_name(ty)?;
        let op = match (leaf.split_once('.'), leaf.strip_prefix("0x")) {
            _ if leaf == "undef" => Op::Undef,
            (Some((input, index)), _) => Op::Input(Input::from_name(input)?, index.parse().ok()?),
            (_, Some(hex)) => Op::Const(u64::from_str_radix(hex, 16).ok()? & ty.mask()),
            _ => Op::Const(leaf.parse::<i64>().ok()? as u64 & ty.mask()),
        };
        Some(self.func()?.leaf(op, ty))
    }
}

fn numbered(word: &str, prefix: &str) -> Option<u32> {
    word.strip_prefix(prefix)?.parse().ok()
}

fn parse_space(word: &str) -> Option<Space> {
    let named = [
        Space::Private,
        Space::Local,
        Space::Global,
        Space::Constant,
        Space::Generic,
    ];
    named
        .into_iter()
        .find(|space| space.to_string() == word)
        .or(numbered(word, "array").map(Space::Array))
}

fn parse_op(word: &str) -> Option<Op> {
    Some(match word.split('.').collect::<Vec<_>>()[..] {
        ["barrier"] => Op::Barrier,
        ["fence"] => Op::Fence,
        ["compose"] => Op::Compose,
        ["clock"] => Op::Clock,
        ["group", op] => Op::Group(crate::Group::from_name(op)?),
        ["matrix", op] => Op::Matrix(crate::Matrix::from_name(op)?),
        ["matrix", "load", space] => Op::MatrixLoad(parse_space(space)?),
        ["matrix", "store", space] => Op::MatrixStore(parse_space(space)?),
        ["extract", index] => Op::Extract(index.parse().ok()?),
        ["call", callee] => Op::Call(FuncId::from_u32(numbered(callee, "f")?)),
        ["image", op] => Op::Image(Image::from_name(op)?),
        ["atomic", op, space] => Op::Atomic(Atomic::from_name(op)?, parse_space(space)?),
        [kind @ ("load" | "store"), space, align, ref flags @ ..] => {
            let mut access = Access::new(parse_space(space)?, align.parse().ok()?);
            for &flag in flags {
                match flag {
                    "i8" | "i16" => access.narrow = Type::from_name(flag),
                    "volatile" => access.volatile = true,
                    "coherent" => access.coherent = true,
                    _ => return None,
                }
            }
            if kind == "load" {
                Op::Load(access)
            } else {
                Op::Store(access)
            }
        }
        _ => Op::pure_from_name(word)?,
    })
}
