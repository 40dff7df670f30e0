//! Removes votes, broadcasts and shuffles of a value that all work-items of the sub-group already share.
//!
//! Legal because each of these gives the operand of some work-item that takes part, and all have the same.
//! A shuffle from one that takes no part is undefined, so it may give that value too.

use crate::analysis::{Cfg, Dominators, Uniformity};
use crate::{Function, Group, Op, Rewrite, Value, rewrite};

pub fn run(func: &mut Function) {
    let cfg = Cfg::new(func);
    let passes_on = |func: &Function, value: Value| {
        matches!(
            func[value].op,
            Op::Group(Group::All | Group::First | Group::Shuffle)
        )
    };
    if !func
        .insts_of(&cfg.order)
        .any(|value| passes_on(func, value))
    {
        return;
    }
    let uniformity = Uniformity::new(func, &cfg, &Dominators::new(&cfg));
    rewrite(func, |b, value| {
        if passes_on(b, value) && uniformity.is_uniform(b[value].args[0]) {
            Rewrite::Replace(b[value].args[0])
        } else {
            Rewrite::Keep
        }
    });
}
