//! The values of numbers, character constants and strings.

use crate::diagnostics::{Context, Result};
use crate::lexer::Token;
use crate::types::Scalar;
use crate::warning::Warning;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Half, Single};

/// A scalar constant: an integer extended to 64 bits, or the bits of a floating-point number.
#[derive(Clone, Copy)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u64,
}

/// `unsuffixed` is the type of a floating constant that has no suffix.
pub fn number(cx: &mut Context, token: Token, unsuffixed: Scalar) -> Result<Number> {
    let text = cx.symbols.bytes(token.sym);
    let (radix, digits) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let length = digits
        .iter()
        .take_while(|&&digit| (digit as char).is_digit(radix.max(10)))
        .count();
    let parsed = match (radix, digits.get(length)) {
        (8 | 10, Some(b'.' | b'e' | b'E')) | (16, Some(b'.' | b'p' | b'P')) => {
            floating(&String::from_utf8_lossy(text), radix == 16, unsuffixed)
        }
        _ => integer(&digits[..length], radix, &digits[length..]),
    };
    parsed.map_err(|reason| cx.error(token.loc, format!("{reason}: '{}'", cx.name(token.sym))))
}

type Parsed = std::result::Result<Number, &'static str>;

fn integer(digits: &[u8], radix: u32, suffix: &[u8]) -> Parsed {
    let (unsigned, length) = match suffix {
        [b'u' | b'U', length @ ..] | [length @ .., b'u' | b'U'] => (true, length),
        _ => (false, suffix),
    };
    if digits.is_empty() || !matches!(length, b"" | b"l" | b"L" | b"ll" | b"LL") {
        return Err("invalid suffix on integer constant");
    }
    let mut bits = 0u64;
    for &digit in digits {
        let digit = (digit as char)
            .to_digit(radix)
            .ok_or("invalid digit in integer constant")?;
        bits = (bits
            .checked_mul(radix.into())
            .and_then(|high| high.checked_add(digit.into())))
        .ok_or("integer constant is too large for any integer type")?;
    }
    let short = length.is_empty();
    let scalar = match bits {
        ..=0x7FFF_FFFF if short && !unsigned => Scalar::Int,
        ..=0xFFFF_FFFF if short && (unsigned || radix != 10) => Scalar::UInt,
        ..=0x7FFF_FFFF_FFFF_FFFF if !unsigned => Scalar::Long,
        _ => Scalar::ULong,
    };
    Ok(Number { scalar, bits })
}

fn floating(text: &str, hexadecimal: bool, unsuffixed: Scalar) -> Parsed {
    const INVALID: &str = "invalid floating constant";
    if hexadecimal && !text.contains(['p', 'P']) {
        return Err("hexadecimal floating constant has no exponent");
    }
    let (digits, scalar) = match text.as_bytes().last() {
        _ if text.ends_with("f16") || text.ends_with("F16") => {
            (&text[..text.len() - 3], Scalar::Half)
        }
        Some(b'f' | b'F') => (&text[..text.len() - 1], Scalar::Float),
        Some(b'h' | b'H') => (&text[..text.len() - 1], Scalar::Half),
        Some(b'l' | b'L') => (&text[..text.len() - 1], unsuffixed),
        _ => (text, unsuffixed),
    };
    fn exact<F: Float>(digits: &str) -> Option<u64> {
        digits.parse::<F>().ok().map(|value| value.to_bits() as u64)
    }
    let bits = match (scalar, hexadecimal) {
        (Scalar::Float, false) => digits
            .parse::<f32>()
            .ok()
            .map(|value| value.to_bits().into()),
        (Scalar::Double, false) => digits.parse::<f64>().ok().map(f64::to_bits),
        (Scalar::Half, false) => digits
            .parse::<f64>()
            .ok()
            .and_then(|_| exact::<Half>(digits)),
        (Scalar::Half, true) => exact::<Half>(digits),
        (Scalar::Float, true) => exact::<Single>(digits),
        _ => exact::<Double>(digits),
    };
    Ok(Number {
        scalar,
        bits: bits.ok_or(INVALID)?,
    })
}

pub fn character(cx: &mut Context, token: Token) -> Result<i32> {
    let wide = cx.symbols.bytes(token.sym)[0] == b'L';
    match string(cx, token)?[..] {
        [] => Err(cx.error(token.loc, "empty character constant")),
        ref bytes if wide => Ok(String::from_utf8_lossy(bytes)
            .chars()
            .next()
            .map_or(0, |c| c as i32)),
        [byte] => Ok((byte as i8).into()),
        ref bytes => {
            cx.warning(
                Warning::Multichar,
                token.loc,
                "multi-character character constant",
            );
            Ok(bytes
                .iter()
                .fold(0, |value, &byte| value << 8 | i32::from(byte)))
        }
    }
}

/// The bytes between the quotes, with escapes replaced.
pub fn string(cx: &mut Context, token: Token) -> Result<Vec<u8>> {
    let text = cx.symbols.bytes(token.sym).to_vec();
    let mut rest = &text[1 + usize::from(text[0] == b'L')..text.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        let (b'\\', Some(&escape)) = (byte, rest.first()) else {
            bytes.push(byte);
            continue;
        };
        if let b'0'..=b'7' | b'x' | b'u' | b'U' = escape {
            let value = numeric_escape(&mut rest);
            let valid = match escape {
                b'u' | b'U' => value
                    .and_then(char::from_u32)
                    .map(|c| bytes.extend(c.to_string().bytes())),
                _ => value
                    .and_then(|value| u8::try_from(value).ok())
                    .map(|byte| bytes.push(byte)),
            };
            valid.ok_or_else(|| {
                cx.error(token.loc, "escape sequence is incomplete or out of range")
            })?;
            continue;
        }
        rest = &rest[1..];
        match b"abefnrtv\\'\"?".iter().position(|&known| known == escape) {
            Some(at) => bytes.push(b"\x07\x08\x1B\x0C\n\r\t\x0B\\'\"?"[at]),
            None => {
                cx.warning(
                    Warning::UnknownEscape,
                    token.loc,
                    format!("unknown escape sequence '\\{}'", escape as char),
                );
                bytes.push(escape);
            }
        }
    }
    Ok(bytes)
}

fn numeric_escape(rest: &mut &[u8]) -> Option<u32> {
    let (radix, skip, least, most) = match rest[0] {
        b'x' => (16, 1, 1, usize::MAX),
        b'u' => (16, 1, 4, 4),
        b'U' => (16, 1, 8, 8),
        _ => (8, 0, 1, 3),
    };
    let length = rest[skip..]
        .iter()
        .take(most)
        .take_while(|&&digit| (digit as char).is_digit(radix))
        .count();
    let digits = &rest.split_off(..skip + length)?[skip..];
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix)
        .ok()
        .filter(|_| length >= least)
}
