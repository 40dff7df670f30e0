//! Which shared allocations a command may use.

use super::launch::Launch;
use super::work::{HostTransfer, Step, Work};
use crate::object::memory::mem::Mem;
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Pointers {
    /// It may use any.
    all: bool,
    /// One in each of the others. Some are ordinary host memory.
    addresses: SmallVec<[u64; 4]>,
}

impl Pointers {
    pub fn of(work: &Work) -> Self {
        let mut pointers = Pointers::default();
        pointers.add(work);
        pointers
    }

    pub fn is_empty(&self) -> bool {
        !self.all && self.addresses.is_empty()
    }

    pub fn reach(&self, allocation: &Range<u64>) -> bool {
        self.all || (self.addresses.iter()).any(|address| allocation.contains(address))
    }

    fn add(&mut self, work: &Work) {
        match work {
            Work::Transfer(transfer) => self.add_transfer(transfer),
            Work::Relay(legs) => {
                for (_, leg) in legs {
                    self.add_transfer(leg);
                }
            }
            Work::Copy(copies) => {
                for copy in copies {
                    self.add_mem(&copy.source.mem);
                    self.add_mem(&copy.target.mem);
                }
            }
            Work::Fill { target, .. } => self.add_mem(&target.mem),
            Work::Launch(launch) => self.add_launch(launch),
            Work::HostCopy { source, target } => {
                self.addresses.extend([source.address(), target.address()])
            }
            Work::Replay(script) => {
                for step in &script.steps {
                    match step {
                        Step::Alone(work) => self.add(work),
                        Step::Run(run) => {
                            for launch in &run.launches {
                                self.add_launch(launch);
                            }
                        }
                    }
                }
            }
            Work::Marker
            | Work::Barrier
            | Work::Nothing
            | Work::Migrate(_)
            | Work::Signal(_)
            | Work::Wait(_)
            | Work::Gl(..)
            | Work::HandOver { .. } => {}
        }
    }

    fn add_mem(&mut self, mem: &Mem) {
        self.addresses.extend(mem.pointer());
    }

    fn add_transfer(&mut self, transfer: &HostTransfer) {
        self.add_mem(&transfer.region.mem);
        self.addresses.push(transfer.host.address());
    }

    fn add_launch(&mut self, launch: &Launch) {
        self.all |= launch.reaches_all_shared;
        for used in &launch.mems {
            self.add_mem(&used.mem);
        }
    }
}
