//! The order of the passes.

use crate::error::{Error, Result, fail};
use crate::limits::{FLAT_SIZE, FUNCTION_SIZE};
use crate::link::Symbol;
use crate::unit::{Progress, Unit};
use crate::{emit, lower, read};
use tuff_abi::Shader;
use tuff_ir::analysis::Cfg;
use tuff_ir::{FuncId, Function, Globals, Op, Space, passes, verify};

/// A function stays a call if inlining it everywhere would add more instructions than this.
const INLINE_GROWTH: usize = 60_000;

/// Each round of clean-up enables the next; nests of loops need several.
const MAX_ROUNDS: usize = 24;

pub fn compile(mut unit: Unit, kernel: Symbol) -> Result<Shader> {
    let mut main = read::entry(&mut unit, kernel)?;
    unit.inline_and_optimize(&mut main, true)?;
    lower::answer_guards(&mut unit, &mut main);
    let mut program = lower::Kernel::new(&mut unit, main);
    if program.flat_size() > FLAT_SIZE {
        fail!(
            Limit,
            "the kernel has more than {FLAT_SIZE} instructions once inlined"
        );
    }
    let target = unit.setting.target;
    if target.quirks.loop_limit {
        lower::alarm(&mut unit, &mut program);
    }

    unit.each("generic", &mut program.functions, lower::generic)?;
    unit.each("float_atomics", &mut program.functions, |func, _| {
        lower::float_atomics(func, target)
    })?;
    lower::effects(&unit, &mut program);
    lower::coarsen(&unit, &mut program);
    unit.each("unaligned", &mut program.functions, |func, _| {
        lower::unaligned(func)
    })?;
    unit.each("hoist_loads", &mut program.functions, |func, globals| {
        passes::hoist_loads(func);
        passes::simplify(func, globals);
    })?;
    let wide = |space: Space| {
        matches!(space, Space::Global | Space::Constant)
            || space == Space::Local && target.hardware.explicit_local_layout
    };
    unit.each("vectorize", &mut program.functions, |func, _| {
        passes::vectorize(func, wide)
    })?;
    lower::images(&mut unit, &mut program)?;
    lower::arrays(&unit, &mut program)?;
    lower::spill(&mut unit, &mut program);
    lower::flatten(&unit, &mut program);
    lower::constants(&mut unit, &mut program)?;
    if !(target.hardware.storage8 && target.hardware.storage16 && target.hardware.int64) {
        unit.each("subword", &mut program.functions, |func, _| {
            lower::subword(func, target)
        })?;
    }
    if !target.hardware.device_addresses {
        lower::bound(&unit, &mut program);
    }
    unit.each("memory", &mut program.functions, |func, globals| {
        _ = passes::simplify(func, globals)
    })?;
    unit.each("rotate", &mut program.functions, |func, _| {
        passes::rotate(func)
    })?;
    unit.each("widen", &mut program.functions, |func, _| {
        passes::widen(func)
    })?;
    unit.each("narrow", &mut program.functions, |func, globals| {
        passes::narrow(func);
        passes::simplify(func, globals);
    })?;
    if target.quirks.idle_loads && target.hardware.device_addresses {
        unit.each("idle_loads", &mut program.functions, |func, _| {
            lower::idle_loads(func)
        })?;
    }
    lower::arguments(&unit, &mut program);
    if !target.hardware.int64 {
        unit.each("split", &mut program.functions, |func, globals| {
            passes::split(func);
            passes::simplify(func, globals);
        })?;
    }
    unit.each("reducible", &mut program.functions, |func, _| {
        passes::reducible(func)
    })?;
    let mut structures = Vec::new();
    unit.each("structurize", &mut program.functions, |func, _| {
        let structure = passes::structurize(func);
        if target.quirks.leaky_loops {
            passes::close_loops(func, &structure);
        }
        structures.push(structure);
        passes::dead_code(func);
    })?;

    program
        .functions
        .iter()
        .try_for_each(|func| check("lowering", func))?;
    let spirv = emit::shader(unit.setting, &program, &structures)?;
    Ok(Shader {
        spirv,
        printf: unit.printf,
        ..program.shader
    })
}

fn check(stage: &str, func: &Function) -> Result<()> {
    verify(func).map_err(|error| Error::Internal(format!("after {stage}: {error}")))
}

impl Unit<'_> {
    /// Runs a pass, then shows the result and, in a debug build, verifies it.
    fn pass<T>(
        &mut self,
        name: &str,
        func: &mut Function,
        pass: impl FnOnce(&mut Function, &Globals) -> T,
    ) -> Result<T> {
        let result = pass(func, &self.module.globals);
        (self.observe)(name, func);
        if cfg!(debug_assertions) {
            check(name, func)?;
        }
        Ok(result)
    }

    fn each(
        &mut self,
        name: &str,
        funcs: &mut [Function],
        mut pass: impl FnMut(&mut Function, &Globals),
    ) -> Result<()> {
        funcs
            .iter_mut()
            .try_for_each(|func| self.pass(name, func, &mut pass))
    }

    /// Reads and optimises a function, after all that it calls, and gives its size.
    pub fn prepare(&mut self, id: FuncId) -> Result<usize> {
        let (symbol, progress) = self.progress[id];
        match progress {
            Progress::Ready { size, .. } => return Ok(size),
            Progress::Underway => {
                fail!(
                    Internal,
                    "`{}` calls itself",
                    self.setting.program.module(symbol).describe(symbol.id)
                )
            }
            Progress::Declared => self.progress[id].1 = Progress::Underway,
        }
        let (mut func, takes_images) = read::function(self, symbol)?;
        verify(&func).map_err(|error| Error::Invalid(error.to_string()))?;
        (self.observe)("read", &func);
        // This comes first so that calls in dead code are never read.
        self.pass("promote", &mut func, |func, globals| {
            passes::promote(func);
            passes::simplify(func, globals);
        })?;
        self.inline_and_optimize(&mut func, false)?;

        let size = func.insts_of(&Cfg::order(&func)).count();
        let calls = self
            .call_counts
            .get(&symbol)
            .copied()
            .flatten()
            .unwrap_or(1);
        let inline = match self.setting.variant.bounds != tuff_abi::Bounds::Unchecked {
            true => self.setting.program.library_function(read::REPORT) != Some(symbol),
            false => takes_images || size * (calls - 1) <= INLINE_GROWTH,
        };
        self.progress[id].1 = Progress::Ready { size, inline };
        self.module.functions[id] = func;
        Ok(size)
    }

    /// A built-in's operands are passed on as they are, so this is where those of a wrong type are found.
    fn check_calls(&self, func: &Function) -> Result<()> {
        for value in func.insts_of(&Cfg::order(func)) {
            let inst = &func[value];
            let call = if let Op::Extract(_) = inst.op {
                &func[inst.args[0]]
            } else {
                inst
            };
            let Op::Call(id) = call.op else { continue };
            let callee = &self.module.functions[id];
            let fits = match inst.op {
                Op::Extract(index) => callee.results.get(index as usize) == Some(&inst.ty),
                _ => inst
                    .args
                    .iter()
                    .map(|&arg| func[arg].ty)
                    .eq(callee[Function::ENTRY]
                        .params
                        .iter()
                        .map(|&param| callee[param].ty)),
            };
            if !fits && Some(id) != self.guard {
                fail!(
                    Invalid,
                    "in `{}`, the types of an operation do not fit `{}`",
                    func.name,
                    callee.name
                );
            }
        }
        Ok(())
    }

    fn inline_and_optimize(&mut self, func: &mut Function, is_main: bool) -> Result<()> {
        let mut size = 0;
        for value in func.insts_of(&Cfg::order(func)) {
            if let Op::Call(callee) = func[value].op
                && let (own, Progress::Ready { inline: true, .. }) =
                    (self.prepare(callee)?, self.progress[callee].1)
            {
                size += own + 1;
            }
        }
        self.check_calls(func)?;
        if size > FUNCTION_SIZE {
            fail!(
                Limit,
                "`{}` has more than {FUNCTION_SIZE} instructions once inlined",
                func.name
            );
        }
        if size > 0 {
            let inlined =
                |id: FuncId| matches!(self.progress[id].1, Progress::Ready { inline: true, .. });
            passes::inline(func, |id| inlined(id).then(|| &self.module.functions[id]));
            self.pass("inline", func, |_, _| ())?;
        }
        for _ in 0..MAX_ROUNDS {
            let mut changed = self.pass("simplify", func, passes::simplify)?;
            self.pass("simplify_cfg", func, |func, _| passes::simplify_cfg(func))?;
            changed |= self.pass("promote", func, |func, _| passes::promote(func))?;
            self.pass("known_spaces", func, lower::known_spaces)?;
            changed =
                changed || self.pass("if_convert", func, |func, _| passes::if_convert(func))?;
            if !changed && !self.pass("unroll", func, |func, _| passes::unroll(func))? {
                break;
            }
        }
        if is_main {
            self.pass("optimize", func, passes::simplify)?;
        }
        Ok(())
    }
}
