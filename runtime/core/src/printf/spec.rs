//! One conversion specification: `%[flags][width][.precision][vn][length]conversion`.

/// Bounds the text of one conversion.
const MAX_WIDTH: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    zero: bool,
    pub alternate: bool,
    width: usize,
    pub precision: Option<usize>,
    /// The bytes that the length modifier names.
    pub length: Option<u8>,
    pub conversion: u8,
}

fn number(text: &mut &[u8]) -> usize {
    let (digits, rest) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    digits.iter().fold(0, |value, digit| {
        (value * 10 + usize::from(digit - b'0')).min(MAX_WIDTH)
    })
}

fn eat(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

impl Spec {
    /// Reads what follows a `%`. `star` gives the next argument.
    pub fn parse<'a>(
        mut text: &'a [u8],
        star: &mut dyn FnMut() -> Option<i32>,
    ) -> Option<(Self, &'a [u8])> {
        let mut spec = Spec::default();
        loop {
            *match text.first()? {
                b'-' => &mut spec.left,
                b'+' => &mut spec.plus,
                b' ' => &mut spec.space,
                b'0' => &mut spec.zero,
                b'#' => &mut spec.alternate,
                _ => break,
            } = true;
            text = &text[1..];
        }
        if eat(&mut text, b"*") {
            let width = star()?;
            spec.left |= width < 0;
            spec.width = (width.unsigned_abs() as usize).min(MAX_WIDTH);
        } else {
            spec.width = number(&mut text);
        }
        if eat(&mut text, b".*") {
            spec.precision = usize::try_from(star()?)
                .ok()
                .map(|precision| precision.min(MAX_WIDTH));
        } else if eat(&mut text, b".") {
            spec.precision = Some(number(&mut text));
        }
        // The argument itself says how many lanes it has.
        if eat(&mut text, b"v") {
            number(&mut text);
        }
        let lengths: [(&[u8], u8); 7] = [
            (b"hh", 1),
            (b"hl", 4),
            (b"h", 2),
            (b"ll", 8),
            (b"l", 8),
            (b"z", 8),
            (b"t", 8),
        ];
        spec.length = lengths
            .into_iter()
            .find(|(name, _)| eat(&mut text, name))
            .map(|(_, bytes)| bytes);
        let (&conversion, rest) = text.split_first()?;
        spec.conversion = conversion;
        b"%cspdiouxXfFeEgGaA"
            .contains(&conversion)
            .then_some((spec, rest))
    }

    pub fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (_, _, true) => " ",
            _ => "",
        }
    }

    /// Writes `prefix` and `body` in the field's width. Zeros, where they apply, go between the two.
    pub fn pad(&self, text: &mut Vec<u8>, prefix: &str, body: &[u8], zeros_apply: bool) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let [before, zeros, after] = match (self.left, self.zero && zeros_apply) {
            (true, _) => [0, 0, gap],
            (false, true) => [0, gap, 0],
            (false, false) => [gap, 0, 0],
        };
        text.extend(std::iter::repeat_n(b' ', before));
        text.extend(prefix.bytes().chain(std::iter::repeat_n(b'0', zeros)));
        text.extend(body.iter().copied().chain(std::iter::repeat_n(b' ', after)));
    }
}
