//! Buffers, their slices and their rectangles.

use crate::{gpu, kernel, kind};
use tuff_runtime::api::{Rect, args};
use tuff_runtime::{ErrorKind, Result};

#[test]
fn slices_are_read_written_copied_and_filled() -> Result<()> {
    let gpu = gpu();
    let whole = gpu.allocate::<i16>(10)?;
    gpu.write(&whole.slice(1..)?, &[1, 2, 3])?;
    gpu.copy(&whole.slice(1..=2)?, &whole.slice(5..)?)?;
    gpu.fill(&whole.slice(7..)?.slice(1..)?, 9)?;
    gpu.fill(&whole.slice(3..3)?, 7)?;
    assert_eq!(gpu.read(&whole)?, [0, 1, 2, 3, 0, 1, 2, 0, 9, 9]);
    let mut two = [0; 2];
    gpu.read_into(&whole.slice(2..)?, &mut two)?;
    assert_eq!(two, [2, 3]);
    assert_eq!(gpu.read(&whole.slice(10..)?)?, []);
    Ok(())
}

#[test]
fn a_command_that_passes_its_slice_is_refused() -> Result<()> {
    let gpu = gpu();
    let whole = gpu.allocate::<i32>(8)?;
    let pair = whole.slice(..2)?;
    let kinds = [
        kind(whole.slice(..9)),
        kind(whole.slice(..=usize::MAX)),
        kind(pair.slice(3..)),
        kind(pair.cast::<[i32; 3]>()),
        kind(pair.cast::<()>()),
        kind(gpu.write(&pair, &[1; 3])),
        kind(gpu.write_async(&pair, &[1; 3])),
        kind(gpu.read_into(&pair, &mut [0; 3])),
        kind(gpu.copy(&whole.slice(4..)?, &pair)),
        kind(gpu.copy(&pair, &whole.slice(1..)?)),
        kind(gpu.allocate::<i32>(usize::MAX)),
        kind(gpu.allocate::<()>(1)),
        kind(crate::gpu().read(&whole)),
    ];
    assert_eq!(kinds, [const { ErrorKind::InvalidInput }; 13]);
    assert_eq!(gpu.read(&whole)?, [0; 8]);
    Ok(())
}

#[test]
fn a_fill_takes_values_of_any_size_at_any_place() -> Result<()> {
    let gpu = gpu();
    let bytes = gpu.buffer(&[9u8; 24])?;
    gpu.fill(&bytes.slice(1..16)?.cast()?, [1u8, 2, 3])?;
    gpu.fill(&bytes.slice(17..23)?.cast()?, [4u8, 5])?;
    let wanted = [
        &[9][..],
        &[1, 2, 3].repeat(5),
        &[9],
        &[4, 5].repeat(3),
        &[9],
    ];
    assert_eq!(gpu.read(&bytes)?, wanted.concat());
    Ok(())
}

#[test]
fn a_new_buffer_shows_nothing_of_an_old_one() -> Result<()> {
    let gpu = gpu();
    drop(gpu.buffer(&[7i32; 300])?);
    assert_eq!(gpu.read(&gpu.allocate::<i32>(300)?)?, [0; 300]);
    Ok(())
}

#[test]
fn a_kernel_takes_slices_that_outlive_their_buffer() -> Result<()> {
    let gpu = gpu();
    let whole = gpu.buffer(&Vec::from_iter(0..66))?;
    let from = whole.slice(32..34)?;
    let to = whole.slice(1..)?.slice(63..)?;
    drop(whole);
    let source =
        "kernel void test(global int *to, constant int *from) { to[1] = to[0] + from[1]; }";
    gpu.enqueue(&kernel(&gpu, source), args![to, from], [1])?;
    assert_eq!(gpu.read(&to)?, [64, 97]);
    Ok(())
}

#[test]
fn rectangles_are_read_written_and_copied() -> Result<()> {
    let gpu = gpu();
    let grid = gpu.allocate::<i32>(14)?.slice(1..13)?;
    let square = Rect {
        array: [4, 3],
        origin: [1, 1],
        size: [2, 2],
    };
    gpu.write_rect(&grid, square, &[1, 2, 3, 4])?;
    assert_eq!(gpu.read(&grid)?, [0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0]);
    let mut column = [0; 2];
    let deep = Rect {
        array: [2, 2, 3],
        origin: [1, 0, 1],
        size: [1, 1, 2],
    };
    gpu.read_rect(&grid, deep, &mut column)?;
    assert_eq!(column, [1, 3]);
    let narrow = gpu.allocate::<i32>(6)?;
    let right = Rect {
        array: [3, 2],
        origin: [1, 0],
        ..square
    };
    gpu.copy_rect(&grid, square, &narrow, right)?;
    assert_eq!(gpu.read(&narrow)?, [0, 1, 2, 0, 3, 4]);

    let past_row = Rect {
        origin: [3, 0],
        ..square
    };
    let past_slice = Rect {
        array: [13, 1],
        origin: [9, 0],
        size: [4, 1],
    };
    for rect in [past_row, past_slice] {
        assert_eq!(
            kind(gpu.write_rect(&grid, rect, &[1; 4])),
            ErrorKind::InvalidInput
        );
    }
    Ok(())
}
