//! Buffers that get their memory late, or from several allocations. `gpus` runs these where allocations are small.

use crate::raw::*;

const MIB: usize = 1 << 20;

fn write_at(gpu: &Gpu, buffer: cl_mem, offset: usize, bytes: &[u8]) {
    enqueue!(clEnqueueWriteBuffer(
        gpu.queue(),
        buffer,
        CL_TRUE,
        offset,
        bytes.len(),
        source(bytes)
    ));
}

fn read_at(gpu: &Gpu, buffer: cl_mem, offset: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    enqueue!(clEnqueueReadBuffer(
        gpu.queue(),
        buffer,
        CL_TRUE,
        offset,
        len,
        target(&mut bytes)
    ));
    bytes
}

fn sub_buffer(buffer: cl_mem, origin: usize, size: usize) -> cl_mem {
    make!(clCreateSubBuffer(
        buffer,
        0,
        CL_BUFFER_CREATE_TYPE_REGION,
        source(&[origin, size])
    ))
}

#[test]
fn small_writes_to_an_unused_buffer_reach_whatever_comes_next() {
    let gpu = tuff();
    let text = "kernel void test(global uchar *to, global uchar *from) { to[get_global_id(0)] = from[get_global_id(0)]; }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let mut random = Random::new(5);
    for round in 0..12 {
        let buffer = gpu.allocate::<u8>(17 * MIB).unwrap();
        let part = sub_buffer(buffer.raw(), MIB, 256);
        let mut model = noise(&mut random, 256);
        write_at(&gpu, part, 0, &model);
        // The later rounds have more than can wait on the host.
        for _ in 0..2 * round {
            let at = random.below(200);
            let bytes = noise(&mut random, 1 + round * 4);
            write_at(&gpu, buffer.raw(), MIB + at, &bytes);
            model[at..][..bytes.len()].copy_from_slice(&bytes);
            let at = random.below(200);
            assert_eq!(read_at(&gpu, part, at, 50), model[at..][..50]);
        }
        let out = gpu.allocate::<u8>(256).unwrap();
        match round % 3 {
            0 => {
                set_mem(&kernel, 0, out.raw());
                set_mem(&kernel, 1, part);
                gpu.enqueue(&kernel, &[256], &[]).unwrap();
            }
            1 => enqueue!(clEnqueueCopyBuffer(gpu.queue(), part, out.raw(), 0, 0, 256)),
            _ => gpu
                .write(&out, &read_at(&gpu, buffer.raw(), MIB, MIB)[..256])
                .unwrap(),
        }
        assert_eq!(gpu.read(&out).unwrap(), model, "round {round}");
        release!(clReleaseMemObject, [part]);
    }
}

#[test]
#[ignore = "it takes up to 9 GiB of the device's memory"]
fn every_command_reaches_all_of_a_buffer() {
    let gpu = tuff();
    let queue = gpu.queue();
    let most: usize = gpu.device().info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
    let size = most.min(9 << 30);
    println!("{} MiB of {}", size / MIB, most / MIB);
    // One allocation ends at such a place. With the full size it is 2^32.
    let seam = size.next_power_of_two() / 4;
    let text = "kernel void number(global ulong *x) { x[get_global_id(0)] = get_global_id(0) * 0x9e3779b97f4a7c15; }
        kernel void count(global uint *wrong, global const uchar *x, ulong from, ulong to, uint period) {
            for (ulong i = from + get_global_id(0); i < to; i += get_global_size(0))
                if (x[i] != i % period + 1) atomic_inc(wrong);
        }";
    let program = gpu.program(text, "");
    let number = program.kernel("number").unwrap();
    let buffer = gpu.allocate::<u8>(size).unwrap();
    let raw = buffer.raw();
    let renumber = || gpu.launch(&number, &[&buffer], &[size / 8], &[]).unwrap();
    let numbered = |at: usize, len: usize| -> Vec<u8> {
        let byte = |i: usize| {
            (i as u64 / 8)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .to_le_bytes()[i % 8]
        };
        (at..at + len).map(byte).collect()
    };
    let check = |at: usize, expected: &[u8]| {
        assert!(
            read_at(&gpu, raw, at, expected.len()) == expected,
            "at {at}"
        );
    };

    renumber();
    let mut random = Random::new(7);
    for (at, len) in [
        (seam - 5, 11),
        (seam - 2 * MIB - 1, 5 * MIB),
        (size - 4097, 4097),
    ] {
        check(at, &numbered(at, len));
        let bytes = noise(&mut random, len);
        write_at(&gpu, raw, at, &bytes);
        check(at - 3, &[numbered(at - 3, 3), bytes.clone()].concat());
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        let pointer = make!(clEnqueueMapBuffer(
            queue,
            raw,
            CL_TRUE,
            flags,
            at,
            len,
            0,
            null(),
            null_mut()
        ));
        assert!(*mapped(pointer, len) == *bytes);
        mapped(pointer, len).copy_from_slice(&numbered(at, len));
        enqueue!(clEnqueueUnmapMemObject(queue, raw, pointer));
        check(at, &numbered(at, len));
    }

    // By the copy shader, and by the copy command.
    let len = size / 2 - 64;
    for to in [size / 2, size / 2 + 1] {
        enqueue!(clEnqueueCopyBuffer(queue, raw, raw, 0, to, len));
        for at in [0, seam / 4 - 50, seam - 50, len - 100] {
            check(to + at, &numbered(at, 100));
        }
    }

    renumber();
    let pitch = size / 8;
    let region = [21, 8, 1];
    let rows = gpu.allocate::<u8>(21 * 8).unwrap();
    enqueue!(clEnqueueCopyBufferRect(
        queue,
        raw,
        rows.raw(),
        [3, 0, 0].as_ptr(),
        [0; 3].as_ptr(),
        region.as_ptr(),
        pitch,
        0,
        0,
        0
    ));
    let expected: Vec<_> = (0..8)
        .flat_map(|row| numbered(3 + row * pitch, 21))
        .collect();
    assert_eq!(gpu.read(&rows).unwrap(), expected);

    let part = sub_buffer(raw, size - MIB, MIB);
    set_mem(&number, 0, part);
    gpu.enqueue(&number, &[MIB / 8], &[]).unwrap();
    check(size - MIB, &numbered(0, MIB));
    release!(clReleaseMemObject, [part]);

    // A word, and a pattern that takes the copy shader.
    let count = program.kernel("count").unwrap();
    for period in [4u32, 16] {
        let pattern = Vec::from_iter(1..=period as u8);
        enqueue!(clEnqueueFillBuffer(
            queue,
            raw,
            source(&pattern),
            pattern.len(),
            16,
            size - 16
        ));
        let wrong = gpu.buffer(&[0u32]).unwrap();
        gpu.launch(
            &count,
            &[&wrong, &buffer, &16u64, &(size as u64), &period],
            &[size / 4096],
            &[],
        )
        .unwrap();
        assert_eq!(gpu.read(&wrong).unwrap(), [0]);
        check(0, &numbered(0, 16));
    }
}
