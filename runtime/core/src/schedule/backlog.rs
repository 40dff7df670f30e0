//! The commands that cannot be issued yet, and the order that their queues put on them.
//!
//! Nothing here searches. A job is looked at when it arrives, when something that it waits for
//! happens, and when a job that held it up leaves, so each costs a few logarithmic steps.

use crate::object::context::QueueId;
use crate::object::event::{JobId, Wake};
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

/// A command's order against the others of its queue. In an in-order queue both are set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rank {
    pub follows_all: bool,
    pub precedes_all: bool,
}

/// A job whose turn has come. It keeps its place until it is removed.
pub(crate) struct Taken<T> {
    pub id: JobId,
    pub job: T,
    /// Something that it waited for has failed.
    pub doomed: bool,
}

struct Entry<T> {
    queue: QueueId,
    rank: Rank,
    /// How many wakes it still needs.
    unmet: usize,
    doomed: bool,
    /// `None` while it is taken.
    job: Option<T>,
}

/// The jobs of one queue. There is at least one.
#[derive(Default)]
struct QueueOrder {
    jobs: BTreeSet<JobId>,
    /// Those that precede all later ones.
    barriers: BTreeSet<JobId>,
}

impl QueueOrder {
    fn holds_up(&self, id: JobId, rank: Rank) -> bool {
        let ahead = if rank.follows_all {
            &self.jobs
        } else {
            &self.barriers
        };
        ahead.first().is_some_and(|&first| first < id)
    }
}

pub(crate) struct Backlog<T> {
    entries: FxHashMap<JobId, Entry<T>>,
    queues: FxHashMap<QueueId, QueueOrder>,
    /// Every job whose turn has come is among these, perhaps twice.
    candidates: VecDeque<JobId>,
    next_id: JobId,
}

impl<T> Backlog<T> {
    pub fn new() -> Self {
        Backlog {
            entries: FxHashMap::default(),
            queues: FxHashMap::default(),
            candidates: VecDeque::new(),
            next_id: 0,
        }
    }

    /// Whether a new command would have to wait for one of these.
    pub fn holds_up(&self, queue: QueueId, rank: Rank) -> bool {
        self.queues
            .get(&queue)
            .is_some_and(|order| order.holds_up(self.next_id, rank))
    }

    /// The id that the next job will have.
    pub fn next_id(&self) -> JobId {
        self.next_id
    }

    /// Adds a job that needs `unmet` wakes.
    pub fn push(&mut self, queue: QueueId, rank: Rank, unmet: usize, job: T) {
        let id = self.insert(Entry {
            queue,
            rank,
            unmet,
            doomed: false,
            job: Some(job),
        });
        self.candidates.push_back(id);
    }

    /// Adds the place of a job whose turn has come, and which the caller keeps.
    pub fn push_taken(&mut self, queue: QueueId, rank: Rank) -> JobId {
        self.insert(Entry {
            queue,
            rank,
            unmet: 0,
            doomed: false,
            job: None,
        })
    }

    fn insert(&mut self, entry: Entry<T>) -> JobId {
        let id = self.next_id;
        self.next_id += 1;
        let order = self.queues.entry(entry.queue).or_default();
        order.jobs.insert(id);
        if entry.rank.precedes_all {
            order.barriers.insert(id);
        }
        self.entries.insert(id, entry);
        id
    }

    pub fn has_jobs(&self, queue: QueueId) -> bool {
        self.queues.contains_key(&queue)
    }

    pub fn wake(&mut self, wake: Wake) {
        // A doomed job leaves before all its wakes have come.
        let Some(entry) = self.entries.get_mut(&wake.job) else {
            return;
        };
        entry.unmet -= 1;
        entry.doomed |= wake.failed;
        if entry.unmet == 0 || entry.doomed {
            self.candidates.push_back(wake.job);
        }
    }

    pub fn take_next(&mut self) -> Option<Taken<T>> {
        while let Some(id) = self.candidates.pop_front() {
            if let Some(entry) = self.entries.get_mut(&id)
                && (entry.unmet == 0 || entry.doomed)
                && !self.queues[&entry.queue].holds_up(id, entry.rank)
                && let Some(job) = entry.job.take()
            {
                return Some(Taken {
                    id,
                    job,
                    doomed: entry.doomed,
                });
            }
        }
        None
    }

    /// Frees the place of a taken job.
    pub fn remove(&mut self, id: JobId) {
        let entry = self.entries.remove(&id).expect("a taken job has an entry");
        let order = self
            .queues
            .get_mut(&entry.queue)
            .expect("a job's queue has an order");
        order.jobs.remove(&id);
        if order.barriers.remove(&id) {
            // It held up all as far as the next barrier.
            let last = order.barriers.first().copied().unwrap_or(JobId::MAX);
            self.candidates.extend(order.jobs.range(id..=last));
        }
        match order.jobs.first() {
            Some(&first) => self.candidates.push_back(first),
            None => _ = self.queues.remove(&entry.queue),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IN_ORDER: Rank = Rank {
        follows_all: true,
        precedes_all: true,
    };
    const FREE: Rank = Rank {
        follows_all: false,
        precedes_all: false,
    };
    const MARKER: Rank = Rank {
        follows_all: true,
        precedes_all: false,
    };
    const FIRST_IS_FREE: Wake = Wake {
        job: 0,
        failed: false,
    };

    /// Doomed jobs are in upper case.
    fn released(backlog: &mut Backlog<char>) -> String {
        let mut names = String::new();
        while let Some(Taken { id, job, doomed }) = backlog.take_next() {
            names.push(if doomed {
                job.to_ascii_uppercase()
            } else {
                job
            });
            backlog.remove(id);
        }
        names
    }

    #[test]
    fn a_blocked_command_holds_up_only_its_own_queue() {
        let mut backlog = Backlog::new();
        for (queue, unmet, job) in [(1, 1, 'a'), (1, 0, 'b'), (2, 0, 'c')] {
            backlog.push(queue, IN_ORDER, unmet, job);
        }
        assert_eq!(released(&mut backlog), "c");
        assert!(backlog.holds_up(1, IN_ORDER) && !backlog.holds_up(2, IN_ORDER));
        backlog.wake(FIRST_IS_FREE);
        assert_eq!(released(&mut backlog), "ab");
        assert!(backlog.entries.is_empty() && backlog.queues.is_empty());
    }

    #[test]
    fn out_of_order_commands_pass_a_marker_but_not_a_barrier() {
        let mut backlog = Backlog::new();
        backlog.push(1, FREE, 1, 'a');
        for (rank, job) in [(MARKER, 'm'), (FREE, 'b'), (IN_ORDER, '|'), (FREE, 'c')] {
            backlog.push(1, rank, 0, job);
        }
        assert_eq!(released(&mut backlog), "b");
        assert!(backlog.holds_up(1, FREE));
        backlog.wake(FIRST_IS_FREE);
        assert_eq!(released(&mut backlog), "am|c");
    }

    #[test]
    fn one_failure_dooms_a_job_at_once() {
        let mut backlog = Backlog::new();
        backlog.push(1, FREE, 2, 'a');
        backlog.wake(Wake {
            job: 0,
            failed: true,
        });
        assert_eq!(released(&mut backlog), "A");
        backlog.wake(FIRST_IS_FREE);
        assert_eq!(released(&mut backlog), "");
    }

    #[test]
    fn a_taken_job_keeps_its_place() {
        let mut backlog = Backlog::new();
        let taken = backlog.push_taken(1, IN_ORDER);
        backlog.push(1, IN_ORDER, 0, 'b');
        backlog.push(2, IN_ORDER, 0, 'c');
        assert_eq!(released(&mut backlog), "c");
        backlog.remove(taken);
        assert_eq!(released(&mut backlog), "b");
    }
}
