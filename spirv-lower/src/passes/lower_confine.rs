//! Keeps every access inside the kernel's own objects, whatever the kernel does. See [`Bounds::Confined`].
//!
//! An index into an array is clamped. An access to global memory is made only if it lies in a buffer that
//! its pointer can come from; otherwise a load gives 0. This runs after the vectoriser, so a wide access
//! takes one test. It may therefore reach the padding that fills a buffer's last 16 bytes.
//!
//! [`Bounds::Confined`]: tuff_abi::Bounds::Confined

use super::roots::{self, Candidates, Root};
use crate::addresses::reach;
use crate::error::Result;
use crate::shader_ir::{Array, ShaderIr, Storage};
use crate::unit::Unit;
use tuff_abi::{ArgKind, Buffer, Shader, Source, constant_id};
use tuff_ir::analysis::Cfg;
use tuff_ir::{
    Builder, Function, Input, Op, Rewrite, Space, Terminator, TerminatorKind, Type, Value, Values,
    rewrite,
};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let all = roots::all(unit, ir);
    for func in &mut ir.functions {
        forget_promises(func);
        let candidates = roots::of_accesses(unit, &ir.shader, func, &all);
        rewrite(func, |b, value| {
            if let Some(Space::Array(number)) = b[value].op.space() {
                let last = last_index(b, ir.arrays[number as usize]);
                let index = b[value].args[0];
                if b[value].op.moves_matrix() {
                    let inside = ends_by(b, value, last);
                    return only_if(b, inside, value);
                }
                b[value].args[0] = b.binary(Op::UMin, index, last);
            }
            match candidates.get(&value) {
                Some(candidates) => guard(unit, &ir.shader, b, value, candidates),
                None => Rewrite::Keep,
            }
        });
    }
    Ok(())
}

/// A kernel may break what its source promises, so no test may be folded away on that ground: that signed
/// arithmetic does not overflow, and that `unreachable` is not reached.
fn forget_promises(func: &mut Function) {
    for inst in func.insts.values_mut().filter(|inst| !inst.op.is_leaf()) {
        inst.zeros = !inst.ty.mask();
        inst.relaxed &= inst.ty.is_float();
    }
    for block in Cfg::order(func) {
        if func[block].terminator.kind == TerminatorKind::Unreachable {
            let results = func.results.clone().into_iter();
            let zeros: Values = results.map(|ty| func.constant(ty, 0)).collect();
            func[block].terminator = Terminator::ret(&zeros);
        }
    }
}

fn last_index(b: &mut Builder, array: Array) -> Value {
    let length = match array.storage {
        Storage::Private(length) | Storage::Function(length) => {
            b.constant(Type::I32, length.into())
        }
        // Bound buffers become arrays only later.
        _ => {
            let units = Op::Input(Input::Specialized, constant_id::LOCAL_UNITS);
            let units = b.leaf(units, Type::I32);
            b.binary_imm(Op::IMul, units, (16 / array.ty.bytes()).into())
        }
    };
    b.binary_imm(Op::ISub, length, 1)
}

fn guard(
    unit: &mut Unit,
    shader: &Shader,
    b: &mut Builder,
    value: Value,
    candidates: &Candidates,
) -> Rewrite {
    let mut inside = b.constant(Type::Bool, 0);
    for &root in &candidates.roots {
        match size_of(unit, shader, b, root.buffer) {
            Some(size) => {
                let here = lies_in(b, value, root, size);
                inside = b.binary(Op::Or, inside, here);
            }
            // Only Tuff's own code has the address of such a buffer, and checks the room in it.
            None if !candidates.opaque => return Rewrite::Keep,
            None => {}
        }
    }
    only_if(b, inside, value)
}

/// Whether a matrix in an array of words ends at the index `last` or sooner.
fn ends_by(b: &mut Builder, access: Value, last: Value) -> Value {
    let bytes = reach(b, access);
    let further = b.binary_imm(Op::ISub, bytes, 1);
    let further = b.binary_imm(Op::LShr, further, 2);
    let [first, last] =
        [b[access].args[0], last].map(|index| b.emit(Op::ZExt, Type::I64, &[index]));
    let end = b.binary(Op::IAdd, first, further);
    b.binary(Op::ULe, end, last)
}

fn only_if(b: &mut Builder, inside: Value, value: Value) -> Rewrite {
    let op = b[value].op;
    let ty = b[value].ty;
    let zero = |b: &mut Builder| Values::from_iter((ty != Type::Void).then(|| b.constant(ty, 0)));
    Rewrite::with(&b.branch(inside, |b| b.perform(value, op), zero))
}

/// The bytes of a buffer that the kernel's own pointers can be in.
fn size_of(unit: &mut Unit, shader: &Shader, b: &mut Builder, buffer: Buffer) -> Option<Value> {
    let bytes = match buffer {
        Buffer::Arg(arg) => {
            let is_pipe = matches!(
                unit.setting.kernel.args[arg as usize].kind,
                ArgKind::Pipe(_)
            );
            return (!is_pipe).then(|| unit.field(b, Source::Size(arg), 0));
        }
        Buffer::Constants => shader.constants.bytes.len() as u64,
        Buffer::Variables => unit.setting.program.variable_bytes(),
        _ => return None,
    };
    Some(b.constant(Type::I64, bytes))
}

/// Whether the access begins in the buffer, and ends in its padding at the latest, however it is aligned.
fn lies_in(b: &mut Builder, access: Value, root: Root, size: Value) -> Value {
    let bytes = reach(b, access);
    let mut further = b.binary_imm(Op::ISub, bytes, 1);
    let rounded_up = b.binary_imm(Op::IAdd, size, 15);
    let padded = b.binary_imm(Op::And, rounded_up, !15);
    if b[access].op.moves_matrix() {
        // Only a matrix can be longer than a buffer that is not empty.
        further = b.binary(Op::UMin, further, padded);
    }
    // For an empty buffer this wraps, and the size wins.
    let past_last_start = b.binary(Op::ISub, padded, further);
    let limit = b.binary(Op::UMin, size, past_last_start);
    let start = b.leaf(root.leaf, Type::I64);
    let offset = b.binary(Op::ISub, b[access].args[0], start);
    b.binary(Op::ULt, offset, limit)
}
