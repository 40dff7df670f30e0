//! A kernel's dispatch, whose time only running it can tell. It is recorded whole or in slices, as `cost` says.

use super::cost::{Demand, Slice, TOLERANCE};
use super::dispatch::{Dispatch, GroupBox};
use super::state::Stream;
use super::ticket::Serial;
use super::timing::Interval;
use crate::caps::Caps;
use crate::error::Result;
use crate::queues::QueueRole;
use ash::vk::PipelineStageFlags as Stages;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::Range;

/// No known compute unit holds more groups or work-items at once.
const MAX_UNIT_GROUPS: u64 = 64;
const MAX_UNIT_ITEMS: u64 = 4096;
/// No known GPU has more compute units.
const MAX_UNITS: u32 = 512;
/// A shorter measurement is mostly that of the timestamps and their barrier.
const SURE_SECONDS: f64 = 1e-3;

/// What is known of a dispatch's time before it has run.
#[derive(Clone, Copy)]
pub struct Effort {
    pub group_items: u32,
    /// The most that one invocation runs. `None` if the shader has loops.
    pub instructions: Option<u64>,
    /// A group may wait for another, so all that the device can hold at once must run together.
    pub may_wait: bool,
    /// Stands for whatever else may change the time by much, such as the arguments.
    pub circumstances: u64,
}

/// How far the recording of a dispatch has come. It starts as the default, and is that again at the end.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    next_group: u64,
    /// The batches of the last two slices, the older first.
    recent: [Serial; 2],
}

impl Demand {
    pub fn new(caps: &Caps, dispatch: &Dispatch, effort: Effort) -> Self {
        let items = u64::from(effort.group_items);
        let least_slice = if effort.may_wait {
            let units = caps.compute_units.unwrap_or(MAX_UNITS);
            u64::from(units) * MAX_UNIT_ITEMS.div_ceil(items).min(MAX_UNIT_GROUPS)
        } else {
            let in_unit = u64::from(caps.tuning.unit_items).div_ceil(items);
            u64::from(caps.likely_compute_units()) * in_unit.min(MAX_UNIT_GROUPS / 2)
        };
        let sizes = dispatch.groups.map(u32::leading_zeros);
        let seconds = |count| count as f64 * items as f64 / caps.tuning.instruction_rate as f64;
        Demand {
            key: FxBuildHasher.hash_one((dispatch.pipeline.id, sizes, effort.circumstances)),
            groups: dispatch.groups.into_iter().map(u64::from).product(),
            least_slice,
            group_bound: effort.instructions.map(seconds),
        }
    }
}

impl Stream {
    /// Records the dispatch from `cursor` on. If it gives a batch, the caller must wait for that and call again.
    /// Other commands may be recorded in between.
    pub fn launch(
        &mut self,
        dispatch: &Dispatch,
        effort: Effort,
        cursor: &mut Cursor,
    ) -> Result<Option<Serial>> {
        self.begin_launch(|| dispatch.accesses())?;
        if effort.may_wait {
            self.apart_from_waiting_kernels(|stream| stream.record_launch(dispatch, effort, cursor))
        } else {
            self.record_launch(dispatch, effort, cursor)
        }
    }

    fn record_launch(
        &mut self,
        dispatch: &Dispatch,
        effort: Effort,
        cursor: &mut Cursor,
    ) -> Result<Option<Serial>> {
        let Some(costs) = &mut self.costs else {
            return self.dispatch(dispatch).map(|()| None);
        };
        let demand = Demand::new(&self.pool.device.caps, dispatch, effort);
        if cursor.next_group == 0
            && let Some(time) = costs.trust(&demand, 1)
        {
            self.make_room(time)?;
            self.dispatch(dispatch)?;
            let is_sure = demand.group_bound.is_none() && time >= SURE_SECONDS;
            self.batch()?.expect(time, is_sure);
            return Ok(None);
        }
        while cursor.next_group < demand.groups {
            self.poll();
            let costs = self.costs.as_mut().expect("just seen");
            let slice = costs.cut(&demand, cursor.next_group);
            // Until its time is known, a slice is taken to fill its batch.
            let time = slice.time.unwrap_or(costs.limit);
            if slice.first != 0 {
                // One slice runs while the one before it is measured.
                if slice.time.is_none() && cursor.recent[0] > self.completed() {
                    return Ok(Some(cursor.recent[0]));
                }
                if self.batches.is_nearly_congested() {
                    return Ok(Some(self.completed() + 1));
                }
            }
            self.record_slice(dispatch, slice, time)?;
            cursor.next_group += slice.groups;
            cursor.recent = [cursor.recent[1], self.recorded()];
        }
        *cursor = Cursor::default();
        Ok(None)
    }

    /// Submits the open batch, unless work of this many seconds fits in it.
    pub(super) fn make_room(&mut self, time: f64) -> Result<()> {
        match (&self.costs, self.batches.open()) {
            (Some(costs), Some(batch))
                if batch.expected != 0.0 && batch.expected + time > TOLERANCE * costs.limit =>
            {
                self.flush()
            }
            _ => Ok(()),
        }
    }

    fn record_slice(&mut self, dispatch: &Dispatch, slice: Slice, time: f64) -> Result<()> {
        self.make_room(time)?;
        let has_timestamps = self.device().queue(QueueRole::Main).timestamp_bits != 0;
        let batch = self.measured_command(Stages::COMPUTE_SHADER, &dispatch.accesses(), true)?;
        let start = has_timestamps.then(|| batch.queries.write(batch.commands));
        let start = start.transpose()?;
        batch.bind(dispatch)?;
        for part in boxes(dispatch.groups, slice.first..slice.first + slice.groups) {
            batch.dispatch_box(part);
        }
        let mut interval = None;
        if let Some(start) = start {
            let end = batch.queries.write(batch.commands)?;
            interval = Some(Interval { start, end });
        }
        batch.slices.push((slice, interval));
        batch.expect(time, slice.time.is_some_and(|time| time >= SURE_SECONDS));
        Ok(())
    }
}

/// The at most five boxes that make up a run of a grid's groups, numbered with x varying fastest.
fn boxes(grid: [u32; 3], mut run: Range<u64>) -> impl Iterator<Item = GroupBox> {
    let [width, height, _] = grid.map(u64::from);
    let plane = width * height;
    std::iter::from_fn(move || {
        let left = Some(run.end - run.start).filter(|&left| left != 0)?;
        let first = [
            run.start % width,
            run.start / width % height,
            run.start / plane,
        ];
        let count = if first[0] != 0 || left < width {
            [left.min(width - first[0]), 1, 1]
        } else if first[1] != 0 || left < plane {
            [width, (left / width).min(height - first[1]), 1]
        } else {
            [width, height, left / plane]
        };
        run.start += count.iter().product::<u64>();
        Some(GroupBox {
            first: first.map(|group| group as u32),
            count: count.map(|groups| groups as u32),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_cover_every_run_in_order() {
        for (start, end) in (0..60).flat_map(|start| (start..=60).map(move |end| (start, end))) {
            let mut covered = Vec::new();
            assert!(boxes([3, 4, 5], start..end).count() <= 5);
            for GroupBox { first, count } in boxes([3, 4, 5], start..end) {
                let along = |axis: usize| first[axis]..first[axis] + count[axis];
                assert!(along(0).end <= 3 && along(1).end <= 4);
                for (z, y) in along(2).flat_map(|z| along(1).map(move |y| (z, y))) {
                    covered.extend(along(0).map(|x| u64::from(x + 3 * y + 12 * z)));
                }
            }
            assert_eq!(covered, Vec::from_iter(start..end));
        }
    }
}
