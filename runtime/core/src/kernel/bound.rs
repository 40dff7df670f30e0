//! A launch's buffers as descriptors, on a device without buffer addresses.

use crate::Result;
use crate::schedule::{Lane, Scratch};
use std::sync::Arc;
use tuff_abi::{self as abi, BUFFER_ALIGNMENT, Binding, Shader, Source};
use tuff_vk_backend::{Buffer, Descriptor, Layout, Place, Snapshot};

/// A buffer that the kernel may use.
#[derive(Clone, Copy)]
pub(super) struct Reached<'a> {
    pub name: abi::Buffer,
    pub buffer: &'a Arc<Buffer>,
    pub write: bool,
}

/// The buffer behind [`Binding::Gathered`].
pub(super) struct Gathering<'a> {
    whole: Arc<Buffer>,
    /// Each with the offset of its copy.
    parts: Vec<(Reached<'a>, u64)>,
    /// By offset, of the parts that the kernel may also write in place, through an image.
    snapshots: Vec<(u64, Snapshot)>,
}

/// Inserts the buffers' descriptors among the others. Gathering changes the addresses in `block`.
pub(super) fn bind<'a>(
    lane: &mut Lane,
    shader: &Shader,
    buffers: &[Reached<'a>],
    block: &mut [u8],
    descriptors: &mut Vec<(Descriptor, bool)>,
) -> Result<Option<Gathering<'a>>> {
    let mut gathering = None;
    for (number, binding) in shader.bindings.iter().enumerate() {
        let (buffer, write) = match *binding {
            Binding::Buffer(name) => match buffers.iter().find(|reached| reached.name == name) {
                Some(reached) => (reached.buffer.clone(), reached.write),
                None => (lane.reserve(Scratch::Null, 16)?, false),
            },
            Binding::Gathered => (
                gathering
                    .insert(gather(lane, shader, buffers, block, descriptors)?)
                    .whole
                    .clone(),
                true,
            ),
            _ => continue,
        };
        descriptors.insert(number, (Descriptor::whole(buffer), write));
    }
    Ok(gathering)
}

fn gather<'a>(
    lane: &mut Lane,
    shader: &Shader,
    buffers: &[Reached<'a>],
    block: &mut [u8],
    descriptors: &[(Descriptor, bool)],
) -> Result<Gathering<'a>> {
    let field = |reached: &Reached| {
        shader
            .fields
            .iter()
            .find(|field| field.source == Source::Address(reached.name))
    };
    let mut used: Vec<_> = buffers
        .iter()
        .filter_map(|reached| Some((*reached, field(reached)?.offset)))
        .collect();
    used.sort_by_key(|(reached, _)| {
        (
            reached.name != abi::Buffer::Variables,
            reached.name != abi::Buffer::Constants,
        )
    });

    let (mut parts, mut end) = (Vec::<(Reached, u64)>::new(), 0);
    for (reached, field) in used {
        // Arguments in one buffer share one copy.
        let known = parts
            .iter()
            .position(|(other, _)| Arc::ptr_eq(other.buffer, reached.buffer));
        let (part, at) = match known {
            Some(index) => &mut parts[index],
            None => {
                parts.push((reached, end));
                end += reached
                    .buffer
                    .size()
                    .next_multiple_of(BUFFER_ALIGNMENT.into());
                parts.last_mut().expect("just pushed")
            }
        };
        part.write |= reached.write;
        if let Some(low) = block[field as usize..].first_chunk_mut() {
            *low = (u32::from_le_bytes(*low) - reached.buffer.address() as u32)
                .wrapping_add(*at as u32)
                .to_le_bytes();
        }
    }
    let caps = &lane.pool.device.caps;
    ensure!(
        end <= caps.max_allocation,
        CL_OUT_OF_RESOURCES,
        "a kernel that uses more than {} buffers can reach {} bytes on this device, not {end}",
        caps.hardware.bound_buffers,
        caps.max_allocation
    );
    let mut snapshots = Vec::new();
    for &(Reached { buffer, write, .. }, offset) in &parts {
        let is_written_view = |(descriptor, write): &(Descriptor, bool)| {
            *write
                && matches!(descriptor, Descriptor::Texels(view) if Arc::ptr_eq(view.buffer(), buffer))
        };
        if write && descriptors.iter().any(is_written_view) {
            snapshots.push((offset, lane.stream.snapshot(buffer, 0, buffer.size())?));
        }
    }
    let gathering = Gathering {
        snapshots,
        whole: lane.reserve(Scratch::Gathered, end.max(16))?,
        parts,
    };
    gathering.copy(lane, false)?;
    Ok(gathering)
}

impl Gathering<'_> {
    /// Copies back what the kernel may have written.
    pub fn scatter(self, lane: &mut Lane) -> Result<()> {
        self.copy(lane, true)
    }

    fn copy(&self, lane: &mut Lane, back: bool) -> Result<()> {
        for &(Reached { buffer, .. }, offset) in
            self.parts.iter().filter(|(part, _)| part.write || !back)
        {
            if back && let Some((_, before)) = self.snapshots.iter().find(|(at, _)| *at == offset) {
                lane.stream.merge(before, &self.whole, offset)?;
                continue;
            }
            let own = Place::Buffer(buffer, Layout::default());
            let copy = Place::Buffer(
                &self.whole,
                Layout {
                    offset,
                    ..Layout::default()
                },
            );
            let (source, target) = if back { (copy, own) } else { (own, copy) };
            lane.stream.copy(source, target, [buffer.size(), 1, 1])?;
        }
        Ok(())
    }
}
