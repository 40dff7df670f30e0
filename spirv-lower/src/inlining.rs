//! Reads the functions that a kernel reaches, callees first, and inlines and cleans up each.

use crate::error::{Error, Result, fail};
use crate::limits::FUNCTION_SIZE;
use crate::pass::{MAX_ROUNDS, function_changed, run_on_function};
use crate::passes::{AFTER_READING, CLEAN_UP};
use crate::read;
use crate::symbol::Symbol;
use crate::unit::{Progress, Unit};
use tuff_abi::Bounds;
use tuff_ir::analysis::Cfg;
use tuff_ir::passes::inline::inline;
use tuff_ir::{FuncId, Function, Op, verify};

/// Inlining callees first copies a function once for every caller above it, so a long chain of calls would
/// take the square of its size. A function that is called once therefore waits, as it was read, if its callees
/// come to more than this many instructions and to [`WAITING_FACTOR`] times its own. It is then inlined
/// together with them, and they are all cleaned up once, in the first caller that does not wait.
const WAITING_SIZE: usize = 4096;
const WAITING_FACTOR: usize = 8;

/// The shader's entry point. The functions that it still calls are in `unit.module`.
pub fn entry_point(unit: &mut Unit, kernel: Symbol) -> Result<Function> {
    let mut main = read::entry(unit, kernel)?;
    function_changed("read", unit, None, &main)?;
    let added = unit.prepare_callees(&main)?;
    unit.inline_and_clean_up(None, &mut main, added)?;
    Ok(main)
}

impl Unit<'_> {
    /// Reads and optimises a function, after all that it calls, and gives its size.
    pub fn prepare(&mut self, id: FuncId) -> Result<usize> {
        let (symbol, progress) = self.progress[id];
        match progress {
            Progress::Ready { size, .. } => return Ok(size),
            Progress::Underway => {
                let name = self.setting.program.module(symbol).describe(symbol.id);
                fail!(Internal, "`{name}` calls itself")
            }
            Progress::Declared => self.progress[id].1 = Progress::Underway,
        }
        let (mut func, must_inline) = read::function(self, id)?;
        verify(&func).map_err(|error| Error::Invalid(error.to_string()))?;
        function_changed("read", self, Some(id), &func)?;
        run_on_function(AFTER_READING, self, Some(id), &mut func)?;
        let added = self.prepare_callees(&func)?;

        let own = func.reachable_insts().len();
        let calls = self.call_counts.get(&symbol).copied().flatten();
        let waits = calls == Some(1) && added > WAITING_SIZE.max(WAITING_FACTOR * own);
        let size = if waits {
            own + added
        } else {
            self.inline_and_clean_up(Some(id), &mut func, added)?;
            func.reachable_insts().len()
        };
        let inline = if self.setting.variant.bounds == Bounds::Reported {
            // `lower_reports` must see each access together with the objects that it can point into.
            self.setting.program.library_function(read::REPORT) != Some(symbol)
        } else {
            must_inline
                || size * (calls.unwrap_or(1) - 1) <= self.setting.target.tuning.inline_growth
        };
        self.progress[id].1 = Progress::Ready { size, inline };
        self.module.functions[id] = func;
        Ok(size)
    }

    fn is_inlined(&self, id: FuncId) -> bool {
        matches!(self.progress[id].1, Progress::Ready { inline: true, .. })
    }

    /// Gives how many instructions inlining will add to `func`.
    fn prepare_callees(&mut self, func: &Function) -> Result<usize> {
        let mut added = 0;
        for value in func.reachable_insts() {
            if let Op::Call(callee) = func[value].op {
                let size = self.prepare(callee)?;
                if self.is_inlined(callee) {
                    added += size + 1;
                }
            }
        }
        self.check_calls(func)?;
        if added > FUNCTION_SIZE {
            fail!(
                Limit,
                "`{}` has more than {FUNCTION_SIZE} instructions once inlined",
                func.name
            );
        }
        Ok(added)
    }

    fn inline_and_clean_up(
        &mut self,
        id: Option<FuncId>,
        func: &mut Function,
        added: usize,
    ) -> Result<()> {
        if added > 0 {
            inline(func, |callee| {
                self.is_inlined(callee)
                    .then(|| &self.module.functions[callee])
            });
            function_changed("inline", self, id, func)?;
        }
        for _ in 0..MAX_ROUNDS {
            if !run_on_function(CLEAN_UP, self, id, func)? {
                break;
            }
        }
        Ok(())
    }

    /// A built-in's operands are passed on as they are, so this is where those of a wrong type are found.
    fn check_calls(&self, func: &Function) -> Result<()> {
        for value in func.insts_of(&Cfg::order(func)) {
            let inst = &func[value];
            let call = match inst.op {
                Op::Extract(_) => &func[inst.args[0]],
                _ => inst,
            };
            let Op::Call(id) = call.op else { continue };
            let callee = &self.module.functions[id];
            let fits = if let Op::Extract(index) = inst.op {
                callee.results.get(index as usize) == Some(&inst.ty)
            } else {
                let given = inst.args.iter().map(|&arg| func[arg].ty);
                let params = &callee[Function::ENTRY].params;
                given.eq(params.iter().map(|&param| callee[param].ty))
            };
            if !fits {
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
}
