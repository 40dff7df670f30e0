//! The floating-point conversions, as C defines them.

use super::spec::Spec;

/// A half, float or double from its bits.
pub(super) fn widen(bits: u64, bytes: u8) -> f64 {
    match bytes {
        2 => half::f16::from_bits(bits as u16).to_f64(),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub(super) fn convert(text: &mut Vec<u8>, spec: &Spec, value: f64) {
    let mut prefix = spec
        .sign(value.is_sign_negative() && !value.is_nan())
        .to_owned();
    let magnitude = value.abs();
    let precision = spec.precision.unwrap_or(6);
    let (mut digits, exponent) = match spec.conversion.to_ascii_lowercase() {
        _ if value.is_nan() => ("nan".into(), String::new()),
        _ if value.is_infinite() => ("inf".into(), String::new()),
        b'f' => (format!("{magnitude:.precision$}"), String::new()),
        b'e' => {
            let (digits, power) = scientific(magnitude, precision);
            (digits, format!("e{power:+03}"))
        }
        b'g' => shortest(magnitude, precision.max(1), spec.alternate),
        _ => {
            prefix += "0x";
            hexadecimal(magnitude, spec.precision)
        }
    };
    if spec.alternate && value.is_finite() && !digits.contains('.') {
        digits.push('.');
    }
    let mut body = digits + &exponent;
    if spec.conversion.is_ascii_uppercase() {
        prefix.make_ascii_uppercase();
        body.make_ascii_uppercase();
    }
    spec.pad(text, &prefix, body.as_bytes(), value.is_finite());
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), power.parse().unwrap_or(0))
}

fn shortest(magnitude: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (digits, power) = scientific(magnitude, significant - 1);
    let (mut digits, exponent) = match usize::try_from(significant as i32 - 1 - power) {
        Ok(decimals) if power >= -4 => (format!("{magnitude:.decimals$}"), String::new()),
        _ => (digits, format!("e{power:+03}")),
    };
    if !keep_zeros && digits.contains('.') {
        digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
    }
    (digits, exponent)
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    let biased = magnitude.to_bits() >> 52;
    let fraction = magnitude.to_bits() & ((1 << 52) - 1);
    let power = if magnitude == 0.0 {
        0
    } else {
        biased.max(1) as i32 - 1023
    };
    let mut significand = fraction | u64::from(biased != 0) << 52;
    if let Some(dropped) = precision
        .filter(|&digits| digits < 13)
        .map(|digits| 52 - 4 * digits)
    {
        let to_even = (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
        significand = (significand + to_even) >> dropped << dropped;
    }
    let all = format!("{significand:014x}");
    let whole = &all[..1];
    let fraction = all[1..].trim_end_matches('0');
    let width = precision.unwrap_or(fraction.len());
    let digits = if width == 0 {
        whole.into()
    } else {
        format!("{whole}.{fraction:0<width$}")
    };
    (digits, format!("p{power:+}"))
}
