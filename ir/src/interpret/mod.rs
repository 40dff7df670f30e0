//! Runs a kernel's IR at any stage of lowering. What it leaves in its buffers is the IR's meaning, which
//! no pass may change.
//!
//! It also checks what the passes claim, and stops with a [`Fault`] when
//!
//! - an access leaves its buffer or array, or its address lacks the alignment that it declares;
//! - a value has a bit set that is marked as zero;
//! - a buffer is read as [`Space::Constant`](crate::Space::Constant), and is written too;
//! - only some work-items of a group reach a barrier.
//!
//! Memory that was never written, `undef` and results that the hardware chooses hold a pattern that is
//! not zero. Work-groups run one after another. In a group, the work-items take turns, each running up
//! to its next atomic, barrier or sub-group operation. Images are not modelled.

mod arithmetic;
mod fault;
mod item;
mod launch;
mod memory;
mod sub_groups;

pub use fault::Fault;
pub use launch::{ArrayPlace, Buffers, Launch, buffer_address};

use fault::Result;
use item::{Item, Pause};
use memory::Memory;

/// Runs all of `launch`, and gives its buffers as they are afterwards.
pub fn run(launch: &Launch, buffers: Buffers) -> Result<Buffers> {
    let mut memory = Memory::new(launch, buffers);
    for group in positions(launch.groups) {
        memory.begin_group();
        run_group(launch, group, &mut memory)?;
    }
    Ok(memory.into_buffers())
}

/// Every position in a box of this size, with x varying fastest.
fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..width * height * depth).map(move |n| [n % width, n / width % height, n / width / height])
}

fn run_group(launch: &Launch, group: [u32; 3], memory: &mut Memory) -> Result<()> {
    let mut items: Vec<Item> = (0..)
        .zip(positions(launch.group_size))
        .map(|(number, id)| Item::new(launch, group, id, number))
        .collect();
    loop {
        let mut moved = false;
        for item in items.iter_mut().filter(|item| item.pause == Pause::Ready) {
            item.run(memory)?;
            moved = true;
        }
        for sub_group in items.chunks_mut(launch.sub_group_size as usize) {
            moved |= sub_groups::resume(sub_group)?;
        }
        if moved {
            continue;
        }
        if items.iter().all(|item| item.pause == Pause::Finished) {
            return Ok(());
        }
        if items.iter().any(|item| item.pause != Pause::Barrier) {
            return Err(Fault::DivergentBarrier);
        }
        for item in &mut items {
            item.pause = Pause::Ready;
        }
    }
}
