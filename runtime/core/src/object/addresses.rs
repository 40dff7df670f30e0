//! A context's table of the objects that the application names by address.

use parking_lot::Mutex;
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Address {
    /// Its index in the context.
    pub device: usize,
    pub value: u64,
}

/// By the address of each object's start. It keeps none alive.
#[derive(Default)]
pub(crate) struct AddressTable(Mutex<BTreeMap<Address, Weak<dyn Any + Send + Sync>>>);

impl AddressTable {
    pub fn insert<T: Any + Send + Sync>(&self, start: Address, object: &Arc<T>) {
        self.0.lock().insert(start, Arc::<T>::downgrade(object));
    }

    /// An object that is being dropped may start where a live one does.
    pub fn remove_if_dead(&self, start: Address) {
        let mut table = self.0.lock();
        if table
            .get(&start)
            .is_some_and(|object| object.strong_count() == 0)
        {
            table.remove(&start);
        }
    }

    /// The last object to start at or before `address`, and the distance from its start.
    pub fn before<T: Any + Send + Sync>(&self, address: Address) -> Option<(Arc<T>, u64)> {
        let first = Address {
            value: 0,
            ..address
        };
        let table = self.0.lock();
        let (start, object) = table.range(first..=address).next_back()?;
        let distance = address.value - start.value;
        let object = object.upgrade()?;
        // If this is the last reference, dropping it takes the lock again.
        drop(table);
        Some((object.downcast().ok()?, distance))
    }
}
