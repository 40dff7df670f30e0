//! Shared virtual memory and device addresses.

use crate::process::{is_rerun, rerun};
use crate::raw::*;

const SOURCE: &str = "typedef struct Node { global struct Node *next; ulong value; } Node;
    kernel void walk(global Node *node, global ulong *sum) {
        for (*sum = 0; node; node = node->next) *sum += node->value++;
    }
    kernel void back(global uchar *middle, int by) { middle[(int)get_global_id(0) - by] = get_global_id(0) + 1; }";

/// The kinds of allocation that the device has.
fn kinds(gpu: &Gpu) -> impl Iterator<Item = u64> {
    let all = [
        (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 0),
        (
            CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
            CL_MEM_SVM_FINE_GRAIN_BUFFER,
        ),
    ];
    all.into_iter()
        .filter(|row| svm_capabilities(gpu) & row.0 != 0)
        .map(|row| row.1)
}

fn with_mapping<T>(
    gpu: &Gpu,
    pointer: *mut c_void,
    bytes: usize,
    look: impl FnOnce(&mut [u8]) -> T,
) -> T {
    enqueue!(clEnqueueSVMMap(
        gpu.queue(),
        CL_TRUE,
        CL_MAP_READ | CL_MAP_WRITE,
        pointer,
        bytes
    ));
    let seen = look(mapped(pointer, bytes));
    enqueue!(clEnqueueSVMUnmap(gpu.queue(), pointer));
    seen
}

#[test]
fn a_list_that_the_host_links_across_allocations_is_followed() {
    let gpu = tuff();
    for flags in kinds(&gpu) {
        let walk = gpu.program(SOURCE, "").kernel("walk").unwrap();
        let sum = gpu.allocate::<u64>(1).unwrap();
        let nodes =
            [(); 3].map(|()| code!(clSVMAlloc(gpu.raw(), flags, 48, 0)).wrapping_byte_add(16));
        for (at, &node) in nodes.iter().enumerate() {
            let words = [
                nodes.get(at + 1).map_or(0, |&next| next as u64),
                10u64.pow(at as u32),
            ];
            with_mapping(&gpu, node, 16, |bytes| {
                bytes.copy_from_slice(bytemuck::bytes_of(&words))
            });
        }
        call!(clSetKernelArgSVMPointer(walk.raw(), 0, nodes[0]));
        call!(clSetKernelExecInfo(
            walk.raw(),
            CL_KERNEL_EXEC_INFO_SVM_PTRS,
            16,
            source(&nodes[1..])
        ));
        set_mem(&walk, 1, sum.raw());
        (0..2).for_each(|_| gpu.enqueue(&walk, &[1], &[]).unwrap());
        assert_eq!(gpu.read(&sum).unwrap(), [114]);
        assert_eq!(with_mapping(&gpu, nodes[2], 16, |bytes| bytes[8]), 102);
        gpu.finish().unwrap();
        nodes
            .into_iter()
            .for_each(|node| code!(clSVMFree(gpu.raw(), node.wrapping_byte_sub(16))));
    }
}

#[test]
fn an_argument_may_point_anywhere_in_its_allocation() {
    let gpu = tuff();
    for flags in kinds(&gpu) {
        let back = gpu.program(SOURCE, "").kernel("back").unwrap();
        let start = code!(clSVMAlloc(gpu.raw(), flags, 300, 1024));
        assert!(!start.is_null() && start.addr().is_multiple_of(1024));
        for offset in [0, 1, 128, 299] {
            let mut got = [0u8; 300];
            let by = offset.min(2);
            enqueue!(clEnqueueSVMMemFill(
                gpu.queue(),
                start,
                source(&[9u8]),
                1,
                300
            ));
            call!(clSetKernelArgSVMPointer(
                back.raw(),
                0,
                start.wrapping_byte_add(offset)
            ));
            call!(clSetKernelArg(back.raw(), 1, 4, source(&[by as i32])));
            gpu.enqueue(&back, &[3], &[]).unwrap();
            enqueue!(clEnqueueSVMMemcpy(
                gpu.queue(),
                CL_TRUE,
                target(&mut got),
                start,
                300
            ));
            let mut expected = [9; 300];
            expected[offset - by..][..3].copy_from_slice(&[1, 2, 3]);
            assert_eq!(got, expected);
        }
        code!(clSVMFree(gpu.raw(), start));
    }
}

#[test]
fn a_buffer_over_shared_memory_is_that_memory() {
    let gpu = tuff();
    for flags in kinds(&gpu) {
        let start = code!(clSVMAlloc(gpu.raw(), flags, 512, 0));
        let buffer = make!(clCreateBuffer(
            gpu.raw(),
            CL_MEM_USE_HOST_PTR,
            384,
            start.wrapping_byte_add(128)
        ));
        let part = make!(clCreateSubBuffer(
            buffer,
            0,
            CL_BUFFER_CREATE_TYPE_REGION,
            source(&[128usize, 4])
        ));
        assert_eq!(
            info!(u32, clGetMemObjectInfo(part, CL_MEM_USES_SVM_POINTER)),
            CL_TRUE
        );
        assert_eq!(info!(usize, clGetMemObjectInfo(part, CL_MEM_OFFSET)), 128);
        enqueue!(clEnqueueSVMMemcpy(
            gpu.queue(),
            CL_TRUE,
            start.wrapping_byte_add(256),
            source(b"tuff"),
            4
        ));
        assert_eq!(read(gpu.queue(), part, 4), b"tuff");
        [part, buffer]
            .into_iter()
            .for_each(|mem| call!(clReleaseMemObject(mem)));
        code!(clSVMFree(gpu.raw(), start));
    }
}

#[test]
fn a_free_callback_runs_in_its_turn_and_before_its_event_ends() {
    extern "C" fn note(
        _: cl_command_queue,
        count: u32,
        _: *const *const c_void,
        seen: *mut c_void,
    ) {
        mapped(seen, 1)[0] = count as u8;
    }
    let gpu = tuff();
    for flags in kinds(&gpu) {
        let mut pointer = code!(clSVMAlloc(gpu.raw(), flags, 8, 0));
        let gate = make!(clCreateUserEvent(gpu.raw()));
        let mut seen = [0u8];
        let freed = after!(
            [gate],
            clEnqueueSVMFree(
                gpu.queue(),
                1,
                (&raw mut pointer).cast(),
                Some(note),
                target(&mut seen)
            )
        );
        assert!(status(freed) > 0 && seen == [0]);
        call!(clSetUserEventStatus(gate, CL_COMPLETE));
        call!(clWaitForEvents(1, &freed));
        assert_eq!(seen, [1]);
        [gate, freed]
            .into_iter()
            .for_each(|event| call!(clReleaseEvent(event)));
        code!(clSVMFree(gpu.raw(), pointer));
    }
}

#[test]
fn kernels_see_and_make_the_host_s_pointers() {
    let gpu = tuff();
    let text = "kernel void test(global ulong *p, global ulong *same, global ulong *none, int pick) {
        global ulong *loaded = (global ulong *)p[0], *chosen = pick ? p + 1 : none;
        p[1] = (ulong)(p + 3);
        p[2] = (ulong)none;
        p[3] = (p == same) + 2 * (loaded == p + 7) + 4 * !none + 8 * (p < loaded) + 16 * (none < p) + 32 * (chosen != 0);
        p[4] = loaded - p;
        p[5] = (ulong)chosen;
        *(global ulong *)((ulong)p + 48) = (ulong)p >> 32;
        *loaded = 77;
    }";
    for flags in kinds(&gpu) {
        let kernel = gpu.program(text, "").kernel("test").unwrap();
        let start = code!(clSVMAlloc(gpu.raw(), flags, 64, 0));
        let p = start as u64;
        with_mapping(&gpu, start, 8, |bytes| {
            bytes.copy_from_slice(&(p + 56).to_le_bytes())
        });
        for (index, pointer) in (0..).zip([start, start, null_mut()]) {
            call!(clSetKernelArgSVMPointer(kernel.raw(), index, pointer));
        }
        call!(clSetKernelArg(kernel.raw(), 3, 4, source(&[1])));
        gpu.enqueue(&kernel, &[1], &[]).unwrap();
        let words: [u64; 8] =
            with_mapping(&gpu, start, 64, |bytes| bytemuck::pod_read_unaligned(bytes));
        assert_eq!(words, [p + 56, p + 24, 0, 63, 7, p + 8, p >> 32, 77]);
        gpu.finish().unwrap();
        code!(clSVMFree(gpu.raw(), start));
    }
}

#[test]
fn a_bias_keeps_shared_memory() {
    let gpu = tuff();
    if !is_rerun() && svm_capabilities(&gpu) != 0 {
        let bias = [("TUFF_ADDRESS_BIAS", "1".as_ref())];
        rerun(&["--exact", "svm::a_bias_keeps_shared_memory"], &bias);
        let others = [
            "svm::",
            "launches::pointers",
            "device_enqueue::",
            "pipes::",
            "process::printf",
            "--skip",
            "a_bias",
        ];
        rerun(&others, &bias);
    } else if is_rerun() {
        assert_ne!(svm_capabilities(&gpu), 0);
    }
}

#[test]
fn misuse_is_refused() {
    let gpu = tuff();
    for (flags, bytes, alignment) in [
        (0, 0, 0),
        (0, usize::MAX, 0),
        (0, 8, 3),
        (CL_MEM_SVM_ATOMICS, 8, 0),
        (CL_MEM_USE_HOST_PTR, 8, 0),
    ] {
        assert!(code!(clSVMAlloc(gpu.raw(), flags, bytes, alignment)).is_null());
    }
    let mut own = [0u8; 8];
    let able = svm_capabilities(&gpu) != 0;
    let queue = gpu.queue();
    let own = target(&mut own);
    let codes = [
        code!(clEnqueueSVMMemFill(
            queue,
            own,
            own,
            1,
            8,
            0,
            null(),
            null_mut()
        )),
        code!(clEnqueueSVMMemcpy(
            queue,
            CL_TRUE,
            own,
            own.wrapping_byte_add(1),
            4,
            0,
            null(),
            null_mut()
        )),
    ];
    assert_eq!(
        codes,
        if able {
            [CL_INVALID_VALUE, CL_MEM_COPY_OVERLAP]
        } else {
            [CL_INVALID_OPERATION; 2]
        }
    );
}

#[test]
fn a_device_address_is_an_argument() {
    let gpu = tuff();
    if !gpu.device().has_extension("cl_ext_buffer_device_address") {
        return;
    }
    let properties = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0];
    let mut code = 1;
    let create = gpu.api().clCreateBufferWithProperties.unwrap();
    // SAFETY: the list ends in 0.
    let buffer = unsafe { create(gpu.raw(), properties.as_ptr(), 0, 8, null_mut(), &mut code) };
    let back = gpu.program(SOURCE, "").kernel("back").unwrap();
    let address = info!(u64, clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT));
    code |= {
        let set: i32 = extended!(
            gpu,
            clSetKernelArgDevicePointerEXT(back.raw(), 0, address + 5)
        );
        set
    };
    call!(clSetKernelArg(back.raw(), 1, 4, source(&[5])));
    gpu.enqueue(&back, &[8], &[]).unwrap();
    assert_eq!(
        (code, read(gpu.queue(), buffer, 8)),
        (0, vec![1, 2, 3, 4, 5, 6, 7, 8])
    );
    call!(clReleaseMemObject(buffer));
}

#[test]
fn a_context_of_every_device_has_shared_memory_for_its_first() {
    if svm_capabilities(&tuff()) == 0 {
        return;
    }
    let devices = tuff_tests::platform().devices().unwrap();
    let devices: Vec<_> = devices.iter().map(|device| device.raw()).collect();
    let context = make!(clCreateContext(
        null(),
        devices.len() as u32,
        devices.as_ptr(),
        None,
        null_mut()
    ));
    let queue = make!(clCreateCommandQueue(context, devices[0], 0));
    let pointer = code!(clSVMAlloc(context, 0, 16, 0));
    assert!(!pointer.is_null());
    enqueue!(clEnqueueSVMMemFill(queue, pointer, source(&[7u32]), 4, 16));
    let mut seen = [0u32; 4];
    enqueue!(clEnqueueSVMMemcpy(
        queue,
        CL_TRUE,
        target(&mut seen),
        pointer,
        16
    ));
    assert_eq!(seen, [7; 4]);
    code!(clSVMFree(context, pointer));
    call!(clReleaseCommandQueue(queue));
    call!(clReleaseContext(context));
}
