//! Arguments of each kind, and the errors for wrong ones.

use crate::{gpu, kernel, kind};
use tuff_runtime::api::{Addressing, Arg, Channels, NdRange, Sampler, Shape, Texel, args};
use tuff_runtime::{ErrorKind, Result};

#[test]
fn a_wrong_argument_is_named() -> Result<()> {
    let gpu = gpu();
    let source = "kernel void test(global float4 *out, uint count, float2 step, local int *room,
        read_only image2d_t picture, sampler_t how) { out->x = count + step.y; }";
    let test = kernel(&gpu, source);
    let names = ["out", "count", "step", "room", "picture", "how"];
    let floats = gpu.allocate::<f32>(64)?;
    let image = gpu.image(Texel::Float, 2, 2)?;
    let right = [
        floats.arg(),
        Arg::value(&3),
        Arg::value(&[0.0f32, 0.5]),
        Arg::local_array::<u32>(4),
        image.arg(),
        Sampler::NEAREST.arg(),
    ];
    let integers = floats.cast::<[i32; 4]>()?;
    let doubles = floats.cast::<f64>()?;
    let misaligned = floats.slice(4..)?;
    let foreign = crate::gpu().allocate::<f32>(4)?;
    let volume = gpu.image_of(Shape::D3(2, 2, 2), Texel::Float)?;
    let depth = gpu.image_of(Shape::D2(2, 2), (Channels::Depth, Texel::Float))?;
    let corner = image.part([0, 0], [1, 1])?;
    let repeat = Sampler {
        addressing: Addressing::Repeat,
        ..Sampler::NEAREST
    };
    let wrong = [
        (0, integers.arg()),
        (0, doubles.arg()),
        (0, misaligned.arg()),
        (0, foreign.arg()),
        (0, image.arg()),
        (1, Arg::value(&3.0f32)),
        (1, Arg::value(&3usize)),
        (1, Arg::value(&-3)),
        (1, Arg::null()),
        (2, Arg::value(&1.0f64)),
        (2, Arg::value(&[1, 2])),
        (2, Arg::value(&1.0f32)),
        (3, Arg::local_array::<f32>(4)),
        (3, floats.arg()),
        (4, volume.arg()),
        (4, depth.arg()),
        (4, corner.arg()),
        (5, Arg::value(&0)),
        (5, repeat.arg()),
    ];
    for (index, arg) in wrong {
        let mut args = right;
        args[index] = arg;
        let error = gpu.launch(&test, &args, &[1], &[]).unwrap_err();
        let name = Some(names[index].into());
        assert_eq!(error.kind, ErrorKind::Argument { index, name }, "{arg:?}");
    }
    let mut args = right;
    args[0] = integers.arg();
    assert_eq!(
        gpu.launch(&test, &args, &[1], &[]).unwrap_err().message,
        "argument 0 of test, `global float4* out`: it cannot be a buffer of [i32; 4]"
    );
    assert_eq!(
        kind(gpu.enqueue(&test, &right[1..], [1])),
        ErrorKind::InvalidInput
    );
    gpu.launch(&test, &right, &[1], &[])?;
    assert_eq!(gpu.read(&floats)?[0], 3.5);
    Ok(())
}

#[test]
fn structures_typedefs_halves_and_null_pointers_pass() -> Result<()> {
    let gpu = gpu();
    let source = "typedef float real;
        typedef struct { int a, b; } pair;
        kernel void test(global real *out, pair p, global half *h, global void *any, global int *none, global int *empty) {
            *out = p.a * p.b + vload_half(0, h) + *(global uchar *)any + (none ? 100 : 0) + (empty ? 100 : 0);
        }";
    let out = gpu.allocate::<f32>(1)?;
    let one_and_a_half = gpu.buffer(&[0x3e00u16])?;
    let any = &gpu.buffer(&[10i32])?;
    let empty = any.slice(1..)?;
    let test = kernel(&gpu, source);
    gpu.enqueue(
        &test,
        args![out, [2, 3], one_and_a_half, any, Arg::null(), empty],
        [1],
    )?;
    assert_eq!(gpu.read(&out)?, [17.5]);
    Ok(())
}

#[test]
fn a_range_has_an_offset_and_groups_with_local_memory() -> Result<()> {
    let gpu = gpu();
    let source = "kernel void test(global int *out, local int *room) {
        size_t x = get_global_id(0), y = get_global_id(1), own = get_local_id(0);
        room[own] = 10 * y + x;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[(y - 5) * 4 + x - 2] = room[get_local_size(0) - 1 - own];
    }";
    let test = kernel(&gpu, source);
    let out = gpu.allocate::<i32>(8)?;
    let room = Arg::local_array::<i32>(2);
    let range = NdRange::new([4, 2]).offset([2, 5]);
    gpu.enqueue(&test, args![out, room], range.local([2, 1]))?;
    assert_eq!(gpu.read(&out)?, [53, 52, 55, 54, 63, 62, 65, 64]);
    let uneven = gpu.enqueue(&test, args![out, room], range.local([3, 1]));
    assert_eq!(kind(uneven), ErrorKind::InvalidInput);
    Ok(())
}
