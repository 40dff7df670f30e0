//! A test for each pass. A file in `passes/` is named for its pass, or begins with that name and a dot. It is
//! OpenCL C with a kernel `k`, and comments that say what the pass must do to it:
//!
//! | Comment | Means |
//! |---|---|
//! | `// given: WORD...` | The target and variant: see [`Setting::change`] |
//! | `// before: N TEXT` | `N` lines of the IR contain `TEXT` before the pass |
//! | `// after: N TEXT` | The same after it |
//! | `// spirv: N TEXT` | The same for the shader, as text |
//!
//! A pass of `tuff-ir` may have its test there instead. `tools/generate` checks that all keep a kernel's meaning.

use rspirv::binary::Disassemble;
use spirv::Op;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tuff_abi::{
    Bounds, Driver, Fact, MatrixComponent, MatrixProduct, Profile, Support, Target, Variant,
};
use tuff_spirv_lower::{Module, Options, Program, Snapshot, Step, Trace, pass_names};

struct Setting {
    target: Target,
    variant: Variant,
    options: Options,
}

impl Setting {
    fn desktop() -> Self {
        Self {
            target: Target::desktop(),
            variant: Variant::default(),
            options: Options::default(),
        }
    }

    /// `word` is one of those below, a quirk, or a profile, which must come first.
    fn change(&mut self, word: &str) {
        let hardware = &mut self.target.hardware;
        match word {
            "biased" => hardware.biased_addresses = true,
            "cpu" => {
                hardware.cpu = true;
                self.target.support.misaligned_accesses = true;
            }
            "flushed_doubles" => hardware.double.as_mut().unwrap().denormals = false,
            "emulated_doubles" => self.target.support = Support::with_doubles(hardware, &[]),
            "buffer_atomics64" => hardware.local_atomics64 = false,
            "fma_instruction" => hardware.float.fma_instruction = true,
            "float_controls2" => hardware.float_controls2 = true,
            "float_denormals" => {
                hardware.float.denormals = true;
                hardware.float.denorm_preserve_mode = true;
            }
            "denormals_are_zero" => self.options.denormals_are_zero = true,
            "large_buffers" => self.variant.large_buffers = true,
            "nvidia_tuning" => self.target.tuning = self.target.tuning.fitted_to(Driver::Nvidia),
            "knows_third_argument" => {
                self.variant.known = vec![(Fact::Value { arg: 2, offset: 0 }, 3)]
            }
            "matrices" => {
                let [half, float] = [MatrixComponent::Half, MatrixComponent::Float];
                hardware.matrix_products = vec![MatrixProduct {
                    m: 16,
                    n: 16,
                    k: 16,
                    a: half,
                    b: half,
                    c: float,
                    result: float,
                    saturating: false,
                }];
                self.target = Target::generic(hardware.clone());
            }
            "one_row" => self.variant.one_row = true,
            "zeroed_local" => self.variant.zeroed_local = true,
            "coarse" => self.variant.coarse = true,
            "overlapping" => self.variant.overlapping = true,
            "confined" => self.variant.bounds = Bounds::Confined,
            "reported" => self.variant.bounds = Bounds::Reported,
            _ => match self.target.quirks.get_mut(word) {
                Some(quirk) => *quirk = true,
                None => self.target = Target::of_profile(&Profile::named(word).unwrap()),
            },
        }
    }

    /// The steps of the first kernel, and its shader as text.
    fn lower(&self, source: &str) -> (Vec<Step>, String) {
        let language = tuff_frontend::Options {
            version: Some(300),
            ..Default::default()
        };
        let output = tuff_frontend::compile("test.cl", source.as_bytes(), &language, &self.target);
        let words = output.result.unwrap_or_else(|| panic!("{}", output.log));
        let [module, library] = [words, tuff_library::words()]
            .map(|words| Arc::new(Module::parse(words, &[]).unwrap()));
        let program = Program::link(vec![module], library).unwrap();
        let mut trace = Trace::default();
        let shader = program.lower(
            0,
            &self.target,
            &self.variant,
            self.options,
            Some(&mut trace),
        );
        (trace.steps, disassemble(shader.unwrap().spirv))
    }
}

fn disassemble(mut words: Vec<u32>) -> String {
    // rspirv's loader has no place for `OpExecutionModeId`, and reads the same operands after `OpExecutionMode`.
    let mut at = 5;
    while at < words.len() {
        if words[at] as u16 == Op::ExecutionModeId as u16 {
            words[at] = words[at] & !0xffff | Op::ExecutionMode as u32;
        }
        at += words[at] as usize >> 16;
    }
    rspirv::dr::load_words(words).unwrap().disassemble()
}

fn files(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn pass_of(path: &Path) -> &str {
    let name = path.file_name().unwrap().to_str().unwrap();
    name.split('.').next().unwrap()
}

/// Describes each expectation of the file that does not hold.
fn check(path: &Path) -> String {
    let source = std::fs::read_to_string(path).unwrap();
    let comments = source
        .lines()
        .filter_map(|line| line.strip_prefix("// ")?.split_once(": "));
    let mut setting = Setting::desktop();
    for (_, words) in comments.clone().filter(|&(key, _)| key == "given") {
        for word in words.split(' ') {
            setting.change(word);
        }
    }
    let (mut steps, spirv) = setting.lower(&source);
    steps.retain(|step| !matches!(&step.after, Snapshot::Function(_, func) if func.name != "k"));
    let at = steps.iter().position(|step| step.pass == pass_of(path));
    let at = at.unwrap_or_else(|| panic!("{path:?}: its pass did not run"));

    let mut faults = String::new();
    for (key, expectation) in comments {
        let text = match key {
            "before" => steps[at - 1].after.to_string(),
            "after" => steps[at].after.to_string(),
            "spirv" => spirv.clone(),
            _ => continue,
        };
        let (count, wanted) = expectation.split_once(' ').unwrap();
        let found = text.lines().filter(|line| line.contains(wanted)).count();
        if found.to_string() != count {
            faults += &format!("{path:?}: {key}: {expectation}, but there are {found}\n");
        }
    }
    faults
}

#[test]
fn passes_do_what_their_files_expect() {
    let faults: String = files("tests/passes")
        .iter()
        .map(|path| check(path))
        .collect();
    assert!(
        faults.is_empty(),
        "`tuff cc --emit passes` shows the IR\n{faults}"
    );
}

#[test]
fn every_pass_has_a_file() {
    let files = [files("tests/passes"), files("../ir/tests/ir/passes")].concat();
    for pass in pass_names() {
        assert!(files.iter().any(|path| pass_of(path) == pass), "{pass}");
    }
}

#[test]
fn opt_disable_turns_every_optimisation_off() {
    let source = "kernel void k(global float4 *p) { for (int i = 0; i < 4; i++) p[i] = p[i] * 2 + p[0].x * p[0].x; }";
    let mut setting = Setting::desktop();
    let (_, optimised) = setting.lower(source);
    setting.options.opt_disable = true;
    let (steps, plain) = setting.lower(source);
    assert!(steps.iter().all(|step| !step.pass.starts_with("opt_")));
    assert!(plain.contains("OpLoopMerge") && !optimised.contains("OpLoopMerge"));
    assert_eq!(plain.matches("OpStore").count(), 4);
}
