//! The device's time for single launches, and the trial of a form against the general pipeline.

use parking_lot::Mutex;
use std::sync::Arc;
use tuff_vk_backend::Interval;

/// The launches that a trial times, half of them in the form.
const TRIAL_LAUNCHES: usize = 12;
/// A form that is slower by less than this factor may only seem so.
const NOISE: f64 = 1.01;

#[derive(Default)]
pub(crate) struct Laps {
    /// One for each slice that has been recorded.
    pub intervals: Vec<Interval>,
    pub is_whole: bool,
}

/// Times one launch. Its lock is a leaf.
#[derive(Default)]
pub(crate) struct Stopwatch(pub Mutex<Laps>);

impl Stopwatch {
    /// `None` until the launch has been retired, and for ever if it fails or the device has no timestamps.
    pub(super) fn nanoseconds(&self) -> Option<u64> {
        let laps = self.0.lock();
        let length = |interval: &Interval| interval.get().map(|times| times.end - times.start);
        let is_timed = laps.is_whole && !laps.intervals.is_empty();
        is_timed.then(|| laps.intervals.iter().map(length).sum())?
    }
}

#[derive(Default)]
pub(super) struct Trial(Vec<Arc<Stopwatch>>);

/// Form, general, general, form and so on: neither a drift nor launches of two kinds in turn favour one side.
fn is_form_s_turn(launch: usize) -> bool {
    matches!(launch % 4, 0 | 3)
}

impl Trial {
    /// Whether the next launch is to use the form, and what is to time it.
    pub fn next(&mut self) -> (bool, Option<Arc<Stopwatch>>) {
        let launch = self.0.len();
        if launch == TRIAL_LAUNCHES {
            return (true, None);
        }
        self.0.push(Arc::default());
        (is_form_s_turn(launch), self.0.last().cloned())
    }

    /// Whether the form is worth keeping, once all the times are in.
    pub fn outcome(&self) -> Option<bool> {
        self.0.get(TRIAL_LAUNCHES - 1)?.nanoseconds()?;
        let times = self.0.iter().map(|stopwatch| stopwatch.nanoseconds());
        Some(form_holds_up(&times.collect::<Option<Vec<_>>>()?))
    }
}

/// It goes by the medians, since a pipeline's first launch is slow.
fn form_holds_up(times: &[u64]) -> bool {
    let median = |of_form: bool| {
        let launches = (0..times.len()).filter(|&launch| is_form_s_turn(launch) == of_form);
        let mut own: Vec<_> = launches.map(|launch| times[launch]).collect();
        own.sort_unstable();
        own[(own.len() - 1) / 2] as f64
    };
    median(true) <= NOISE * median(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(form: u64, general: u64) -> [u64; TRIAL_LAUNCHES] {
        std::array::from_fn(|launch| {
            if is_form_s_turn(launch) {
                form
            } else {
                general
            }
        })
    }

    #[test]
    fn a_slower_form_loses_and_a_slow_first_launch_does_not_count() {
        assert!(!form_holds_up(&times(110, 100)));
        let mut faster = times(90, 100);
        faster[0] = 5000;
        assert!(form_holds_up(&faster));
    }

    #[test]
    fn launches_of_two_kinds_in_turn_favour_neither_side() {
        for kinds in [[100, 900], [900, 100]] {
            let times: Vec<_> = kinds.into_iter().cycle().take(TRIAL_LAUNCHES).collect();
            assert!(form_holds_up(&times));
        }
    }
}
