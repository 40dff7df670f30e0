//! Watches the launches that no form serves, to find when they are hot and which facts keep their values.

use super::timing::Stopwatch;
use std::sync::Arc;

/// The launches whose values are kept.
const WINDOW: u64 = 32;
/// Values that have come this often in the window are expected again.
const REPEATS: usize = 4;
/// A shorter launch is mostly the device's overhead, which no form saves.
const LEAST_NANOSECONDS: u64 = 8_000;

pub(super) struct Watch {
    /// A row of values for each launch, used as a ring.
    rows: Vec<u32>,
    /// By fact.
    has_changed: Vec<bool>,
    previous: Vec<u32>,
    /// Since the last form was asked for.
    launches: u64,
    /// The count at which the values are next looked at.
    next_look: u64,
    /// The device's time that makes them hot, and that of one launch. Both in nanoseconds.
    hot_time: u64,
    each: u64,
    stopwatch: Option<Arc<Stopwatch>>,
}

impl Watch {
    pub fn new(facts: usize, hot_time: u64) -> Self {
        Watch {
            rows: vec![0; facts * WINDOW as usize],
            has_changed: vec![false; facts],
            previous: Vec::new(),
            launches: 0,
            next_look: REPEATS as u64,
            hot_time,
            each: 0,
            stopwatch: None,
        }
    }

    /// Gives what is to time this launch. Ever fewer are timed.
    pub fn observe(&mut self, values: &[u32]) -> Option<Arc<Stopwatch>> {
        if self.previous != values {
            for (fact, previous) in self.previous.iter().enumerate() {
                self.has_changed[fact] |= values[fact] != *previous;
            }
            self.previous.clear();
            self.previous.extend(values);
        }
        let row = (self.launches % WINDOW) as usize;
        self.rows[row * values.len()..][..values.len()].copy_from_slice(values);
        self.launches += 1;

        if let Some(time) = self
            .stopwatch
            .as_ref()
            .and_then(|watch| watch.nanoseconds())
        {
            self.each = time;
            self.stopwatch = None;
        }
        // A pipeline's first launch is slow.
        if self.launches == 1 || !self.launches.is_power_of_two() {
            return None;
        }
        let stopwatch = Arc::<Stopwatch>::default();
        // A host that runs far ahead of the device would otherwise never see a time.
        self.stopwatch.get_or_insert_with(|| stopwatch.clone());
        Some(stopwatch)
    }

    /// If it is time for a form, the facts that it should take from the last launch. Counting then starts again.
    /// The `last_chance` takes only those that have never changed.
    pub fn steady_facts(&mut self, last_chance: bool) -> Option<Vec<usize>> {
        let is_hot = self.each >= LEAST_NANOSECONDS.min(self.hot_time)
            && self.each.saturating_mul(self.launches) >= self.hot_time;
        if !is_hot || self.launches < self.next_look {
            return None;
        }
        self.next_look = self.launches + WINDOW - self.launches % WINDOW;

        let values = &self.previous;
        let rows = || {
            let all = self.rows.chunks(values.len());
            all.take(self.launches.min(WINDOW) as usize)
        };
        let agreeing = |facts: &[usize]| {
            let agrees = |row: &&[u32]| facts.iter().all(|&fact| row[fact] == values[fact]);
            rows().filter(agrees).count()
        };
        let those = |test: &dyn Fn(usize) -> bool| -> Vec<usize> {
            (0..values.len()).filter(|&fact| test(fact)).collect()
        };
        let constant = those(&|fact| agreeing(&[fact]) == rows().count());
        let recurring = those(&|fact| agreeing(&[fact]) >= REPEATS);
        let facts = if last_chance {
            those(&|fact| !self.has_changed[fact])
        } else if self.launches < WINDOW && constant.len() < values.len() {
            // It is too early to tell values that take turns from those that never come again.
            return None;
        } else if agreeing(&recurring) >= REPEATS {
            recurring
        } else {
            constant
        };
        if facts.is_empty() {
            return None;
        }
        self.launches = 0;
        self.next_look = REPEATS as u64;
        Some(facts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The launch at which a form is first asked for, and its facts. A launch takes `each` of the hot time's 1 ms.
    fn first_form(each: u64, values: impl Fn(u32) -> [u32; 2]) -> Option<(u32, Vec<usize>)> {
        let mut watch = Watch::new(2, 1_000_000);
        watch.each = each;
        (1..=1000).find_map(|launch| {
            watch.observe(&values(launch));
            Some((launch, watch.steady_facts(false)?))
        })
    }

    #[test]
    fn a_form_takes_launches_and_time() {
        assert_eq!(first_form(5_000_000, |_| [3, 7]), Some((4, vec![0, 1])));
        assert_eq!(first_form(10_000, |_| [3, 7]), Some((100, vec![0, 1])));
        assert_eq!(first_form(2_000, |_| [3, 7]), None);
    }

    #[test]
    fn values_that_take_turns_are_steady_and_a_counter_is_not() {
        let slow = 5_000_000;
        assert_eq!(first_form(slow, |at| [3, at]), Some((32, vec![0])));
        assert_eq!(first_form(slow, |at| [3, at % 3]), Some((32, vec![0, 1])));
        assert_eq!(first_form(slow, |at| [at, at]), None);
    }
}
