//! The commands that cannot be issued yet, and the order that their queues put on them.

use std::collections::VecDeque;

/// A command's order against the others of its queue. In an in-order queue both are set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rank {
    pub follows_all: bool,
    pub precedes_all: bool,
}

pub(crate) struct Backlog<T> {
    /// By queue id. None is empty.
    queues: Vec<(u64, VecDeque<(Rank, T)>)>,
}

impl<T> Backlog<T> {
    pub fn new() -> Self {
        Backlog { queues: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.queues.is_empty()
    }

    /// Whether a new command would have to wait for one of these.
    pub fn holds_up(&self, queue: u64, rank: Rank) -> bool {
        self.queues
            .iter()
            .filter(|(id, _)| *id == queue)
            .any(|(_, items)| rank.follows_all || items.iter().any(|(rank, _)| rank.precedes_all))
    }

    pub fn push(&mut self, queue: u64, rank: Rank, item: T) {
        match self.queues.iter_mut().find(|(id, _)| *id == queue) {
            Some((_, items)) => items.push_back((rank, item)),
            None => self.queues.push((queue, VecDeque::from([(rank, item)]))),
        }
    }

    /// Offers `start` each item that its queue does not hold up, and moves those that it takes to
    /// `taken`, until it takes no more.
    pub fn release(&mut self, taken: &mut Vec<T>, mut start: impl FnMut(&mut T) -> bool) {
        loop {
            let before = taken.len();
            for (_, items) in &mut self.queues {
                let mut index = 0;
                while let Some((rank, item)) = items.get_mut(index) {
                    if (index == 0 || !rank.follows_all) && start(item) {
                        taken.extend(items.remove(index).map(|(_, item)| item));
                    } else if rank.precedes_all {
                        break;
                    } else {
                        index += 1;
                    }
                }
            }
            self.queues.retain(|(_, items)| !items.is_empty());
            if taken.len() == before {
                return;
            }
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

    fn released(backlog: &mut Backlog<char>, blocked: &str) -> String {
        let mut taken = Vec::new();
        backlog.release(&mut taken, |item| !blocked.contains(*item));
        taken.into_iter().collect()
    }

    #[test]
    fn a_blocked_command_holds_up_only_its_own_queue() {
        let mut backlog = Backlog::new();
        for (queue, item) in [(1, 'a'), (1, 'b'), (2, 'c')] {
            backlog.push(queue, IN_ORDER, item);
        }
        assert_eq!(released(&mut backlog, "a"), "c");
        assert!(backlog.holds_up(1, IN_ORDER) && !backlog.holds_up(2, IN_ORDER));
        assert_eq!(released(&mut backlog, ""), "ab");
        assert!(backlog.is_empty());
    }

    #[test]
    fn out_of_order_commands_pass_a_marker_but_not_a_barrier() {
        let mut backlog = Backlog::new();
        for (rank, item) in [
            (FREE, 'a'),
            (MARKER, 'm'),
            (FREE, 'b'),
            (IN_ORDER, '|'),
            (FREE, 'c'),
        ] {
            backlog.push(1, rank, item);
        }
        assert_eq!(released(&mut backlog, "a"), "b");
        assert!(backlog.holds_up(1, FREE));
        assert_eq!(released(&mut backlog, ""), "am|c");
    }
}
