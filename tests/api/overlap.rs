//! Commands that a discrete GPU runs side by side, on several hardware queues. `gpus` runs these in its disguise.

use crate::raw::*;

const MIB: usize = 1 << 20;
/// Long enough for a transfer queue.
const BYTES: usize = 4 * MIB + 256;
/// Kernels change the last bytes, which a transfer reaches last.
const TAIL: usize = 256;
const SOURCE: &str = "kernel void test(global uchar *to, global const uchar *from, uint at) {
    size_t i = at + get_global_id(0);
    to[i] = 3 * to[i] + from[i];
}";

fn launch(queue: cl_command_queue, kernel: &tuff_tests::Kernel, events: &[cl_event]) -> cl_event {
    after!(
        *events,
        clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &TAIL, null())
    )
}

#[test]
fn random_commands_on_three_queues_keep_their_order() {
    const ROOMS: usize = 6;
    let gpu = tuff();
    let kernel = gpu.program(SOURCE, "").kernel("test").unwrap();
    let queues = [0; 3].map(|properties| new_queue(&gpu, properties));
    let mut random = Random::new(19);
    let data = noise(&mut random, BYTES + 4096);
    let mut models = vec![data[..BYTES].to_vec(); 4];
    let buffers: Vec<_> = models
        .iter()
        .map(|model| gpu.buffer(model).unwrap())
        .collect();
    // The host's side of the transfers: half of it pinned, and half ordinary.
    let mut pinned: Vec<_> = (0..ROOMS / 2)
        .map(|_| gpu.allocate_pinned::<u8>(BYTES).unwrap())
        .collect();
    let mut mappings: Vec<_> = pinned
        .iter_mut()
        .map(|buffer| gpu.map(buffer).unwrap())
        .collect();
    let mut ordinary = vec![vec![0; BYTES]; ROOMS / 2];
    let rooms = mappings.iter_mut().map(|mapping| &mut mapping[..]);
    let mut rooms: Vec<_> = rooms
        .chain(ordinary.iter_mut().map(|room| &mut room[..]))
        .collect();

    for round in 0..8 {
        let mut expected = Vec::new();
        for room in &mut rooms {
            room.copy_from_slice(&data[random.below(4096)..][..BYTES]);
            expected.push(room.to_vec());
        }
        // The last command on each buffer, and then on each room.
        let mut last = [None; 4 + ROOMS];
        let mut events = Vec::new();
        let mut queue = queues[0];
        for _ in 0..30 {
            if random.below(3) == 0 {
                queue = *random.pick(&queues);
            }
            let own = random.below(4);
            let raw = buffers[own].raw();
            let kind = random.below(6);
            let room = random.below(ROOMS);
            let other = if kind < 2 { 4 + room } else { random.below(4) };
            let waits: Vec<_> = [last[own], last[other]].into_iter().flatten().collect();
            let len = *random.pick(&[BYTES, BYTES, TAIL]);
            let at = BYTES - len;
            let event = match kind {
                0 => {
                    models[own][at..].copy_from_slice(&expected[room][at..]);
                    after!(
                        waits[..],
                        clEnqueueWriteBuffer(
                            queue,
                            raw,
                            CL_FALSE,
                            at,
                            len,
                            source(&rooms[room][at..])
                        )
                    )
                }
                1 => {
                    expected[room][at..].copy_from_slice(&models[own][at..]);
                    after!(
                        waits[..],
                        clEnqueueReadBuffer(
                            queue,
                            raw,
                            CL_FALSE,
                            at,
                            len,
                            target(&mut rooms[room][at..])
                        )
                    )
                }
                _ => {
                    let at = BYTES - TAIL;
                    let from = models[other][at..].to_vec();
                    for (to, from) in models[own][at..].iter_mut().zip(from) {
                        *to = to.wrapping_mul(3).wrapping_add(from);
                    }
                    kernel
                        .set_args(&[&buffers[own], &buffers[other], &(at as u32)])
                        .unwrap();
                    launch(queue, &kernel, &waits)
                }
            };
            last[own] = Some(event);
            last[other] = Some(event);
            events.push(event);
        }
        call!(clWaitForEvents(events.len() as u32, events.as_ptr()));
        release!(clReleaseEvent, events);
        for (room, expected) in rooms.iter().zip(&expected) {
            assert!(room[..] == expected[..], "round {round}");
        }
    }
    for (buffer, model) in buffers.iter().zip(&models) {
        assert!(gpu.read(buffer).unwrap() == *model);
    }
    release!(clReleaseCommandQueue, queues);
}

/// More than the staging ring holds, so its chunks are used again while the kernel's batch is still in flight.
#[test]
fn long_transfers_of_ordinary_memory_pass_a_kernel() {
    let gpu = tuff();
    let kernel = gpu.program(SOURCE, "").kernel("test").unwrap();
    let other = new_queue(&gpu, 0);
    let small = gpu.buffer(&[1u8; TAIL]).unwrap();
    kernel.set_args(&[&small, &small, &0u32]).unwrap();
    let data = noise(&mut Random::new(2), MIB + 1).repeat(81);
    let large = gpu.buffer(&vec![0u8; data.len()]).unwrap();
    let mut back = vec![0u8; data.len()];
    let first = launch(other, &kernel, &[]);
    enqueue!(clEnqueueWriteBuffer(
        gpu.queue(),
        large.raw(),
        CL_FALSE,
        0,
        data.len(),
        source(&data)
    ));
    let second = launch(other, &kernel, &[]);
    gpu.read_into(&large, &mut back).unwrap();
    assert!(back == data);
    assert_eq!(read(other, small.raw(), TAIL), [16; TAIL]);
    release!(clReleaseEvent, [first, second]);
    release!(clReleaseCommandQueue, [other]);
}
