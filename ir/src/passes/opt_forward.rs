//! Within a block, takes a load from global memory from the last access to the same place, and removes a store that a
//! later one replaces. Drivers do neither for accesses through device addresses.
//!
//! Legal because no access between the two may overlap the place, and nothing between them orders memory: another
//! work-item that touched it meanwhile would be in a data race.

use crate::analysis::{Aliases, Cfg, Overlap, Place};
use crate::{Builder, Function, Op, Space, Value};
use rustc_hash::FxHashSet;
use std::mem::take;

/// Keeps the search linear in blocks with very many accesses.
const MOST_KNOWN: usize = 32;

struct Known {
    place: Place,
    contents: Value,
    /// The store that put them there, while nothing can have read it.
    unread_store: Option<Value>,
}

/// `buffers_overlap` says that two arguments may be the same memory.
pub fn run(func: &mut Function, buffers_overlap: bool) {
    let order = Cfg::order(func);
    let aliases = Aliases::new(func, &order, buffers_overlap);
    for &block in &order {
        let mut known: Vec<Known> = Vec::new();
        let mut replaced = FxHashSet::default();
        let mut b = Builder::new(func, block);
        for value in take(&mut b[block].insts) {
            let op = b[value].op;
            match op.access() {
                Some(access) if !access.volatile && access.space == Space::Global => {
                    let place = aliases.place(&b, value);
                    if op.writes_memory() {
                        replaced.extend(store(&b, &mut known, place, value));
                    } else if let Some(contents) = load(&mut known, place, value) {
                        let contents = b.resolve(contents);
                        let ty = b[value].ty;
                        let result = b.bitcast(ty, contents);
                        b.alias(value, result);
                        continue;
                    }
                    known.drain(..known.len().saturating_sub(MOST_KNOWN));
                }
                Some(access) if !access.volatile => {}
                // An image may share its bytes with a buffer.
                _ if op.has_effects() || matches!(op, Op::Image(_)) => known.clear(),
                _ => {}
            }
            b[block].insts.push(value);
        }
        func[block].insts.retain(|value| !replaced.contains(value));
    }
    func.resolve_all(&order);
}

/// Gives what the place is known to hold.
fn load(known: &mut Vec<Known>, place: Place, load: Value) -> Option<Value> {
    if let Some(same) = known
        .iter()
        .find(|entry| entry.place.overlap(&place) == Overlap::Exact)
    {
        return Some(same.contents);
    }
    for entry in known
        .iter_mut()
        .filter(|entry| entry.place.overlap(&place) != Overlap::None)
    {
        entry.unread_store = None;
    }
    known.push(Known {
        place,
        contents: load,
        unread_store: None,
    });
    None
}

/// Gives the earlier store that this one replaces.
fn store(func: &Function, known: &mut Vec<Known>, place: Place, store: Value) -> Option<Value> {
    let same = known
        .iter()
        .find(|entry| entry.place.overlap(&place) == Overlap::Exact);
    let replaced = same.and_then(|entry| entry.unread_store);
    known.retain(|entry| entry.place.overlap(&place) == Overlap::None);
    known.push(Known {
        place,
        contents: func[store].args[1],
        unread_store: Some(store),
    });
    replaced
}
