//! A device's *bias*: what is taken from its addresses to make pointers that the host can have too.

use super::buffer::Buffer;
use super::pool::Pool;
use crate::device::Device;
use crate::error::Result;
use crate::memory_types::Placement;
use ash::vk;
use parking_lot::Mutex;
use std::sync::Arc;
use tuff_abi::Quirks;

/// A bias moves device addresses to this part of the host's, which lies clear of programs, heaps and libraries.
pub(super) const BIASED_START: u64 = 1 << 45;
/// It is a multiple of this, so that it is the same in every process, and saved pipelines stay of use.
const BIAS_UNIT: u64 = 1 << 44;
/// The devices of a process may all hand out the same addresses, so their biases lie this far apart.
const BIAS_SPACING: u64 = 1 << 40;

// A pool's constructors stand here because the bias needs a first buffer, and no pointer is right before it is fixed.
impl Pool {
    pub fn new(device: Arc<Device>, quirks: Quirks) -> Result<Arc<Self>> {
        let pool = Self::unowned(device, quirks)?;
        Pool::count_owned();
        Ok(pool)
    }

    /// One that will hold no client's data.
    pub fn unowned(device: Arc<Device>, quirks: Quirks) -> Result<Arc<Self>> {
        let pool = Self::empty(device, quirks)?;
        choose_bias(&pool)?;
        Ok(pool)
    }
}

/// Fixes the device's bias, if it has one, by where its first buffer lands.
fn choose_bias(pool: &Arc<Pool>) -> Result<()> {
    let device = &pool.device;
    if device.caps.hardware.biased_addresses && device.address_bias.get().is_none() {
        static BIASED: Mutex<Vec<vk::PhysicalDevice>> = Mutex::new(Vec::new());
        let address = Buffer::new(pool, 1, Placement::Host)?.address;
        let mut biased = BIASED.lock();
        if !biased.contains(&device.physical) {
            biased.push(device.physical);
        }
        let earlier = biased.iter().take_while(|&&other| other != device.physical);
        let start = BIASED_START + earlier.count() as u64 * BIAS_SPACING;
        device
            .address_bias
            .get_or_init(|| (address - address % BIAS_UNIT).wrapping_sub(start));
    }
    Ok(())
}
