//! A context on one device, with one in-order queue.

use crate::api::{Api, Owned, call, create};
use crate::{Arg, Device, Kernel, Result};
use opencl_sys::*;
use std::ptr::{null, null_mut};

pub struct Context {
    pub(crate) api: &'static Api,
    device: Device,
    queue: Owned,
    context: Owned,
}

impl Context {
    pub fn new(device: Device) -> Result<Self> {
        // SAFETY: there are no properties.
        unsafe { Self::with_properties(device, &[]) }
    }

    /// `properties` are names and values, without the 0 that ends them.
    ///
    /// # Safety
    /// Each handle among them must stay valid for as long as the context.
    pub unsafe fn with_properties(
        device: Device,
        properties: &[cl_context_properties],
    ) -> Result<Self> {
        let api = device.api;
        let ended = [properties, &[0]].concat();
        let properties = if properties.is_empty() {
            null()
        } else {
            ended.as_ptr()
        };
        // SAFETY: the list holds the one device counted, and there is no callback.
        let raw = unsafe {
            create!(
                api,
                clCreateContext(properties, 1, &device.raw(), None, null_mut())
            )
        }?;
        let context = Owned {
            raw,
            release: api.clReleaseContext,
        };
        // SAFETY: both handles are live.
        let raw = unsafe { create!(api, clCreateCommandQueue(context.raw, device.raw(), 0)) }?;
        Ok(Self {
            api,
            device,
            queue: Owned {
                raw,
                release: api.clReleaseCommandQueue,
            },
            context,
        })
    }

    pub fn raw(&self) -> cl_context {
        self.context.raw
    }

    pub fn queue(&self) -> cl_command_queue {
        self.queue.raw
    }

    pub fn device(&self) -> Device {
        self.device
    }

    pub fn api(&self) -> &'static Api {
        self.api
    }

    /// Enqueues a kernel with the arguments it has. An empty `local` leaves the choice to the driver.
    pub fn enqueue(&self, kernel: &Kernel, global: &[usize], local: &[usize]) -> Result<()> {
        assert!(
            local.is_empty() || local.len() == global.len(),
            "the sizes differ in dimensions"
        );
        let queue = self.queue();
        let kernel = kernel.raw();
        let rank = global.len() as u32;
        let global = global.as_ptr();
        let local = if local.is_empty() {
            null()
        } else {
            local.as_ptr()
        };
        // SAFETY: the handles are live, and the sizes have `rank` elements.
        unsafe {
            call!(
                self.api,
                clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    rank,
                    null(),
                    global,
                    local,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    /// Sets a kernel's arguments and enqueues it.
    pub fn launch(
        &self,
        kernel: &Kernel,
        args: &[&dyn Arg],
        global: &[usize],
        local: &[usize],
    ) -> Result<()> {
        kernel.set_args(args)?;
        self.enqueue(kernel, global, local)
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.api, clFinish(self.queue())) }
    }
}
