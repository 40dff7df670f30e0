//! Interprets a kernel's IR after each pass.

use crate::case::{Case, compare};
use crate::environment::Environment;
use crate::setting::Setting;
use std::hash::{DefaultHasher, Hash, Hasher};
use tuff_ir::analysis::Cfg;
use tuff_ir::interpret::{Buffers, Fault};
use tuff_ir::{FuncId, Function};
use tuff_spirv_lower::{Snapshot, Step, Trace};

/// The latest form of each function, while they are prepared one by one.
#[derive(Clone)]
struct Functions<'a> {
    entry: &'a Function,
    others: Vec<&'a Function>,
}

impl<'a> Functions<'a> {
    /// Each as it was read. One that is called only in dead code never is, and `unread` stands for it.
    fn as_read(trace: &'a Trace, unread: &'a Function) -> Self {
        let mut functions = Self {
            entry: unread,
            others: Vec::new(),
        };
        for step in trace.steps.iter().filter(|step| step.pass == "read") {
            if let Snapshot::Function(Some(id), _) = step.after {
                let count = functions.others.len().max(id.as_u32() as usize + 1);
                functions.others.resize(count, unread);
            }
            functions.apply(step);
        }
        functions
    }

    fn place(&mut self, id: Option<FuncId>) -> &mut &'a Function {
        match id {
            Some(id) => &mut self.others[id.as_u32() as usize],
            None => &mut self.entry,
        }
    }

    /// Gives whether the step changed anything.
    fn apply(&mut self, step: &'a Step) -> bool {
        let Snapshot::Function(id, func) = &step.after else {
            return false;
        };
        let before = std::mem::replace(self.place(*id), func);
        fingerprint([before]) != fingerprint([&**func])
    }

    fn run(&self, environment: Environment<'a>) -> Result<Buffers, Fault> {
        environment.run_functions(self.entry, self.others.clone())
    }
}

/// Differs after any change that the interpreter could notice.
fn fingerprint<'a>(functions: impl IntoIterator<Item = &'a Function>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for func in functions {
        for block in Cfg::order(func) {
            let data = &func[block];
            for &value in data.params.iter().chain(&data.insts) {
                let inst = &func[value];
                (value, inst.op, inst.ty, inst.zeros, &inst.args).hash(&mut hasher);
            }
            data.terminator.args.hash(&mut hasher);
            for edge in &data.terminator.edges {
                (edge.to, &edge.args).hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}

/// What the kernel leaves in its buffers, by its IR as it is read with nothing optimised.
pub fn meaning(case: &Case, setting: &Setting) -> Result<Buffers, String> {
    let setting = &Setting {
        opt_disable: true,
        ..setting.clone()
    };
    let trace = &setting.trace(case)?;
    let environment = Environment {
        case,
        setting,
        trace,
    };
    let unread = Function::default();
    let result = Functions::as_read(trace, &unread).run(environment);
    result.map_err(|fault| format!("before any pass: {fault}"))
}

/// The error names the first pass after which the kernel means something else, and says how.
pub fn check_passes(case: &Case, setting: &Setting) -> Result<(), String> {
    let setting = &setting.fitted_to(case);
    let trace = &setting.trace(case)?;
    let environment = Environment {
        case,
        setting,
        trace,
    };
    if case.strays {
        let mut steps = trace.steps.iter();
        let confined = steps.position(|step| step.pass == "lower_confine");
        return check_shaders(environment, &trace.steps[confined.unwrap_or(0)..], None);
    }
    let expected = meaning(case, setting)?;
    check_functions(environment, &expected)?;
    check_shaders(environment, &trace.steps, Some(&expected))
}

fn judge(
    pass: &str,
    result: Result<Buffers, Fault>,
    expected: Option<&Buffers>,
) -> Result<(), String> {
    let found = result.map_err(|fault| fault.to_string());
    let verdict =
        found.and_then(|found| expected.map_or(Ok(()), |expected| compare(&found, expected)));
    verdict.map_err(|problem| format!("after {pass}: {problem}"))
}

/// The built-in library's functions are many and small. Their steps are checked together with the next step on
/// one of the program's own, and one by one only to find which went wrong.
fn check_functions(environment: Environment, expected: &Buffers) -> Result<(), String> {
    let unread = Function::default();
    let mut functions = Functions::as_read(environment.trace, &unread);
    judge("read", functions.run(environment), Some(expected))?;
    let mut checked = functions.clone();
    let mut unchecked = Vec::new();
    for step in &environment.trace.steps {
        let Snapshot::Function(_, func) = &step.after else {
            break;
        };
        if !functions.apply(step) {
            continue;
        }
        unchecked.push((step, &func.name));
        if func.name.starts_with("__") {
            continue;
        }
        if judge(step.pass, functions.run(environment), Some(expected)).is_err() {
            for &(step, name) in &unchecked {
                checked.apply(step);
                let pass = format!("{} on {name}", step.pass);
                judge(&pass, checked.run(environment), Some(expected))?;
            }
        }
        checked = functions.clone();
        unchecked.clear();
    }
    Ok(())
}

fn check_shaders(
    environment: Environment,
    steps: &[Step],
    expected: Option<&Buffers>,
) -> Result<(), String> {
    let mut last = None;
    for step in steps {
        if let Snapshot::Shader(ir) = &step.after {
            let now = fingerprint(&ir.functions);
            if last.replace(now) != Some(now) {
                judge(step.pass, environment.run_shader(ir), expected)?;
            }
        }
    }
    Ok(())
}
