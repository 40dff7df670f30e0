//! Unified shared memory, Khronos's form of it, and the host's access to a program's variables.

use crate::raw::*;
use tuff_tests::Kernel;

pub const EXTENSION: &str = "cl_intel_unified_shared_memory";
const SOURCE: &str = "
    kernel void add(global uint *values, uint amount) { values[get_global_id(0)] += amount; }
    kernel void follow(global ulong *pointer) { ((global uint *)*pointer)[get_global_id(0)] += 1; }";

fn with_extension() -> Option<Gpu> {
    Some(tuff()).filter(|gpu| gpu.device().has_extension(EXTENSION))
}

/// The kinds of allocation that the device has.
pub fn kinds(gpu: &Gpu) -> Vec<u32> {
    let all = [
        (
            CL_MEM_TYPE_DEVICE_INTEL,
            CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
        ),
        (
            CL_MEM_TYPE_HOST_INTEL,
            CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL,
        ),
        (
            CL_MEM_TYPE_SHARED_INTEL,
            CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
        ),
    ];
    let is_offered = |query| gpu.device().info::<u64>(query).unwrap() != 0;
    let offered = all.into_iter().filter(|&(_, query)| is_offered(query));
    offered.map(|(kind, _)| kind).collect()
}

pub fn try_allocate(
    gpu: &Gpu,
    kind: u32,
    bytes: usize,
    alignment: u32,
) -> Result<*mut c_void, i32> {
    let context = gpu.raw();
    let device = gpu.device().raw();
    let mut code = 1;
    let pointer = match kind {
        CL_MEM_TYPE_HOST_INTEL => extended!(
            gpu,
            clHostMemAllocINTEL(context, 0, bytes, alignment, &raw mut code)
        ),
        CL_MEM_TYPE_DEVICE_INTEL => extended!(
            gpu,
            clDeviceMemAllocINTEL(context, device, 0, bytes, alignment, &raw mut code)
        ),
        _ => extended!(
            gpu,
            clSharedMemAllocINTEL(context, device, 0, bytes, alignment, &raw mut code)
        ),
    };
    if code == 0 { Ok(pointer) } else { Err(code) }
}

fn allocate(gpu: &Gpu, kind: u32, values: &[u32]) -> *mut c_void {
    let pointer = try_allocate(gpu, kind, size_of_val(values), 0).unwrap();
    copy(
        gpu,
        gpu.queue(),
        pointer,
        source(values),
        size_of_val(values),
    );
    pointer
}

pub fn copy(
    gpu: &Gpu,
    queue: cl_command_queue,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
) {
    let code: i32 = extended!(
        gpu,
        clEnqueueMemcpyINTEL(queue, CL_TRUE, to, from, bytes, 0, 0, 0)
    );
    assert_eq!(code, 0);
}

fn fetch<const N: usize>(gpu: &Gpu, pointer: *mut c_void) -> [u32; N] {
    let mut values = [0; N];
    copy(gpu, gpu.queue(), target(&mut values), pointer, 4 * N);
    values
}

pub fn free(gpu: &Gpu, pointer: *mut c_void) -> i32 {
    extended!(gpu, clMemFreeINTEL(gpu.raw(), pointer))
}

pub fn set_pointer(gpu: &Gpu, kernel: &Kernel, index: u32, pointer: *mut c_void) {
    let code: i32 = extended!(
        gpu,
        clSetKernelArgMemPointerINTEL(kernel.raw(), index, pointer)
    );
    assert_eq!(code, 0);
}

fn allocation_info(gpu: &Gpu, pointer: *const c_void, name: u32) -> usize {
    let mut value = 0usize;
    let code: i32 = extended!(
        gpu,
        clGetMemAllocInfoINTEL(gpu.raw(), pointer, name, 8, &raw mut value, 0)
    );
    assert_eq!(code, 0);
    value
}

#[test]
fn each_kind_is_filled_computed_on_and_described() {
    let Some(gpu) = with_extension() else { return };
    let add = gpu.program(SOURCE, "").kernel("add").unwrap();
    for kind in kinds(&gpu) {
        let start = allocate(&gpu, kind, &[1, 2, 3, 4, 5, 6]);
        let inside = start.wrapping_byte_add(8);
        let code: i32 = extended!(
            gpu,
            clEnqueueMemFillINTEL(gpu.queue(), inside, source(&[9u32]), 4, 8, 0, 0, 0)
        );
        assert_eq!(code, 0);
        set_pointer(&gpu, &add, 0, inside);
        call!(clSetKernelArg(add.raw(), 1, 4, source(&[10])));
        gpu.enqueue(&add, &[3], &[]).unwrap();
        let expected = [1, 2, 19, 19, 15, 6];
        assert_eq!(fetch(&gpu, start), expected);
        if kind != CL_MEM_TYPE_DEVICE_INTEL {
            assert_eq!(mapped(start, 24), bytemuck::bytes_of(&expected));
        }
        let names = [
            CL_MEM_ALLOC_TYPE_INTEL,
            CL_MEM_ALLOC_BASE_PTR_INTEL,
            CL_MEM_ALLOC_SIZE_INTEL,
        ];
        let describe = || names.map(|name| allocation_info(&gpu, inside, name));
        assert_eq!(describe(), [kind as usize, start.addr(), 24]);
        assert_eq!(free(&gpu, start), 0);
        assert_eq!(describe(), [CL_MEM_TYPE_UNKNOWN_INTEL as usize, 0, 0]);
    }
}

/// Only the flag tells the runtime that the second kernel of each pair conflicts with the first.
#[test]
fn indirect_access_is_ordered_with_other_commands() {
    let Some(gpu) = with_extension() else { return };
    let program = gpu.program(SOURCE, "");
    let add = program.kernel("add").unwrap();
    let follow = program.kernel("follow").unwrap();
    for flag in [
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
    ] {
        call!(clSetKernelExecInfo(
            follow.raw(),
            flag,
            4,
            source(&[CL_TRUE])
        ));
    }
    for kind in kinds(&gpu) {
        let values = allocate(&gpu, kind, &[0; 1024]);
        let pointer = allocate(&gpu, kind, bytemuck::cast_slice(&[values.addr()]));
        set_pointer(&gpu, &add, 0, values);
        call!(clSetKernelArg(add.raw(), 1, 4, source(&[100])));
        set_pointer(&gpu, &follow, 0, pointer);
        for _ in 0..20 {
            gpu.enqueue(&add, &[1024], &[]).unwrap();
            gpu.enqueue(&follow, &[1024], &[]).unwrap();
        }
        assert_eq!(fetch(&gpu, values), [2020; 1024]);
        assert_eq!([free(&gpu, values), free(&gpu, pointer)], [0; 2]);
    }
}

#[test]
fn freed_memory_lasts_until_the_commands_that_use_it_end() {
    let Some(gpu) = with_extension() else { return };
    for kind in kinds(&gpu) {
        let values = allocate(&gpu, kind, &[7; 64]);
        let gate = make!(clCreateUserEvent(gpu.raw()));
        let mut seen = [0u32; 64];
        let copied = extended_after!(
            gpu,
            [gate],
            clEnqueueMemcpyINTEL(gpu.queue(), CL_FALSE, target(&mut seen), values, 256)
        );
        assert_eq!(free(&gpu, values), 0);
        // It would take the freed memory's place.
        let other = try_allocate(&gpu, kind, 256, 0).unwrap();
        assert_ne!(other, values);
        call!(clSetUserEventStatus(gate, CL_COMPLETE));
        let code: i32 = extended!(gpu, clMemBlockingFreeINTEL(gpu.raw(), other));
        gpu.finish().unwrap();
        assert_eq!((code, seen), (0, [7; 64]));
        release!(clReleaseEvent, [gate, copied]);
    }
}

/// `process` runs this with two devices.
#[test]
fn allocations_of_every_device_are_copied_to_every_other() {
    let Some(gpu) = with_extension() else { return };
    let devices = tuff_tests::platform().devices().unwrap();
    let devices = Vec::from_iter(devices.iter().map(|device| device.raw()));
    let count = devices.len() as u32;
    let context = make!(clCreateContext(
        null(),
        count,
        devices.as_ptr(),
        None,
        null_mut()
    ));
    let queue = make!(clCreateCommandQueue(context, devices[0], 0));
    let bytes = noise(&mut Random::new(3), 4096);
    let mut last = source(&bytes);
    for device in devices.iter().chain(&devices) {
        let next: *mut c_void =
            extended!(gpu, clDeviceMemAllocINTEL(context, *device, 0, 4096, 0, 0));
        copy(&gpu, queue, next, last, 4096);
        last = next;
    }
    let mut seen = vec![0u8; 4096];
    copy(&gpu, queue, target(&mut seen), last, 4096);
    assert!(seen == bytes);
    if svm_capabilities(&gpu) != 0 {
        assert!(!code!(clSVMAlloc(context, 0, 64, 0)).is_null());
    }
    call!(clReleaseCommandQueue(queue));
    // The allocations go with it.
    call!(clReleaseContext(context));
}

#[test]
fn misuse_is_refused() {
    let Some(gpu) = with_extension() else { return };
    for kind in kinds(&gpu) {
        for (bytes, alignment, code) in [
            (0, 0, CL_INVALID_BUFFER_SIZE),
            (usize::MAX, 0, CL_INVALID_BUFFER_SIZE),
            (8, 3, CL_INVALID_VALUE),
            (8, 1 << 20, CL_INVALID_VALUE),
        ] {
            assert_eq!(try_allocate(&gpu, kind, bytes, alignment), Err(code));
        }
        let pages = [(); 3].map(|()| try_allocate(&gpu, kind, 8, 4096).unwrap());
        assert_eq!(pages.map(|page| page.addr() % 4096), [0; 3]);
        let start = allocate(&gpu, kind, &[0; 4]);
        let inside = start.wrapping_byte_add(4);
        let queue = gpu.queue();
        let mut own = [0u32; 8];
        let codes: [i32; 5] = [
            extended!(
                gpu,
                clEnqueueMemcpyINTEL(queue, CL_TRUE, inside, start, 8, 0, 0, 0)
            ),
            extended!(
                gpu,
                clEnqueueMemcpyINTEL(queue, CL_TRUE, target(&mut own), start, 32, 0, 0, 0)
            ),
            extended!(
                gpu,
                clEnqueueMemFillINTEL(queue, start, source(&own), 3, 12, 0, 0, 0)
            ),
            free(&gpu, inside),
            free(&gpu, target(&mut own)),
        ];
        assert_eq!(codes[0], CL_MEM_COPY_OVERLAP);
        assert_eq!(codes[1..], [CL_INVALID_VALUE; 4]);
        assert_eq!(
            [free(&gpu, start), free(&gpu, start)],
            [0, CL_INVALID_VALUE]
        );
    }
}

#[test]
fn every_type_of_unified_svm_is_suggested_and_holds_data() {
    let gpu = tuff();
    if !gpu.device().has_extension("cl_khr_unified_svm") {
        return;
    }
    let types: [u64; 8] = gpu
        .device()
        .info(CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR)
        .unwrap();
    let properties = [
        CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR,
        gpu.device().raw() as u64,
        0,
    ];
    let properties = properties.as_ptr();
    assert_ne!(types, [0; 8]);
    for (index, wanted) in types.into_iter().enumerate().filter(|&(_, bits)| bits != 0) {
        let mut suggested = u32::MAX;
        let code: i32 = extended!(
            gpu,
            clGetSVMSuggestedTypeIndexKHR(gpu.raw(), wanted, 0, properties, 16, &raw mut suggested)
        );
        assert_eq!((code, types[suggested as usize] & wanted), (0, wanted));

        let pointer: *mut c_void = extended!(
            gpu,
            clSVMAllocWithPropertiesKHR(gpu.raw(), properties, index, 16, 0)
        );
        enqueue!(clEnqueueSVMMemFill(
            gpu.queue(),
            pointer,
            source(&[5u32]),
            4,
            16
        ));
        let mut seen = [0u32; 4];
        enqueue!(clEnqueueSVMMemcpy(
            gpu.queue(),
            CL_TRUE,
            target(&mut seen),
            pointer,
            16
        ));
        let mut found = u32::MAX;
        let name = CL_SVM_INFO_TYPE_INDEX_KHR;
        let asked: i32 = extended!(
            gpu,
            clGetSVMPointerInfoKHR(gpu.raw(), 0, pointer, name, 4, &raw mut found, 0)
        );
        let freed: i32 = extended!(gpu, clSVMFreeWithPropertiesKHR(gpu.raw(), 0, 0, pointer));
        assert_eq!((seen, found, asked, freed), ([5; 4], index as u32, 0, 0));
    }
}

#[test]
fn the_host_reads_and_writes_a_program_s_variables() {
    let gpu = tuff();
    let text = "global uint first = 1; global uint table[3] = {4, 5, 6};
        kernel void scale() { table[get_global_id(0)] *= first; }";
    let program = gpu.program(text, "-cl-std=CL3.0");
    let queue = gpu.queue();
    let write = |name: &std::ffi::CStr, offset: usize, value: u32| -> i32 {
        extended!(
            gpu,
            clEnqueueWriteGlobalVariableINTEL(
                queue,
                program.raw(),
                name.as_ptr(),
                CL_TRUE,
                4,
                offset,
                &raw const value,
                0,
                0,
                0
            )
        )
    };
    assert_eq!([write(c"first", 0, 10), write(c"table", 8, 7)], [0; 2]);
    assert_eq!(write(c"table", 12, 0), CL_INVALID_VALUE);
    assert_eq!(write(c"other", 0, 0), CL_INVALID_ARG_VALUE);
    gpu.enqueue(&program.kernel("scale").unwrap(), &[3], &[])
        .unwrap();
    let table = c"table".as_ptr();
    let mut seen = [0u32; 3];
    let code: i32 = extended!(
        gpu,
        clEnqueueReadGlobalVariableINTEL(
            queue,
            program.raw(),
            table,
            CL_TRUE,
            12,
            0,
            target(&mut seen),
            0,
            0,
            0
        )
    );
    assert_eq!((code, seen), (0, [40, 50, 70]));

    if gpu.device().has_extension(EXTENSION) {
        let mut size = 0usize;
        let mut pointer: *mut c_void = null_mut();
        let device = gpu.device().raw();
        let code: i32 = extended!(
            gpu,
            clGetDeviceGlobalVariablePointerINTEL(
                device,
                program.raw(),
                table,
                &raw mut size,
                &raw mut pointer
            )
        );
        assert_eq!((code, size, fetch(&gpu, pointer)), (0, 12, seen));
    }
}
