//! What dispatches have been seen to cost, and how much of one to record next. Times are in seconds.
//!
//! A kernel driver resets a GPU whose submission runs for a few seconds, and the desktop may stall until one ends.
//! So a stream fills each batch to a limit of time, and cuts a dispatch that passes the limit into *slices*.
//!
//! | A dispatch | Is |
//! |---|---|
//! | without loops, and short by its count of instructions | trusted, and never measured |
//! | unlike any before it | measured, and ends its batch. If it can be cut, its slices start small and grow as their times come in |
//! | like one that was short | trusted, and measured again now and then |
//! | like one that was long | cut by its slowest slice so far, and measured |

use rustc_hash::FxHashMap;

/// A batch, or a whole dispatch, may pass the limit by this factor.
pub(super) const TOLERANCE: f64 = 1.5;
/// A bound from counting instructions serves in place of a measurement up to this part of the limit.
const TRUSTED_BOUND: f64 = 1.0 / 16.0;
/// On the first way through a dispatch, a slice is at most this many times the largest measured one.
const GROWTH: u64 = 4;
/// And there are at least this many, since the first groups may be much cheaper than later ones.
const FIRST_SLICES: u64 = 8;
/// As a slice ends, its last groups leave most of the device idle. So it fills the device this many times, if that
/// takes no more than twice the limit.
const FILLINGS: u64 = 4;
/// A cost is measured again once it has been trusted for this many times the limit.
const CREDIT: f64 = 10.0;
/// Past this many, all costs are forgotten.
const MAX_COSTS: usize = 1 << 16;

/// One dispatch, as far as its time goes.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// Dispatches with one key take about as long for each group.
    pub key: u64,
    pub groups: u64,
    /// A slice is a multiple of this many groups.
    pub least_slice: u64,
    /// The longest that a group can take, if that is known beforehand.
    pub group_bound: Option<f64>,
}

/// Consecutive groups of a dispatch, with x varying fastest.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub demand: Demand,
    pub first: u64,
    pub groups: u64,
    /// `None` until a like dispatch has been measured to its end.
    pub time: Option<f64>,
}

#[derive(Default)]
struct Cost {
    /// What a group is taken to need.
    rate: f64,
    /// The highest rate of a slice since the last dispatch began.
    peak: f64,
    /// The groups of the largest slice that has been measured.
    largest: u64,
    is_known: bool,
    /// [`Costs::doubts`] at the last measurement, and the time that has been taken on trust since.
    doubts: u64,
    trusted: f64,
}

pub(super) struct Costs {
    pub limit: f64,
    costs: FxHashMap<u64, Cost>,
    /// How often work has taken far longer than expected. Each time, every cost is measured again.
    doubts: u64,
}

impl Costs {
    pub fn new(limit: f64) -> Self {
        Costs {
            limit,
            costs: FxHashMap::default(),
            doubts: 0,
        }
    }

    /// The time of `count` such dispatches, if each may go whole and unmeasured.
    pub fn trust(&mut self, demand: &Demand, count: u64) -> Option<f64> {
        let groups = demand.groups as f64;
        if let Some(bound) = demand.group_bound
            && bound * groups <= TRUSTED_BOUND * self.limit
        {
            return Some(bound * groups * count as f64);
        }
        let cost = self.costs.get_mut(&demand.key)?;
        let is_fresh = cost.doubts == self.doubts && cost.trusted < CREDIT * self.limit;
        let each = cost.rate * groups;
        if !(cost.is_known && is_fresh && each <= TOLERANCE * self.limit) {
            return None;
        }
        cost.trusted += each * count as f64;
        Some(each * count as f64)
    }

    /// The slice that starts at group `first`. It must be [measured](Self::learn).
    pub fn cut(&mut self, demand: &Demand, first: u64) -> Slice {
        if self.costs.len() >= MAX_COSTS {
            self.costs.clear();
        }
        let cost = self.costs.entry(demand.key).or_default();
        cost.doubts = self.doubts;
        cost.trusted = 0.0;
        let left = demand.groups - first;
        let least = demand.least_slice;
        let within = |time: f64| (time / cost.rate) as u64;
        let fitting = within(self.limit).max(within(2.0 * self.limit).min(FILLINGS * least));
        let wanted = if !cost.is_known {
            let safe = demand.group_bound.map_or(0.0, |bound| self.limit / bound);
            let grown = (GROWTH * cost.largest).min(demand.groups / FIRST_SLICES);
            grown.min(fitting).max(safe as u64)
        } else if cost.rate * left as f64 <= TOLERANCE * self.limit {
            left
        } else {
            fitting
        };
        let rounded = (wanted / least).max(1) * least;
        let groups = if left <= wanted.max(rounded.saturating_add(least / 2)) {
            left
        } else {
            rounded
        };
        Slice {
            demand: *demand,
            first,
            groups,
            time: cost.is_known.then_some(cost.rate * groups as f64),
        }
    }

    pub fn learn(&mut self, slice: &Slice, time: f64) {
        let cost = self.costs.entry(slice.demand.key).or_default();
        let rate = time / slice.groups as f64;
        cost.peak = if slice.first == 0 {
            rate
        } else {
            cost.peak.max(rate)
        };
        cost.largest = cost.largest.max(slice.groups);
        if slice.first + slice.groups == slice.demand.groups {
            cost.is_known = true;
            cost.rate = cost.peak;
        } else {
            // One cheap slice says little about the next.
            cost.rate = rate.max(cost.rate / 2.0);
        }
    }

    /// Some batches that were `expected` to take so long have been seen to end after `elapsed`. That includes the
    /// time until anyone looked, so it can raise a doubt but not give a cost.
    pub fn compare(&mut self, expected: f64, elapsed: f64) {
        if elapsed > 2.0 * expected + self.limit / 4.0 {
            self.doubts += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: f64 = 0.1;

    fn demand(groups: u64) -> Demand {
        Demand {
            key: 1,
            groups,
            least_slice: 100,
            group_bound: None,
        }
    }

    /// The time of each slice of one dispatch. `rate` gives that of each group.
    fn run(costs: &mut Costs, demand: Demand, rate: impl Fn(u64) -> f64) -> Vec<f64> {
        let mut times = Vec::new();
        let mut first = 0;
        while first < demand.groups {
            let slice = costs.cut(&demand, first);
            let time = (first..first + slice.groups).map(&rate).sum();
            costs.learn(&slice, time);
            times.push(time);
            first += slice.groups;
        }
        assert_eq!(first, demand.groups);
        times
    }

    fn longest(times: &[f64]) -> f64 {
        times.iter().copied().fold(0.0, f64::max)
    }

    #[test]
    fn a_long_dispatch_is_cut_to_the_limit_from_the_first_time_on() {
        let mut costs = Costs::new(LIMIT);
        for _ in 0..2 {
            assert_eq!(costs.trust(&demand(50_001), 1), None);
            let times = run(&mut costs, demand(50_001), |_| 1e-4);
            assert!(longest(&times) <= TOLERANCE * LIMIT, "{times:?}");
            assert!(times.len() <= 60, "{times:?}");
        }
    }

    #[test]
    fn slow_groups_make_slices_of_up_to_twice_the_limit() {
        let mut costs = Costs::new(LIMIT);
        let times = run(&mut costs, demand(10_000), |_| 6e-4);
        assert!(
            longest(&times) <= 2.0 * LIMIT && times.len() <= 35,
            "{times:?}"
        );
    }

    #[test]
    fn cheap_groups_at_either_end_do_not_hide_the_dear_ones() {
        let mut costs = Costs::new(LIMIT);
        let rate = |group| match group {
            30_000..70_000 => 1e-4,
            _ => 1e-8,
        };
        assert!(longest(&run(&mut costs, demand(100_000), rate)) < 1.3);
        assert_eq!(costs.trust(&demand(100_000), 1), None);
    }

    #[test]
    fn a_short_dispatch_is_trusted_once_it_is_known() {
        let mut costs = Costs::new(LIMIT);
        assert!(run(&mut costs, demand(50_000), |_| 1e-8).len() <= 12);
        let time = costs.trust(&demand(50_000), 2).unwrap();
        assert!((time - 1e-3).abs() < 1e-9);
    }

    #[test]
    fn a_dispatch_of_few_groups_is_never_cut() {
        let mut costs = Costs::new(LIMIT);
        for _ in 0..2 {
            assert_eq!(run(&mut costs, demand(150), |_| 1.0).len(), 1);
        }
    }

    #[test]
    fn trust_ends_with_a_surprise_and_with_time() {
        let mut costs = Costs::new(LIMIT);
        run(&mut costs, demand(10), |_| 1e-3);
        costs.compare(0.01, 0.02);
        assert!(costs.trust(&demand(10), 1).is_some());
        costs.compare(0.01, 0.5);
        assert!(costs.trust(&demand(10), 1).is_none());
        run(&mut costs, demand(10), |_| 1e-3);
        assert!(costs.trust(&demand(10), 101).is_some());
        assert!(costs.trust(&demand(10), 1).is_none());
    }

    #[test]
    fn a_bound_spares_the_measurement() {
        let bounded = |groups| Demand {
            group_bound: Some(1e-6),
            ..demand(groups)
        };
        let mut costs = Costs::new(LIMIT);
        assert!(costs.trust(&bounded(1000), 1).is_some());
        assert!(costs.trust(&bounded(90_000), 1).is_none());
        assert_eq!(run(&mut costs, bounded(90_000), |_| 1e-8).len(), 1);
    }
}
