//! Buffers: every kind of transfer, against a copy of the contents kept on the host.

use crate::raw::*;
use std::sync::mpsc;
use std::time::Duration;

const SIZE: usize = 1 << 16;

struct Modelled {
    raw: cl_mem,
    model: Vec<u8>,
}

/// A start and pitches that keep `region` inside a buffer, all multiples of `unit`.
fn place(random: &mut Random, region: [usize; 3], unit: usize) -> (usize, [usize; 2]) {
    let row = region[0] + unit * random.below(5);
    (
        unit * random.below(200),
        [row, row * (region[1] + random.below(3))],
    )
}

fn step(
    random: &mut Random,
    queue: cl_command_queue,
    a: &mut Modelled,
    b: &Modelled,
    kept: &mut Vec<Vec<u8>>,
) {
    let len = 1 + random.below(SIZE / 2);
    let at = random.below(SIZE - len);
    let from = random.below(SIZE - len);
    let unit = *random.pick(&[1, 4, 16]);
    let region = [
        unit * (1 + random.below(12)),
        1 + random.below(12),
        1 + random.below(5),
    ];
    let (start, pitches) = place(random, region, unit);
    let (other, others) = place(random, region, unit);
    let pairs = rows(start, pitches, region).zip(rows(other, others, region));
    let origin = [start, 0, 0];
    let other_origin = [other, 0, 0];
    let origin = origin.as_ptr();
    let other_origin = other_origin.as_ptr();
    let shape = region.as_ptr();
    let [row, slice] = pitches;
    let [other_row, other_slice] = others;
    let mut host = noise(random, SIZE);
    match random.below(8) {
        0 => {
            enqueue!(clEnqueueWriteBuffer(
                queue,
                a.raw,
                CL_FALSE,
                at,
                len,
                source(&host[from..])
            ));
            a.model[at..][..len].copy_from_slice(&host[from..][..len]);
        }
        1 => {
            enqueue!(clEnqueueCopyBuffer(queue, b.raw, a.raw, from, at, len));
            a.model[at..][..len].copy_from_slice(&b.model[from..][..len]);
        }
        2 => {
            let size = 1 << random.below(8);
            let at = at / size * size;
            let len = len / size * size;
            enqueue!(clEnqueueFillBuffer(
                queue,
                a.raw,
                source(&host),
                size,
                at,
                len
            ));
            a.model[at..][..len]
                .chunks_mut(size)
                .for_each(|chunk| chunk.copy_from_slice(&host[..size]));
        }
        3 => {
            enqueue!(clEnqueueCopyBufferRect(
                queue,
                b.raw,
                a.raw,
                other_origin,
                origin,
                shape,
                other_row,
                other_slice,
                row,
                slice
            ));
            pairs.for_each(|(to, from)| {
                a.model[to..][..region[0]].copy_from_slice(&b.model[from..][..region[0]])
            });
        }
        4 => {
            let data = source(&host);
            enqueue!(clEnqueueWriteBufferRect(
                queue,
                a.raw,
                CL_FALSE,
                origin,
                other_origin,
                shape,
                row,
                slice,
                other_row,
                other_slice,
                data
            ));
            pairs.for_each(|(to, from)| {
                a.model[to..][..region[0]].copy_from_slice(&host[from..][..region[0]])
            });
        }
        5 => {
            let mut expected = host.clone();
            let data = target(&mut host);
            enqueue!(clEnqueueReadBufferRect(
                queue,
                a.raw,
                CL_TRUE,
                origin,
                other_origin,
                shape,
                row,
                slice,
                other_row,
                other_slice,
                data
            ));
            pairs.for_each(|(from, to)| {
                expected[to..][..region[0]].copy_from_slice(&a.model[from..][..region[0]])
            });
            assert!(host == expected, "a rectangle of {region:?} was misread");
        }
        _ => {
            let flags = *random.pick(&[CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION]);
            let pointer = make!(clEnqueueMapBuffer(
                queue,
                a.raw,
                CL_TRUE,
                flags,
                at,
                len,
                0,
                null(),
                null_mut()
            ));
            let seen = mapped(pointer, len);
            let model = &mut a.model[at..][..len];
            assert!(
                flags == CL_MAP_WRITE_INVALIDATE_REGION || seen == model,
                "a mapping has stale contents"
            );
            if flags != CL_MAP_READ {
                seen.copy_from_slice(&host[..len]);
                model.copy_from_slice(seen);
            }
            enqueue!(clEnqueueUnmapMemObject(queue, a.raw, pointer));
        }
    }
    kept.push(host);
}

/// Every command goes to a random queue, on every device that there is, after the one before.
#[test]
fn random_transfers_agree_with_a_model() {
    let _gpu = tuff();
    let mut random = Random::new(1);
    let devices: Vec<_> = tuff_tests::platform()
        .devices()
        .unwrap()
        .iter()
        .map(|device| device.raw())
        .collect();
    let context = make!(clCreateContext(
        null(),
        devices.len() as u32,
        devices.as_ptr(),
        None,
        null_mut()
    ));
    let queues: Vec<_> = devices
        .iter()
        .map(|&device| make!(clCreateCommandQueue(context, device, 0)))
        .collect();

    let mut backing = noise(&mut random, 3 * SIZE);
    let aligned = backing.as_ptr().align_offset(128);
    let kinds = [
        (CL_MEM_COPY_HOST_PTR, 0),
        (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, 0),
    ];
    let used = [
        (CL_MEM_USE_HOST_PTR, aligned),
        (CL_MEM_USE_HOST_PTR, aligned + SIZE + 1),
    ];
    let mut buffers: Vec<_> = (kinds.into_iter().chain(used))
        .map(|(flags, at)| Modelled {
            raw: make!(clCreateBuffer(
                context,
                flags,
                SIZE,
                target(&mut backing[at..])
            )),
            model: backing[at..][..SIZE].to_vec(),
        })
        .collect();

    let mut kept = Vec::new();
    let mut queue = queues[0];
    for _ in 0..400 {
        let last = after!([], clEnqueueMarkerWithWaitList(queue));
        queue = *random.pick(&queues);
        call!(clEnqueueBarrierWithWaitList(queue, 1, &last, null_mut()));
        call!(clReleaseEvent(last));
        buffers.rotate_left(random.below(4));
        let (first, rest) = buffers.split_first_mut().unwrap();
        let other = random.pick(rest);
        step(&mut random, queue, first, other, &mut kept);
    }
    for buffer in buffers {
        assert!(read(queue, buffer.raw, SIZE) == buffer.model);
        call!(clReleaseMemObject(buffer.raw));
    }
    queues
        .into_iter()
        .for_each(|queue| call!(clReleaseCommandQueue(queue)));
    call!(clReleaseContext(context));
}

/// Longer than the staging ring, and each transfer uses the host memory of the one before.
#[test]
fn large_transfers_keep_their_order_through_host_memory() {
    let gpu = tuff();
    for len in [1000, (3 << 20) + 5, (70 << 20) + 3] {
        let data = noise(&mut Random::new(2), 4099).repeat(len / 4099 + 1)[..len].to_vec();
        let a = gpu.allocate::<u8>(len).unwrap();
        let b = gpu.allocate::<u8>(len).unwrap();
        let mut between = vec![0u8; len];
        enqueue!(clEnqueueFillBuffer(
            gpu.queue(),
            a.raw(),
            source(&[1u8]),
            1,
            0,
            len
        ));
        enqueue!(clEnqueueWriteBuffer(
            gpu.queue(),
            a.raw(),
            CL_FALSE,
            0,
            len,
            source(&data)
        ));
        enqueue!(clEnqueueReadBuffer(
            gpu.queue(),
            a.raw(),
            CL_FALSE,
            0,
            len,
            target(&mut between)
        ));
        enqueue!(clEnqueueWriteBuffer(
            gpu.queue(),
            b.raw(),
            CL_FALSE,
            0,
            len,
            source(&between)
        ));
        assert!(gpu.read(&b).unwrap() == data, "{len} bytes");
    }
}

#[test]
fn many_small_writes_outlast_the_staging_ring() {
    let gpu = tuff();
    let count = 700;
    let len = 40_000;
    let one = gpu.allocate::<u8>(len).unwrap();
    let all = gpu.allocate::<u8>(count * len).unwrap();
    let data: Vec<_> = (0..count)
        .flat_map(|index| vec![index as u8; len])
        .collect();
    for at in (0..data.len()).step_by(len) {
        enqueue!(clEnqueueWriteBuffer(
            gpu.queue(),
            one.raw(),
            CL_FALSE,
            0,
            len,
            source(&data[at..])
        ));
        enqueue!(clEnqueueCopyBuffer(
            gpu.queue(),
            one.raw(),
            all.raw(),
            0,
            at,
            len
        ));
    }
    assert!(gpu.read(&all).unwrap() == data);
}

#[test]
fn mapped_memory_serves_as_either_end_of_a_transfer() {
    let gpu = tuff();
    let mut pinned = gpu.allocate_pinned::<u32>(2000).unwrap();
    let buffer = gpu.allocate::<u32>(1000).unwrap();
    let mut memory = gpu.map(&mut pinned).unwrap();
    memory
        .iter_mut()
        .zip(0..)
        .for_each(|(slot, value)| *slot = value);
    gpu.write(&buffer, &memory[7..1007]).unwrap();
    gpu.read_into(&buffer, &mut memory[1000..]).unwrap();
    assert!(memory[1000..].iter().copied().eq(7..1007));
    drop(memory);
    assert_eq!(gpu.read(&pinned).unwrap()[999..1002], [999, 7, 8]);
}

/// Its rows lie further apart than one storage buffer binding can reach.
#[test]
fn a_rectangle_may_span_a_large_buffer() {
    let gpu = tuff();
    let largest: usize = gpu.device().info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
    let pitch = (largest / 9).min(20 << 20);
    let region = [5, 9, 1];
    let buffer = gpu.allocate::<u8>(9 * pitch).unwrap();
    let data = noise(&mut Random::new(3), 45);
    let packed = gpu.buffer(&data).unwrap();
    let back = gpu.allocate::<u8>(45).unwrap();
    gpu.copy_rows((&packed, 5), (&buffer, pitch), [region[0], region[1]])
        .unwrap();
    gpu.copy_rows((&buffer, pitch), (&back, 5), [region[0], region[1]])
        .unwrap();
    assert_eq!(gpu.read(&back).unwrap(), data);
}

fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, region: [usize; 2]) -> Result<cl_mem, i32> {
    try_make!(clCreateSubBuffer(
        parent,
        flags,
        CL_BUFFER_CREATE_TYPE_REGION,
        source(&region)
    ))
}

#[test]
fn a_sub_buffer_is_a_window_on_its_parent() {
    let gpu = tuff();
    let parent = gpu.buffer(&[0u32; 128]).unwrap();
    let sub = sub_buffer(parent.raw(), 0, [128, 16]).unwrap();
    let kernel = gpu
        .program(
            "kernel void test(global int *p) { p[get_global_id(0)] = 7; }",
            "",
        )
        .kernel("test")
        .unwrap();
    set_mem(&kernel, 0, sub);
    gpu.enqueue(&kernel, &[4], &[]).unwrap();
    assert_eq!(gpu.read(&parent).unwrap()[31..37], [0, 7, 7, 7, 7, 0]);
    assert_eq!(info!(usize, clGetMemObjectInfo(sub, CL_MEM_OFFSET)), 128);
    assert_eq!(
        code!(clEnqueueCopyBuffer(
            gpu.queue(),
            parent.raw(),
            sub,
            120,
            0,
            16,
            0,
            null(),
            null_mut()
        )),
        CL_MEM_COPY_OVERLAP
    );
    assert_eq!(
        sub_buffer(parent.raw(), 0, [4, 16]),
        Err(CL_MISALIGNED_SUB_BUFFER_OFFSET)
    );
    assert_eq!(
        sub_buffer(parent.raw(), 0, [128, usize::MAX]),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(sub_buffer(sub, 0, [0, 4]), Err(CL_INVALID_MEM_OBJECT));
    call!(clReleaseMemObject(sub));
}

#[test]
fn destructors_run_latest_first_once_commands_are_done() {
    type Note = (mpsc::Sender<u32>, u32);
    extern "C" fn note(_: cl_mem, data: *mut c_void) {
        // SAFETY: it is the box made below, and each callback runs once.
        let (sender, number) = *unsafe { Box::from_raw(data.cast::<Note>()) };
        sender.send(number).unwrap();
    }
    let gpu = tuff();
    let (sender, seen) = mpsc::channel();
    let parent = make!(clCreateBuffer(gpu.raw(), 0, 1 << 20, null_mut()));
    let sub = sub_buffer(parent, 0, [0, 1 << 20]).unwrap();
    for (mem, number) in [(parent, 3), (sub, 2), (sub, 1)] {
        let data = Box::into_raw(Box::<Note>::new((sender.clone(), number))).cast();
        call!(clSetMemObjectDestructorCallback(mem, Some(note), data));
    }
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let fill = after!(
        [gate],
        clEnqueueFillBuffer(gpu.queue(), sub, source(&[1u8]), 1, 0, 1 << 20)
    );
    [parent, sub]
        .into_iter()
        .for_each(|mem| call!(clReleaseMemObject(mem)));
    assert!(seen.try_recv().is_err());
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(
        [(); 3].map(|()| seen.recv_timeout(Duration::from_secs(60)).unwrap()),
        [1, 2, 3]
    );
    [gate, fill]
        .into_iter()
        .for_each(|event| call!(clReleaseEvent(event)));
}

/// Together they are more than the device has, and nothing here waits for the device.
#[test]
fn released_buffers_make_room_for_new_ones() {
    let gpu = tuff();
    let memory = gpu.device().info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE).unwrap() as usize;
    let most = gpu
        .device()
        .info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        .unwrap() as usize;
    let word = gpu.buffer(&[7u8; 4]).unwrap();
    for _ in 0..2 * memory / most + 1 {
        let large = gpu.allocate::<u8>(most).unwrap();
        enqueue!(clEnqueueCopyBuffer(
            gpu.queue(),
            word.raw(),
            large.raw(),
            0,
            0,
            4
        ));
        enqueue!(clEnqueueCopyBuffer(
            gpu.queue(),
            large.raw(),
            word.raw(),
            0,
            0,
            4
        ));
    }
    assert_eq!(gpu.read(&word).unwrap(), [7; 4]);
}
