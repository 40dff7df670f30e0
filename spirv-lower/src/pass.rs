//! A line of the table of passes, and the one way that a pass is run: if needed, then recorded and verified.

use crate::error::{Error, Result};
use crate::shader_ir::ShaderIr;
use crate::trace::{Snapshot, Step};
use crate::unit::{Setting, Unit};
use tuff_ir::{FuncId, Function, Globals, verify};

#[derive(Clone, Copy)]
pub struct Pass {
    /// That of its file. `-cl-opt-disable` turns off those that begin with `opt_`.
    pub name: &'static str,
    needed: fn(Setting) -> bool,
    run: Run,
    /// It runs only in a round of clean-up that has changed nothing so far.
    waits: bool,
}

#[derive(Clone, Copy)]
enum Run {
    Function(fn(&mut Function, Context)),
    /// Gives whether it has changed something that lets other passes do more.
    Repeated(fn(&mut Function, Context) -> bool),
    Shader(fn(&mut Unit, &mut ShaderIr) -> Result<()>),
}

/// What a pass over one function may read.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub setting: Setting<'a>,
    pub globals: &'a Globals,
}

impl Pass {
    const fn new(name: &'static str, run: Run) -> Self {
        Self {
            name,
            needed: |_| true,
            run,
            waits: false,
        }
    }

    /// A pass over each function by itself.
    pub const fn function(name: &'static str, run: fn(&mut Function, Context)) -> Self {
        Self::new(name, Run::Function(run))
    }

    /// The same, but it tells whether another round of clean-up is worthwhile.
    pub const fn repeated(name: &'static str, run: fn(&mut Function, Context) -> bool) -> Self {
        Self::new(name, Run::Repeated(run))
    }

    /// A pass that needs all functions at once, or that describes the shader.
    pub const fn shader(
        name: &'static str,
        run: fn(&mut Unit, &mut ShaderIr) -> Result<()>,
    ) -> Self {
        Self::new(name, Run::Shader(run))
    }

    pub const fn when(self, needed: fn(Setting) -> bool) -> Self {
        Self { needed, ..self }
    }

    pub const fn once_settled(self) -> Self {
        Self {
            waits: true,
            ..self
        }
    }

    fn runs(&self, setting: Setting) -> bool {
        let turned_off = setting.options.opt_disable && self.name.starts_with("opt_");
        !turned_off && (self.needed)(setting)
    }

    fn run_on(&self, func: &mut Function, unit: &Unit) -> bool {
        let context = Context {
            setting: unit.setting,
            globals: &unit.module.globals,
        };
        match self.run {
            Run::Function(run) => {
                run(func, context);
                false
            }
            Run::Repeated(run) => run(func, context),
            Run::Shader(_) => unreachable!("{} needs the whole shader", self.name),
        }
    }
}

/// Runs `passes` on the function with the number `id`, and gives whether to run them again.
pub fn run_on_function(
    passes: &[Pass],
    unit: &mut Unit,
    id: Option<FuncId>,
    func: &mut Function,
) -> Result<bool> {
    let mut changed = false;
    for pass in passes {
        if pass.runs(unit.setting) && !(pass.waits && changed) {
            changed |= pass.run_on(func, unit);
            function_changed(pass.name, unit, id, func)?;
        }
    }
    Ok(changed)
}

/// Each round of clean-up enables the next; nests of loops need several.
pub const MAX_ROUNDS: usize = 48;

/// Repeats `passes` on a function of the whole shader until nothing changes, as one step of the pass that calls this.
pub fn settle(passes: &[Pass], unit: &mut Unit, func: &mut Function) -> Result<()> {
    let steps = unit.steps.take();
    let mut changed = Ok(true);
    for _ in 0..MAX_ROUNDS {
        if let Ok(true) = changed {
            changed = run_on_function(passes, unit, None, func);
        }
    }
    unit.steps = steps;
    changed.map(drop)
}

pub fn run_on_shader(passes: &[Pass], unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let setting = unit.setting;
    for pass in passes.iter().filter(|pass| pass.runs(setting)) {
        if let Run::Shader(run) = pass.run {
            run(unit, ir)?;
        } else {
            for func in &mut ir.functions {
                pass.run_on(func, unit);
            }
        }
        record(unit, pass.name, || Snapshot::Shader(Box::new(ir.clone())));
        if verifies(unit) {
            for func in &ir.functions {
                check(pass.name, func)?;
            }
        }
    }
    Ok(())
}

/// Records and verifies what the step `name` has made of a function.
pub fn function_changed(
    name: &'static str,
    unit: &mut Unit,
    id: Option<FuncId>,
    func: &Function,
) -> Result<()> {
    record(unit, name, || {
        Snapshot::Function(id, Box::new(func.clone()))
    });
    if verifies(unit) {
        check(name, func)?;
    }
    Ok(())
}

fn record(unit: &mut Unit, pass: &'static str, snapshot: impl FnOnce() -> Snapshot) {
    if let Some(steps) = &mut unit.steps {
        let after = snapshot();
        steps.push(Step { pass, after });
    }
}

/// An untraced release build verifies only what it reads and what it emits.
fn verifies(unit: &Unit) -> bool {
    cfg!(debug_assertions) || unit.steps.is_some()
}

pub fn check(pass: &str, func: &Function) -> Result<()> {
    verify(func).map_err(|error| Error::Internal(format!("after {pass}: {error}")))
}
