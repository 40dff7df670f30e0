//! Which variables and buffers an address can point into: unification in the manner of
//! Steensgaard, "Points-to Analysis in Almost Linear Time" (1996).

use crate::{Block, Function, Input, Op, Type, Value};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

/// What is known of a class of addresses that derive from, or merge with, one another.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The slots, globals and arguments in the class.
    pub roots: Vec<Value>,
    /// Some address came from memory, a call or arithmetic, so may point into anything that escapes.
    pub opaque: bool,
    /// Some address goes to memory, a call or arithmetic.
    pub escapes: bool,
}

pub struct Origins {
    leader: Vec<u32>,
    classes: FxHashMap<u32, Origin>,
    /// The class of null and of undefined addresses.
    nothing: Origin,
}

impl Origins {
    pub fn new(func: &Function, blocks: &[Block]) -> Self {
        let leader = (0..func.insts.len() as u32).collect();
        let mut origins = Self {
            leader,
            classes: FxHashMap::default(),
            nothing: Origin::default(),
        };
        let is_address = |value: Value| {
            func[value].ty == Type::I64 && !matches!(func[value].op, Op::Undef | Op::Const(0))
        };
        let mut escapes: Vec<Value> = Vec::new();
        let mut opaque: Vec<Value> = func[Function::ENTRY].params.clone();
        let mut leaves = Vec::new();
        for &block in blocks {
            leaves.extend(
                func.uses_in(block)
                    .filter(|&value| is_address(value) && func[value].op.is_leaf()),
            );
            for &value in &func[block].insts {
                let args = &func[value].args;
                let (merged, leaked): (&[Value], &[Value]) = match func[value].op {
                    Op::PtrAdd if is_address(args[0]) => args.split_at(1),
                    Op::Select => (&args[1..], &[]),
                    op if op.space().is_some() => (&[], &args[1..]),
                    Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::SLt | Op::SLe => (&[], &[]),
                    _ => (&[], args),
                };
                for &arg in merged.iter().filter(|&&arg| is_address(arg)) {
                    origins.unite(value, arg);
                }
                escapes.extend(leaked.iter().filter(|&&arg| is_address(arg)));
                opaque.extend((merged.is_empty() && is_address(value)).then_some(value));
            }
            escapes.extend(
                func[block]
                    .terminator
                    .args
                    .iter()
                    .filter(|&&arg| is_address(arg)),
            );
            for edge in &func[block].terminator.edges {
                let pairs = func[edge.to].params.iter().zip(&edge.args);
                for (&param, &arg) in pairs.filter(|pair| is_address(*pair.1)) {
                    origins.unite(param, arg);
                }
            }
        }

        for index in 0..origins.leader.len() {
            origins.leader[index] = origins.find(index as u32);
        }
        leaves.sort_unstable();
        leaves.dedup();
        for leaf in leaves {
            match func[leaf].op {
                Op::Slot(_) | Op::Global(_) | Op::Input(Input::Buffer | Input::LocalArg, _) => {
                    origins.class(leaf).roots.push(leaf);
                }
                _ => opaque.push(leaf),
            }
        }
        for value in opaque {
            origins.class(value).opaque = true;
        }
        for value in escapes {
            origins.class(value).escapes = true;
        }
        origins
    }

    /// `address` must have existed when the analysis ran.
    pub fn of(&self, address: Value) -> &Origin {
        self.classes
            .get(&self.leader[address.index()])
            .unwrap_or(&self.nothing)
    }

    /// The classes that have roots, in a fixed order.
    pub fn rooted(&self) -> Vec<&Origin> {
        let mut rooted: Vec<_> = self
            .classes
            .values()
            .filter(|class| !class.roots.is_empty())
            .collect();
        rooted.sort_by_key(|class| class.roots[0]);
        rooted
    }

    fn class(&mut self, value: Value) -> &mut Origin {
        self.classes.entry(self.leader[value.index()]).or_default()
    }

    fn find(&mut self, mut index: u32) -> u32 {
        while self.leader[index as usize] != index {
            let grandparent = self.leader[self.leader[index as usize] as usize];
            self.leader[index as usize] = grandparent;
            index = grandparent;
        }
        index
    }

    fn unite(&mut self, a: Value, b: Value) {
        let a = self.find(a.as_u32());
        let b = self.find(b.as_u32());
        self.leader[a as usize] = b;
    }
}
