//! The report of `tuff doctor --full`, in Markdown. Each failure in it can be run again from its own text.

use super::trial::{Failure, Problem, Reduction};
use super::worker::Description;
use std::fmt::{self, Display, Formatter};
use tuff_core::settings;
use tuff_generate::{Case, OPTIONAL, OPTIONS};

const BYTES_IN_A_ROW: usize = 64;

pub struct Count {
    pub kind: String,
    pub kernels: usize,
    pub failures: usize,
}

impl Count {
    pub fn new(kind: &str) -> Self {
        Self {
            kind: kind.into(),
            kernels: 0,
            failures: 0,
        }
    }
}

pub struct Report {
    /// Or why none could be opened.
    pub device: Result<Description, Problem>,
    pub counts: Vec<Count>,
    pub failures: Vec<Failure>,
}

impl Report {
    pub fn without_device(problem: Problem) -> Self {
        Self {
            device: Err(problem),
            counts: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub fn is_clean(&self) -> bool {
        self.device.is_ok() && self.failures.is_empty()
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "# tuff doctor --full\n")?;
        let version = env!("CARGO_PKG_VERSION");
        writeln!(out, "- Tuff {version} on {}", std::env::consts::ARCH)?;
        // Those that change what kernels do. The others can name the user's files.
        for setting in [
            &settings::DEVICE,
            &settings::DEVICE_NAME,
            &settings::DEVICE_TYPE,
            &settings::EXTENSIONS,
            &settings::PROFILE,
            &settings::PROBES,
            &settings::WORKAROUNDS,
            &settings::CHECK,
            &settings::FP64,
            &settings::STAGING,
        ] {
            if let Some(value) = setting.value() {
                writeln!(out, "- `{}={}`", setting.name, value.display())?;
            }
        }
        let device = match &self.device {
            Ok(device) => device,
            Err(problem) => {
                writeln!(out, "\n## No device can be opened\n")?;
                return write_problem(out, problem);
            }
        };
        writeln!(out, "- {}: {}", device.name, device.version)?;
        for fact in device.facts.lines() {
            writeln!(out, "- {fact}")?;
        }
        writeln!(out, "\n| Kernels | Run | Failed |\n|---|--:|--:|")?;
        for count in &self.counts {
            let Count {
                kind,
                kernels,
                failures,
            } = count;
            writeln!(out, "| {kind} | {kernels} | {failures} |")?;
        }
        (self.failures.iter()).try_for_each(|failure| write_failure(out, failure))
    }
}

fn write_problem(out: &mut Formatter, problem: &Problem) -> fmt::Result {
    writeln!(out, "```text\n{problem}")?;
    if !problem.output.is_empty() {
        writeln!(out, "\nThe process last printed:\n{}", problem.output)?;
    }
    writeln!(out, "```")
}

fn write_failure(out: &mut Formatter, failure: &Failure) -> fmt::Result {
    let case = &failure.trial.case;
    writeln!(out, "\n## Failure: {}\n", failure.trial.name)?;
    write_problem(out, &failure.problem)?;
    let reduction = match failure.reduction {
        Reduction::Reduced(lines) => format!("The kernel is reduced from {lines} lines."),
        Reduction::Unsteady => "The kernel was right when it ran again, so it is whole.".into(),
        Reduction::NotTried => "The kernel is whole.".into(),
    };
    writeln!(
        out,
        "\n{reduction} Build it with `{OPTIONS}`, and launch `{}` over {} work-items in groups of {}. \
         Its arguments are the buffers {:?}.\n\n```c",
        case.kernel, case.items, case.group, case.args
    )?;
    for line in case.source.lines() {
        let code = line.split_once(OPTIONAL).map_or(line, |(code, _)| code);
        writeln!(out, "{code}")?;
    }
    writeln!(out, "```")?;
    write_buffers(out, case)
}

fn write_buffers(out: &mut Formatter, case: &Case) -> fmt::Result {
    for (index, bytes) in case.buffers.iter().enumerate() {
        write!(out, "\nBuffer {index} begins as {} bytes", bytes.len())?;
        if bytes.iter().all(|&byte| byte == 0) {
            writeln!(out, " of zero.")?;
            continue;
        }
        writeln!(out, ":\n\n```text")?;
        for row in bytes.chunks(BYTES_IN_A_ROW) {
            row.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
            writeln!(out)?;
        }
        writeln!(out, "```")?;
    }
    Ok(())
}
