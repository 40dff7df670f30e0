//! Each operation that `lower_bit_size` or `lower_int64` replaces gives the same bits afterwards, and none is left.

use crate::{interpreter, run_pass};
use tuff_ir::analysis::Cfg;
use tuff_ir::text::parse;
use tuff_ir::{Op, Type, evaluate};

/// Numbers around every power of two that matters, and ties of the rounding to float.
fn integers() -> Vec<u64> {
    let powers = [0, 3, 7, 8, 15, 16, 24, 31, 32, 33, 56, 63].map(|power| 1u64 << power);
    let near = powers
        .into_iter()
        .flat_map(|power| [power - 1, power, power.wrapping_neg()]);
    near.chain([
        0x9e37_79b9_7f4a_7c15,
        0x0100_0001_0000_0000,
        0x0100_0001_0000_0001,
        0x0100_0003 << 20,
    ])
    .collect()
}

fn check(op: &str, from: Type, to: Type, cases: impl Iterator<Item = Vec<u64>>) {
    let mut cases = cases.peekable();
    let names = &["x", "y"][..cases.peek().unwrap().len()];
    let params: Vec<_> = names
        .iter()
        .map(|name| format!("{name}:{}", from.name()))
        .collect();
    let (stored, widening) = if to == Type::Bool {
        ("s", "s:i8 = zext r")
    } else {
        ("r", "")
    };
    let text = format!(
        "function f0 test\nb0 ({})\nr:{} = {op} {}\n{widening}\nstore.global.8 buffer.0:i64 {stored}\nreturn",
        params.join(" "),
        to.name(),
        names.join(" ")
    );
    let mut module = parse(&text).unwrap();
    for pass in [
        "lower_division",
        "lower_bit_size",
        "lower_int64",
        "simplify",
    ]
    .iter()
    {
        run_pass(&mut module, pass);
    }
    let func = module.functions.last().unwrap().1;
    for inst in func.insts_of(&Cfg::order(func)).map(|value| &func[value]) {
        assert!(
            !matches!(inst.ty, Type::I8 | Type::I16)
                && (inst.ty != Type::I64 || inst.op == Op::Pack),
            "{func}"
        );
    }
    for args in cases.map(|args| args.iter().map(|arg| arg & from.mask()).collect::<Vec<_>>()) {
        // The others divide by zero or are out of range.
        if let Some(expected) = evaluate(Op::pure_from_name(op).unwrap(), to, from, &args) {
            let bytes = interpreter::meaning(&module, &args);
            let got = u64::from_le_bytes(bytes[..8].try_into().unwrap()) & to.mask();
            assert_eq!(got, expected, "{op} of {args:x?} in\n{func}");
        }
    }
}

const WIDTHS: [Type; 3] = [Type::I8, Type::I16, Type::I64];

#[test]
fn arithmetic_and_comparisons() {
    let numbers = integers();
    let pairs = |seconds: Vec<u64>| {
        numbers
            .iter()
            .flat_map(move |&x| seconds.clone().into_iter().map(move |y| vec![x, y]))
    };
    for ty in WIDTHS {
        for op in "iadd isub imul udiv sdiv urem srem and or xor smin smax umin umax".split(' ') {
            check(op, ty, ty, pairs(integers()));
        }
        for op in "eq ne ult ule slt sle".split(' ') {
            check(op, ty, Type::Bool, pairs(integers()));
        }
        for op in ["shl", "lshr", "ashr"] {
            check(op, ty, ty, pairs((0..ty.bits().into()).collect()));
        }
    }
}

#[test]
fn conversions() {
    let numbers = || integers().into_iter().map(|x| vec![x]);
    for ty in WIDTHS {
        for float in [Type::F16, Type::F32] {
            for (there, back) in [("stof", "ftos"), ("utof", "ftou")] {
                check(there, ty, float, numbers());
                let floats =
                    numbers().map(|x| vec![evaluate(Op::SToF, float, Type::I64, &x).unwrap()]);
                check(back, float, ty, floats.flat_map(|x| [vec![x[0] + 1], x]));
            }
        }
        for wider in [Type::I16, Type::I32, Type::I64]
            .into_iter()
            .filter(|&wider| wider > ty)
        {
            check("zext", ty, wider, numbers());
            check("sext", ty, wider, numbers());
            check("trunc", wider, ty, numbers());
        }
    }
    check("bitcast", Type::I16, Type::F16, numbers());
    check("bitcast", Type::F16, Type::I16, numbers());
}
