//! The kinds of warning, under clang's names, and what `#pragma clang diagnostic` does to them.

use std::fmt;

macro_rules! warnings {
    ($($kind:ident: $($flag:literal)+;)*) => {
        #[derive(Clone, Copy)]
        pub enum Warning { $($kind),* }

        /// By warning: the name of its own `-W` flag, then those of the groups that hold it.
        const FLAGS: &[&[&str]] = &[$(&[$($flag),+]),*];
    };
}

warnings! {
    ArrayBounds: "array-bounds";
    ConditionalTypeMismatch: "conditional-type-mismatch";
    ConstantConversion: "constant-conversion" "conversion";
    Directive: "#warnings" "cpp";
    DiscardsQualifiers: "incompatible-pointer-types-discards-qualifiers" "incompatible-pointer-types";
    DistinctPointers: "compare-distinct-pointer-types";
    DivisionByZero: "division-by-zero" "div-by-zero";
    ExcessInitializers: "excess-initializers";
    ExtraTokens: "extra-tokens" "endif-labels";
    IgnoredPragma: "ignored-pragmas" "pragmas";
    ImplicitInt: "implicit-int" "implicit" "most" "all";
    IncompatiblePointers: "incompatible-pointer-types";
    IntConversion: "int-conversion" "int-conversions" "conversion";
    LiteralConversion: "literal-conversion" "conversion";
    MacroRedefined: "macro-redefined" "builtin-macro-redefined";
    MissingDeclaration: "missing-declarations";
    MissingSemicolon: "missing-semicolon";
    Multichar: "multichar" "most" "all";
    Parentheses: "parentheses" "all";
    PointerIntegerCompare: "pointer-integer-compare";
    PointerSign: "pointer-sign";
    PointerTypeMismatch: "pointer-type-mismatch";
    PragmaMessage: "#pragma-messages";
    ReturnType: "return-type" "most" "all";
    UnknownAttribute: "unknown-attributes" "attributes" "ignored-attributes";
    UnknownEscape: "unknown-escape-sequence";
    UnusedComparison: "unused-comparison" "unused-value" "unused" "most" "all";
    UnusedValue: "unused-value" "unused" "most" "all";
}

/// The group that holds every warning.
const EVERYTHING: &str = "everything";

impl Warning {
    pub fn flag(self) -> &'static str {
        FLAGS[self as usize][0]
    }
}

/// The name in `-Wname`, if a warning or a group has it.
pub fn known_flag(option: &str) -> Option<&'static str> {
    let name = option.strip_prefix("-W")?;
    let mut known = FLAGS.iter().copied().flatten().chain([&EVERYTHING]);
    known.find(|known| **known == name).copied()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Ignored,
    Warning,
    Error,
}

/// One `#pragma clang diagnostic`.
#[derive(Clone, Copy, Debug)]
pub enum Control {
    Push,
    Pop,
    Set(Severity, &'static str),
}

impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Control::Push => write!(f, "push"),
            Control::Pop => write!(f, "pop"),
            Control::Set(Severity::Ignored, flag) => write!(f, "ignored \"-W{flag}\""),
            Control::Set(Severity::Warning, flag) => write!(f, "warning \"-W{flag}\""),
            Control::Set(Severity::Error, flag) => write!(f, "error \"-W{flag}\""),
        }
    }
}

/// What the pragmas so far have said. Where they are silent, the build options decide.
#[derive(Default)]
pub struct Severities {
    current: [Option<Severity>; FLAGS.len()],
    pushed: Vec<[Option<Severity>; FLAGS.len()]>,
}

impl Severities {
    pub fn get(&self, warning: Warning) -> Option<Severity> {
        self.current[warning as usize]
    }

    pub fn apply(&mut self, control: Control) {
        match control {
            Control::Push => self.pushed.push(self.current),
            Control::Pop => self.current = self.pushed.pop().unwrap_or(self.current),
            Control::Set(severity, flag) => {
                for (current, flags) in self.current.iter_mut().zip(FLAGS) {
                    if flag == EVERYTHING || flags.contains(&flag) {
                        *current = Some(severity);
                    }
                }
            }
        }
    }
}
