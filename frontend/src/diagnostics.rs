//! The build log, and the state that every phase shares.

use crate::source::{Loc, Sources};
use crate::symbol::{Symbol, Symbols};
use crate::warning::{Severities, Severity, Warning};
use crate::{Options, limits};
use std::fmt::{Display, Write};

/// An error that is already in the log.
#[derive(Clone, Copy, Debug)]
pub struct Failed;

pub type Result<T> = std::result::Result<T, Failed>;

/// How many bytes of a long source line are shown on either side of the caret.
const CONTEXT_BYTES: usize = 120;

pub struct Context {
    pub symbols: Symbols,
    pub sources: Sources,
    /// The preprocessor and then the parser each replay the pragmas into this, from its default.
    pub severities: Severities,
    log: String,
    errors: u32,
    warnings: u32,
    stopped: bool,
    pub no_warnings: bool,
    warnings_are_errors: bool,
}

impl Context {
    pub fn new(options: &Options) -> Self {
        Self {
            symbols: Symbols::new(),
            sources: Sources::default(),
            severities: Severities::default(),
            log: String::new(),
            errors: 0,
            warnings: 0,
            stopped: false,
            no_warnings: options.no_warnings,
            warnings_are_errors: options.warnings_are_errors,
        }
    }

    pub fn name(&self, symbol: Symbol) -> String {
        self.symbols.text(symbol).into_owned()
    }

    pub fn error(&mut self, loc: Loc, message: impl Display) -> Failed {
        if self.errors == limits::ERRORS && !self.stopped {
            self.log
                .push_str("fatal error: too many errors, stopping now\n");
            self.stopped = true;
        }
        self.report(loc, "error", &message);
        self.errors += 1;
        Failed
    }

    /// An error after which nothing more is read or reported.
    pub fn fatal(&mut self, loc: Loc, message: impl Display) -> Failed {
        self.report(loc, "fatal error", &message);
        self.errors += 1;
        self.stopped = true;
        Failed
    }

    pub fn warning(&mut self, warning: Warning, loc: Loc, message: impl Display) {
        let severity = match (self.severities.get(warning), warning) {
            _ if self.no_warnings => Severity::Ignored,
            (Some(severity), _) => severity,
            (None, Warning::PragmaMessage) => Severity::Warning,
            (None, _) if self.warnings_are_errors => Severity::Error,
            (None, _) => Severity::Warning,
        };
        let flag = warning.flag();
        match severity {
            Severity::Error => {
                self.error(loc, format_args!("{message} [-Werror,-W{flag}]"));
            }
            Severity::Warning if self.warnings < limits::WARNINGS => {
                self.warnings += 1;
                self.report(loc, "warning", &format_args!("{message} [-W{flag}]"));
            }
            Severity::Warning | Severity::Ignored => {}
        }
    }

    /// Adds to the error before it.
    pub fn note(&mut self, loc: Loc, message: impl Display) -> Failed {
        self.report(loc, "note", &message);
        Failed
    }

    pub fn error_count(&self) -> u32 {
        self.errors
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    pub fn into_log(self) -> String {
        // The log is handed out as a C string.
        self.log.replace('\0', " ")
    }

    fn report(&mut self, loc: Loc, severity: &str, message: &dyn Display) {
        if self.stopped {
            return;
        }
        let at = self.sources.position(loc);
        let line = at.source_line.trim_ascii_end();
        let column = at.column.min(line.len());
        let before = String::from_utf8_lossy(&line[column.saturating_sub(CONTEXT_BYTES)..column]);
        let after = String::from_utf8_lossy(&line[column..line.len().min(column + CONTEXT_BYTES)]);
        let indent: String = before
            .chars()
            .map(|c| if c == '\t' { c } else { ' ' })
            .collect();
        let name = at.name;
        let line = at.line;
        let column = at.column + 1;
        // Writing to a string cannot fail.
        let _ = writeln!(
            self.log,
            "{name}:{line}:{column}: {severity}: {message}\n{before}{after}\n{indent}^"
        );
    }
}
