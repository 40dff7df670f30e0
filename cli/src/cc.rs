//! `tuff cc`: the compiler, for a capable desktop GPU or a family of small ones, with a view of each stage.

use crate::Result;
use rspirv::binary::Disassemble;
use std::fmt::Write as _;
use std::fs;
use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use tuff_abi::{Hardware, Profile, Target, Variant};
use tuff_compiler::{Executable, Il, Options, Outcome, Source, Stage};
use tuff_core::overrides::ExtensionChoices;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// The source after preprocessing
    Preprocessed,
    /// Kernel SPIR-V, which clCreateProgramWithIL takes
    Spirv,
    /// Each kernel's IR after the last pass
    Ir,
    /// Each kernel's IR after every pass
    Passes,
    /// Each kernel's Vulkan SPIR-V
    Shader,
    /// A program binary, which clCreateProgramWithBinary takes
    Binary,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C or kernel SPIR-V
    file: PathBuf,
    /// The stage to print or write. Without this or -o, every kernel is compiled and nothing is kept
    #[arg(long, value_name = "STAGE")]
    emit: Option<Emit>,
    /// Write to a file: a program binary unless --emit says otherwise, and SPIR-V as words, not text
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Compile for this family of GPUs, as TUFF_PROFILE names them
    #[arg(long, value_name = "NAME", value_parser = Profile::named)]
    profile: Option<Profile>,
    /// The size of sub-groups. In a list such as 16,32 the first is the default, and a kernel may require the others
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = sub_group_size)]
    sub_group_size: Vec<u32>,
    /// Hide or show extensions, as TUFF_EXTENSIONS does
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = ExtensionChoices::parse)]
    extensions: Option<ExtensionChoices>,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Build options, as for clBuildProgram
    #[arg(last = true)]
    options: Vec<String>,
}

/// Vulkan allows no other sizes.
fn sub_group_size(text: &str) -> std::result::Result<u32, &'static str> {
    let size = text.parse::<u32>().ok();
    size.filter(|&size| size.is_power_of_two() && size <= 128)
        .ok_or("a size is a power of two up to 128")
}

fn logged<T>(outcome: Outcome<T>) -> Result<T> {
    eprint!("{}", outcome.log);
    Ok(outcome.result.ok_or("the build failed")?)
}

impl Arguments {
    fn source(&self) -> Result<Source> {
        const MAGIC: u32 = 0x0723_0203;
        let name = self.file.display().to_string();
        let text = fs::read(&self.file).map_err(|error| format!("{name}: {error}"))?;
        let is_spirv =
            text.starts_with(&MAGIC.to_le_bytes()) || text.starts_with(&MAGIC.to_be_bytes());
        Ok(if is_spirv {
            Source::Spirv(Il::new(&text)?)
        } else {
            Source::OpenCl { name, text }
        })
    }

    /// The shell has split the options already, so spaces that remain are quoted.
    fn options(&self) -> Result<Options> {
        let quote = |word: &String| {
            if word.contains(char::is_whitespace) {
                format!("\"{word}\"")
            } else {
                word.clone()
            }
        };
        let text = self.options.iter().map(quote).collect::<Vec<_>>().join(" ");
        Ok(Options::parse(&text, Stage::Build)
            .map_err(|error| error.to_string())?
            .with_clang(tuff_core::settings::clang))
    }

    fn target(&self) -> Result<Target> {
        let mut hardware =
            (self.profile.as_ref()).map_or_else(Hardware::desktop, Profile::hardware);
        if let [first, others @ ..] = self.sub_group_size.as_slice() {
            let groups = (hardware.sub_groups.as_mut())
                .ok_or("--sub-group-size does not fit this profile, which has no sub-groups")?;
            groups.size = *first;
            groups.min_size = *others.iter().fold(first, Ord::min);
            groups.max_size = *others.iter().fold(first, Ord::max);
        }
        let mut target = Target::generic(hardware);
        let choices = tuff_core::settings::with_fp64(self.extensions.clone().unwrap_or_default());
        target.support = choices.support(&target.hardware);
        if let Some(lacking) = choices.first_lacking(&target.support) {
            return Err(format!("{} cannot be shown: this GPU lacks it", lacking.name()).into());
        }
        Ok(target)
    }

    fn kernels(&self, program: &Executable) -> Result<Vec<usize>> {
        let names: Vec<&str> = program
            .kernels()
            .iter()
            .map(|kernel| kernel.name.as_str())
            .collect();
        let Some(wanted) = &self.kernel else {
            return Ok((0..names.len()).collect());
        };
        let index = names.iter().position(|name| name == wanted);
        Ok(vec![index.ok_or_else(|| {
            format!(
                "no kernel is named {wanted}; there are: {}",
                names.join(", ")
            )
        })?])
    }

    fn render_spirv(&self, words: &[u32]) -> Result<Vec<u8>> {
        if self.output.is_some() {
            return Ok(words.iter().flat_map(|word| word.to_le_bytes()).collect());
        }
        let module = rspirv::dr::load_words(words).map_err(|error| {
            format!("cannot show this module as text ({error}); write it with -o")
        })?;
        Ok((module.disassemble() + "\n").into())
    }

    fn render_kernel(
        &self,
        program: &Executable,
        kernel: usize,
        emit: Option<Emit>,
    ) -> Result<Vec<u8>> {
        let name = &program.kernels()[kernel].name;
        let blame = |error| format!("kernel {name}: {error}");
        if !matches!(emit, Some(Emit::Ir | Emit::Passes)) {
            let shader = program
                .shader(kernel, &Variant::default(), None)
                .map_err(blame)?;
            return if emit == Some(Emit::Shader) {
                self.render_spirv(&shader.spirv)
            } else {
                Ok(Vec::new())
            };
        }
        let (trace, lowered) = program.trace(kernel, &Variant::default());
        let first = match emit {
            Some(Emit::Ir) => trace.steps.len().saturating_sub(1),
            _ => 0,
        };
        let mut text = String::new();
        for step in &trace.steps[first..] {
            writeln!(text, "; {name} after {}\n{}", step.pass, step.after)?;
        }
        if lowered.is_err() {
            // The passes that ran show where it went wrong.
            stdout().write_all(text.as_bytes())?;
        }
        lowered.map_err(blame)?;
        Ok(text.into())
    }

    fn render(&self, emit: Option<Emit>) -> Result<Vec<u8>> {
        let source = self.source()?;
        let options = self.options()?;
        let target = self.target()?;
        match (emit, &source) {
            (Some(Emit::Preprocessed), Source::OpenCl { name, text }) => {
                return Ok(
                    logged(tuff_compiler::preprocess(name, text, &options, &target))?.into(),
                );
            }
            (Some(Emit::Preprocessed), Source::Spirv(_)) => {
                return Err("SPIR-V is not preprocessed".into());
            }
            (Some(Emit::Binary), _) if self.output.is_none() => {
                return Err("a binary needs -o FILE".into());
            }
            _ => {}
        }
        let program = logged(tuff_compiler::build(&source, &options, &target))?;
        if emit == Some(Emit::Spirv) {
            return self.render_spirv(
                program
                    .binary()
                    .modules()
                    .next()
                    .ok_or("the program has no module")?,
            );
        }
        let kernels = self.kernels(&program)?;
        if emit == Some(Emit::Shader) && self.output.is_some() && kernels.len() != 1 {
            return Err("a file holds one shader; choose it with --kernel".into());
        }
        let parts = kernels
            .iter()
            .map(|&kernel| self.render_kernel(&program, kernel, emit));
        let rendered = parts.collect::<Result<Vec<_>>>()?.concat();
        Ok(if emit == Some(Emit::Binary) {
            program.binary().to_bytes()
        } else {
            rendered
        })
    }
}

pub fn compile(arguments: &Arguments) -> Result<ExitCode> {
    let bytes = arguments.render(
        arguments
            .emit
            .or(arguments.output.as_ref().map(|_| Emit::Binary)),
    )?;
    match &arguments.output {
        Some(path) => {
            fs::write(path, bytes).map_err(|error| format!("{}: {error}", path.display()))?
        }
        None => stdout().write_all(&bytes)?,
    }
    Ok(ExitCode::SUCCESS)
}
