//! `lower_division` gives exact quotients and remainders, above all next to the divisor's multiples.

use crate::{interpreter, run_pass};
use tuff_ir::text::parse;
use tuff_ir::{Module, Op};

/// Stores `x / y` and `x % y`, first unsigned and then signed. `y` is the second parameter or a constant.
fn lowered(y: &str) -> Module {
    let mut text = String::from("function f0 test\nb0 (x:i64 y:i64)\n");
    for (index, op) in ["udiv", "urem", "sdiv", "srem"].into_iter().enumerate() {
        let offset = 8 * index;
        text += &format!(
            "r:i64 = {op} x {y}\n p:i64 = ptradd buffer.0:i64 {offset}:i64\n store.global.8 p r\n"
        );
    }
    let mut module = parse(&(text + "return")).unwrap();
    run_pass(&mut module, "lower_division");
    let func = module.functions.last().unwrap().1;
    for inst in func.reachable_insts().into_iter().map(|value| &func[value]) {
        let divides = matches!(inst.op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem);
        assert!(!divides || inst.ty.bits() == 32, "{func}");
    }
    module
}

fn check(module: &Module, x: u64, y: u64) {
    let [signed_x, signed_y] = [x as i64, y as i64];
    let signed = [
        signed_x.wrapping_div(signed_y),
        signed_x.wrapping_rem(signed_y),
    ];
    let expected = [x / y, x % y, signed[0] as u64, signed[1] as u64];
    let expected = expected.map(u64::to_le_bytes).concat();
    assert_eq!(
        interpreter::meaning(module, &[x, y])[..32],
        expected,
        "{x} and {y}"
    );
}

#[test]
fn divisors_of_every_size() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut any = move || random.u64(..) >> random.u32(..64);
    let variable = lowered("y");
    for round in 0..600 {
        let y = match round % 4 {
            0 => (1u64 << (round / 4 % 64))
                .wrapping_add(any() % 3)
                .wrapping_sub(1),
            1 => any().wrapping_neg(),
            _ => any(),
        };
        let y = y.max(1);
        let constant = lowered(&format!("{y:#x}:i64"));
        for near in [u64::MAX, i64::MAX as u64, any(), any()] {
            let multiple = near - near % y;
            for x in [near, multiple, multiple.wrapping_sub(1)] {
                check(&variable, x, y);
                check(&constant, x, y);
            }
        }
    }
}

#[test]
fn signed_words_by_constants() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut any = move || random.i32(..) >> random.u32(..32);
    let divisors: Vec<i32> = (0..200).map(|_| any()).collect();
    for y in divisors
        .into_iter()
        .chain([i32::MIN, i32::MAX, -1, 2, 7])
        .filter(|&y| y != 0)
    {
        let text = format!(
            "function f0 test\nb0 (wide:i64)\n x:i32 = trunc wide\n q:i32 = sdiv x {y:#x}:i32\n r:i32 = srem x {y:#x}:i32
             both:i64 = pack q r\n store.global.8 buffer.0:i64 both\n return"
        );
        let mut module = parse(&text).unwrap();
        run_pass(&mut module, "lower_division");
        for near in [i32::MIN, i32::MAX, any(), any()] {
            let multiple = near - near.wrapping_rem(y);
            for x in [
                near,
                multiple,
                multiple.wrapping_sub(1),
                multiple.wrapping_add(1),
            ] {
                let expected = [x.wrapping_div(y), x.wrapping_rem(y)]
                    .map(i32::to_le_bytes)
                    .concat();
                assert_eq!(
                    interpreter::meaning(&module, &[x as u64])[..8],
                    expected,
                    "{x} and {y}"
                );
            }
        }
    }
}
