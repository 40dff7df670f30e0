//! `cl_intel_subgroups`, which is listed only on Intel's GPUs unless a setting shows it.

use crate::images::{create, read_all, write_all};
use crate::process::{is_rerun, rerun};
use crate::raw::*;

const ITEMS: usize = 64;

/// In a process where the extension is listed, if the device has sub-groups.
fn with_extension(test: &str) -> Option<Gpu> {
    let gpu = Some(tuff()).filter(|gpu| gpu.device().has_extension("cl_khr_subgroup_ballot"))?;
    if is_rerun() {
        return Some(gpu);
    }
    let shown = [("TUFF_EXTENSIONS", "+cl_intel_subgroups".as_ref())];
    rerun(&["--exact", &format!("intel::{test}")], &shown);
    None
}

#[test]
fn shuffles_and_blocks_of_buffers() {
    let Some(gpu) = with_extension("shuffles_and_blocks_of_buffers") else {
        return;
    };
    let checks = [
        "all(intel_sub_group_shuffle((float3)(lane, 1, -lane), next) == (float3)(next, 1, -next))",
        "intel_sub_group_shuffle_xor((long)lane << 40, 1) == (long)(lane ^ 1) << 40",
        "intel_sub_group_shuffle_down((short)lane, (short)(lanes + lane), 3) == lane + 3",
        "intel_sub_group_shuffle_down(lane, lanes + lane, lane) == 2 * lane",
        "all(intel_sub_group_shuffle_up((int2)(lane - lanes), (int2)lane, 3) == lane - 3)",
        "intel_sub_group_scan_exclusive_add((uchar)1) == lane",
        "all(intel_sub_group_block_read4(in + 1) == (uint4)(0, 1, 2, 3) * lanes + lane + 1)",
        "intel_sub_group_block_read_us((global ushort *)in) == (lane & 1 ? 0 : lane / 2)",
        "intel_sub_group_block_read_ul2((global ulong *)in).y >> 32 == 2 * (lanes + lane) + 1",
    ];
    let failures = (0..)
        .zip(checks)
        .map(|(bit, check)| format!("failed |= !({check}) << {bit};"));
    let source = format!(
        "kernel void test(global uint *results, global uint *in, global uchar *bytes) {{
            int lane = get_sub_group_local_id(), lanes = get_sub_group_size(), next = (lane + 1) % lanes, failed = 0;
            {}
            results[get_global_id(0)] = failed;
            int first = 2 * lanes * get_sub_group_id();
            intel_sub_group_block_write_uc2(bytes + first, (uchar2)(first + lane, first + lanes + lane));
        }}",
        failures.collect::<String>()
    );
    let results = gpu.buffer(&[!0u32; ITEMS]).unwrap();
    let input = gpu.buffer(&Vec::from_iter(0..1024u32)).unwrap();
    let bytes = gpu.buffer(&[0u8; 2 * ITEMS]).unwrap();
    gpu.run(&source, "", &[&results, &input, &bytes], &[ITEMS], &[ITEMS]);
    assert_eq!(gpu.read(&results).unwrap(), [0; ITEMS]);
    assert_eq!(
        gpu.read(&bytes).unwrap(),
        Vec::from_iter(0..2 * ITEMS as u8)
    );
}

/// Copies two rows of an image, from three bytes into each, to the start of another's.
const IMAGE_COPY: &str = "
    #define COPY(suffix, type) kernel void copy_##suffix(read_only image2d_t from, write_only image2d_t to) { \
        int x = sizeof(type) * (get_global_id(0) - get_sub_group_local_id()); \
        intel_sub_group_block_write_##suffix##2(to, (int2)(x, 0), intel_sub_group_block_read_##suffix##2(from, (int2)(x + 3, 1))); \
    }
    COPY(uc, uchar) COPY(us, ushort) COPY(ui, uint) COPY(ul, ulong)";

#[test]
fn blocks_of_images_are_their_bytes() {
    let Some(gpu) = with_extension("blocks_of_images_are_their_bytes") else {
        return;
    };
    const ROW: usize = 1024;
    let program = gpu.program(IMAGE_COPY, "");
    // No run of these bytes is a NaN, a denormal, or the least value of a signed channel.
    let mut random = Random::new(5);
    let bytes: Vec<u8> = noise(&mut random, 3 * ROW)
        .iter()
        .map(|byte| 0x88 & byte | 0x14 | 3 & byte)
        .collect();
    for (format, texel_bytes, kernel, element_bytes) in [
        ([CL_R, CL_FLOAT], 4, "copy_ui", 4),
        ([CL_RGBA, CL_UNORM_INT8], 4, "copy_uc", 1),
        ([CL_RGBA, CL_SIGNED_INT8], 4, "copy_us", 2),
        ([CL_R, CL_UNSIGNED_INT8], 1, "copy_ul", 8),
        ([CL_RG, CL_HALF_FLOAT], 4, "copy_ui", 4),
        ([CL_R, CL_SNORM_INT16], 2, "copy_ui", 4),
    ] {
        let size = [ROW / texel_bytes, 3, 1];
        let image = |flags| {
            create(
                &gpu,
                flags,
                CL_MEM_OBJECT_IMAGE2D,
                format,
                size,
                0,
                null_mut(),
            )
        };
        // Not every device can write every format.
        let (Ok(from), Ok(to)) = (image(CL_MEM_READ_ONLY), image(CL_MEM_WRITE_ONLY)) else {
            assert_ne!(format[0], CL_RGBA);
            continue;
        };
        write_all(&gpu, from, size, &bytes);
        write_all(&gpu, to, size, &[0; 3 * ROW]);
        let kernel = program.kernel(kernel).unwrap();
        set_mem(&kernel, 0, from);
        set_mem(&kernel, 1, to);
        gpu.enqueue(&kernel, &[ITEMS], &[ITEMS]).unwrap();
        let length = ITEMS * element_bytes;
        let mut expected = vec![0; 3 * ROW];
        for row in 0..2 {
            expected[row * ROW..][..length]
                .copy_from_slice(&bytes[(row + 1) * ROW + 3..][..length]);
        }
        assert!(
            read_all(&gpu, to, size)[..3 * ROW] == expected,
            "{format:x?}"
        );
        call!(clReleaseMemObject(from));
        call!(clReleaseMemObject(to));
    }
}
