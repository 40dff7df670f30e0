//! Recording a launch: its buffers made ready, its dispatches, and what follows them.

use super::Range;
use super::bound::{self, Reached};
use super::launch::Launch;
use crate::Result;
use crate::schedule::{Lane, Scratch};
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::{self as abi, Binding, Shader, Source};
use tuff_vk_backend::{Dispatch, Recorder, Weight};

/// Writes the 64-bit fields for which `value` has one.
fn set_fields(shader: &Shader, block: &mut [u8], value: impl Fn(Source) -> Option<u64>) {
    for field in &shader.fields {
        if let Some(value) = value(field.source) {
            block[field.offset as usize..][..8].copy_from_slice(&value.to_le_bytes());
        }
    }
}

impl Launch {
    /// Whether it is dispatches alone, with nothing to do before or after them.
    pub fn is_self_contained(&self) -> bool {
        let (code, shader) = (&self.plan.code, &self.plan.code.shader);
        let needs_host = code.enqueues || code.has_alarm || !shader.printf.is_empty();
        let copies = shader.block_bytes > shader.push_bytes
            || shader.bindings.contains(&Binding::Gathered)
            || self.mems().any(|(mem, _)| mem.is_mirrored());
        !(needs_host || copies)
    }

    pub fn record(&mut self, lanes: &mut [Lane], index: usize) -> Result<Weight> {
        if self.enqueues() {
            super::family::run(self, lanes, index)
        } else {
            self.record_into(lanes, index, None)
        }?;
        Ok(Weight::of_launch(
            self.plan
                .shape
                .range
                .global
                .into_iter()
                .fold(1, u64::saturating_mul),
        ))
    }

    /// Gives the program's variables their first values and runs its constructors, unless that has been done.
    pub(super) fn construct(&self, lanes: &mut [Lane], index: usize) -> Result<()> {
        let built = &self.plan.built;
        let variables = built.variables()?;
        if variables.is_ready() {
            return Ok(());
        }
        let (kernels, one) = (
            (0..).zip(built.executable.kernels()),
            Range {
                dims: 1,
                offset: [0; 3],
                global: [1; 3],
                local: None,
            },
        );
        let constructors = kernels
            .filter(|(_, kernel)| kernel.initializer)
            .map(|(kernel, _)| {
                Self::new(
                    built,
                    kernel,
                    &mut Default::default(),
                    one,
                    self.plan.shape.bounds,
                )
            });
        let constructors: Vec<_> = constructors.collect::<Result<_>>()?;
        variables.ready(&mut lanes[index])?;
        let outcome = constructors
            .into_iter()
            .flatten()
            .try_for_each(|mut launch| launch.record_into(lanes, index, None));
        outcome.inspect_err(|_| variables.forget())
    }

    /// The dispatches go to `recorder`, or without one to the lane's stream.
    pub fn record_into(
        &mut self,
        lanes: &mut [Lane],
        index: usize,
        mut recorder: Option<&mut Recorder>,
    ) -> Result<()> {
        if self.plan.code.variables.is_some() {
            self.construct(lanes, index)?;
        }

        let Launch {
            plan,
            block,
            mems,
            descriptors,
        } = self;
        let shader = &plan.code.shader;
        let (spill, records, private, alarm, requests);
        let mut buffers = SmallVec::<[Reached; 12]>::new();
        let mut snapshots = Vec::new();
        for (mem, _, write) in mems.iter().filter(|(mem, ..)| mem.is_mirrored()) {
            mem.refresh_mirror(lanes, index)?;
            let mut others = mems.iter().filter(|(other, ..)| !Arc::ptr_eq(other, mem));
            if *write && others.any(|(other, _, write)| *write && other.overlaps(mem)) {
                snapshots.extend(mem.snapshot(lanes, index)?.map(|snapshot| (mem, snapshot)));
            }
        }
        for &(ref mem, arg, write) in mems.iter() {
            let buffer = mem
                .storage
                .acquire(lanes, index, write)?
                .buffer()
                .filter(|_| mem.image_info().is_none());
            buffers.extend(buffer.map(|buffer| Reached {
                name: abi::Buffer::Arg(arg),
                buffer,
                write,
            }));
        }

        let lane = &mut lanes[index];
        let spills = shader.block_bytes > shader.push_bytes;
        spill = spills
            .then(|| lane.reserve(Scratch::Block, block.len() as u64))
            .transpose()?;
        let prints = !shader.printf.is_empty();
        records = prints
            .then(|| lane.prints.take(&lane.pool, &mut lane.stream))
            .transpose()?;
        private = (plan.private_bytes != 0)
            .then(|| lane.reserve(Scratch::Private, plan.private_bytes))
            .transpose()?;
        alarm = plan
            .code
            .has_alarm
            .then(|| lane.stream.alarm())
            .transpose()?;
        requests = plan
            .code
            .enqueues
            .then(|| lane.reserve(Scratch::Requests, abi::enqueue::BUFFER_BYTES))
            .transpose()?;
        let own = [
            (abi::Buffer::Alarm, alarm.as_ref(), true),
            (abi::Buffer::Private, private.as_ref(), true),
            (
                abi::Buffer::Constants,
                plan.code
                    .constants
                    .as_ref()
                    .map(|data| data.ready(lane))
                    .transpose()?,
                false,
            ),
            (
                abi::Buffer::Variables,
                plan.code
                    .variables
                    .as_ref()
                    .map(|data| data.ready(lane))
                    .transpose()?,
                true,
            ),
            (abi::Buffer::Block, spill.as_ref(), false),
            (abi::Buffer::Printf, records.as_ref(), true),
            (abi::Buffer::Requests, requests.as_ref(), true),
        ];
        for (name, buffer, write) in own {
            let Some(buffer) = buffer else { continue };
            buffers.push(Reached {
                name,
                buffer,
                write,
            });
            set_fields(shader, block, |source| {
                (source == Source::Address(name)).then(|| buffer.address())
            });
        }
        let mut gathering = None;
        if !lane.pool.device.caps.hardware.device_addresses {
            gathering = bound::bind(lane, shader, &buffers, block, descriptors)?;
        }

        let addressed: SmallVec<[_; 12]> = buffers
            .iter()
            .map(|reached| (reached.buffer, reached.write))
            .collect();
        for (part, pipeline) in &plan.blocks {
            for (first, groups) in part.dispatches(plan.most_groups) {
                set_fields(shader, block, |source| match source {
                    Source::FirstGroup(axis) => Some(first[axis as usize]),
                    _ => None,
                });
                if let Some(spill) = &spill {
                    lane.stream.write_bytes(block, spill, 0)?;
                }
                let push = &block[..shader.push_bytes as usize];
                let dispatch = Dispatch {
                    pipeline,
                    push,
                    descriptors,
                    addressed: &addressed,
                    groups,
                };
                match &mut recorder {
                    Some(recorder) => recorder.dispatch(&dispatch),
                    None => lane.stream.dispatch(&dispatch),
                }?;
            }
        }
        gathering.map_or(Ok(()), |gathering| gathering.scatter(lane))?;

        if let Some(records) = &records {
            lane.prints
                .launched(&plan.code, records.clone(), &mut lane.stream)?;
        }
        for (mem, _, write) in mems.iter() {
            if *write {
                let before = snapshots.iter().find(|(image, _)| Arc::ptr_eq(image, mem));
                mem.write_back_mirror(lanes, index, before.map(|(_, snapshot)| snapshot))?;
            }
            mem.storage.note_use(&lanes[index], index);
        }
        Ok(())
    }
}
