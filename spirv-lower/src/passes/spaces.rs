//! Which address spaces a generic pointer can be in.

use rustc_hash::FxHashMap;
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{Function, Globals, Input, Op, Space, Value};

/// The spaces that each access through a generic pointer may be in, global memory last.
pub fn possible_spaces(func: &Function, globals: &Globals) -> FxHashMap<Value, Vec<Space>> {
    let order = Cfg::order(func);
    let is_generic = |&value: &Value| func[value].op.space() == Some(Space::Generic);
    let accesses: Vec<Value> = func.insts_of(&order).filter(is_generic).collect();
    let mut all = FxHashMap::default();
    if accesses.is_empty() {
        return all;
    }
    let origins = Origins::new(func, &order);
    let space_of = |root: Value| match func[root].op {
        Op::Slot(_) => Space::Private,
        Op::Global(global) if globals[global].space == Space::Local => Space::Local,
        Op::Input(Input::LocalArg, _) => Space::Local,
        _ => Space::Global,
    };
    for access in accesses {
        let origin = origins.of(func[access].args[0]);
        let mut spaces = vec![Space::Local, Space::Private, Space::Global];
        if !origin.opaque {
            spaces.retain(|&space| origin.roots.iter().any(|&root| space_of(root) == space));
        }
        all.insert(access, spaces);
    }
    all
}
