//! Shared virtual memory, of each kind that the device offers.

use super::increment;
use crate::raw::Result;
use tuff_client::sys::*;
use tuff_client::{Context, Kernel};

const BYTES: usize = 1 << 16;
const KINDS: [(cl_device_svm_capabilities, cl_svm_mem_flags); 3] = [
    (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_MEM_READ_WRITE),
    (
        CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        CL_MEM_SVM_FINE_GRAIN_BUFFER,
    ),
    (
        CL_DEVICE_SVM_ATOMICS,
        CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
    ),
];

pub fn of_each_kind(gpu: &Context) -> Result<()> {
    let offered: u64 = gpu.device().info(CL_DEVICE_SVM_CAPABILITIES)?;
    let kernel = increment(gpu)?;
    for (capability, flags) in KINDS {
        if offered & capability != 0 {
            exercise(gpu, &kernel, flags)?;
        }
    }
    Ok(())
}

fn exercise(gpu: &Context, kernel: &Kernel, flags: cl_svm_mem_flags) -> Result<()> {
    let shared = invoke!(gpu, clSVMAlloc(gpu.raw(), flags, BYTES, 0));
    if shared.is_null() {
        return Err(format!("clSVMAlloc failed with the flags {flags:#x}").into());
    }
    let second_half = shared.wrapping_byte_add(BYTES / 2);
    let mut memory = vec![0u8; BYTES];
    let host = memory.as_mut_ptr().cast();

    enqueue!(gpu, clEnqueueSVMMap(CL_TRUE, CL_MAP_WRITE, shared, BYTES))?;
    // SAFETY: these bytes are mapped for writing.
    unsafe { shared.cast::<u8>().write_bytes(1, BYTES) };
    enqueue!(gpu, clEnqueueSVMUnmap(shared))?;
    enqueue!(gpu, clEnqueueSVMMemFill(shared, host, 8, BYTES))?;
    enqueue!(gpu, clEnqueueSVMMemcpy(CL_TRUE, shared, host, BYTES))?;
    enqueue!(
        gpu,
        clEnqueueSVMMemcpy(CL_FALSE, second_half, shared, BYTES / 2)
    )?;
    call!(gpu, clSetKernelArgSVMPointer(kernel.raw(), 0, second_half))?;
    gpu.enqueue(kernel, &[64], &[])?;
    enqueue!(gpu, clEnqueueSVMMemcpy(CL_TRUE, host, shared, BYTES))?;

    let buffer = create!(
        gpu,
        clReleaseMemObject,
        clCreateBuffer(gpu.raw(), CL_MEM_USE_HOST_PTR, BYTES, shared)
    )?;
    gpu.launch(kernel, &[&[buffer.raw as usize]], &[64], &[])?;
    gpu.finish()?;
    drop(buffer);
    invoke!(gpu, clSVMFree(gpu.raw(), shared));
    Ok(())
}
