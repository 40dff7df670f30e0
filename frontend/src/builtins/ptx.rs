//! NVIDIA's PTX, as far as OpenCL programs write it inline when they see that vendor's GPU.
//!
//! Each instruction becomes a statement of OpenCL C. A register is a variable that holds its bits as an unsigned
//! integer, and a warp is a sub-group. There are no predicates, labels or carry flag.

use std::collections::BTreeMap;

/// Statements over the variables `r<n>`, one for each operand. `None` if any part of `template` is unknown.
///
/// `operands` tells of each whether it can be an address: the variable `v<n>` then holds it as a pointer.
pub fn translate(template: &str, operands: &[bool], has_warps: bool) -> Option<String> {
    let lines = template.lines().flat_map(|line| line.split("//").next());
    let text = lines.collect::<Vec<_>>().join(" ");
    let text = text.trim();
    let unscoped = text
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'));
    let mut translator = Translator {
        operands,
        has_warps,
        declared: BTreeMap::new(),
    };
    let statements = unscoped.unwrap_or(text).split(';').map(str::trim);
    statements
        .filter(|statement| !statement.is_empty())
        .map(|statement| translator.statement(statement))
        .collect()
}

/// The type that holds a register.
pub fn unsigned(bits: u32) -> Option<&'static str> {
    match bits {
        16 => Some("ushort"),
        32 => Some("uint"),
        64 => Some("ulong"),
        _ => None,
    }
}

/// The last part of an instruction's name, such as `s32`.
#[derive(Clone, Copy)]
struct Type {
    letter: char,
    bits: u32,
}

impl Type {
    fn parse(text: &str) -> Option<Self> {
        let letter = text.chars().next().filter(|c| "busf".contains(*c))?;
        let bits = text[1..].parse().ok()?;
        unsigned(bits).map(|_| Self { letter, bits })
    }

    /// The integer type of OpenCL C.
    fn integer(self) -> Option<&'static str> {
        let name = unsigned(self.bits)?;
        Some(if self.letter == 's' { &name[1..] } else { name })
    }
}

struct Translator<'a> {
    operands: &'a [bool],
    has_warps: bool,
    /// The registers of `.reg`, with the numbers of their variables.
    declared: BTreeMap<&'a str, usize>,
}

impl<'a> Translator<'a> {
    fn statement(&mut self, text: &'a str) -> Option<String> {
        let (name, rest) = text.split_once(char::is_whitespace)?;
        if name == ".reg" {
            return self.declaration(rest.trim_start().strip_prefix('.')?);
        }
        let (operation, ty) = name.rsplit_once('.')?;
        let ty = Type::parse(ty)?;
        let words: Vec<&str> = rest.split(',').map(str::trim).collect();
        match (operation, &words[..]) {
            ("mov", [_, _, _]) if ty.bits == 64 => self.pair(&words),
            ("atom.global.add", [result, address, value]) => {
                let sum = self.atomic_add(ty, address, value)?;
                Some(format!("{} = {sum};", self.register(result)?))
            }
            ("red.global.add", [address, value]) => {
                Some(self.atomic_add(ty, address, value)? + ";")
            }
            (_, [result, sources @ ..]) if ty.letter != 'f' || operation == "mov" => {
                let integer = ty.integer()?;
                let mut text = String::from("{");
                for (index, (source, name)) in sources.iter().zip('a'..='z').enumerate() {
                    // These two operands are not of the instruction's type.
                    let ty = match (operation, index) {
                        ("mad.wide", 2) => "ulong",
                        ("shl" | "shr", 1) => "uint",
                        _ => integer,
                    };
                    text += &format!("{ty} {name} = {};", self.source(source)?);
                }
                let value = arithmetic(operation, ty, sources.len())
                    .or_else(|| shuffle(operation, ty, sources.len()).filter(|_| self.has_warps))?;
                Some(format!("{text} {} = {value}; }}", self.register(result)?))
            }
            _ => None,
        }
    }

    fn declaration(&mut self, text: &'a str) -> Option<String> {
        let (ty, names) = text.split_once(char::is_whitespace)?;
        let ty = unsigned(Type::parse(ty)?.bits)?;
        let declare = |name: &'a str| {
            let number = self.operands.len() + self.declared.len();
            let is_new = self.declared.insert(name.trim(), number).is_none();
            is_new.then(|| format!("{ty} r{number} = 0;"))
        };
        names.split(',').map(declare).collect()
    }

    fn operand(&self, word: &str) -> Option<usize> {
        let number = word.strip_prefix('%')?.parse().ok()?;
        (number < self.operands.len()).then_some(number)
    }

    fn register(&self, word: &str) -> Option<String> {
        let word = word.trim();
        let number = self.operand(word).or(self.declared.get(word).copied())?;
        Some(format!("r{number}"))
    }

    fn source(&self, word: &str) -> Option<String> {
        let word = word.trim();
        if word == "%%laneid" || word == "%laneid" {
            return self.has_warps.then(|| "get_sub_group_local_id()".into());
        }
        self.register(word).or_else(|| {
            let (sign, digits) = word
                .strip_prefix('-')
                .map_or(("", word), |rest| ("-", rest));
            let digits = digits.trim_end_matches('U');
            let value = match digits.strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16),
                None if digits.starts_with('0') => u64::from_str_radix(digits, 8),
                None => digits.parse(),
            };
            Some(format!("{sign}{}ul", value.ok()?))
        })
    }

    /// `mov.b64 {low, high}, whole`, or the reverse.
    fn pair(&self, words: &[&str]) -> Option<String> {
        if let Some(low) = words[0].strip_prefix('{') {
            let low = self.register(low)?;
            let high = self.register(words[1].strip_suffix('}')?)?;
            let whole = self.source(words[2])?;
            return Some(format!("{low} = {whole}; {high} = {whole} >> 32;"));
        }
        let whole = self.register(words[0])?;
        let low = self.source(words[1].strip_prefix('{')?)?;
        let high = self.source(words[2].strip_suffix('}')?)?;
        Some(format!("{whole} = upsample((uint){high}, (uint){low});"))
    }

    /// Gives the bits of the old value.
    fn atomic_add(&self, ty: Type, address: &str, value: &str) -> Option<String> {
        let number = self.operand(address.strip_prefix('[')?.strip_suffix(']')?.trim())?;
        if !self.operands[number] || ty.bits != 32 {
            return None;
        }
        let pointee = if ty.letter == 'f' { "float" } else { "uint" };
        let value = format!("__builtin_astype((uint){}, {pointee})", self.source(value)?);
        let old = format!("__tuff_atomic_add((volatile __global {pointee} *)v{number}, {value})");
        Some(format!("__builtin_astype({old}, uint)"))
    }
}

/// The value of an instruction on integers, whose sources are `a`, `b` and so on.
fn arithmetic(operation: &str, ty: Type, sources: usize) -> Option<String> {
    let bits = ty.bits;
    let wrapping = if bits == 64 { "(ulong)" } else { "(uint)" };
    let wide = if ty.letter == 's' {
        "(long)"
    } else {
        "(ulong)"
    };
    Some(match (operation, sources, bits) {
        ("mov", 1, _) => "a".into(),
        ("not", 1, _) => "~a".into(),
        ("and", 2, _) => "a & b".into(),
        ("or", 2, _) => "a | b".into(),
        ("xor", 2, _) => "a ^ b".into(),
        ("add", 2, _) => format!("{wrapping}a + b"),
        ("sub", 2, _) => format!("{wrapping}a - b"),
        ("mul.lo", 2, _) => format!("{wrapping}a * b"),
        ("mad.lo", 3, _) => format!("{wrapping}a * b + c"),
        ("mul.hi", 2, _) => "mul_hi(a, b)".into(),
        ("mad.hi", 3, _) => "mad_hi(a, b, c)".into(),
        ("mul.wide", 2, 32) => format!("{wide}a * b"),
        ("mad.wide", 3, 32) => format!("{wide}a * b + c"),
        // A count is clamped to the width, where OpenCL C wraps it.
        ("shl", 2, _) => format!("b < {bits} ? {wrapping}a << b : 0"),
        ("shr", 2, _) => format!("b < {bits} ? a >> b : a >> {} >> 1", bits - 1),
        ("shf.l.wrap", 3, 32) => "upsample(b, a) << (c & 31) >> 32".into(),
        ("shf.l.clamp", 3, 32) => "upsample(b, a) << min(c, 32u) >> 32".into(),
        ("shf.r.wrap", 3, 32) => "upsample(b, a) >> (c & 31)".into(),
        ("shf.r.clamp", 3, 32) => "upsample(b, a) >> min(c, 32u)".into(),
        ("bfe", 3, 32) if ty.letter == 'u' => {
            "(ulong)a >> min(b & 255, 32u) & ~(~0ul << min(c & 255, 32u))".into()
        }
        // `d` is a truth table. Its bit 4a + 2b + c is the result.
        ("lop3", 4, 32) => {
            let row = |row: u32| {
                let not = |bit: u32| if row & bit == 0 { "~" } else { "" };
                format!(
                    "-(d >> {row} & 1) & {}a & {}b & {}c",
                    not(4),
                    not(2),
                    not(1)
                )
            };
            (0..8).map(row).collect::<Vec<_>>().join(" | ")
        }
        // Each four bits of `c` choose a byte of `a` and `b`, or that byte's sign.
        ("prmt", 3, 32) => {
            let byte = |at: u32| {
                let chosen = format!("(char)(upsample(b, a) >> 8 * (c >> 4 * {at} & 7))");
                format!("(uint)({chosen} >> 7 * (c >> 4 * {at} + 3 & 1) & 255) << 8 * {at}")
            };
            (0..4).map(byte).collect::<Vec<_>>().join(" | ")
        }
        _ => return None,
    })
}

/// `shfl`. `c` holds the last lane, and above it a mask that cuts the warp into segments. A lane whose source is
/// outside its segment keeps its own value.
fn shuffle(operation: &str, ty: Type, sources: usize) -> Option<String> {
    let mode = match sources {
        3 => operation.strip_prefix("shfl.")?,
        4 => operation.strip_prefix("shfl.sync.")?,
        _ => return None,
    };
    let (from, within) = match mode {
        "up" => ("lane - offset", ">="),
        "down" => ("lane + offset", "<="),
        "bfly" => ("lane ^ offset", "<="),
        "idx" => ("lane & segment | offset & ~segment", "<="),
        _ => return None,
    };
    (ty.bits == 32).then(|| {
        format!(
            "({{ int lane = get_sub_group_local_id(), offset = b & 31, segment = c >> 8 & 31; \
            int from = {from}, bound = lane & segment | c & 31 & ~segment; \
            sub_group_shuffle(a, (uint)(from {within} bound ? from : lane)); }})"
        )
    })
}
