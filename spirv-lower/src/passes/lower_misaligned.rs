//! Makes an access right even if its address lacks the alignment that its type promises.
//!
//! OpenCL C leaves that undefined, but it works on a CPU and under some makers' drivers, and programs rely on that.
//! Typed arrays would round such an address down. So alignment that cannot be proven is tested as the
//! kernel runs, and `lower_unaligned` then splits the access on the other branch.

use super::lower_subword;
use crate::pass::Context;
use crate::unit::Setting;
use tuff_abi::Bounds;
use tuff_ir::analysis::{Alignments, Cfg};
use tuff_ir::{Access, Builder, Function, Op, Rewrite, Space, rewrite};

/// A checked kernel reports the access, and must live to do so.
pub fn needed(setting: Setting) -> bool {
    setting.target.support.misaligned_accesses || setting.variant.bounds == Bounds::Reported
}

pub fn run(func: &mut Function, context: Context) {
    let hardware = &context.setting.target.hardware;
    // Then the CPU itself makes each access to global memory, as it stands.
    let through_cpu_pointers =
        hardware.cpu && hardware.device_addresses && !lower_subword::needed(context.setting);
    let alignments = Alignments::new(func, &Cfg::new(func));
    rewrite(func, |b, value| {
        let op = b[value].op;
        let Some(access) = op.access() else {
            return Rewrite::Keep;
        };
        let address = b[value].args[0];
        let proven = alignments.of(address) as u8;
        let is_global = matches!(access.space, Space::Global | Space::Constant);
        if proven >= access.align || is_global && through_cpu_pointers {
            return Rewrite::Keep;
        }
        // Any more than the access itself needs would only let the vectoriser widen it.
        let needed = access.align.min(b.accessed_type(value).bytes() as u8);
        let aligned_to = |align: u8| op.with_access(Access { align, ..access });
        if proven >= needed {
            b[value].op = aligned_to(proven);
            return Rewrite::Keep;
        }
        let low_bits = b.binary_imm(Op::And, address, u64::from(needed) - 1);
        let is_aligned = b.binary_imm(Op::Eq, low_bits, 0);
        let whole = |b: &mut Builder| b.perform(value, aligned_to(needed));
        let in_pieces = |b: &mut Builder| b.perform(value, aligned_to(proven));
        Rewrite::with(&b.branch(is_aligned, whole, in_pieces))
    });
}
