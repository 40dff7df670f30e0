//! Runs one function. What it leaves in global memory is its meaning.

use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use tuff_ir::{Function, Input, Op, Space, TerminatorKind, Value, evaluate};

pub const BUFFER: u64 = 1 << 40;

struct Machine<'a> {
    func: &'a Function,
    values: SecondaryMap<Value, [u64; 4]>,
    memory: BTreeMap<(bool, u64), u8>,
}

pub fn run(func: &Function, args: &[u64]) -> Vec<(u64, u8)> {
    let mut machine = Machine {
        func,
        values: SecondaryMap::new(),
        memory: BTreeMap::new(),
    };
    let (mut block, mut args) = (Function::ENTRY, args.to_vec());
    loop {
        func[block]
            .params
            .iter()
            .zip(args)
            .for_each(|(&param, arg)| machine.values[param][0] = arg);
        func[block]
            .insts
            .iter()
            .for_each(|&value| machine.step(value));
        let exit = &func[block].terminator;
        if exit.kind == TerminatorKind::Return {
            return machine
                .memory
                .iter()
                .filter(|byte| byte.0.0)
                .map(|(at, &byte)| (at.1, byte))
                .collect();
        }
        let edge = &exit.edges[exit.taken(exit.args.first().map_or(0, |&arg| machine.get(arg)))];
        (block, args) = (
            edge.to,
            edge.args.iter().map(|&arg| machine.get(arg)).collect(),
        );
    }
}

impl Machine<'_> {
    fn get(&self, value: Value) -> u64 {
        match self.func[value].op {
            Op::Const(bits) => bits,
            Op::Undef => 0xdead_dead_dead_dead & self.func[value].ty.mask(),
            Op::Slot(slot) => u64::from(slot.as_u32() + 1) << 20,
            Op::Input(Input::Buffer, _) => BUFFER,
            _ => self.values[value][0],
        }
    }

    fn step(&mut self, value: Value) {
        let inst = &self.func[value];
        let args: Vec<u64> = inst.args.iter().map(|&arg| self.get(arg)).collect();
        let global = inst.op.space() == Some(Space::Global);
        match inst.op {
            Op::Load(access) => {
                assert_eq!(args[0] % u64::from(access.align), 0);
                let size = u64::from(access.narrow.unwrap_or(inst.ty).bytes());
                for lane in 0..access.lanes {
                    let addresses = (0..size)
                        .rev()
                        .map(|byte| args[0] + u64::from(lane) * size + byte);
                    let bytes = addresses
                        .map(|at| self.memory.get(&(global, at)).copied().unwrap_or(at as u8));
                    self.values[value][usize::from(lane)] =
                        bytes.fold(0, |bits, byte| bits << 8 | u64::from(byte));
                }
            }
            Op::Store(access) => {
                assert_eq!(args[0] % u64::from(access.align), 0);
                let size = access.narrow.unwrap_or(self.func[inst.args[1]].ty).bytes() as usize;
                let bytes = args[1..]
                    .iter()
                    .flat_map(|lane| lane.to_le_bytes().into_iter().take(size));
                self.memory
                    .extend((args[0]..).map(|at| (global, at)).zip(bytes));
            }
            Op::Extract(lane) => self.values[value][0] = self.values[inst.args[0]][lane as usize],
            op => {
                self.values[value][0] =
                    evaluate(op, inst.ty, self.func[inst.args[0]].ty, &args).unwrap()
            }
        }
    }
}
