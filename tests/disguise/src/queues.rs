//! Further queues. lavapipe's one queue stands for the first that computes, and runs the others' work too.
//!
//! It does that as late as it can: when a semaphore or fence of theirs is waited for. So a command that lacks a wait
//! passes the work that it should follow, and gives a wrong result.

use ash::vk::{self, Handle};
use std::collections::BTreeMap;
use std::slice::from_raw_parts;
use std::sync::Mutex;

/// A fence that is only ever polled must end too.
const POLLS: u32 = 20;

struct Submission {
    queue: vk::Queue,
    commands: Vec<vk::CommandBuffer>,
    /// Each with its value.
    waits: Vec<(vk::Semaphore, u64)>,
    signals: Vec<(vk::Semaphore, u64)>,
    fence: vk::Fence,
    polls: u32,
}

struct Pretended {
    real: vk::Queue,
    /// It is written to standard error at the first submission.
    announcement: Option<String>,
}

struct Queues {
    pretended: BTreeMap<vk::Queue, Pretended>,
    held: Vec<Submission>,
}

/// It guards lavapipe's queue too.
static QUEUES: Mutex<Queues> = Mutex::new(Queues {
    pretended: BTreeMap::new(),
    held: Vec::new(),
});

/// # Safety
/// `first` must point to `count` values, unless there are none.
unsafe fn list<T: Copy>(first: *const T, count: u32) -> Vec<T> {
    if count == 0 {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe { from_raw_parts(first, count as usize) }.to_vec()
}

impl Submission {
    /// # Safety
    /// `info` must be valid, with no structure in its chain but that of timeline semaphores.
    unsafe fn new(queue: vk::Queue, info: &vk::SubmitInfo, fence: vk::Fence) -> Self {
        let with_values = |semaphores: Vec<_>, values: Vec<_>| {
            semaphores
                .into_iter()
                .zip(values.into_iter().chain(std::iter::repeat(0)))
                .collect()
        };
        // SAFETY: the caller's promise.
        unsafe {
            let values = info
                .p_next
                .cast::<vk::TimelineSemaphoreSubmitInfo>()
                .as_ref()
                .copied()
                .unwrap_or_default();
            Submission {
                queue,
                commands: list(info.p_command_buffers, info.command_buffer_count),
                waits: with_values(
                    list(info.p_wait_semaphores, info.wait_semaphore_count),
                    list(
                        values.p_wait_semaphore_values,
                        values.wait_semaphore_value_count,
                    ),
                ),
                signals: with_values(
                    list(info.p_signal_semaphores, info.signal_semaphore_count),
                    list(
                        values.p_signal_semaphore_values,
                        values.signal_semaphore_value_count,
                    ),
                ),
                fence,
                polls: 0,
            }
        }
    }

    fn must_follow(&self, earlier: &Submission) -> bool {
        let ends_wait = |&(signalled, value): &(vk::Semaphore, u64)| {
            self.waits
                .iter()
                .any(|&(awaited, wanted)| awaited == signalled && value <= wanted)
        };
        self.queue == earlier.queue || earlier.signals.iter().any(ends_wait)
    }
}

impl Queues {
    /// Passes on the held submissions that `later` must follow. It came after the first `count` of them.
    fn release_before(&mut self, later: &Submission, mut count: usize) {
        while let Some(index) = self.held[..count]
            .iter()
            .position(|earlier| later.must_follow(earlier))
        {
            let before = self.held.len();
            self.release(index);
            count -= before - self.held.len();
        }
    }

    fn release(&mut self, index: usize) {
        let submission = self.held.remove(index);
        self.release_before(&submission, index);
        let (waits, wait_values): (Vec<_>, Vec<_>) = submission.waits.into_iter().unzip();
        let (signals, signal_values): (Vec<_>, Vec<_>) = submission.signals.into_iter().unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let info = vk::SubmitInfo::default()
            .command_buffers(&submission.commands)
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(&signals)
            .push_next(&mut values);
        // SAFETY: the function has this type, the submission was valid, and lavapipe's queue is locked.
        unsafe {
            let submit = std::mem::transmute::<crate::Function, vk::PFN_vkQueueSubmit>(
                crate::real("vkQueueSubmit"),
            );
            submit(
                self.pretended[&submission.queue].real,
                1,
                &info,
                submission.fence,
            )
            .result()
            .unwrap();
        }
    }

    fn holding(&self, fence: vk::Fence) -> Option<usize> {
        self.held.iter().position(|held| held.fence == fence)
    }
}

intercept! {
    real = vkGetDeviceQueue(device: vk::Device, family: u32, index: u32, out: *mut vk::Queue) {
        real(device, 0, 0, out);
        if (family, index) != (1, 0) {
            let pretended = Pretended { real: *out, announcement: Some(format!("queue {index} of family {family} is in use")) };
            // The loader keeps its table in a handle's first word.
            let word = Box::leak(Box::new(*((*out).as_raw() as *const usize)));
            *out = vk::Queue::from_raw(&raw mut *word as u64);
            QUEUES.lock().unwrap().pretended.insert(*out, pretended);
        }
    }

    real = vkQueueSubmit(queue: vk::Queue, count: u32, info: *const vk::SubmitInfo, fence: vk::Fence) -> vk::Result {
        assert_eq!(count, 1);
        let submission = Submission::new(queue, &*info, fence);
        let mut queues = QUEUES.lock().unwrap();
        let Some(pretended) = queues.pretended.get_mut(&queue) else {
            let held = queues.held.len();
            queues.release_before(&submission, held);
            return real(queue, count, info, fence);
        };
        if let Some(announcement) = pretended.announcement.take() {
            eprintln!("{announcement}");
        }
        queues.held.push(submission);
        vk::Result::SUCCESS
    }

    real = vkQueueBindSparse(queue: vk::Queue, count: u32, info: *const vk::BindSparseInfo, fence: vk::Fence) -> vk::Result {
        let _locked = QUEUES.lock().unwrap();
        real(queue, count, info, fence)
    }

    real = vkGetFenceStatus(device: vk::Device, fence: vk::Fence) -> vk::Result {
        let mut queues = QUEUES.lock().unwrap();
        if let Some(index) = queues.holding(fence) {
            queues.held[index].polls += 1;
            if queues.held[index].polls == POLLS {
                queues.release(index);
            }
        }
        drop(queues);
        real(device, fence)
    }

    real = vkWaitForFences(device: vk::Device, count: u32, fences: *const vk::Fence, all: vk::Bool32, timeout: u64) -> vk::Result {
        for fence in list(fences, count) {
            let mut queues = QUEUES.lock().unwrap();
            if let Some(index) = queues.holding(fence) {
                queues.release(index);
            }
        }
        real(device, count, fences, all, timeout)
    }
}
