//! The `clCommand*` functions.

use crate::enqueue::request::{Triple, pattern, pitched, texel, triple};
use crate::enqueue::{control, image, svm};
use crate::extensions::command_buffer::object::{CommandBuffer, Mutable, entries, unfit};
use crate::ffi::pointer::Entries;
use crate::ffi::prelude::*;
use crate::objects::kernel::Kernel;
use crate::objects::memory::Mem;

const DISPATCH_ASSERTS: u64 = 0x12b8;

/// Checks the arguments that every command has.
fn begin<'a>(
    buffer: Handle<CommandBuffer>,
    queue: Bytes,
    wait_list: List<u32>,
) -> Result<&'a CommandBuffer> {
    let buffer = buffer.get()?;
    ensure!(
        queue.is_null(),
        CL_INVALID_COMMAND_QUEUE,
        "command_queue must be NULL"
    );
    buffer.inner.check_sync_points(wait_list.iter())?;
    ensure!(
        wait_list.is_consistent(),
        CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
        "sync_point_wait_list must be NULL exactly when its count is 0"
    );
    Ok(buffer)
}

/// Defines the entry points that differ only in their own arguments, and in the command that those make on `$queue`.
macro_rules! commands {
    ($($name:ident($queue:ident $(, $arg:ident: $ty:ty)*) $make:block)*) => {$(
        #[entry]
        fn $name(
            buffer: Handle<CommandBuffer>, queue: Bytes, properties: In<u64>, $($arg: $ty,)*
            wait_list: List<u32>, point: Out<u32>, mutable: Bytes
        ) -> Result<()> {
            let buffer = begin(buffer, queue, wait_list)?;
            ensure!(properties.optional().unwrap_or(0) == 0, CL_INVALID_VALUE, "this command takes no properties");
            ensure!(mutable.is_null(), CL_INVALID_VALUE, "mutable_handle must be NULL");
            let $queue = &buffer.queue.inner;
            buffer.inner.record($make?).map(|index| point.set(index as u32 + 1))
        }
    )*};
}

commands! {
    clCommandBarrierWithWaitListKHR(_on) { Result::Ok(rt::Command::barrier()) }

    clCommandCopyBufferKHR(on, source: Handle<Mem>, target: Handle<Mem>, from: usize, to: usize, bytes: usize) {
        on.copy_buffer((source.mem()?, from as u64), (target.mem()?, to as u64), bytes as u64)
    }

    clCommandCopyBufferRectKHR(
        on, source: Handle<Mem>, target: Handle<Mem>, from: Triple, to: Triple, region: Triple,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize
    ) {
        let source = (source.mem()?, pitched(triple("src_origin", from)?, from_row, from_slice));
        let target = (target.mem()?, pitched(triple("dst_origin", to)?, to_row, to_slice));
        on.copy_rect(source, target, triple("region", region)?)
    }

    clCommandCopyBufferToImageKHR(
        on, source: Handle<Mem>, target: Handle<Mem>, from: usize, to: In<usize>, region: Triple
    ) {
        let source = (source.mem()?, from as u64);
        let target = texel(target, "dst_origin", to)?;
        on.copy_buffer_to_image(source, target, triple("region", region)?)
    }

    clCommandCopyImageKHR(
        on, source: Handle<Mem>, target: Handle<Mem>, from: In<usize>, to: In<usize>, region: Triple
    ) {
        let source = texel(source, "src_origin", from)?;
        let target = texel(target, "dst_origin", to)?;
        on.copy_image(source, target, triple("region", region)?)
    }

    clCommandCopyImageToBufferKHR(
        on, source: Handle<Mem>, target: Handle<Mem>, from: In<usize>, region: Triple, to: usize
    ) {
        let source = texel(source, "src_origin", from)?;
        let target = (target.mem()?, to as u64);
        on.copy_image_to_buffer(source, target, triple("region", region)?)
    }

    clCommandFillBufferKHR(on, target: Handle<Mem>, unit: Bytes, unit_bytes: usize, to: usize, bytes: usize) {
        let target = target.mem()?;
        // SAFETY: the size came with the pattern.
        let pattern = unsafe { pattern(&unit, unit_bytes) }?;
        on.fill_buffer(target, pattern, to as u64, bytes as u64)
    }

    clCommandFillImageKHR(on, target: Handle<Mem>, color: In<u32>, to: In<usize>, region: Triple) {
        image::fill(on, target, color, to, region)
    }

    clCommandSVMMemcpyKHR(on, target: Bytes, source: Bytes, bytes: usize) {
        // SAFETY: the size came with the pointers.
        unsafe { svm::copy(on, target, source, bytes) }
    }

    clCommandSVMMemFillKHR(on, target: Bytes, unit: Bytes, unit_bytes: usize, bytes: usize) {
        // SAFETY: the size came with the pattern.
        unsafe { svm::fill(on, target, unit, unit_bytes, bytes) }
    }
}

#[entry]
fn clCommandNDRangeKernelKHR(
    owner: Handle<CommandBuffer>,
    queue: Bytes,
    properties: In<u64>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    wait_list: List<u32>,
    point: Out<u32>,
    mutable: Out<Handle<Mutable>>,
) -> Result<()> {
    let buffer = begin(owner, queue, wait_list)?;
    let Entries { words, entries } = entries(properties)?;
    let mut properties = rt::DispatchProperties::default();
    for (name, values) in entries {
        match (name, &values[..]) {
            (
                CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
                &[fields @ 0..=rt::DispatchProperties::ALL_FIELDS],
            ) => properties.updatable = fields,
            (DISPATCH_ASSERTS, &[asserts @ 0..2]) => properties.asserts_group_count = asserts != 0,
            _ => return Err(unfit(name)),
        }
    }
    let kernel = kernel.share()?;
    // SAFETY: the application gave these together.
    let range = unsafe { control::range(dims, offset, global, local) }?;
    let index = buffer.inner.record_dispatch(rt::Dispatch {
        kernel: kernel.inner.clone(),
        range,
        checks: control::UNCHECKED,
        properties,
    })?;
    point.set(index as u32 + 1);
    if !mutable.is_null() {
        let launch = Object::new(Mutable {
            owner,
            index,
            kernel,
            properties: words,
        });
        mutable.set(Handle::of(&launch));
        buffer.launches.lock().push(launch);
    }
    Ok(())
}
