//! Strided copies between global and local memory, at work-group sizes that do not divide them.

use crate::float::Float;
use crate::integer::INTEGERS;
use tuff_tests::sys::{CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE};
use tuff_tests::{Error, tuff};

const LOCAL_BYTES: usize = 3968;
const REGION: usize = 5 * LOCAL_BYTES;
const WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];

/// For each width, gathers every `stride`th element and scatters it to the same place in `out`.
const SOURCE: &str = "
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#define JOIN(a, b) a##b
#define VECTOR(type, width) JOIN(type, width)
#define COPY(T, at) { \
    size_t count = BYTES / sizeof(T); \
    event_t event = async_work_group_strided_copy((local T *)tile, (global const T *)in, count, stride, 0); \
    wait_group_events(1, &event); \
    event = async_work_group_strided_copy((global T *)(out + at * 5 * BYTES), (local T *)tile, count, stride, 0); \
    wait_group_events(1, &event); }
kernel void test(global uchar *out, global const uchar *in, uint stride) {
    local uchar tile[BYTES] __attribute__((aligned(128)));
    COPY(S, 0) COPY(VECTOR(S, 2), 1) COPY(VECTOR(S, 3), 2)
    COPY(VECTOR(S, 4), 3) COPY(VECTOR(S, 8), 4) COPY(VECTOR(S, 16), 5)
}";

#[test]
fn every_type_is_copied_at_every_stride() {
    let gpu = tuff();
    let bytes: Vec<u8> = (0..REGION).map(|at| (at % 251 + 1) as u8).collect();
    let input = gpu.buffer(&bytes).unwrap();
    let mut scalars = INTEGERS
        .map(|integer| (integer.name, integer.bits))
        .to_vec();
    scalars.extend(Float::supported(&gpu).map(|float| (float.name, float.bits as u32)));
    for (scalar, bits) in scalars {
        let kernel = gpu
            .program(SOURCE, &format!("-DS={scalar} -DBYTES={LOCAL_BYTES}"))
            .kernel("test")
            .unwrap();
        for (group, stride) in [256, 170, 85]
            .into_iter()
            .flat_map(|group| [1, 3, 4, 5].map(|by| (group, by)))
        {
            let output = gpu.buffer(&vec![0u8; WIDTHS.len() * REGION]).unwrap();
            let launched = gpu.launch(
                &kernel,
                &[&output, &input, &(stride as u32)],
                &[group],
                &[group],
            );
            // Vulkan promises groups of only 128.
            match launched {
                Err(Error::Call {
                    code: CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE,
                    ..
                }) if group > 128 => {
                    continue;
                }
                other => other.unwrap(),
            }
            let output = gpu.read(&output).unwrap();
            for (width, got) in WIDTHS.into_iter().zip(output.chunks(REGION)) {
                let element = bits as usize / 8 * width.next_power_of_two();
                let copied =
                    |at: usize| (at / element).is_multiple_of(stride) && at < stride * LOCAL_BYTES;
                let right = (0..REGION).all(|at| got[at] == if copied(at) { bytes[at] } else { 0 });
                assert!(right, "{scalar} x {width}, stride {stride}, group {group}");
            }
        }
    }
}
