//! The Rust interface is safe: no kernel and no argument reaches memory that it was not given.

use crate::{gpu, kernel};
use tuff_runtime::api::{Arg, Texel};

#[test]
fn a_launch_past_its_buffer_damages_nothing() {
    let gpu = gpu();
    let buffers = [(); 3].map(|()| gpu.buffer(&[0i32; 4]).unwrap());
    let fill = kernel(
        &gpu,
        "kernel void test(global int *p, long step) { p[(long)get_global_id(0) * step] = 1; }",
    );
    for step in [1i64, -1, 1 << 40] {
        gpu.launch(
            &fill,
            &[buffers[1].arg(), Arg::value(&step)],
            &[1 << 20],
            &[],
        )
        .unwrap();
    }
    let contents = buffers.map(|buffer| gpu.read(&buffer).unwrap());
    assert_eq!(contents, [[0; 4], [1; 4], [0; 4]]);
}

#[test]
fn stray_indices_stay_in_their_arrays_and_the_rest_of_the_kernel_works() {
    let source = "constant int table[] = {5, 6};
        kernel void test(global int *out, local int *given, long at) {
            int own[4096], small[4];
            local int shared[4];
            own[at] = small[at] = shared[at] = given[at] = table[at];
            out[1] = own[-at] + small[-at] + shared[-at] + given[-at];
            out[0] = table[at & 1] + printf(\"%s\", \"\");
        }";
    let gpu = gpu();
    let strays = kernel(&gpu, source);
    let out = gpu.buffer(&[0i32; 2]).unwrap();
    for at in [4097i64, -1, (1 << 28) + 1, i64::MAX] {
        let args = [out.arg(), Arg::local(4), Arg::value(&at)];
        gpu.launch(&strays, &args, &[1], &[]).unwrap();
        assert_eq!(gpu.read(&out).unwrap()[0], 6);
    }
}

#[test]
fn a_pointer_given_by_value_reaches_nothing() {
    let gpu = gpu();
    let secret = Box::new(std::sync::atomic::AtomicI32::new(77));
    let address = secret.as_ptr() as u64;
    let source = "kernel void test(global int *out, ulong address) { global int *p = (global int *)address; *out = *p; *p = 5; }";
    let out = gpu.buffer(&[0i32]).unwrap();
    for address in [address, 0] {
        gpu.launch(
            &kernel(&gpu, source),
            &[out.arg(), Arg::value(&address)],
            &[1],
            &[],
        )
        .unwrap();
        assert_ne!(gpu.read(&out).unwrap(), [77]);
    }
    assert_eq!(secret.into_inner(), 77);
}

#[test]
fn arguments_of_the_wrong_kind_are_refused() {
    let other = gpu();
    let gpu = gpu();
    let one_buffer = kernel(&gpu, "kernel void test(global int *p) { *p = 1; }");
    let own = gpu.buffer(&[0i32]).unwrap();
    let foreign = other.buffer(&[0i32]).unwrap();
    let image = gpu.image(Texel::Float, 1, 1).unwrap();
    let cases: [&[Arg]; 6] = [
        &[],
        &[Arg::value(&64u64)],
        &[Arg::local(4)],
        &[image.arg()],
        &[foreign.arg()],
        &[own.arg(); 2],
    ];
    for args in cases {
        assert!(gpu.launch(&one_buffer, args, &[1], &[]).is_err());
    }
    assert!(other.launch(&one_buffer, &[own.arg()], &[1], &[]).is_err());

    let one_local = kernel(&gpu, "kernel void test(local int *p) { *p = 1; }");
    assert!(
        gpu.launch(&one_local, &[Arg::local(usize::MAX)], &[1], &[])
            .is_err()
    );
}

#[test]
fn an_unchecked_launch_leaves_later_ones_confined() {
    let gpu = gpu();
    let count = kernel(
        &gpu,
        "kernel void test(global int *p, long at) { p[at]++; }",
    );
    let numbers = gpu.buffer(&[0i32; 2]).unwrap();
    // SAFETY: the element is inside the buffer.
    unsafe { gpu.launch_unchecked(&count, &[numbers.arg(), Arg::value(&1i64)], &[1], &[]) }
        .unwrap();
    assert_eq!(gpu.read(&numbers).unwrap(), [0, 1]);
    gpu.launch(
        &count,
        &[numbers.arg(), Arg::value(&(1i64 << 44))],
        &[1],
        &[],
    )
    .unwrap();
    gpu.finish().unwrap();
}

#[test]
fn a_launch_past_a_slice_spares_the_rest_of_its_buffer() {
    let gpu = gpu();
    let whole = gpu.allocate::<i32>(96).unwrap();
    let middle = whole.slice(32..64).unwrap();
    let fill = kernel(
        &gpu,
        "kernel void test(global int *p) { p[(int)get_global_id(0) - 32] = 1; }",
    );
    gpu.launch(&fill, &[middle.arg()], &[96], &[]).unwrap();
    assert_eq!(
        gpu.read(&whole).unwrap(),
        [[0; 32], [1; 32], [0; 32]].concat()
    );
}
