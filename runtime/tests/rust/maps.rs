//! A map shows the buffer, and nothing changes it meanwhile.

use crate::{gpu, kernel, kind};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use tuff_runtime::api::{Shape, Texel, args};
use tuff_runtime::{ErrorKind, Result};

const ADD: &str = "kernel void test(global int *x) { x[get_global_id(0)] += 1; }";

#[test]
fn a_map_follows_every_queue_and_keeps_what_is_written() -> Result<()> {
    let gpu = gpu();
    let other = gpu.new_queue()?;
    let add = kernel(&gpu, ADD);
    let numbers = gpu.buffer(&[10, 20, 30])?;
    // The launch waits for its pipeline, so it has not reached the device when the map is asked for.
    other.enqueue(&add, args![numbers], [3])?;
    gpu.map_mut(&numbers.slice(1..)?, |tail| tail.swap(0, 1))?;
    other.enqueue(&add, args![numbers], [3])?;
    assert_eq!(gpu.map(&numbers, <[i32]>::to_vec)?, [12, 32, 22]);
    assert_eq!(gpu.map(&numbers.slice(..0)?, <[i32]>::len)?, 0);
    Ok(())
}

#[test]
fn a_mapped_buffer_refuses_every_other_use() -> Result<()> {
    let gpu = gpu();
    let other = gpu.new_queue()?;
    let add = kernel(&gpu, ADD);
    let numbers = gpu.buffer(&[1; 8])?;
    let spare = gpu.allocate::<i32>(8)?;
    let image = gpu.image_over(&numbers, Shape::D2(2, 1), Texel::Int32, None)?;
    let kinds = gpu.map(&numbers.slice(..4)?, |mapped| {
        gpu.write(&spare, mapped).unwrap();
        [
            kind(other.enqueue(&add, args![numbers], [8])),
            kind(gpu.write(&numbers, &[2])),
            kind(gpu.write_async(&numbers, &[2])),
            kind(gpu.fill(&numbers, 2)),
            kind(gpu.copy(&spare, &numbers)),
            kind(gpu.read(&numbers)),
            kind(gpu.map_mut(&numbers, |all| all.fill(2))),
            kind(gpu.fill_image(&image, [2; 4])),
            kind(gpu.copy_buffer_to_image(&spare, &image)),
        ]
    })?;
    assert_eq!(kinds, [const { ErrorKind::Mapped }; 9]);
    assert_eq!(gpu.read(&numbers)?, [1; 8]);
    assert_eq!(gpu.read(&spare)?, [1, 1, 1, 1, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn a_panic_or_a_misaligned_type_ends_the_map() -> Result<()> {
    let gpu = gpu();
    let bytes = gpu.allocate::<u8>(5)?;
    let write_and_panic = |mapped: &mut [u8]| {
        mapped[0] = 1;
        resume_unwind(Box::new(()));
    };
    assert!(
        catch_unwind(AssertUnwindSafe(
            || gpu.map_mut::<_, ()>(&bytes, write_and_panic)
        ))
        .is_err()
    );
    let misaligned = bytes.slice(1..)?.cast::<u32>()?;
    assert_eq!(
        kind(gpu.map(&misaligned, |word| word[0])),
        ErrorKind::InvalidInput
    );
    assert_eq!(gpu.read(&bytes)?, [1, 0, 0, 0, 0]);
    Ok(())
}

#[test]
fn threads_that_map_and_launch_lose_no_update() -> Result<()> {
    let gpu = gpu();
    let add = kernel(&gpu, ADD);
    let numbers = gpu.allocate::<i32>(64)?;
    let repeat = |step: &dyn Fn() -> Result<()>| {
        for _ in 0..50 {
            while let Err(error) = step() {
                assert_eq!(error.kind, ErrorKind::Mapped);
                std::thread::yield_now();
            }
        }
    };
    let add_on_host = |mapped: &mut [i32]| {
        for number in mapped {
            *number += 1;
        }
    };
    let other = gpu.new_queue()?;
    std::thread::scope(|scope| {
        scope.spawn(|| repeat(&|| other.launch(&add, args![numbers], &[64], &[])));
        repeat(&|| gpu.map_mut(&numbers, add_on_host));
    });
    assert_eq!(gpu.read(&numbers)?, [100; 64]);
    Ok(())
}
