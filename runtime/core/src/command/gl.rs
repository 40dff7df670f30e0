//! Checks the acquiring and releasing of OpenGL's and EGL's objects, and makes their commands.

use super::rect::Region;
use super::work::{Command, DeviceCopy, GlStep, HostTransfer, Script, Work};
use crate::error::Result;
use crate::object::memory::gl::{GlMem, Staging};
use crate::object::queue::Queue;
use smallvec::smallvec;
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Direction, Extent, Layout};

/// Each part of the memory object, with its offset in the staging.
fn parts(shared: &GlMem) -> Vec<(Region, Extent, u64)> {
    let mem = &shared.mem;
    let Some(info) = mem.image_info() else {
        let extent = [mem.size(), 1, 1];
        return vec![(Region::in_buffer(mem, Layout::packed(0, extent)), extent, 0)];
    };
    let levels = shared.object().levels.iter().zip(0..);
    levels
        .map(|(part, level)| {
            let [width, height, depth] = part.size;
            let region = Region::in_image(mem, vk::Origin { at: [0; 3], level });
            (
                region,
                [width * info.texel_bytes, height, depth],
                part.offset,
            )
        })
        .collect()
}

/// What copies the staging to the memory object if `is_acquire`, and else the other way.
fn copies(shared: &GlMem, is_acquire: bool) -> Vec<Work> {
    let mut works = Vec::new();
    for (region, extent, offset) in parts(shared) {
        let layout = Layout::packed(offset, extent);
        works.push(match &shared.staging {
            Staging::Host(host) => {
                let direction = if is_acquire {
                    Direction::Write
                } else {
                    Direction::Read
                };
                Work::Transfer(HostTransfer {
                    direction,
                    region,
                    host: host.clone(),
                    layout,
                    extent,
                })
            }
            Staging::Device(buffer) => {
                let staged = Region::in_buffer(buffer, layout);
                let (source, target) = if is_acquire {
                    (staged, region)
                } else {
                    (region, staged)
                };
                Work::Copy(smallvec![DeviceCopy {
                    source,
                    target,
                    extent
                }])
            }
        });
    }
    if let Staging::Device(buffer) = &shared.staging {
        let hand_over = |take| Work::HandOver {
            mems: vec![buffer.clone()],
            take,
        };
        works.insert(0, hand_over(true));
        works.push(hand_over(false));
    }
    works
}

impl Queue {
    pub(crate) fn gl_command(&self, objects: &[Arc<GlMem>], is_acquire: bool) -> Result<Command> {
        // Each of OpenGL's copies waits for the device, so those of all the objects stand together.
        let mut on_device = Vec::new();
        let mut in_opengl = Vec::new();
        for shared in objects {
            ensure!(
                Arc::ptr_eq(&shared.mem.context, &self.context),
                CL_INVALID_MEM_OBJECT,
                "one of mem_objects is of another context"
            );
            let step = |step| Work::Gl(shared.clone(), step);
            for work in copies(shared, is_acquire) {
                on_device.push(if is_acquire {
                    work
                } else {
                    step(GlStep::IfWritten(Box::new(work)))
                });
            }
            if is_acquire {
                in_opengl.push(step(GlStep::Fetch));
                on_device.push(step(GlStep::MarkAlike));
            } else {
                in_opengl.push(step(GlStep::Store));
            }
        }
        let (mut works, rest) = if is_acquire {
            (in_opengl, on_device)
        } else {
            (on_device, in_opengl)
        };
        works.extend(rest);
        Ok(Command(Work::Replay(Arc::new(Script::new(works)))))
    }
}
