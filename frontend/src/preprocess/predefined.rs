//! What is defined before the source is read.

use super::Preprocessor;
use super::expand::Definition;
use super::query::QUERIES;
use crate::lexer::{Kind, Token};
use crate::types::Scalar;
use std::sync::LazyLock;
use std::time::SystemTime;

/// What diagnostics call the predefined text.
pub const FILE_NAME: &str = "<built-in>";

/// A macro whose value depends on where it is used.
#[derive(Clone, Copy)]
pub enum Computed {
    File,
    Line,
    Counter,
    Date,
    Time,
    FileName,
    BaseFile,
    IncludeLevel,
}

const COMPUTED: &[(&str, Computed)] = &[
    ("__FILE__", Computed::File),
    ("__LINE__", Computed::Line),
    ("__COUNTER__", Computed::Counter),
    ("__DATE__", Computed::Date),
    ("__TIME__", Computed::Time),
    ("__FILE_NAME__", Computed::FileName),
    ("__BASE_FILE__", Computed::BaseFile),
    ("__INCLUDE_LEVEL__", Computed::IncludeLevel),
];

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self) {
        for &(name, computed) in COMPUTED {
            let name = self.cx.symbols.intern(name.as_bytes());
            self.set_definition(name, Definition::Computed(computed));
        }
        for &(name, query) in QUERIES {
            let name = self.cx.symbols.intern(name.as_bytes());
            self.set_definition(name, Definition::Query(query));
        }
        let language = self.language;
        let options = self.options;
        let switches = [
            ("__IMAGE_SUPPORT__", true),
            ("__EMBEDDED_PROFILE__", language.embedded),
            ("__FAST_RELAXED_MATH__", options.fast_relaxed_math),
            ("FP_FAST_FMA_HALF", language.fast_fma_half),
            ("FP_FAST_FMAF", language.fast_fma_float),
            ("FP_FAST_FMA", language.fast_fma_double),
        ];
        let switched = switches.iter().filter(|(_, on)| *on).map(|(name, _)| name);
        let mut text = format!("\n#define __OPENCL_C_VERSION__ {}\n", language.version);
        text += &format!("#define __OPENCL_VERSION__ {}\n", language.device_version);
        text += &format!(
            "#define __FINITE_MATH_ONLY__ {}\n",
            u8::from(options.finite_math_only)
        );
        text.extend(
            language
                .macros
                .iter()
                .copied()
                .chain(switched.copied())
                .flat_map(|name| ["#define ", name, " 1\n"]),
        );
        text += &INTEGER_MACROS;
        text += include_str!("gnu.h");
        text += include_str!("predefined.h");
        self.read_text(FILE_NAME, &text);

        // A file for each, so that a trailing backslash or an open comment ends with its option.
        for option in &options.macros {
            let line = match option {
                crate::Macro::Define(text) => {
                    let (name, body) = text.split_once('=').unwrap_or((text, "1"));
                    format!("#define {name} {body}")
                }
                crate::Macro::Undefine(name) => format!("#undef {name}"),
            };
            self.read_text("<command line>", &line.replace(['\n', '\r'], " "));
        }
    }

    pub(super) fn compute(&mut self, computed: Computed, token: Token) -> Token {
        let string = |text: &str| {
            (
                Kind::String,
                format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            )
        };
        let number = |value: usize| (Kind::Number, value.to_string());
        let position = self.cx.sources.position(token.loc);
        let (kind, text) = match computed {
            Computed::File => string(position.name),
            Computed::FileName => string(position.name.rsplit('/').next().unwrap_or_default()),
            Computed::BaseFile => string(&self.files[0].path.to_string_lossy()),
            Computed::IncludeLevel => number(self.files.len() - 1),
            Computed::Line => number(position.line as usize),
            Computed::Counter => {
                self.counter += 1;
                number(self.counter as usize - 1)
            }
            Computed::Date => (Kind::String, date(now() / SECONDS_IN_A_DAY)),
            Computed::Time => {
                let seconds = now() % SECONDS_IN_A_DAY;
                string(&format!(
                    "{:02}:{:02}:{:02}",
                    seconds / 3600,
                    seconds / 60 % 60,
                    seconds % 60
                ))
            }
        };
        Token {
            kind,
            sym: self.cx.symbols.intern(text.as_bytes()),
            ..token
        }
    }
}

/// GCC's macros for the integer types, such as `__SIZE_TYPE__`, `__INT32_MAX__` and `__INTPTR_WIDTH__`.
static INTEGER_MACROS: LazyLock<String> = LazyLock::new(|| {
    use Scalar::*;
    const HAVE_KEYWORDS: [&str; 5] = ["SCHAR", "SHRT", "INT", "LONG", "LONG_LONG"];
    let mut types: Vec<(String, Scalar)> = [
        ("SCHAR", Char),
        ("SHRT", Short),
        ("INT", Int),
        ("LONG", Long),
        ("LONG_LONG", Long),
        ("SIZE", ULong),
        ("PTRDIFF", Long),
        ("INTPTR", Long),
        ("UINTPTR", ULong),
        ("INTMAX", Long),
        ("UINTMAX", ULong),
        ("WCHAR", Int),
        ("WINT", Int),
        ("SIG_ATOMIC", Int),
        ("CHAR16", UShort),
        ("CHAR32", UInt),
    ]
    .map(|(stem, scalar)| (stem.into(), scalar))
    .into();
    for scalar in Scalar::ELEMENTS
        .into_iter()
        .filter(|scalar| !scalar.is_float())
    {
        let sign = if scalar.is_signed() { "" } else { "U" };
        for family in ["INT", "INT_LEAST", "INT_FAST"] {
            types.push((format!("{sign}{family}{}", scalar.bits()), scalar));
        }
    }
    let mut text = String::new();
    for (stem, scalar) in types {
        let bits = scalar.bits();
        let name = scalar.signed().name();
        let (sign, most) = if scalar.is_signed() {
            ("signed", u64::MAX >> (65 - bits))
        } else {
            ("unsigned", u64::MAX >> (64 - bits))
        };
        let suffix = match scalar {
            UInt => "U",
            Long => "L",
            ULong => "UL",
            _ => "",
        };
        if !HAVE_KEYWORDS.contains(&&*stem) {
            text += &format!("#define __{stem}_TYPE__ {sign} {name}\n");
        }
        text += &format!("#define __{stem}_MAX__ {most}{suffix}\n");
        text += &format!("#define __{stem}_WIDTH__ {bits}\n");
        if stem.trim_start_matches('U').starts_with("INT") && stem != "INT" && !stem.contains('_') {
            text += &format!("#define __{stem}_C_SUFFIX__ {suffix}\n");
        }
    }
    text
});

const SECONDS_IN_A_DAY: u64 = 86_400;

/// Seconds since 1970, in UTC.
fn now() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |elapsed| elapsed.as_secs())
}

/// `__DATE__`, this many days after the start of 1970.
fn date(mut days: u64) -> String {
    const MONTHS: [&str; 12] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];
    let mut year = 1970u32;
    let mut month = 0;
    loop {
        let leap = year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
        let length = match MONTHS[month] {
            "Feb" if leap => 29,
            "Feb" => 28,
            "Apr" | "Jun" | "Sep" | "Nov" => 30,
            _ => 31,
        };
        if days < length {
            let name = MONTHS[month];
            return format!("\"{name} {:2} {year}\"", days + 1);
        }
        days -= length;
        month = (month + 1) % 12;
        if month == 0 {
            year += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_follow_leap_years() {
        assert_eq!(super::date(0), "\"Jan  1 1970\"");
        assert_eq!(super::date(11_016), "\"Feb 29 2000\"");
    }
}
