//! Turns the records of a launch's `printf` calls into text.

mod float;
mod spec;

use crate::object::program::code::Code;
use spec::Spec;
use std::io::Write;
use std::sync::Arc;
use tuff_abi::printf::{Arg, Call};

/// The application's own function that takes a launch's text, in place of standard output.
pub(crate) type Printer = Arc<dyn Fn(Vec<u8>) + Send + Sync>;

/// What one launch has left in its buffer.
pub(crate) struct Output {
    pub records: Vec<u64>,
    /// Some of the kernel's own records did not fit.
    pub lost: bool,
    pub reports: Vec<u64>,
}

/// Writes a launch's output to `printer` or else to standard output, and its reports to standard error.
pub(crate) fn print(code: &Code, output: &Output, printer: Option<&Printer>) {
    let variables = code.variables.as_ref().map(|variables| &variables.data);
    let data = variables.or(code.constants.as_ref());
    let strings = Strings {
        base: data.map_or(0, |data| data.buffer.pointer()),
        bytes: data.map_or(&[], |data| &data.bytes),
    };
    let calls = &code.shader.printf;
    let kernel = &code.name;

    let mut notes = Vec::new();
    for (call, record) in records(&output.reports, calls) {
        let site = record
            .get(2)
            .and_then(|&site| strings.at(site))
            .unwrap_or_default();
        if code
            .reported_sites
            .lock()
            .insert((kernel.clone(), site.to_vec()))
        {
            notes.extend(format!("tuff: kernel {kernel}, ").bytes());
            render(&mut notes, call, record, strings);
        }
    }

    let mut text = Vec::new();
    for (call, record) in records(&output.records, calls) {
        render(&mut text, call, record, strings);
    }
    if let Err(error) = deliver(text, printer) {
        notes.extend(format!("tuff: kernel {kernel}: printf output is lost: {error}\n").bytes());
    } else if output.lost {
        notes.extend(
            format!(
                "tuff: kernel {kernel}: printf output is lost: the launch has filled its buffer\n"
            )
            .bytes(),
        );
    }
    tuff_vk_backend::os::write_diagnostics(&notes);
}

fn deliver(text: Vec<u8>, printer: Option<&Printer>) -> std::io::Result<()> {
    let Some(printer) = printer else {
        let mut out = std::io::stdout().lock();
        return out.write_all(&text).and_then(|()| out.flush());
    };
    if !text.is_empty() {
        printer(text);
    }
    Ok(())
}

/// The kernel's constant data, and its address on the device.
#[derive(Clone, Copy)]
struct Strings<'a> {
    base: u64,
    bytes: &'a [u8],
}

impl<'a> Strings<'a> {
    fn at(self, address: u64) -> Option<&'a [u8]> {
        let start = usize::try_from(address.checked_sub(self.base)?).ok()?;
        self.bytes.get(start..)?.split(|&byte| byte == 0).next()
    }
}

/// Each whole record of a log, with its call.
fn records<'a>(
    mut log: &'a [u64],
    calls: &'a [Call],
) -> impl Iterator<Item = (&'a Call, &'a [u64])> {
    std::iter::from_fn(move || {
        let call = calls.get(usize::try_from(*log.first()?).ok()?)?;
        Some((call, log.split_off(..call.record_bytes() as usize / 8)?))
    })
}

fn render(text: &mut Vec<u8>, call: &Call, record: &[u64], strings: Strings) {
    let pattern = strings.at(record[1]).unwrap_or_default();
    format(text, pattern, &call.args, &record[2..], strings);
}

/// A conversion that is malformed or has no argument is printed as it stands.
fn format(
    text: &mut Vec<u8>,
    mut format: &[u8],
    args: &[Arg],
    mut lanes: &[u64],
    strings: Strings,
) {
    let mut args = args.iter().map(|&arg| {
        let (own, rest) = lanes.split_at(arg.lanes.into());
        lanes = rest;
        (arg, own)
    });
    while let Some((&byte, rest)) = format.split_first() {
        format = rest;
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        match Spec::parse(format, &mut || {
            args.next()
                .and_then(|(_, lanes)| Some(*lanes.first()? as i32))
        }) {
            Some((spec, rest)) if spec.conversion == b'%' => {
                text.push(b'%');
                format = rest;
            }
            Some((spec, rest)) => match args.next() {
                Some((arg, lanes)) => {
                    for (index, &lane) in lanes.iter().enumerate() {
                        text.extend((index != 0).then_some(b','));
                        convert(text, &spec, arg, lane, strings);
                    }
                    format = rest;
                }
                None => text.push(b'%'),
            },
            None => text.push(b'%'),
        }
    }
}

fn convert(text: &mut Vec<u8>, spec: &Spec, arg: Arg, lane: u64, strings: Strings) {
    match spec.conversion {
        b'c' => spec.pad(text, "", &[lane as u8], false),
        b's' => {
            let string = strings.at(lane).unwrap_or(b"(null)");
            spec.pad(
                text,
                "",
                &string[..string.len().min(spec.precision.unwrap_or(usize::MAX))],
                false,
            );
        }
        b'p' => spec.pad(text, "0x", format!("{lane:016x}").as_bytes(), false),
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => integer(text, spec, arg, lane),
        _ => float::convert(text, spec, float::widen(lane, arg.bytes)),
    }
}

fn integer(text: &mut Vec<u8>, spec: &Spec, arg: Arg, lane: u64) {
    let bytes = spec
        .length
        .unwrap_or(if arg.lanes > 1 { 8 } else { 4 })
        .min(arg.bytes);
    let unused = 64 - 8 * u32::from(bytes);
    let signed = (lane << unused) as i64 >> unused;
    let unsigned = lane << unused >> unused;
    let marked = spec.alternate && unsigned != 0;
    let (prefix, digits) = match spec.conversion {
        b'o' => ("", format!("{unsigned:o}")),
        b'u' => ("", unsigned.to_string()),
        b'x' => (if marked { "0x" } else { "" }, format!("{unsigned:x}")),
        b'X' => (if marked { "0X" } else { "" }, format!("{unsigned:X}")),
        _ => (spec.sign(signed < 0), signed.unsigned_abs().to_string()),
    };
    let digits = digits.trim_start_matches('0');
    let octal_mark = usize::from(spec.conversion == b'o' && spec.alternate);
    let zeros = spec
        .precision
        .unwrap_or(1)
        .saturating_sub(digits.len())
        .max(octal_mark);
    spec.pad(
        text,
        prefix,
        ("0".repeat(zeros) + digits).as_bytes(),
        spec.precision.is_none(),
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use tuff_abi::printf::END;

    fn printed(pattern: &str, arg: Arg, lanes: &[u64]) -> String {
        let bytes = format!("{pattern}\0text\0").into_bytes();
        let log = [&[0, 1000], lanes, &[END]].concat();
        let calls = [Call {
            args: vec![arg],
            diagnostic: false,
        }];
        let strings = Strings {
            base: 1000,
            bytes: &bytes,
        };
        let mut text = Vec::new();
        for (call, record) in records(&log, &calls) {
            render(&mut text, call, record, strings);
        }
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn integers() {
        let cases = [
            ("%d", -5, "-5"),
            ("%+05d", 42, "+0042"),
            ("%-6.3i|", 7, "007   |"),
            ("%.0d", 0, ""),
            ("%#o %%", 8, "010 %"),
            ("%#06x", 255, "0x00ff"),
            ("%hhd", 200, "-56"),
            ("%u", -1, "4294967295"),
            ("%3c", 65, "  A"),
            ("%y %d %d", 1, "%y 1 %d"),
        ];
        for (pattern, value, expected) in cases {
            let arg = Arg {
                float: false,
                bytes: 4,
                lanes: 1,
            };
            assert_eq!(printed(pattern, arg, &[u64::from(value as u32)]), expected);
        }
    }

    #[test]
    fn floats() {
        let cases = [
            ("%f", 1.5, "1.500000"),
            ("%08.2f", -2.345678, "-0002.35"),
            ("%.0f", 2.5, "2"),
            ("%#.0f", 3.0, "3."),
            ("%e", 12345.678, "1.234568e+04"),
            ("%G", 1e-10, "1E-10"),
            ("%g", 100000.0, "100000"),
            ("%g", 999999.9, "1e+06"),
            ("%#g", 0.5, "0.500000"),
            ("%g", 0.0, "0"),
            ("%a", 0.1, "0x1.999999999999ap-4"),
            ("%.1A", 0.1, "0X1.AP-4"),
            ("%a", 1.0, "0x1p+0"),
            ("%06f", f64::NEG_INFINITY, "  -inf"),
            ("%F", f64::NAN, "NAN"),
        ];
        for (pattern, value, expected) in cases {
            assert_eq!(
                printed(
                    pattern,
                    Arg {
                        float: true,
                        bytes: 8,
                        lanes: 1
                    },
                    &[value.to_bits()]
                ),
                expected
            );
        }
    }

    #[test]
    fn vectors_and_strings() {
        assert_eq!(
            printed(
                "%2v3hhd",
                Arg {
                    float: false,
                    bytes: 1,
                    lanes: 3
                },
                &[1, 255, 30]
            ),
            " 1,-1,30"
        );
        assert_eq!(
            printed(
                "%.1v2hf",
                Arg {
                    float: true,
                    bytes: 2,
                    lanes: 2
                },
                &[0x3c00, 0xc100]
            ),
            "1.0,-2.5"
        );
        assert_eq!(
            printed(
                "%5.3s",
                Arg {
                    float: false,
                    bytes: 8,
                    lanes: 1
                },
                &[1006]
            ),
            "  tex"
        );
    }
}
