//! lavapipe in the disguise of each kind of GPU: with its memory types, heaps and queues. See `tests/disguise`.

use crate::process::rerun;
use crate::raw::*;
use std::{env, fs};

const MIB: usize = 1 << 20;

/// Runs the tests that `filter` selects, one at a time, and gives their standard error. `None` without lavapipe.
fn run_in(disguise: &str, filter: &[&str]) -> Option<String> {
    let _loaded = tuff();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mut words = maps.split_whitespace();
    let driver = words.find(|word| word.contains("libvulkan_lvp"))?;
    let library = env::current_exe()
        .unwrap()
        .with_file_name("libtuff_disguise.so");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("disguise.json");
    let manifest = serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
    fs::write(&path, manifest.to_string()).unwrap();
    let settings = [
        ("VK_ICD_FILENAMES", path.as_ref()),
        ("VK_DRIVER_FILES", path.as_ref()),
        ("TUFF_DEVICE", "".as_ref()),
        ("DISGUISED_DRIVER", driver.as_ref()),
        ("DISGUISE", disguise.as_ref()),
    ];
    let [_, err] = rerun(&[filter, &["--test-threads=1"]].concat(), &settings);
    Some(err)
}

/// Runs the tests of `disguised`, which fill the device, and then `others`.
fn run_as(disguise: &str, others: &[&str]) {
    run_in(disguise, &["gpus::disguised::", "--ignored"]);
    run_in(
        disguise,
        &[others, &["buffers::", "svm::", "--skip", "a_bias"]].concat(),
    );
}

#[test]
fn a_discrete_gpu_uses_four_queues() {
    for disguise in ["small-bar", "full-bar"] {
        let Some(err) = run_in(disguise, &["overlap::"]) else {
            return;
        };
        for queue in ["1 of family 1", "0 of family 2", "1 of family 2"] {
            assert!(err.contains(&format!("queue {queue} is in use")), "{err}");
        }
    }
}

#[test]
fn a_gpu_whose_allocations_are_small() {
    run_in(
        "small-allocations",
        &["large_buffers::", "--include-ignored"],
    );
}

#[test]
fn a_discrete_gpu_with_a_small_aperture() {
    run_as("small-bar", &["images::", "command_buffers::"]);
}

#[test]
fn a_discrete_gpu_that_is_all_mappable() {
    // The model imports memory, which this GPU takes only as a type that is not the usual one.
    run_as("full-bar", &["model::"]);
}

#[test]
fn an_apu_with_two_heaps() {
    run_as("apu", &[]);
}

#[test]
fn cached_memory_that_is_not_coherent() {
    run_as(
        "non-coherent",
        &["aliases::", "model::", "device_enqueue::", "pipes::"],
    );
}

#[test]
fn memory_that_is_never_cached() {
    run_as("uncached", &[]);
}

mod disguised {
    use super::*;

    fn figure(gpu: &Gpu, name: cl_device_info) -> usize {
        gpu.device().info::<u64>(name).unwrap() as usize
    }

    fn is_unified(gpu: &Gpu) -> bool {
        gpu.device()
            .info::<u32>(CL_DEVICE_HOST_UNIFIED_MEMORY)
            .unwrap()
            != 0
    }

    fn map(
        gpu: &Gpu,
        buffer: cl_mem,
        flags: cl_map_flags,
        offset: usize,
        len: usize,
    ) -> *mut c_void {
        make!(clEnqueueMapBuffer(
            gpu.queue(),
            buffer,
            CL_TRUE,
            flags,
            offset,
            len,
            0,
            null(),
            null_mut()
        ))
    }

    const INCREMENT: &str =
        "kernel void test(global uchar *x, uint at) { x[at + get_global_id(0)]++; }";

    #[test]
    #[ignore = "it needs a disguise"]
    fn what_is_reported_can_be_allocated_and_mapped() {
        let gpu = tuff();
        assert_eq!(
            is_unified(&gpu),
            !env::var("DISGUISE").unwrap().ends_with("bar")
        );
        let reported = figure(&gpu, CL_DEVICE_GLOBAL_MEM_SIZE);
        assert!(
            reported
                <= if is_unified(&gpu) {
                    768 * MIB
                } else {
                    512 * MIB
                }
        );
        let largest = gpu
            .allocate::<u8>(figure(&gpu, CL_DEVICE_MAX_MEM_ALLOC_SIZE))
            .unwrap();
        gpu.write(&largest, &[1; MIB]).unwrap();
        drop(largest);

        // A unified device has no room for a copy of each mapping. A discrete one spills into the host's memory.
        let total = if is_unified(&gpu) {
            reported - 64 * MIB
        } else {
            reported + 64 * MIB
        };
        let bytes = 16 * MIB + 1;
        let kernel = gpu.program(INCREMENT, "").kernel("test").unwrap();
        let buffers: Vec<_> = (0..total / (18 * MIB))
            .map(|_| gpu.allocate::<u8>(bytes).unwrap())
            .collect();
        for (number, buffer) in (0..).zip(&buffers) {
            let pointer = map(&gpu, buffer.raw(), CL_MAP_WRITE, bytes - 1, 1);
            mapped(pointer, 1)[0] = number;
            enqueue!(clEnqueueUnmapMemObject(gpu.queue(), buffer.raw(), pointer));
            gpu.launch(&kernel, &[buffer, &(bytes as u32 - 1)], &[1], &[])
                .unwrap();
        }
        for (number, buffer) in (1..).zip(&buffers) {
            let pointer = map(&gpu, buffer.raw(), CL_MAP_READ, bytes - 1, 1);
            assert_eq!(mapped(pointer, 1), [number]);
            enqueue!(clEnqueueUnmapMemObject(gpu.queue(), buffer.raw(), pointer));
        }
    }

    #[test]
    #[ignore = "it needs a disguise"]
    fn a_discrete_gpu_gives_no_memory_to_buffers_that_it_never_uses() {
        let gpu = tuff();
        if is_unified(&gpu) {
            return;
        }
        // All its heaps together hold 24 of them.
        let buffers: Vec<_> = (0..40)
            .map(|_| gpu.allocate::<u8>(64 * MIB).unwrap())
            .collect();
        for (number, buffer) in (0..).zip(&buffers) {
            gpu.write(buffer, &[number; 8]).unwrap();
        }
        for (number, buffer) in (0..).zip(&buffers) {
            assert_eq!(read(gpu.queue(), buffer.raw(), 8), [number; 8]);
        }
    }

    #[test]
    #[ignore = "it needs a disguise"]
    fn a_mapping_leaves_its_neighbours_alone() {
        let gpu = tuff();
        for (offset, len) in [(5, 10), (64, 64), (64, 3), (192, 58)] {
            let buffer = gpu.buffer(&[1u8; 250]).unwrap();
            let pointer = map(&gpu, buffer.raw(), CL_MAP_WRITE, offset, len);
            mapped(pointer, len).fill(2);
            // The device writes the byte before it, and the host reads the bytes up to there.
            let other = gpu.buffer(&[3u8]).unwrap();
            enqueue!(clEnqueueCopyBuffer(
                gpu.queue(),
                other.raw(),
                buffer.raw(),
                0,
                offset - 1,
                1
            ));
            gpu.finish().unwrap();
            assert_eq!(read(gpu.queue(), buffer.raw(), offset)[offset - 1], 3);
            enqueue!(clEnqueueUnmapMemObject(gpu.queue(), buffer.raw(), pointer));
            let mut expected = [1; 250];
            expected[offset - 1] = 3;
            expected[offset..][..len].fill(2);
            assert_eq!(gpu.read(&buffer).unwrap(), expected);
        }
    }

    #[test]
    #[ignore = "it needs a disguise"]
    fn a_kernel_with_many_live_values_reports_a_smaller_group() {
        let gpu = tuff();
        let text = "ATTRIBUTE kernel void test(global uint *x, int rounds) {
            uint v[COUNT];
            #pragma unroll
            for (int i = 0; i < COUNT; i++) v[i] = x[0] + i;
            while (rounds--) {
                #pragma unroll
                for (int i = 0; i < COUNT; i++) v[i] += v[(i + 1) % COUNT];
            }
            if (get_global_id(0) == 0) x[1] = v[0];
        }";
        let limit: usize = gpu.device().info(CL_DEVICE_MAX_WORK_GROUP_SIZE).unwrap();
        let required = format!("__attribute__((reqd_work_group_size({limit},1,1)))");
        let for_seventy = if is_unified(&gpu) { 256 } else { 512 };
        for (count, attribute, expected) in [
            (2, "", limit),
            (70, "", for_seventy),
            (200, "", 256),
            (200, &required, limit),
        ] {
            let program = gpu.program(
                &text.replace("ATTRIBUTE", attribute),
                &format!("-DCOUNT={count}"),
            );
            let kernel = program.kernel("test").unwrap();
            let reported = info!(
                usize,
                clGetKernelWorkGroupInfo(kernel.raw(), null_mut(), CL_KERNEL_WORK_GROUP_SIZE)
            );
            assert_eq!(reported, expected.min(limit), "{count} values");
            // A program that does not ask still runs.
            if count == 70 {
                let x = gpu.buffer(&[10u32, 0]).unwrap();
                gpu.launch(&kernel, &[&x, &1], &[limit], &[limit]).unwrap();
                assert_eq!(gpu.read(&x).unwrap(), [10, 21]);
            }
        }
    }
}
