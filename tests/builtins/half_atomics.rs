//! Atomics on halves, which share their words with neighbours.

use crate::float::HALF;
use tuff_tests::tuff;

/// Seven sums, so that the last has no neighbour in its buffer. Each gets 64 of the 448 work-items.
const SOURCE: &str = "
    kernel void test(global atomic_half *sums, global atomic_half *extremes, global float *out) {
        local atomic_half own[7];
        int id = get_local_id(0), place = get_global_id(0) % 7;
        if (id < 7)
            atomic_store(own + id, 0.5h);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add(sums + place, (half)(place + 1));
        atomic_fetch_sub_explicit(own + place, 0.25h * place, memory_order_relaxed, memory_scope_work_group);
        atomic_fetch_min(extremes, -(half)get_global_id(0));
        atomic_fetch_max(extremes + 1, (half)get_global_id(0));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_global_id(0) < 7)
            out[id] = atomic_exchange(own + id, 100.0h) + atomic_load(own + id);
    }";

#[test]
fn neighbours_keep_their_own_values() {
    let gpu = tuff();
    if !gpu.device().has_extension("cl_khr_fp16") {
        return;
    }
    let sums = gpu.buffer(&[0u16; 7]).unwrap();
    let extremes = gpu.buffer(&[0u16; 2]).unwrap();
    let out = gpu.buffer(&[0f32; 7]).unwrap();
    gpu.run(
        SOURCE,
        "-cl-std=CL3.0",
        &[&sums, &extremes, &out],
        &[448],
        &[56],
    );
    let bits = |value: f32| HALF.encode(value.into()) as u16;
    let places = [0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    assert_eq!(
        gpu.read(&sums).unwrap(),
        places.map(|place| bits(64.0 * (place + 1.0)))
    );
    assert_eq!(gpu.read(&extremes).unwrap(), [-447.0, 447.0].map(bits));
    assert_eq!(
        gpu.read(&out).unwrap(),
        places.map(|place| 100.5 - 2.0 * place)
    );
}
