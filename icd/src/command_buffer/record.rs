//! The `clCommand*` functions.

use super::CommandBuffer;
use super::mutable::{Mutable, Terms};
use crate::enqueue::{Triple, control, image, pattern, pitched, texel, triple};
use crate::kernel::Kernel;
use crate::prelude::*;
use crate::svm;

/// Checks the arguments that every command has. A sync point is a command's number and one.
fn begin<'a>(
    buffer: Handle<CommandBuffer>,
    queue: Bytes,
    count: cl_uint,
    wait_list: In<u32>,
) -> Result<&'a CommandBuffer> {
    let buffer = buffer.get()?;
    ensure!(
        queue.is_null(),
        CL_INVALID_COMMAND_QUEUE,
        "command_queue must be NULL"
    );
    ensure!(
        !buffer.inner.is_finalized(),
        CL_INVALID_OPERATION,
        "command_buffer has been finalized"
    );
    let known = 1..=buffer.inner.count();
    let valid = wait_list.is_null() == (count == 0)
        && wait_list
            .take(count as usize)
            .all(|point| known.contains(&(point as usize)));
    ensure!(
        valid,
        CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
        "sync_point_wait_list does not hold {count} sync points of command_buffer"
    );
    Ok(buffer)
}

/// Defines the entry points that differ only in their own arguments, and in the command that those make on `$queue`.
macro_rules! commands {
    ($($name:ident($queue:ident $(, $arg:ident: $ty:ty)*) $make:block)*) => {$(
        #[entry]
        fn $name(
            buffer: Handle<CommandBuffer>, queue: Bytes, properties: In<u64>, $($arg: $ty,)*
            count: cl_uint, wait_list: In<u32>, point: Out<u32>, mutable: Bytes
        ) -> Result<()> {
            let buffer = begin(buffer, queue, count, wait_list)?;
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
        let (source, target) = ((source.mem()?, from as u64), texel(target, "dst_origin", to)?);
        on.copy_buffer_to_image(source, target, triple("region", region)?)
    }

    clCommandCopyImageKHR(
        on, source: Handle<Mem>, target: Handle<Mem>, from: In<usize>, to: In<usize>, region: Triple
    ) {
        let (source, target) = (texel(source, "src_origin", from)?, texel(target, "dst_origin", to)?);
        on.copy_image(source, target, triple("region", region)?)
    }

    clCommandCopyImageToBufferKHR(
        on, source: Handle<Mem>, target: Handle<Mem>, from: In<usize>, region: Triple, to: usize
    ) {
        let (source, target) = (texel(source, "src_origin", from)?, (target.mem()?, to as u64));
        on.copy_image_to_buffer(source, target, triple("region", region)?)
    }

    clCommandFillBufferKHR(on, target: Handle<Mem>, unit: Bytes, unit_bytes: usize, to: usize, bytes: usize) {
        on.fill_buffer(target.mem()?, pattern(unit, unit_bytes)?, to as u64, bytes as u64)
    }

    clCommandFillImageKHR(on, target: Handle<Mem>, color: In<u32>, to: In<usize>, region: Triple) {
        image::fill(on, target, color, to, region)
    }

    clCommandSVMMemcpyKHR(on, target: Bytes, source: Bytes, bytes: usize) { svm::copy(on, target, source, bytes) }

    clCommandSVMMemFillKHR(on, target: Bytes, unit: Bytes, unit_bytes: usize, bytes: usize) {
        svm::fill(on, target, unit, unit_bytes, bytes)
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
    count: cl_uint,
    wait_list: In<u32>,
    point: Out<u32>,
    mutable: Out<Handle<Mutable>>,
) -> Result<()> {
    let (buffer, terms, kernel) = (
        begin(owner, queue, count, wait_list)?,
        Terms::read(properties)?,
        kernel.share()?,
    );
    let (queue, range) = (
        &buffer.queue.inner,
        control::range(dims, offset, global, local)?,
    );
    ensure!(
        range.local.is_some() || !(terms.sized || buffer.sized),
        CL_INVALID_VALUE,
        "an assertion on the number of work-groups needs local_work_size"
    );
    // Arguments may wait for an update only if there can be one.
    let deferrable = buffer.mutable && terms.fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
    let index = match (!deferrable)
        .then(|| queue.launch(&kernel.inner, range))
        .transpose()?
    {
        Some(command) if mutable.is_null() => buffer.inner.record(command),
        _ => buffer.inner.record_dispatch(
            queue,
            rt::Dispatch {
                kernel: kernel.inner.clone(),
                range,
            },
        ),
    }?;
    point.set(index as u32 + 1);
    if !mutable.is_null() {
        let command = Object::new(Mutable {
            owner,
            index,
            kernel,
            terms,
        });
        mutable.set(Handle::of(&command));
        buffer.handles.lock().push(command);
    }
    Ok(())
}
