//! One work-item: its calls, its values, and each instruction that it runs by itself.

use super::arithmetic::{self, garbage};
use super::fault::{Fault, Result};
use super::launch::Launch;
use super::memory::{Memory, Place, Private};
use crate::{Access, Atomic, Block, Function, Input, Op, Space, TerminatorKind, Value};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Scope;

/// A work-item that enters more blocks is taken to be endless.
const MOST_BLOCKS: u64 = 1 << 24;

pub type Operands = SmallVec<[u128; 4]>;

/// Why a work-item is not running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    /// It has only given way to the others.
    Ready,
    /// At a barrier of its work-group.
    Barrier,
    /// At this operation or barrier of its sub-group.
    SubGroup(Value),
    Finished,
}

/// A call that is running.
struct Frame<'a> {
    func: &'a Function,
    /// Indexed by value. Nothing is kept for leaves.
    values: Vec<u128>,
    /// What each call that it has made returned.
    results: FxHashMap<Value, Operands>,
    /// The address of each variable, or 0 until it is first used.
    slots: Vec<u64>,
    /// The length of the stack when it began.
    stack_bytes: usize,
    block: Block,
    /// The place in `block` of the next instruction.
    next: usize,
}

pub struct Item<'a> {
    pub pause: Pause,
    launch: &'a Launch<'a>,
    group: [u32; 3],
    local_id: [u32; 3],
    /// Its place in the group.
    number: u32,
    frames: Vec<Frame<'a>>,
    private: Private,
    blocks_entered: u64,
    /// Those of the sub-group operation that it waits at.
    pub operands: Operands,
}

impl<'a> Item<'a> {
    pub fn new(launch: &'a Launch<'a>, group: [u32; 3], local_id: [u32; 3], number: u32) -> Self {
        let mut item = Self {
            pause: Pause::Ready,
            launch,
            group,
            local_id,
            number,
            frames: Vec::new(),
            private: Private::new(launch),
            blocks_entered: 0,
            operands: Operands::new(),
        };
        item.push_frame(launch.entry);
        for (param, &bits) in launch.entry[Function::ENTRY]
            .params
            .iter()
            .zip(&launch.arguments)
        {
            item.frame().values[param.index()] = bits.into();
        }
        item
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a running work-item")
    }

    /// The function that it is in.
    pub fn func(&self) -> &'a Function {
        self.frames[self.frames.len() - 1].func
    }

    fn push_frame(&mut self, func: &'a Function) {
        self.frames.push(Frame {
            func,
            values: vec![0; func.insts.len()],
            results: FxHashMap::default(),
            slots: vec![0; func.slots.len()],
            stack_bytes: self.private.stack.len(),
            block: Function::ENTRY,
            next: 0,
        });
    }

    /// Runs up to its next pause.
    pub fn run(&mut self, memory: &mut Memory) -> Result<()> {
        loop {
            let frame = self.frame();
            let func = frame.func;
            let pause = match func[frame.block].insts.get(frame.next) {
                Some(&value) => {
                    frame.next += 1;
                    self.step(func, value, memory)?
                }
                None => self.leave_block(memory)?,
            };
            if let Some(pause) = pause {
                self.pause = pause;
                return Ok(());
            }
        }
    }

    fn get(&mut self, values: &[Value], memory: &Memory) -> Result<Operands> {
        let func = self.func();
        let mut operands = Operands::new();
        for &value in values {
            let inst = &func[value];
            let leaf = match inst.op {
                Op::Const(bits) => bits,
                Op::Global(global) => memory.address_of(global),
                Op::Input(input, index) => self.input(input, index)?,
                Op::Slot(slot) => {
                    // Variables are made only while their function is the innermost, so they form a stack.
                    if self.frame().slots[slot.index()] == 0 {
                        self.frame().slots[slot.index()] = self.private.push(func.slots[slot]);
                    }
                    self.frame().slots[slot.index()]
                }
                Op::Undef => {
                    operands.push(garbage(inst.ty));
                    continue;
                }
                _ => {
                    operands.push(self.frame().values[value.index()]);
                    continue;
                }
            };
            check_zeros(func, value, leaf.into())?;
            operands.push(leaf.into());
        }
        Ok(operands)
    }

    pub fn set(&mut self, value: Value, bits: u128) -> Result<()> {
        let frame = self.frame();
        frame.values[value.index()] = bits;
        check_zeros(frame.func, value, bits)
    }

    fn input(&self, input: Input, index: u32) -> Result<u64> {
        let launch = self.launch;
        let axis = index as usize;
        let id = match input {
            Input::GlobalId => self.group[axis] * launch.group_size[axis] + self.local_id[axis],
            Input::LocalId => self.local_id[axis],
            Input::LocalIndex => self.number,
            Input::GroupId => self.group[axis],
            Input::GroupCount => launch.groups[axis],
            Input::GroupSize => launch.group_size[axis],
            Input::SubGroupId => self.number / launch.sub_group_size,
            Input::SubGroupLocalId => self.number % launch.sub_group_size,
            _ => {
                let given = launch.inputs.get(&(input, index)).copied();
                return given
                    .ok_or_else(|| Fault::Unsupported(Op::Input(input, index).to_string()));
            }
        };
        Ok(id.into())
    }

    fn step(
        &mut self,
        func: &Function,
        value: Value,
        memory: &mut Memory,
    ) -> Result<Option<Pause>> {
        let inst = &func[value];
        let args = self.get(&inst.args, memory)?;
        let place = |access: Access| Place {
            access,
            address: args[0] as u64,
            bytes: access.narrow.unwrap_or(func.accessed_type(value)).bytes(),
        };
        let bits = match inst.op {
            Op::Load(access) => memory.load(&mut self.private, place(access))?,
            Op::Store(access) => {
                memory.store(&mut self.private, place(access), args[1])?;
                return Ok(None);
            }
            Op::Atomic(op, space) => {
                self.atomic(func, value, op, space, &args, memory)?;
                return Ok(Some(Pause::Ready));
            }
            Op::Fence => return Ok(None),
            Op::Barrier if args[0] != Scope::Subgroup as u128 => return Ok(Some(Pause::Barrier)),
            Op::Barrier | Op::Group(_) => {
                self.operands = args;
                return Ok(Some(Pause::SubGroup(value)));
            }
            Op::Call(callee) => {
                let callee = self.launch.functions[callee.index()];
                self.push_frame(callee);
                self.enter(Function::ENTRY, &args)?;
                return Ok(None);
            }
            Op::Extract(index) if func[inst.args[0]].ty.is_vector() => {
                arithmetic::lane(args[0], inst.ty, index).into()
            }
            Op::Extract(index) => self.frame().results[&inst.args[0]][index as usize],
            Op::Compose => arithmetic::compose(args.iter().map(|&arg| arg as u64), inst.ty.lane()),
            op if op.pure().is_some() => {
                let result = arithmetic::pure(op, inst.ty, func[inst.args[0]].ty, &args);
                result.unwrap_or_else(|| garbage(inst.ty) & !u128::from(inst.zeros))
            }
            op => return Err(Fault::Unsupported(op.to_string())),
        };
        self.set(value, bits)?;
        Ok(None)
    }

    fn atomic(
        &mut self,
        func: &Function,
        value: Value,
        op: Atomic,
        space: Space,
        args: &[u128],
        memory: &mut Memory,
    ) -> Result<()> {
        let ty = func.accessed_type(value);
        let place = Place {
            access: Access::new(space, ty.bytes()),
            address: args[0] as u64,
            bytes: ty.bytes(),
        };
        memory.run_peer()?;
        let old = memory.load(&mut self.private, place)?;
        if let Some(new) = arithmetic::atomic(op, ty, old as u64, &args[3..]) {
            memory.store(&mut self.private, place, new.into())?;
        }
        if op == Atomic::Store {
            return Ok(());
        }
        self.set(value, old)
    }

    fn enter(&mut self, block: Block, args: &[u128]) -> Result<()> {
        self.blocks_entered += 1;
        if self.blocks_entered > MOST_BLOCKS {
            return Err(Fault::Endless);
        }
        let frame = self.frame();
        frame.block = block;
        frame.next = 0;
        for (&param, &bits) in self.func()[block].params.iter().zip(args) {
            self.set(param, bits)?;
        }
        Ok(())
    }

    fn leave_block(&mut self, memory: &Memory) -> Result<Option<Pause>> {
        let terminator = &self.func()[self.frame().block].terminator;
        let args = self.get(&terminator.args, memory)?;
        match terminator.kind {
            TerminatorKind::Unreachable => return Err(Fault::Unreachable),
            TerminatorKind::Return if self.frames.len() == 1 => return Ok(Some(Pause::Finished)),
            TerminatorKind::Return => {
                let stack_bytes = self.frame().stack_bytes;
                self.private.stack.truncate(stack_bytes);
                self.frames.pop();
                let caller = self.frame();
                let call = caller.func[caller.block].insts[caller.next - 1];
                caller.results.insert(call, args);
            }
            _ => {
                let selector = args.first().map_or(0, |&bits| bits as u64);
                let edge = &terminator.edges[terminator.taken(selector)];
                let args = self.get(&edge.args, memory)?;
                self.enter(edge.to, &args)?;
            }
        }
        Ok(None)
    }
}

fn check_zeros(func: &Function, value: Value, bits: u128) -> Result<()> {
    let inst = &func[value];
    if bits as u64 & inst.zeros == 0 {
        return Ok(());
    }
    Err(Fault::KnownBits {
        op: inst.op.to_string(),
        bits: bits as u64,
        zeros: inst.zeros,
    })
}
