//! One device's executor, and the events that end as the device gets on.

use super::executor::{Executor, Intervals};
use crate::error::Error;
use crate::object::event::{Due, EventState, Position};
use crate::trace::{self, Label};
use opencl_sys as cl;
use std::collections::VecDeque;
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Interval, Serial};

/// The end of one event.
pub(super) struct Ending {
    pub position: Position,
    pub event: Arc<EventState>,
    /// What the event gets, unless the device fails first.
    pub status: cl::cl_int,
    pub intervals: Intervals,
    pub label: Option<Box<Label>>,
}

impl Ending {
    pub fn plain(position: Position, event: &Arc<EventState>, status: cl::cl_int) -> Self {
        Ending {
            position,
            event: event.clone(),
            status,
            intervals: Intervals::new(),
            label: None,
        }
    }
}

pub(super) struct Timeline<E> {
    pub executor: E,
    /// The events thread sees this batch to its end, even if nobody waits for it.
    watched: Serial,
    /// Those whose batch has not been retired, in the order of their batches.
    endings: VecDeque<Ending>,
    /// Those whose batch has, and that wait for a kernel's output to be written. Other queues' events pass them.
    unprinted: Vec<Ending>,
    /// How many launches' output had been written when those were last looked at.
    printed: u64,
    /// When the last profiled command ended.
    last_end: u64,
    track: u32,
}

impl<E: Executor> Timeline<E> {
    pub fn new(executor: E, name: &str) -> Self {
        Timeline {
            executor,
            watched: 0,
            endings: VecDeque::new(),
            unprinted: Vec::new(),
            printed: 0,
            last_end: 0,
            track: trace::device_track(name),
        }
    }

    /// `None` while the device is still on its way to `position`.
    pub fn outcome(&self, position: Position) -> Option<vk::Result<()>> {
        let reached = self.executor.reached();
        if position.serial > reached.serial {
            return self.executor.failure().cloned().map(Err);
        }
        (position.prints <= reached.prints).then_some(Ok(()))
    }

    pub fn has_passed(&self, serial: Serial) -> bool {
        serial <= self.executor.reached().serial || self.executor.failure().is_some()
    }

    /// Submits everything, and has the events thread see it to its end.
    pub fn watch(&mut self) {
        // A failure reaches the commands through their endings.
        let _ = self.executor.flush();
        self.watched = self.executor.recorded().serial;
    }

    pub fn is_watched(&self) -> bool {
        !self.has_passed(self.watched)
    }

    pub fn add(&mut self, ending: Ending) {
        let is_no_later = |other: &Ending| other.position.serial <= ending.position.serial;
        if self.endings.back().is_none_or(is_no_later) {
            self.endings.push_back(ending);
        } else {
            let place = self.endings.partition_point(is_no_later);
            self.endings.insert(place, ending);
        }
    }

    /// Ends the events whose position has been reached, and says whether there were any.
    pub fn conclude(&mut self, due: &mut Due) -> bool {
        let mut any = false;
        let printed = self.executor.reached().prints;
        if std::mem::replace(&mut self.printed, printed) != printed {
            for ending in std::mem::take(&mut self.unprinted) {
                any |= self.end(ending, due);
            }
        }
        while self
            .endings
            .front()
            .is_some_and(|first| self.has_passed(first.position.serial))
        {
            let ending = self.endings.pop_front().expect("just seen");
            any |= self.end(ending, due);
        }
        any
    }

    /// Says whether it has ended, and not gone to wait for output.
    fn end(&mut self, ending: Ending, due: &mut Due) -> bool {
        let status = match self.outcome(ending.position) {
            None => {
                self.unprinted.push(ending);
                return false;
            }
            Some(Err(fault)) => Error::from(fault).code,
            Some(Ok(())) => ending.status,
        };
        if status == cl::CL_COMPLETE && ending.event.profiled {
            self.settle_times(&ending);
        }
        ending.event.advance(status, due);
        true
    }

    /// Fixes a command's start and end so that commands follow one another.
    fn settle_times(&mut self, ending: &Ending) {
        let mut profile = ending.event.profile.lock();
        // So far the profile holds the host's start and end of issuing the command.
        let host = profile.started..profile.ended;
        // The pauses between a launch's slices are left out, and so are other queues' commands in them.
        let times = ending.intervals.iter().filter_map(Interval::get);
        let device = times.reduce(|sum, more| sum.start..sum.end + (more.end - more.start));
        let span = match device {
            Some(device) if ending.intervals.len() > 1 => device,
            // The device ran while the host was still feeding it, and the host's part was the longer.
            Some(device)
                if device.contains(&host.end) && host.end - host.start > device.end - host.end =>
            {
                host.start..device.end
            }
            Some(device) => device,
            None => host,
        };
        profile.started = span.start.max(profile.submitted).max(self.last_end);
        profile.ended = profile.started + span.end.saturating_sub(span.start).max(1);
        self.last_end = profile.ended;
        if let Some(label) = &ending.label {
            trace::work(label, self.track, profile.started..profile.ended);
        }
    }
}
