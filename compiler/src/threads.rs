//! A pool whose threads start when there are jobs and end when there are none, so an idle process has none.

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// How long a thread outlives its last job. Its stack goes back to the system with it.
const LINGER: Duration = Duration::from_millis(500);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Counts {
    threads: usize,
    /// Those that wait in the channel, and those that run. A thread ends only if the others are enough for these.
    jobs: usize,
}

pub struct ThreadPool {
    name: &'static str,
    stack_bytes: usize,
    /// Whether a pool that has this many threads may start another.
    may_grow: Box<dyn Fn(usize) -> bool + Send + Sync>,
    sender: Sender<Job>,
    receiver: Receiver<Job>,
    counts: Mutex<Counts>,
}

thread_local!(static CURRENT: Cell<Option<&'static ThreadPool>> = const { Cell::new(None) });

impl ThreadPool {
    pub fn new(
        name: &'static str,
        stack_bytes: usize,
        may_grow: impl Fn(usize) -> bool + Send + Sync + 'static,
    ) -> Self {
        let (sender, receiver) = crossbeam_channel::unbounded();
        ThreadPool {
            name,
            stack_bytes,
            may_grow: Box::new(may_grow),
            sender,
            receiver,
            counts: Mutex::default(),
        }
    }

    /// Whether the calling thread is one of this pool's.
    pub fn is_current(&self) -> bool {
        CURRENT.get().is_some_and(|pool| std::ptr::eq(pool, self))
    }

    /// Those that wait, and those that run.
    pub fn jobs(&self) -> usize {
        self.counts.lock().jobs
    }

    /// Jobs start in the order given. Fails if the pool has no thread and the system refuses it one.
    pub fn spawn(&'static self, job: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
        self.reserve()?;
        self.send(Box::new(job));
        Ok(())
    }

    /// The same, but where that fails the job runs here and now.
    pub fn spawn_or_run(&'static self, job: impl FnOnce() + Send + 'static) {
        match self.reserve() {
            Ok(()) => self.send(Box::new(job)),
            Err(_) => job(),
        }
    }

    fn send(&self, job: Job) {
        self.sender.send(job).expect("the pool holds the receiver");
    }

    /// Counts a job that is about to be sent, and starts a thread for it if all are busy.
    fn reserve(&'static self) -> std::io::Result<()> {
        let mut counts = self.counts.lock();
        if counts.jobs >= counts.threads && (self.may_grow)(counts.threads) {
            let thread = std::thread::Builder::new()
                .name(self.name.into())
                .stack_size(self.stack_bytes);
            match thread.spawn(|| self.serve()) {
                Ok(_) => counts.threads += 1,
                Err(error) if counts.threads == 0 => return Err(error),
                Err(_) => {}
            }
        }
        counts.jobs += 1;
        Ok(())
    }

    fn serve(&'static self) {
        CURRENT.set(Some(self));
        loop {
            if let Ok(job) = self.receiver.recv_timeout(LINGER) {
                // The panic hook has reported it, and the next job still needs the thread.
                let _ = catch_unwind(AssertUnwindSafe(job));
                self.counts.lock().jobs -= 1;
                continue;
            }
            let mut counts = self.counts.lock();
            if counts.jobs < counts.threads {
                counts.threads -= 1;
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    fn pool(max_threads: usize) -> &'static ThreadPool {
        Box::leak(Box::new(ThreadPool::new("test", 1 << 20, move |threads| {
            threads < max_threads
        })))
    }

    #[test]
    fn many_jobs_share_few_threads_and_outlive_a_panic() {
        let pool = pool(2);
        let (sender, ran_on) = crossbeam_channel::unbounded();
        for _ in 0..2 {
            pool.spawn(|| panic!("on purpose")).unwrap();
        }
        for _ in 0..100 {
            let sender = sender.clone();
            let job = move || {
                sender
                    .send((pool.is_current(), std::thread::current().id()))
                    .unwrap()
            };
            pool.spawn(job).unwrap();
        }
        let threads: HashSet<_> = ran_on.iter().take(100).collect();
        assert!(threads.len() <= 2 && threads.iter().all(|(is_current, _)| *is_current));
        assert!(!pool.is_current());
    }

    #[test]
    fn a_job_that_blocks_holds_up_no_other() {
        let pool = pool(2);
        let (release, released) = crossbeam_channel::bounded(0);
        let (finish, finished) = crossbeam_channel::bounded(0);
        pool.spawn(move || finish.send(released.recv()).unwrap())
            .unwrap();
        pool.spawn(move || release.send(7).unwrap()).unwrap();
        assert_eq!(finished.recv(), Ok(Ok(7)));
    }
}
