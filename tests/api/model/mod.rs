//! Random commands from several threads on shared queues, beside a model that is a vector for each buffer.
//!
//! `TUFF_TEST_SOAK=SECONDS` keeps eight threads at it for that long, and checks that memory does not grow.

#[cfg(target_os = "linux")]
mod foreign;

use crate::raw::*;
use crate::usm;
use std::time::{Duration, Instant};
use tuff_tests::{Kernel, Program};

const WORDS: usize = 1024;
const SOURCE: &str = "kernel void mix_in(global uint *x, global const uint *y, uint k) {
    x[get_global_id(0)] = 3 * x[get_global_id(0)] + y[get_global_id(0)] + k;
}
kernel void send(write_only pipe uint2 to, global const uint *y) {
    uint2 packet = (uint2)(get_global_id(0), y[get_global_id(0)]);
    write_pipe(to, &packet);
}
kernel void mix_in_received(global uint *x, read_only pipe uint2 from, uint k) {
    uint2 packet;
    if (!read_pipe(from, &packet)) x[packet.x] = 3 * x[packet.x] + packet.y + k;
}
#ifdef __opencl_c_device_enqueue
kernel void mix_in_by_child(global uint *x, global const uint *y, uint k) {
    if (get_global_id(0) == 0)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(get_global_size(0)), ^{
            x[get_global_id(0)] = 3 * x[get_global_id(0)] + y[get_global_id(0)] + k;
        });
}
#endif";

/// Another API that has a buffer's memory too.
trait Owner {
    /// Acquires or releases the buffer.
    fn hand_over(
        &self,
        gpu: &Gpu,
        queue: cl_command_queue,
        take: bool,
        waits: &[cl_event],
    ) -> cl_event;
    /// Gives the words of the released buffer, and puts others in their place.
    fn exchange(&self, gpu: &Gpu, words: &[u32]) -> Vec<u32>;
}

/// Makes a buffer that has these words and an owner, if the device can. The buffer is released.
type MakeForeign = fn(&Gpu, &[u32]) -> Option<(cl_mem, Box<dyn Owner>)>;

struct Modelled {
    mem: cl_mem,
    /// The shared allocation that it lies over, if any.
    shared: Option<*mut c_void>,
    owner: Option<Box<dyn Owner>>,
    words: Vec<u32>,
    /// The last command that used it.
    last: Option<cl_event>,
}

/// One thread's objects. Its commands name all that they depend on, so any queue will do for any of them.
struct Actor<'a> {
    gpu: &'a Gpu,
    program: &'a Program,
    queues: Vec<cl_command_queue>,
    kernel: Kernel,
    random: Random,
    buffers: Vec<Modelled>,
    /// User events, each with the status that it is to get.
    gates: Vec<(cl_event, i32)>,
    /// Commands that must fail.
    doomed: Vec<cl_event>,
    /// The sources of writes that may not have run.
    sources: Vec<(cl_event, Vec<u32>)>,
    /// Unified shared memory, each with the last command that uses it.
    allocations: Vec<(cl_event, *mut c_void)>,
    make_foreign: MakeForeign,
}

fn retained(event: cl_event) -> cl_event {
    call!(clRetainEvent(event));
    event
}

impl Actor<'_> {
    fn noise(&mut self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.random.bits() as u32).collect()
    }

    fn new_buffer(&mut self) -> Modelled {
        let mut words = self.noise(WORDS);
        if self.random.below(3) == 0
            && let Some((mem, owner)) = (self.make_foreign)(self.gpu, &words)
        {
            // Every queue may hold a command that waits at a gate, and OpenGL's calls may block.
            self.open_gates();
            let queue = *self.random.pick(&self.queues);
            return Modelled {
                mem,
                shared: None,
                last: Some(owner.hand_over(self.gpu, queue, true, &[])),
                owner: Some(owner),
                words,
            };
        }
        let pinned = *self.random.pick(&[0, CL_MEM_ALLOC_HOST_PTR]);
        if self.random.below(3) == 0 && svm_capabilities(self.gpu) != 0 {
            let queue = new_queue(self.gpu, 0);
            let shared = code!(clSVMAlloc(self.gpu.raw(), 0, 4 * WORDS, 0));
            enqueue!(clEnqueueSVMMemcpy(
                queue,
                CL_TRUE,
                shared,
                source(&words),
                4 * WORDS
            ));
            call!(clReleaseCommandQueue(queue));
            let mem = make!(clCreateBuffer(
                self.gpu.raw(),
                CL_MEM_USE_HOST_PTR,
                4 * WORDS,
                shared
            ));
            return Modelled {
                mem,
                shared: Some(shared),
                owner: None,
                words,
                last: None,
            };
        }
        let mem = make!(clCreateBuffer(
            self.gpu.raw(),
            CL_MEM_COPY_HOST_PTR | pinned,
            4 * WORDS,
            target(&mut words)
        ));
        Modelled {
            mem,
            shared: None,
            owner: None,
            words,
            last: None,
        }
    }

    /// Opens the gates in any order. A thread does so before it blocks, so no two wait for each other.
    fn open_gates(&mut self) {
        while !self.gates.is_empty() {
            let (gate, status) = self.gates.swap_remove(self.random.below(self.gates.len()));
            call!(clSetUserEventStatus(gate, status));
            call!(clReleaseEvent(gate));
        }
        for event in self.doomed.drain(..) {
            assert_eq!(
                code!(clWaitForEvents(1, &event)),
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            );
            assert!(status(event) < 0);
            call!(clReleaseEvent(event));
        }
        for (event, pointer) in self.allocations.drain(..) {
            code!(clWaitForEvents(1, &event));
            call!(clReleaseEvent(event));
            assert_eq!(usm::free(self.gpu, pointer), CL_SUCCESS);
        }
        for (event, _words) in self.sources.drain(..) {
            code!(clWaitForEvents(1, &event));
            call!(clReleaseEvent(event));
        }
    }

    /// Enqueues a command that changes buffer `x` and may read `y`. It may wait at a gate, and may be doomed.
    fn change(&mut self, x: usize, y: usize) {
        let queue = *self.random.pick(&self.queues);
        let mut waits: Vec<_> = [x, y]
            .iter()
            .filter_map(|&index| self.buffers[index].last)
            .collect();
        let fate = self.random.below(12);
        let mut fails = fate == 0;
        if fate < 3 {
            self.gates.push((
                make!(clCreateUserEvent(self.gpu.raw())),
                if fails { -7 } else { CL_COMPLETE },
            ));
            waits.extend(self.gates.last().map(|gate| gate.0));
        } else if let (3, Some(&doomed)) = (fate, self.doomed.last()) {
            fails = true;
            waits.push(doomed);
        }
        let start = self.random.below(WORDS);
        let k = self.random.bits() as u32;
        let count = 1 + self.random.below(WORDS - start);
        let to = self.buffers[x].mem;
        let from = self.buffers[y].mem;
        let mut words = self.buffers[x].words.clone();
        let part = start..start + count;
        let others = self.buffers[y].words.clone();
        let [at, bytes] = [4 * start, 4 * count];
        let shared = self.buffers[x].shared;
        let kind = self.random.below(8);
        let mut event = match kind {
            0 => {
                let data = self.noise(count);
                words[part].copy_from_slice(&data);
                let event = after!(
                    waits,
                    clEnqueueWriteBuffer(queue, to, CL_FALSE, at, bytes, source(&data))
                );
                self.sources.push((retained(event), data));
                event
            }
            1 => {
                words[part].fill(k);
                match shared {
                    Some(shared) => after!(
                        waits,
                        clEnqueueSVMMemFill(
                            queue,
                            shared.wrapping_byte_add(at),
                            source(&[k]),
                            4,
                            bytes
                        )
                    ),
                    None => after!(
                        waits,
                        clEnqueueFillBuffer(queue, to, source(&[k]), 4, at, bytes)
                    ),
                }
            }
            2 if x != y => {
                words[part].copy_from_slice(&others[..count]);
                after!(waits, clEnqueueCopyBuffer(queue, from, to, 0, at, bytes))
            }
            _ => {
                for (word, other) in words.iter_mut().zip(others) {
                    *word = word.wrapping_mul(3).wrapping_add(other).wrapping_add(k);
                }
                let other = match kind {
                    5 => Some("mix_in_received"),
                    6 if has_device_enqueue(self.gpu) => Some("mix_in_by_child"),
                    _ => None,
                };
                let other = other.map(|name| self.program.kernel(name).unwrap());
                let piped = (kind == 5).then(|| self.send(from, &waits));
                if let Some((_, sent)) = piped {
                    waits = vec![sent];
                }
                let unified = (kind == 7 && self.gpu.device().has_extension(usm::EXTENSION))
                    .then(|| self.copy_to_unified(from, &waits));
                if let Some((_, copied)) = unified {
                    waits = vec![copied];
                }
                let kernel = other.as_ref().unwrap_or(&self.kernel);
                match shared {
                    Some(shared) => call!(clSetKernelArgSVMPointer(kernel.raw(), 0, shared)),
                    None => set_mem(kernel, 0, to),
                }
                match unified {
                    Some((pointer, _)) => usm::set_pointer(self.gpu, kernel, 1, pointer),
                    None => set_mem(kernel, 1, piped.map_or(from, |(pipe, _)| pipe)),
                }
                call!(clSetKernelArg(kernel.raw(), 2, 4, source(&[k])));
                if kind == 4 {
                    let commands = CommandBuffer::new(self.gpu, 0).unwrap();
                    commands
                        .launch(kernel, WORDS, 64)
                        .and_then(|_| commands.finalize())
                        .unwrap();
                    extended_after!(
                        self.gpu,
                        waits,
                        clEnqueueCommandBufferKHR(1, &raw const queue, commands.raw())
                    )
                } else {
                    let event = after!(
                        waits,
                        clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &WORDS, null())
                    );
                    if let Some((pipe, sent)) = piped {
                        call!(clReleaseMemObject(pipe));
                        call!(clReleaseEvent(sent));
                    }
                    if let Some((pointer, _)) = unified {
                        self.allocations.push((retained(event), pointer));
                    }
                    event
                }
            }
        };
        if fails {
            return self.doomed.push(event);
        }
        if self.random.below(6) == 0 {
            event = self.relay(event);
        }
        self.buffers[x].words = words;
        self.follow(y, retained(event));
        self.follow(x, event);
    }

    /// A new pipe, and the event of the kernel that writes the words of `from` to it.
    fn send(&mut self, from: cl_mem, waits: &[cl_event]) -> (cl_mem, cl_event) {
        let pipe = make!(clCreatePipe(self.gpu.raw(), 0, 8, WORDS as u32, null()));
        let queue = *self.random.pick(&self.queues);
        let kernel = self.program.kernel("send").unwrap();
        set_mem(&kernel, 0, pipe);
        set_mem(&kernel, 1, from);
        (
            pipe,
            after!(
                waits,
                clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &WORDS, null())
            ),
        )
    }

    /// New unified shared memory, and the event of the commands that give it the words of `from`, by way of more such.
    fn copy_to_unified(&mut self, from: cl_mem, waits: &[cl_event]) -> (*mut c_void, cl_event) {
        let gpu = self.gpu;
        let mut kinds = usm::kinds(gpu);
        // Under this disguise lavapipe's own memory lies at a buffer's address, and the mapping lies elsewhere. So the
        // address cannot be kept free in the process, as that of a real GPU can.
        if std::env::var("DISGUISE").is_ok_and(|name| name == "non-coherent") {
            kinds.retain(|&kind| kind != CL_MEM_TYPE_DEVICE_INTEL);
        }
        let [first, second] = [(); 2]
            .map(|()| usm::try_allocate(gpu, *self.random.pick(&kinds), 4 * WORDS, 0).unwrap());
        let queues = [(); 3].map(|()| *self.random.pick(&self.queues));
        let cleared = extended_after!(
            gpu,
            waits,
            clEnqueueMemFillINTEL(queues[0], first, source(&[0u32]), 4, 4 * WORDS)
        );
        let kernel = self.program.kernel("mix_in").unwrap();
        usm::set_pointer(gpu, &kernel, 0, first);
        set_mem(&kernel, 1, from);
        call!(clSetKernelArg(kernel.raw(), 2, 4, source(&[0u32])));
        let mixed = after!(
            [cleared],
            clEnqueueNDRangeKernel(queues[1], kernel.raw(), 1, null(), &WORDS, null())
        );
        let copied = extended_after!(
            gpu,
            [mixed],
            clEnqueueMemcpyINTEL(queues[2], CL_FALSE, second, first, 4 * WORDS)
        );
        release!(clReleaseEvent, [cleared, mixed]);
        self.allocations.push((copied, first));
        (second, copied)
    }

    /// Releases a buffer to its owner, if it has one, and acquires it again. The owner may change it meanwhile.
    fn lend(&mut self, x: usize) {
        self.open_gates();
        let new_words = self.noise(WORDS);
        let [from, to] = [(); 2].map(|()| *self.random.pick(&self.queues));
        let buffer = &mut self.buffers[x];
        let Some(owner) = &buffer.owner else {
            return;
        };
        let released = owner.hand_over(self.gpu, from, false, buffer.last.as_slice());
        if self.random.below(2) == 0 {
            call!(clWaitForEvents(1, &released));
            let seen = owner.exchange(self.gpu, &new_words);
            assert!(
                seen == buffer.words,
                "what the owner sees differs from the model"
            );
            buffer.words = new_words;
        }
        let acquired = owner.hand_over(self.gpu, to, true, &[released]);
        call!(clReleaseEvent(released));
        self.follow(x, acquired);
    }

    /// An event that follows `event` only through a semaphore.
    fn relay(&mut self, event: cl_event) -> cl_event {
        let semaphore = semaphore(self.gpu, &[]);
        let [from, to] = [(); 2].map(|()| *self.random.pick(&self.queues));
        let signal = extended_after!(
            self.gpu,
            [event],
            clEnqueueSignalSemaphoresKHR(from, 1, &raw const semaphore, 0)
        );
        let wait = extended_after!(
            self.gpu,
            [],
            clEnqueueWaitSemaphoresKHR(to, 1, &raw const semaphore, 0)
        );
        [event, signal]
            .into_iter()
            .for_each(|event| call!(clReleaseEvent(event)));
        release_semaphore(self.gpu, semaphore);
        wait
    }

    fn follow(&mut self, index: usize, event: cl_event) {
        if let Some(earlier) = self.buffers[index].last.replace(event) {
            call!(clReleaseEvent(earlier));
        }
    }

    fn check(&mut self, x: usize) {
        self.open_gates();
        let queue = *self.random.pick(&self.queues);
        let mem = self.buffers[x].mem;
        let bytes = 4 * WORDS;
        let waits: Vec<_> = self.buffers[x].last.into_iter().collect();
        let event = if self.random.below(2) == 0 {
            let mut got = vec![0u32; WORDS];
            let event = after!(
                waits,
                clEnqueueReadBuffer(queue, mem, CL_TRUE, 0, bytes, target(&mut got))
            );
            assert!(
                got == self.buffers[x].words,
                "a read differs from the model"
            );
            event
        } else {
            let count = waits.len() as u32;
            let access = CL_MAP_READ | CL_MAP_WRITE;
            let list = if waits.is_empty() {
                null()
            } else {
                waits.as_ptr()
            };
            let pointer = make!(clEnqueueMapBuffer(
                queue,
                mem,
                CL_TRUE,
                access,
                0,
                bytes,
                count,
                list,
                null_mut()
            ));
            let words: &mut [u32] = bytemuck::cast_slice_mut(mapped(pointer, bytes));
            assert!(
                *words == *self.buffers[x].words,
                "a mapping differs from the model"
            );
            words.reverse();
            self.buffers[x].words.reverse();
            after!([], clEnqueueUnmapMemObject(queue, mem, pointer))
        };
        self.follow(x, event);
    }

    fn release(&mut self, buffer: Modelled) {
        if let Some(owner) = &buffer.owner {
            self.open_gates();
            let released = owner.hand_over(self.gpu, self.queues[0], false, buffer.last.as_slice());
            call!(clWaitForEvents(1, &released));
            call!(clReleaseEvent(released));
        }
        call!(clReleaseMemObject(buffer.mem));
        if let Some(mut shared) = buffer.shared {
            let waits: Vec<_> = buffer.last.into_iter().collect();
            let freed = after!(
                waits,
                clEnqueueSVMFree(
                    self.queues[0],
                    1,
                    (&raw mut shared).cast(),
                    None,
                    null_mut()
                )
            );
            call!(clReleaseEvent(freed));
        }
        buffer
            .last
            .into_iter()
            .for_each(|event| call!(clReleaseEvent(event)));
    }
}

fn act(gpu: &Gpu, program: &Program, shared: &[usize], seed: u64, make_foreign: MakeForeign) {
    let queues = shared
        .iter()
        .map(|&queue| queue as cl_command_queue)
        .chain([new_queue(gpu, 0)])
        .collect();
    let kernel = program.kernel("mix_in").unwrap();
    let random = Random::new(seed);
    let (buffers, gates, doomed, sources, allocations) = Default::default();
    let mut actor = Actor {
        gpu,
        program,
        queues,
        kernel,
        random,
        buffers,
        gates,
        doomed,
        sources,
        allocations,
        make_foreign,
    };
    actor.buffers = (0..4).map(|_| actor.new_buffer()).collect();
    for _ in 0..300 {
        let x = actor.random.below(4);
        let y = actor.random.below(4);
        // Objects are released while commands still use them.
        match actor.random.below(20) {
            0 | 1 => actor.check(x),
            2 => {
                let new = actor.new_buffer();
                let old = std::mem::replace(&mut actor.buffers[x], new);
                actor.release(old);
            }
            3 => actor.kernel = program.kernel("mix_in").unwrap(),
            4 => call!(clReleaseCommandQueue(std::mem::replace(
                &mut actor.queues[shared.len()],
                new_queue(gpu, 0)
            ))),
            5 => call!(clFlush(*actor.random.pick(&actor.queues))),
            6 => actor.lend(x),
            _ => actor.change(x, y),
        }
    }
    (0..4).for_each(|x| actor.check(x));
    call!(clReleaseCommandQueue(actor.queues[shared.len()]));
    std::mem::take(&mut actor.buffers)
        .into_iter()
        .for_each(|buffer| actor.release(buffer));
}

/// The context, and what makes foreign buffers on the test's own thread and on others. The guard must outlive them.
#[cfg(target_os = "linux")]
fn setting() -> (impl Sized, Gpu, [MakeForeign; 2]) {
    let egl = crate::opengl::Egl::new(crate::opengl::OPENGL_ES);
    let gpu = egl.share().into();
    (egl, gpu, [foreign::opengl_buffer, foreign::external_buffer])
}

#[cfg(not(target_os = "linux"))]
fn setting() -> (impl Sized, Gpu, [MakeForeign; 2]) {
    ((), tuff(), [|_, _| None; 2])
}

fn round(threads: u64, round: u64) {
    let (_guard, gpu, [on_this_thread, on_others]) = setting();
    let program = gpu.program(SOURCE, "-cl-std=CL3.0");
    let device_queue = has_device_enqueue(&gpu).then(|| default_device_queue(&gpu).unwrap());
    let kinds = [
        0,
        CL_QUEUE_PROFILING_ENABLE,
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    ];
    let queues = kinds.map(|kind| new_queue(&gpu, kind) as usize);
    std::thread::scope(|scope| {
        for thread in 1..threads {
            let gpu = &gpu;
            let program = &program;
            scope.spawn(move || act(gpu, program, &queues, round * threads + thread, on_others));
        }
        act(&gpu, &program, &queues, round * threads, on_this_thread);
    });
    queues
        .into_iter()
        .for_each(|queue| call!(clReleaseCommandQueue(queue as cl_command_queue)));
    device_queue
        .into_iter()
        .for_each(|queue| call!(clReleaseCommandQueue(queue)));
}

fn resident_mib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap();
    line.split_whitespace()
        .next()
        .unwrap()
        .parse::<u64>()
        .unwrap()
        >> 10
}

#[test]
fn random_commands_agree_with_the_model() {
    let Ok(seconds) = std::env::var("TUFF_TEST_SOAK") else {
        return (0..2).for_each(|number| round(3, number));
    };
    let start = Instant::now();
    let length = Duration::from_secs(seconds.parse().unwrap());
    let mut sizes = Vec::new();
    while start.elapsed() < length {
        round(8, sizes.len() as u64);
        sizes.push(resident_mib());
    }
    // The first quarter warms the allocators up.
    let (early, late) = sizes[sizes.len() / 4..].split_at(sizes.len() / 4);
    let [early, late] = [early, late].map(|sizes| *sizes.iter().max().unwrap());
    println!(
        "{} rounds; at most {early} MiB resident in the second quarter, and {late} MiB later",
        sizes.len()
    );
    assert!(late <= early + 16);
}
