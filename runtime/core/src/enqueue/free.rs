//! Freeing shared allocations.

use crate::error::Result;
use crate::object::memory::allocations::SharedAllocations;
use tuff_vk_backend::is_forked;

impl SharedAllocations {
    /// Commands that may use it keep the memory until they end. A null pointer is no error.
    pub fn free(&self, address: u64) -> Result<()> {
        if let Some(mem) = self.take(address)? {
            self.context.scheduler().keep_while_used(&mem);
        }
        Ok(())
    }

    /// Waits for those commands first.
    pub fn free_blocking(&self, address: u64) -> Result<()> {
        if let Some(mem) = self.take(address)? {
            self.context.scheduler().wait_while_used(&mem);
        }
        Ok(())
    }
}

impl Drop for SharedAllocations {
    /// Kernels may still be running.
    fn drop(&mut self) {
        if is_forked() {
            return;
        }
        for address in self.addresses() {
            // It fails only for an unknown address.
            let _ = self.free(address);
        }
    }
}
