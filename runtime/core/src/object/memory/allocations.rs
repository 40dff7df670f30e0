//! The shared allocations that the application has made, and not yet freed.

use super::mem::Mem;
use super::shared_kind::SharedKind;
use super::svm::SharedRequest;
use crate::error::Result;
use crate::object::context::Context;
use crate::object::device::Device;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What the application can ask of an allocation.
#[derive(Clone)]
pub struct Allocation {
    pub kind: SharedKind,
    pub device: Option<&'static Device>,
    pub address: u64,
    pub size: u64,
    /// The list that it was made with.
    pub properties: Vec<u64>,
    mem: Arc<Mem>,
}

impl Allocation {
    /// Whether kernels on `device` may follow pointers into it.
    pub fn is_reached_by(&self, device: &Device) -> bool {
        let index = self.mem.context.index_of(device);
        index.is_ok_and(|index| self.mem.storage.replica(index).is_some())
    }

    /// The value of one of its properties, or 0.
    pub fn property(&self, name: u64) -> u64 {
        let (pairs, _) = self.properties.as_chunks::<2>();
        let pair = pairs.iter().find(|pair| pair[0] == name);
        pair.map_or(0, |pair| pair[1])
    }
}

/// Owns the allocations that the application has only a pointer to.
///
/// Each of those holds the context, so the context cannot own them. Whoever holds the application's
/// references to the context holds this too, and what is not freed goes with it.
pub struct SharedAllocations {
    pub(crate) context: Arc<Context>,
    by_address: Mutex<BTreeMap<u64, Allocation>>,
}

impl SharedAllocations {
    pub fn new(context: &Arc<Context>) -> Self {
        SharedAllocations {
            context: context.clone(),
            by_address: Mutex::default(),
        }
    }

    /// Gives its address. `properties` are only kept.
    pub fn allocate(&self, request: SharedRequest, properties: Vec<u64>) -> Result<u64> {
        let mem = Mem::allocate_shared(&self.context, request)?;
        let address = mem.pointer().expect("it is shared");
        let allocation = Allocation {
            kind: request.kind,
            device: request.device,
            address,
            size: request.size,
            properties,
            mem,
        };
        self.by_address.lock().insert(address, allocation);
        Ok(address)
    }

    /// The one that holds `address`.
    pub fn find(&self, address: u64) -> Option<Allocation> {
        let all = self.by_address.lock();
        let (start, last) = all.range(..=address).next_back()?;
        (address - start < last.size).then(|| last.clone())
    }

    /// `None` for a null pointer, which is no error.
    pub(crate) fn take(&self, address: u64) -> Result<Option<Arc<Mem>>> {
        let taken = self.by_address.lock().remove(&address);
        ensure!(
            taken.is_some() || address == 0,
            CL_INVALID_VALUE,
            "the pointer is not the start of a shared allocation of the context"
        );
        Ok(taken.map(|allocation| allocation.mem))
    }

    pub(crate) fn addresses(&mut self) -> Vec<u64> {
        self.by_address.get_mut().keys().copied().collect()
    }
}
