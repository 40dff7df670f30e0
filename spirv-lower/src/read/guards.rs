//! The first half of bounds checking: each access asks whether it is inside its object, and reports itself
//! if not. The question is a call, which `lower_reports` replaces once all is inlined.

use super::Reader;
use super::calls::call;
use crate::error::Result;
use rustc_hash::FxHashMap;
use tuff_ir::{Builder, Extent, GlobalData, Op, Rewrite, Space, Type, Value, Values, rewrite};

/// The library's function that prints a report. It is neither checked nor inlined.
pub const REPORT: &str = "__report_access";

impl Reader<'_, '_> {
    pub(super) fn guard_accesses(&mut self) -> Result<()> {
        if self.setting.program.library_function(REPORT) == Some(self.symbol) {
            return Ok(());
        }
        let (report, question) = (self.library(REPORT)?, self.unit.guard_question(self.symbol));
        let (name, in_library) = (self.b.name.clone(), self.in_library());
        let Reader {
            unit,
            b,
            lines,
            module,
            ..
        } = self;
        let (mut files, mut texts) = (FxHashMap::default(), FxHashMap::default());
        rewrite(b.func, |b, value| {
            let inst = b[value].clone();
            let Some(bytes) = bytes_to_check(b, value) else {
                return Rewrite::Keep;
            };
            let place = match lines[..lines.partition_point(|line| line.0 <= value)].last() {
                Some(&(_, file, line)) => {
                    format!(
                        "{}:{line}",
                        files
                            .entry(file)
                            .or_insert_with(|| module.text(file).unwrap_or_default())
                    )
                }
                None if in_library => "in a built-in function".into(),
                None => format!("in {name}"),
            };
            let verb = match inst.op {
                Op::Load(_) => "reads",
                Op::Store(_) => "writes",
                _ => "atomically accesses",
            };
            let text = *texts
                .entry(format!("{place}: it {verb} {bytes} bytes\0"))
                .or_insert_with_key(|text| {
                    let extent = Extent {
                        size: text.len() as u32,
                        align: 1,
                    };
                    let (bytes, relocations) = (text.clone().into_bytes(), Vec::new());
                    unit.module.globals.push(GlobalData {
                        space: Space::Constant,
                        extent,
                        bytes,
                        relocations,
                    })
                });
            let (text, bytes) = (b.address(Op::Global(text), 1), b.constant(Type::I64, bytes));
            let answer = call(
                b,
                question,
                &[inst.args[0], bytes],
                &[Type::Bool, Type::I64, Type::I64],
            );
            let result = |value: Value| {
                (inst.ty != Type::Void)
                    .then_some(value)
                    .into_iter()
                    .collect::<Values>()
            };
            let results = b.branch(
                answer[0],
                |b| result(b.emit(inst.op, inst.ty, &inst.args)),
                |b| {
                    let reported =
                        b.emit(Op::Call(report), Type::Void, &[text, answer[1], answer[2]]);
                    result(if inst.ty == Type::Void {
                        reported
                    } else {
                        b.constant(inst.ty, 0)
                    })
                },
            );
            results
                .first()
                .map_or(Rewrite::Remove, |&result| Rewrite::Replace(result))
        });
        Ok(())
    }
}

/// The size of an access, unless it is plainly inside a private variable, which can then become registers.
fn bytes_to_check(b: &Builder, value: Value) -> Option<u64> {
    let inst = &b[value];
    inst.op.space()?;
    let ty = if inst.ty == Type::Void {
        b[*inst.args.last()?].ty
    } else {
        inst.ty
    };
    let (bytes, (base, offset)) = (u64::from(ty.bytes()), b.base_and_offset(inst.args[0]));
    let inside = matches!(b[base].op, Op::Slot(slot) if offset.saturating_add(bytes) <= b.slots[slot].size.into());
    (!inside).then_some(bytes)
}
