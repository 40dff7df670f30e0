//! Work for the runtime, of any size.

use crate::job::{Result, Stopwatch, expect_equal};
use std::time::Duration;
use tuff_client::Context;

#[derive(Clone, Copy, PartialEq)]
pub enum Backlog {
    InOrder,
    OutOfOrder,
    /// Out of order, but each waits for the one before.
    Chained,
    Queues,
}

/// `count` fills wait behind one user event, and then run.
pub fn backlog(gpu: &Context, count: usize, kind: Backlog) -> Result<Duration> {
    let out_of_order = matches!(kind, Backlog::OutOfOrder | Backlog::Chained);
    let queue_count = if kind == Backlog::Queues { count } else { 1 };
    let queues = (0..queue_count)
        .map(|_| gpu.new_queue(out_of_order))
        .collect::<tuff_client::Result<Vec<_>>>()?;
    let words = gpu.allocate::<u32>(count)?;
    let gate = gpu.user_event()?;

    let start = Stopwatch::start();
    let mut previous = None;
    for (index, queue) in (0..count).zip(queues.iter().cycle()) {
        let filled = queue.set_element(
            &words,
            index,
            index as u32,
            previous.as_ref().unwrap_or(&gate),
        )?;
        if kind == Backlog::Chained {
            previous = Some(filled);
        }
    }
    gate.complete()?;
    for queue in &queues {
        queue.finish()?;
    }
    let elapsed = start.elapsed();
    expect_equal(&gpu.read(&words)?, |index| index as u32)?;
    Ok(elapsed)
}

/// Maps and releases `count` buffers, then makes as many small writes to another.
pub fn mapped_buffers(gpu: &Context, count: usize) -> Result<Duration> {
    let word = gpu.allocate::<u32>(1)?;
    let start = Stopwatch::start();
    let mut buffers = Vec::new();
    for _ in 0..count {
        let mut buffer = gpu.allocate::<u32>(16)?;
        drop(gpu.map(&mut buffer)?);
        buffers.push(buffer);
    }
    gpu.finish()?;
    drop(buffers);
    for value in 1..=count as u32 {
        gpu.write(&word, &[value])?;
    }
    let elapsed = start.elapsed();
    expect_equal(&gpu.read(&word)?, |_| count as u32)?;
    Ok(elapsed)
}

/// `count` launches of a kernel that may hold a `printf` which never runs, as an assertion does.
pub fn launches(gpu: &Context, count: usize, has_printf: bool) -> Result<Duration> {
    let complaint = if has_printf {
        r#"printf("overflow")"#
    } else {
        ""
    };
    let source =
        format!("kernel void count(global int *total) {{ if (++*total < 0) {{ {complaint}; }} }}");
    let kernel = gpu.build(&source, "")?.kernel("count")?;
    let total = gpu.buffer(&[-1i32])?;
    gpu.launch(&kernel, &[&total], &[1], &[1])?;
    gpu.finish()?;

    let start = Stopwatch::start();
    for _ in 0..count {
        gpu.enqueue(&kernel, &[1], &[1])?;
    }
    gpu.finish()?;
    let elapsed = start.elapsed();
    expect_equal(&gpu.read(&total)?, |_| count as i32)?;
    Ok(elapsed)
}
