//! The first half of `TUFF_CHECK=bounds`: each access asks whether it is inside its object, and reports itself
//! if it is not, or is misaligned. The question is a call, which `lower_reports` replaces once all is inlined.

use super::calls::call;
use super::reader::Reader;
use crate::addresses::reach;
use crate::error::Result;
use rustc_hash::FxHashMap;
use tuff_ir::{
    Builder, Extent, FuncId, GlobalData, Op, Rewrite, Space, Type, Value, Values, rewrite,
};

/// The library's function that prints a report. It is neither checked nor inlined.
pub const REPORT: &str = "__report_access";

/// In place of a size, tells [`REPORT`] that the offset is an alignment which the address lacks.
const MISALIGNED: u64 = -2i64 as u64;

/// The functions that a guarded access calls.
#[derive(Clone, Copy)]
struct Guard {
    question: FuncId,
    report: FuncId,
}

impl Reader<'_, '_> {
    pub(super) fn guard_accesses(&mut self) -> Result<()> {
        if self.setting.program.library_function(REPORT) == Some(self.symbol) {
            return Ok(());
        }
        let guard = Guard {
            report: self.library(REPORT)?,
            question: self.unit.guard_question(self.symbol),
        };
        let mut texts = FxHashMap::default();
        let mut sites = FxHashMap::default();
        for value in self.b.reachable_insts() {
            if needs_guard(&self.b, value) {
                let global = *texts
                    .entry(self.describe_access(value))
                    .or_insert_with_key(|text| self.unit.module.globals.push(string(text)));
                sites.insert(value, self.b.address(Op::Global(global), 1));
            }
        }
        rewrite(self.b.func, |b, value| match sites.get(&value) {
            Some(&site) => Rewrite::with(&guard.build(b, value, site)),
            None => Rewrite::Keep,
        });
        Ok(())
    }

    fn describe_access(&self, access: Value) -> String {
        let before = &self.lines[..self
            .lines
            .partition_point(|line| line.first_value <= access)];
        let place = match before.last() {
            Some(line) => {
                let file = self.module.text(line.file).unwrap_or_default();
                format!("{file}:{}", line.number)
            }
            None if self.in_library() => "in a built-in function".into(),
            None => format!("in {}", self.b.name),
        };
        let verb = match self.b[access].op {
            Op::MatrixLoad(_) => return format!("{place}: it reads a matrix"),
            Op::MatrixStore(_) => return format!("{place}: it writes a matrix"),
            Op::Load(_) => "reads",
            Op::Store(_) => "writes",
            _ => "atomically accesses",
        };
        let bytes = self.b.accessed_type(access).bytes();
        format!("{place}: it {verb} {bytes} bytes")
    }
}

fn string(text: &str) -> GlobalData {
    let bytes = [text.as_bytes(), &[0]].concat();
    GlobalData {
        space: Space::Constant,
        extent: Extent {
            size: bytes.len() as u32,
            align: 1,
        },
        bytes,
        relocations: Vec::new(),
    }
}

/// An access that is plainly right in a private variable needs none, and the variable can then become registers.
fn needs_guard(b: &Builder, value: Value) -> bool {
    if b[value].op.space().is_none() {
        return false;
    }
    let bytes = u64::from(b.accessed_type(value).bytes());
    let (base, offset) = b.base_and_offset(b[value].args[0]);
    let Op::Slot(slot) = b[base].op else {
        return true;
    };
    offset.saturating_add(bytes) > b.slots[slot].size.into()
        || !offset.is_multiple_of(alignment(b, value))
}

fn alignment(b: &Builder, value: Value) -> u64 {
    if b[value].op.moves_matrix() {
        return tuff_abi::MatrixProduct::ALIGNMENT.into();
    }
    let size = b.accessed_type(value).bytes().into();
    b[value]
        .op
        .access()
        .map_or(size, |access| access.align.into())
}

impl Guard {
    /// `site` is the address of the access's description.
    fn build(self, b: &mut Builder, access: Value, site: Value) -> Values {
        let address = b[access].args[0];
        let align = alignment(b, access);
        let low_bits = b.binary_imm(Op::And, address, align - 1);
        let is_misaligned = b.binary_imm(Op::Ne, low_bits, 0);
        b.only_if(is_misaligned, |b| {
            let [align, mark] = [align, MISALIGNED].map(|bits| b.constant(Type::I64, bits));
            b.emit(Op::Call(self.report), Type::Void, &[site, align, mark]);
        });

        let bytes = reach(b, access);
        let answer = call(
            b,
            self.question,
            &[address, bytes],
            &[Type::Bool, Type::I64, Type::I64],
        );
        let [inside, offset, size] = [0, 1, 2].map(|index| answer[index]);
        let op = b[access].op;
        let ty = b[access].ty;
        let skip = |b: &mut Builder| {
            b.emit(Op::Call(self.report), Type::Void, &[site, offset, size]);
            Values::from_iter((ty != Type::Void).then(|| b.constant(ty, 0)))
        };
        b.branch(inside, |b| b.perform(access, op), skip)
    }
}
