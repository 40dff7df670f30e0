//! Events, futures and several queues.

use crate::{gpu, kernel, kind};
use std::pin::pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;
use tuff_runtime::api::{Arg, Buffer, Event, Gpu, Image, Kernel, Program, Reading, args};
use tuff_runtime::{Error, ErrorKind, Result};

const STEP: &str = "kernel void test(global int *x, int digit) { *x = *x * 10 + digit; }";

struct Bell(mpsc::Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        // The future may be ready before its wake comes.
        let _ = self.0.send(());
    }
}

/// Polls again only when woken, and first with a waker that does nothing, as when a task moves.
fn block_on<T>(future: impl Future<Output = T> + Send) -> T {
    let mut future = pin!(future);
    if let Poll::Ready(output) = future
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        return output;
    }
    let (sender, woken) = mpsc::channel();
    let waker = Waker::from(Arc::new(Bell(sender)));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        woken
            .recv_timeout(Duration::from_secs(60))
            .expect("it is woken");
    }
}

#[test]
fn events_and_reads_are_futures() -> Result<()> {
    let gpu = gpu();
    let step = kernel(&gpu, STEP);
    let number = gpu.allocate::<i32>(1)?;
    block_on(async {
        gpu.write_async(&number, &[1])?;
        let event = gpu.enqueue(&step, args![number, 2], [1])?;
        event.clone().await?;
        assert!(event.is_done());
        let before = gpu.read_async(&number)?;
        gpu.enqueue(&step, args![number, 3], [1])?;
        assert_eq!(gpu.read_async(&number)?.await?, [123]);
        assert_eq!(before.await?, [12]);
        gpu.marker()?.await
    })
}

#[test]
fn transfers_that_do_not_wait_need_nothing_of_the_program() -> Result<()> {
    let gpu = gpu();
    let numbers = gpu.allocate::<i32>(1 << 17)?;
    gpu.enqueue(&kernel(&gpu, STEP), args![numbers, 1], [1])?;
    let mut source = vec![5; 1 << 17];
    gpu.write_async(&numbers, &source)?;
    source.fill(6);
    drop(gpu.read_async(&numbers)?);
    let reading = gpu.read_async(&numbers)?;
    drop((gpu, numbers, source));
    assert!(reading.wait()?.iter().all(|&number| number == 5));
    Ok(())
}

#[test]
fn queues_use_a_buffer_in_the_order_of_the_calls() -> Result<()> {
    let gpu = gpu();
    let number = gpu.buffer(&[0])?;
    // Only the first launch waits for a pipeline.
    gpu.new_queue()?
        .enqueue(&kernel(&gpu, STEP), args![number, 1], [1])?;
    let copy = gpu.allocate(1)?;
    gpu.copy(&number, &copy)?;
    gpu.new_queue()?.fill(&number, 7)?;
    assert_eq!(gpu.read(&number)?, [7]);
    assert_eq!(gpu.read(&copy)?, [1]);
    Ok(())
}

#[test]
fn a_queue_follows_an_event_and_times_its_commands() -> Result<()> {
    let gpu = gpu();
    let timed = gpu.new_timed_queue()?;
    let number = gpu.buffer(&[0])?;
    let launch = timed.enqueue(&kernel(&gpu, STEP), args![number, 1], [1])?;
    gpu.follow(&launch)?;
    gpu.finish()?;
    assert!(launch.is_done());
    let times = launch.times()?;
    assert!([times.queued, times.submitted, times.started, times.ended].is_sorted());
    assert!(!launch.duration()?.is_zero());
    assert!(timed.fill(&number, 1)?.times()?.started >= times.ended);
    assert_eq!(kind(gpu.marker()?.times()), ErrorKind::InvalidInput);
    assert_eq!(kind(crate::gpu().follow(&launch)), ErrorKind::InvalidInput);
    Ok(())
}

/// Every type can be sent and shared.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<(
        Gpu,
        Program,
        Kernel,
        Buffer<i32>,
        Image,
        Arg,
        Event,
        Reading<i32>,
        Error,
    )>();
};
