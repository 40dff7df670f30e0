//! A launch's buffers as descriptors, on a device without buffer addresses.
//!
//! A kernel that uses more buffers than the device can bind has them *gathered* into one before it runs, and
//! scattered back afterwards.

use super::device::DeviceExecutor;
use crate::error::Result;
use std::sync::Arc;
use tuff_abi::{self as abi, BUFFER_ALIGNMENT, Binding, Shader, Source};
use tuff_vk_backend::{self as vk, Addressed, Bound, Buffer, Descriptor, Layout, Place, Snapshot};

/// The least that a descriptor can name.
const MIN_BINDING_BYTES: u64 = 16;

/// A buffer that the kernel may use.
#[derive(Clone, Copy)]
pub(super) struct Reached<'a> {
    /// `None` if only a pointer leads to it.
    pub name: Option<abi::Buffer>,
    pub access: Addressed<'a>,
}

/// The copy of one buffer.
struct Part<'a> {
    original: Addressed<'a>,
    offset: u64,
    /// What the original held, if the kernel may also write that in place, through an image.
    before: Option<Snapshot>,
}

impl Part<'_> {
    fn extent(&self) -> vk::Extent {
        [self.original.buffer.size(), 1, 1]
    }

    fn original(&self) -> Place<'_> {
        Place::Buffer(self.original.buffer, Layout::default())
    }

    fn copy_in<'b>(&self, whole: &'b Arc<Buffer>) -> Place<'b> {
        Place::Buffer(whole, Layout::packed(self.offset, self.extent()))
    }
}

/// The buffer behind [`Binding::Gathered`].
pub(super) struct Gathering<'a> {
    whole: Arc<Buffer>,
    parts: Vec<Part<'a>>,
}

impl DeviceExecutor {
    /// Inserts the buffers' descriptors among those of the images. Gathering changes the addresses in `block`.
    pub(super) fn bind_buffers<'a>(
        &mut self,
        shader: &Shader,
        buffers: &[Reached<'a>],
        block: &mut [u8],
        bindings: &mut Vec<Bound>,
    ) -> Result<Option<Gathering<'a>>> {
        let mut gathering = None;
        for (number, binding) in shader.bindings.iter().enumerate() {
            let whole = |buffer: &Arc<Buffer>, write| Bound {
                descriptor: Descriptor::whole(buffer),
                write,
            };
            let bound = match *binding {
                Binding::Buffer(name) => {
                    match buffers.iter().find(|reached| reached.name == Some(name)) {
                        Some(reached) => whole(reached.access.buffer, reached.access.write),
                        None => whole(
                            &self
                                .null_buffer
                                .reserve(self.stream.pool(), MIN_BINDING_BYTES)?,
                            false,
                        ),
                    }
                }
                Binding::Gathered => {
                    let made = self.gather(lay_out(shader, buffers, block), bindings)?;
                    whole(&gathering.insert(made).whole, true)
                }
                _ => continue,
            };
            bindings.insert(number, bound);
        }
        Ok(gathering)
    }

    fn gather<'a>(
        &mut self,
        mut parts: Vec<Part<'a>>,
        bindings: &[Bound],
    ) -> Result<Gathering<'a>> {
        let bytes = end_of(&parts);
        let caps = &self.stream.pool().device.caps;
        ensure!(
            bytes <= caps.max_allocation,
            CL_OUT_OF_RESOURCES,
            "a kernel that uses more than {} buffers can reach {} bytes on this device, not {bytes}",
            caps.hardware.bound_buffers,
            caps.max_allocation
        );
        let whole = self
            .gathered
            .reserve(self.stream.pool(), bytes.max(MIN_BINDING_BYTES))?;
        for part in &mut parts {
            let Addressed { buffer, write } = part.original;
            let is_written_view = |bound: &Bound| {
                bound.write
                    && matches!(&bound.descriptor, Descriptor::Texels(view) if Arc::ptr_eq(view.buffer(), buffer))
            };
            if write && bindings.iter().any(is_written_view) {
                part.before = Some(self.stream.snapshot(buffer, 0, buffer.size())?);
            }
            self.stream
                .copy(part.original(), part.copy_in(&whole), part.extent())?;
        }
        Ok(Gathering { whole, parts })
    }

    /// Copies back what the kernel may have written.
    pub(super) fn scatter(&mut self, Gathering { whole, parts }: Gathering) -> vk::Result<()> {
        for part in parts.iter().filter(|part| part.original.write) {
            match &part.before {
                Some(before) => self.stream.merge(before, &whole, part.offset)?,
                None => self
                    .stream
                    .copy(part.copy_in(&whole), part.original(), part.extent())?,
            }
        }
        Ok(())
    }
}

fn end_of(parts: &[Part]) -> u64 {
    let Some(last) = parts.last() else { return 0 };
    last.offset
        + last
            .original
            .buffer
            .size()
            .next_multiple_of(BUFFER_ALIGNMENT.into())
}

/// Gives each buffer whose address is in `block` a place, and makes that address point there.
fn lay_out<'a>(shader: &Shader, buffers: &[Reached<'a>], block: &mut [u8]) -> Vec<Part<'a>> {
    let field_of = |reached: &Reached| {
        let source = Source::Address(reached.name?);
        shader.fields.iter().find(|field| field.source == source)
    };
    let mut used: Vec<_> = buffers
        .iter()
        .filter_map(|reached| Some((reached, field_of(reached)?)))
        .collect();
    // These hold pointers to themselves, which stay right only at the start.
    used.sort_by_key(|(reached, _)| match reached.name {
        Some(abi::Buffer::Variables) => 0,
        Some(abi::Buffer::Constants) => 1,
        _ => 2,
    });

    let mut parts = Vec::<Part>::new();
    for (&Reached { access, .. }, field) in used {
        // Arguments in one buffer share one copy.
        let known = parts
            .iter()
            .position(|part| Arc::ptr_eq(part.original.buffer, access.buffer));
        let index = known.unwrap_or_else(|| {
            parts.push(Part {
                original: access,
                offset: end_of(&parts),
                before: None,
            });
            parts.len() - 1
        });
        let part = &mut parts[index];
        part.original.write |= access.write;
        // The low word of an address is the offset in its binding.
        if let Some(low_word) = block[field.offset as usize..].first_chunk_mut() {
            let in_original = u32::from_le_bytes(*low_word) - access.buffer.address() as u32;
            *low_word = in_original.wrapping_add(part.offset as u32).to_le_bytes();
        }
    }
    parts
}
