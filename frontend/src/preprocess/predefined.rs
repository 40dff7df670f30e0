//! What is defined before the source is read.

use super::Preprocessor;
use super::expand::Definition;
use crate::lexer::{Kind, Token};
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
    HasInclude,
    HasAttribute,
    HasBuiltin,
    HasFeature,
}

const COMPUTED: &[(&str, Computed)] = &[
    ("__FILE__", Computed::File),
    ("__LINE__", Computed::Line),
    ("__COUNTER__", Computed::Counter),
    ("__DATE__", Computed::Date),
    ("__TIME__", Computed::Time),
    ("__has_include", Computed::HasInclude),
    ("__has_attribute", Computed::HasAttribute),
    ("__has_builtin", Computed::HasBuiltin),
    ("__has_feature", Computed::HasFeature),
    ("__has_extension", Computed::HasFeature),
];

impl Preprocessor<'_> {
    pub(super) fn predefine(&mut self) {
        for &(name, computed) in COMPUTED {
            let name = self.cx.symbols.intern(name.as_bytes());
            self.set_definition(name, Definition::Computed(computed));
        }
        let (language, options) = (self.language, self.options);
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
                .extensions
                .iter()
                .map(|extension| extension.name())
                .chain(switched.copied())
                .flat_map(|name| ["#define ", name, " 1\n"]),
        );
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

    /// The queries of `#if` are left as they are.
    pub(super) fn compute(&mut self, computed: Computed, token: Token) -> Token {
        let (kind, text) = match computed {
            Computed::File => {
                let name = self.cx.sources.position(token.loc).name;
                (
                    Kind::String,
                    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
                )
            }
            Computed::Line => (
                Kind::Number,
                self.cx.sources.position(token.loc).line.to_string(),
            ),
            Computed::Counter => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
            Computed::Date => (Kind::String, date(now() / 86_400)),
            Computed::Time => {
                let seconds = now() % 86_400;
                (
                    Kind::String,
                    format!(
                        "\"{:02}:{:02}:{:02}\"",
                        seconds / 3600,
                        seconds / 60 % 60,
                        seconds % 60
                    ),
                )
            }
            _ => return token,
        };
        Token {
            kind,
            sym: self.cx.symbols.intern(text.as_bytes()),
            ..token
        }
    }
}

/// Seconds since 1970, in UTC.
fn now() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |elapsed| elapsed.as_secs())
}

fn date(mut days: u64) -> String {
    let (mut year, mut month) = (1970u32, 0);
    loop {
        let leap = year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
        let length = [
            31,
            28 + u64::from(leap),
            31,
            30,
            31,
            30,
            31,
            31,
            30,
            31,
            30,
            31,
        ][month];
        if days < length {
            let name = &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * month..][..3];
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
