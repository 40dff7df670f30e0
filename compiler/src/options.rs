//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::path::PathBuf;
use tuff_frontend::Macro;

/// Which call the options were given to, and so which are legal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Build,
    Compile,
    Link,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) language: tuff_frontend::Options,
    pub(crate) flags: Flags,
    /// For C++ for OpenCL, its name to clang.
    pub(crate) cxx: Option<&'static str>,
    pub(crate) clang: Option<PathBuf>,
    create_library: bool,
    /// Those of other compilers.
    ignored: Vec<String>,
}

/// The options that outlive the front end, and so travel in a binary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags {
    pub math: tuff_spirv_lower::Options,
    pub uniform_groups: bool,
    /// A library whose arithmetic the options of a later link may not relax.
    pub sealed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("option '{0}' needs a value")]
    MissingValue(String),
    #[error("invalid value in option '{0}'")]
    BadValue(String),
    #[error("option '{0}' is only for linking")]
    LinkOnly(String),
    #[error("option '{0}' is not for linking")]
    NotForLinking(String),
    #[error("option '-enable-link-options' needs '-create-library'")]
    NotALibrary,
    #[error("a quotation mark in the options is never closed")]
    OpenQuote,
}

/// Permissions and requests that change nothing in what Tuff generates.
const WITHOUT_EFFECT: &[&str] = &[
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    // The spelling of OpenCL 1.2's list of link options.
    "-cl-no-signed-zeroes",
    "-cl-strict-aliasing",
    "-g",
];

/// How other compilers' options start, where they only tune the code or ask for reports. Programs add them on
/// seeing the vendor's name.
const FOREIGN: &[&str] = &[
    // NVIDIA.
    "-cl-nv-",
    "-nv-",
    // AMD.
    "-fbin-",
    "-fno-bin-",
    "-save-temps",
    // Intel and Qualcomm.
    "-cl-intel-",
    "-ze-opt-",
    "-qcom-",
    // clang.
    "-O",
    "-W",
    "-ferror-limit=",
    "-fno-strict-aliasing",
    "-fno-unroll-loops",
    "-funroll-loops",
    "-gline-tables-only",
];

/// Those among them whose value may be the next word.
const FOREIGN_WITH_VALUE: &[&str] = &["-cl-nv-arch", "-cl-nv-maxrregcount", "-cl-nv-opt-level"];

impl Options {
    pub fn parse(text: &str, stage: Stage) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut link_options_enabled = false;
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "-create-library" | "-enable-link-options" if stage != Stage::Link => {
                    return Err(OptionError::LinkOnly(word));
                }
                "-create-library" => options.create_library = true,
                "-enable-link-options" => link_options_enabled = true,
                _ if options.take_math(&word) => {}
                _ if options.take_compile(&word, &mut words)? => {
                    if stage == Stage::Link && !tolerated_by_link(&word) {
                        return Err(OptionError::NotForLinking(word));
                    }
                }
                _ if FOREIGN.iter().any(|start| word.starts_with(start)) => {
                    if FOREIGN_WITH_VALUE.contains(&word.as_str()) {
                        words
                            .next()
                            .ok_or_else(|| OptionError::MissingValue(word.clone()))?;
                    }
                    options.ignored.push(word);
                }
                _ => return Err(OptionError::Unknown(word)),
            }
        }
        if link_options_enabled && !options.create_library {
            return Err(OptionError::NotALibrary);
        }
        options.flags.sealed = options.create_library && !link_options_enabled;
        Ok(options)
    }

    /// Keeps source lines in the modules, for reports of bad accesses.
    pub fn with_lines(mut self, lines: bool) -> Self {
        self.language.lines = lines;
        self
    }

    /// Has `find` name the clang to use, if the language is C++ for OpenCL.
    pub fn with_clang(mut self, find: impl FnOnce() -> Option<PathBuf>) -> Self {
        self.clang = self.cxx.and_then(|_| find());
        self
    }

    /// The first lines of the build log. `-Werror` leaves them warnings, since the source is not at fault.
    pub(crate) fn warnings(&self) -> String {
        let shown = self.ignored.iter().filter(|_| !self.language.no_warnings);
        shown
            .flat_map(|word| {
                [
                    "warning: option '",
                    word,
                    "' is for another compiler, and is ignored\n",
                ]
            })
            .collect()
    }

    pub fn create_library(&self) -> bool {
        self.create_library
    }

    /// Takes an option that every stage accepts.
    fn take_math(&mut self, word: &str) -> bool {
        let (math, language) = (&mut self.flags.math, &mut self.language);
        match word {
            "-cl-opt-disable" => math.opt_disable = true,
            "-cl-denorms-are-zero" => math.denormals_are_zero = true,
            "-cl-mad-enable" => math.mad = true,
            "-cl-unsafe-math-optimizations" => (math.unsafe_math, math.mad) = (true, true),
            "-cl-finite-math-only" => (math.finite_math, language.finite_math_only) = (true, true),
            "-cl-fast-relaxed-math" => {
                language.fast_relaxed_math = true;
                self.take_math("-cl-unsafe-math-optimizations");
                self.take_math("-cl-finite-math-only");
            }
            _ => return WITHOUT_EFFECT.contains(&word),
        }
        true
    }

    fn take_compile(
        &mut self,
        word: &str,
        rest: &mut impl Iterator<Item = String>,
    ) -> Result<bool, OptionError> {
        let language = &mut self.language;
        let mut value = || match &word[2..] {
            "" => rest
                .next()
                .ok_or_else(|| OptionError::MissingValue(word.into())),
            attached => Ok(attached.to_owned()),
        };
        match word {
            "-cl-single-precision-constant" => language.single_precision_constant = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.flags.math.exact_divide_sqrt = true,
            "-cl-uniform-work-group-size" => self.flags.uniform_groups = true,
            "-cl-kernel-arg-info" => language.kernel_arg_info = true,
            "-w" => language.no_warnings = true,
            "-Werror" => language.warnings_are_errors = true,
            _ if word.starts_with("-D") => language
                .macros
                .push(Macro::Define(macro_text(word, value()?)?)),
            _ if word.starts_with("-U") => language
                .macros
                .push(Macro::Undefine(macro_text(word, value()?)?)),
            _ if word.starts_with("-I") => language.include_dirs.push(value()?.into()),
            _ => {
                let Some(version) = word.strip_prefix("-cl-std=") else {
                    return Ok(false);
                };
                let (version, cxx) = match version.to_ascii_uppercase().as_str() {
                    "CL" | "CL1.0" => (100, None),
                    "CL1.1" => (110, None),
                    "CL1.2" => (120, None),
                    "CL2.0" => (200, None),
                    "CL3.0" => (300, None),
                    "CL3.1" => (310, None),
                    "CLC++" | "CLC++1.0" => (200, Some("CLC++1.0")),
                    "CLC++2021" => (300, Some("CLC++2021")),
                    _ => return Err(OptionError::BadValue(word.into())),
                };
                (language.version, self.cxx) = (Some(version), cxx);
            }
        }
        Ok(true)
    }
}

/// Compile options that applications commonly repeat when linking, where they do no harm.
fn tolerated_by_link(word: &str) -> bool {
    matches!(
        word,
        "-w" | "-Werror" | "-cl-kernel-arg-info" | "-cl-uniform-work-group-size"
    )
}

fn macro_text(option: &str, text: String) -> Result<String, OptionError> {
    if text.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') {
        Ok(text)
    } else {
        Err(OptionError::BadValue(format!("{} {text}", &option[..2])))
    }
}

/// Splits at white space. Double quotes keep spaces and are dropped; so are single quotes that open
/// a word or a path, while others stay for character constants. A backslash escapes a quote or space.
fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let opens_word = word.as_deref().is_none_or(|word| word == "-I");
        match c {
            '\\' if matches!(chars.peek(), Some('"' | ' ')) => {
                word.get_or_insert_default().extend(chars.next())
            }
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() && (c == '"' || opens_word) => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            _ if c.is_whitespace() && quote.is_none() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    if quote.is_some() {
        Err(OptionError::OpenQuote)
    } else {
        Ok(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(text: &str) -> Result<Options, OptionError> {
        Options::parse(text, Stage::Build)
    }

    #[test]
    fn macros_keep_their_order_and_text() {
        let options =
            build(r#"-DA -D S(x)=#x -U A -DB=(1,2) -D "C=1 + 2" -DD='x' -DE=\"e\""#).unwrap();
        let texts: Vec<_> = (options.language.macros.iter())
            .map(|entry| match entry {
                Macro::Define(text) => text.clone(),
                Macro::Undefine(name) => format!("!{name}"),
            })
            .collect();
        assert_eq!(
            texts,
            [
                "A", "S(x)=#x", "!A", "B=(1,2)", "C=1 + 2", "D='x'", "E=\"e\""
            ]
        );
    }

    #[test]
    fn include_paths_may_be_quoted() {
        let options = build(r#"-I"a b" -I 'c d' -Ie\ f -I g"#).unwrap();
        assert_eq!(
            options.language.include_dirs,
            ["a b", "c d", "e f", "g"].map(PathBuf::from)
        );
    }

    #[test]
    fn fast_relaxed_math_implies_the_rest() {
        let math = build("-cl-fast-relaxed-math").unwrap().flags.math;
        assert!(math.mad && math.unsafe_math && math.finite_math && !math.exact_divide_sqrt);
    }

    #[test]
    fn other_compilers_options_draw_a_warning() {
        let options =
            build("-cl-nv-arch sm_90 -O3 -Werror -Wno-unused -DA -cl-nv-maxrregcount=64").unwrap();
        assert_eq!(
            options.ignored,
            [
                "-cl-nv-arch",
                "-O3",
                "-Wno-unused",
                "-cl-nv-maxrregcount=64"
            ]
        );
        assert_eq!(options.warnings().lines().count(), 4);
        assert!(options.language.warnings_are_errors && options.language.macros.len() == 1);
        assert_eq!(build("-O3 -w").unwrap().warnings(), "");
        // These would change what the program means.
        for text in [
            "-ffp-contract=off",
            "-cl-arm-non-uniform-work-group-size",
            "-x spir",
        ] {
            assert!(
                matches!(build(text), Err(OptionError::Unknown(_))),
                "{text}"
            );
        }
    }

    #[test]
    fn misuse_is_named() {
        let link = |text| Options::parse(text, Stage::Link).unwrap_err();
        assert_eq!(
            build("-fly").unwrap_err(),
            OptionError::Unknown("-fly".into())
        );
        assert_eq!(
            build("-w -I").unwrap_err(),
            OptionError::MissingValue("-I".into())
        );
        assert_eq!(
            build("-cl-std=CL9").unwrap_err(),
            OptionError::BadValue("-cl-std=CL9".into())
        );
        assert_eq!(
            build("-D 1").unwrap_err(),
            OptionError::BadValue("-D 1".into())
        );
        assert_eq!(build("-I \"a").unwrap_err(), OptionError::OpenQuote);
        assert_eq!(
            build("-create-library").unwrap_err(),
            OptionError::LinkOnly("-create-library".into())
        );
        assert_eq!(link("-DA"), OptionError::NotForLinking("-DA".into()));
        assert_eq!(link("-enable-link-options"), OptionError::NotALibrary);
    }
}
