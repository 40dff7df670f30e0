//! The Vulkan instance.

use crate::process::exit;

pub(crate) struct Instance {
    pub raw: ash::Instance,
    /// Also keeps the loader's library mapped.
    pub entry: ash::Entry,
}

impl Drop for Instance {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: every device holds the instance, so none is left.
        unsafe { self.raw.destroy_instance(None) }
    }
}
