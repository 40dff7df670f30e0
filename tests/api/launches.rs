//! Ranges and arguments.

use crate::raw::*;

/// Each work-item writes what it is told of the first two dimensions, at its own place.
const IDS: &str = "kernel void test(global ulong *out) {
    size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    out += 12 * (y * get_global_size(0) + x);
    for (int d = 0; d < 2; d++) {
        *out++ = get_global_id(d); *out++ = get_group_id(d); *out++ = get_local_id(d);
        *out++ = get_local_size(d); *out++ = get_num_groups(d); *out++ = get_enqueued_local_size(d);
    }
}";

#[test]
fn work_items_know_their_place_with_offsets_and_partial_groups() {
    let gpu = tuff();
    let kernel = gpu.program(IDS, "-cl-std=CL3.0").kernel("test").unwrap();
    let local = [4usize, 3];
    for (global, offset) in [
        ([8usize, 6], [0usize, 0]),
        ([8, 6], [5, 1 << 40]),
        ([8, 6], [2, 9]),
        ([11, 7], [0, 0]),
        ([3, 2], [1, 1]),
    ] {
        let out = gpu.allocate::<u64>(12 * global[0] * global[1]).unwrap();
        kernel.set_args(&[&out]).unwrap();
        enqueue!(clEnqueueNDRangeKernel(
            gpu.queue(),
            kernel.raw(),
            2,
            offset.as_ptr(),
            global.as_ptr(),
            local.as_ptr()
        ));
        let facts = |d: usize, at: usize| {
            let group = at / local[d];
            let size = local[d];
            [
                at + offset[d],
                group,
                at % size,
                size.min(global[d] - group * size),
                global[d].div_ceil(size),
                size,
            ]
        };
        let expected = (0..global[1])
            .flat_map(|y| (0..global[0]).flat_map(move |x| [facts(0, x), facts(1, y)]));
        let expected: Vec<_> = expected.flatten().map(|fact| fact as u64).collect();
        assert_eq!(
            gpu.read(&out).unwrap(),
            expected,
            "{global:?} at {offset:?}"
        );
    }
}

#[test]
fn a_range_may_pass_the_group_count_limit() {
    let gpu = tuff();
    let count = 140_000;
    let text = "kernel void test(global uint *out) { out[get_global_id(1)] = get_group_id(1) + get_num_groups(1); }";
    let out = gpu.allocate::<u32>(count).unwrap();
    gpu.run(text, "", &[&out], &[1, count], &[1, 1]);
    assert!(
        gpu.read(&out)
            .unwrap()
            .into_iter()
            .eq(count as u32..2 * count as u32)
    );
}

#[test]
fn the_default_group_size_suits_any_range() {
    let gpu = tuff();
    let kernel = gpu
        .program(
            "kernel void test(global int *count) { atomic_inc(count); }",
            "",
        )
        .kernel("test")
        .unwrap();
    for global in [&[1][..], &[100_003], &[1000], &[17, 31], &[6, 10, 15], &[0]] {
        let count = gpu.buffer(&[0i32]).unwrap();
        gpu.launch(&kernel, &[&count], global, &[]).unwrap();
        assert_eq!(
            gpu.read(&count).unwrap(),
            [global.iter().product::<usize>() as i32]
        );
    }
}

#[test]
fn each_launch_keeps_the_arguments_that_it_was_given() {
    let gpu = tuff();
    let text = "typedef struct { int values[512]; } Large;
    kernel void test(global int *out, int at, Large large, global int *absent) {
        out[at] = large.values[at] + large.values[511] + (absent ? 1000 : 0);
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let out = gpu.buffer(&[0i32; 300]).unwrap();
    set_mem(&kernel, 3, null_mut());
    for at in 0..300 {
        gpu.launch(&kernel, &[&out, &at, &[at; 512]], &[1], &[])
            .unwrap();
    }
    assert!(gpu.read(&out).unwrap().into_iter().eq((0..600).step_by(2)));
}

#[test]
fn dependent_launches_run_in_order() {
    let gpu = tuff();
    let text = "kernel void test(global const uint *from, global uint *to) { to[get_global_id(0)] = 3 * from[63 - get_global_id(0)] + 1; }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let mut model: Vec<u32> = (0..64).collect();
    let buffers = [gpu.buffer(&model).unwrap(), gpu.allocate(64).unwrap()];
    for step in 0..1000 {
        gpu.launch(
            &kernel,
            &[&buffers[step % 2], &buffers[1 - step % 2]],
            &[64],
            &[8],
        )
        .unwrap();
        model = model
            .iter()
            .rev()
            .map(|value| value.wrapping_mul(3).wrapping_add(1))
            .collect();
    }
    assert_eq!(gpu.read(&buffers[0]).unwrap(), model);
}

#[test]
fn local_arguments_may_change_size_up_to_the_limit() {
    let gpu = tuff();
    let text = "kernel void test(global long *out, local char *a, local long *b, int n) {
        for (int i = 0; i < n; i++) { a[i] = 1; b[i] = 100; }
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = 0;
        for (int i = 0; i < n; i++) *out += a[i] + b[i];
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let out = gpu.buffer(&[0i64]).unwrap();
    for count in [3, 1001, 3] {
        gpu.launch(
            &kernel,
            &[&out, &Local(count), &Local(8 * count), &(count as i32)],
            &[1],
            &[1],
        )
        .unwrap();
        assert_eq!(gpu.read(&out).unwrap(), [101 * count as i64]);
    }
    let most = gpu.device().info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE).unwrap() as usize;
    for size in [most, usize::MAX] {
        let refused = gpu.launch(&kernel, &[&out, &Local(size), &Local(8), &0], &[1], &[1]);
        assert!(matches!(
            refused,
            Err(tuff_tests::Error::Call {
                code: CL_OUT_OF_RESOURCES,
                ..
            })
        ));
    }
}

#[test]
fn a_clone_has_its_own_arguments() {
    let gpu = tuff();
    let kernel = gpu
        .program(
            "kernel void test(global int *out, int value) { *out += value; }",
            "",
        )
        .kernel("test")
        .unwrap();
    let out = gpu.buffer(&[0i32]).unwrap();
    kernel.set_args(&[&out, &1]).unwrap();
    let clone = make!(clCloneKernel(kernel.raw()));
    kernel.set_args(&[&out, &10]).unwrap();
    enqueue!(clEnqueueTask(gpu.queue(), clone));
    enqueue!(clEnqueueTask(gpu.queue(), kernel.raw()));
    call!(clReleaseKernel(clone));
    assert_eq!(gpu.read(&out).unwrap(), [11]);
}

#[test]
fn each_kind_of_argument_is_checked() {
    let gpu = tuff();
    let text = "kernel void test(global int *out, local int *room, int n, sampler_t s, image2d_t image) {}";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let out = gpu.buffer(&[0i32]).unwrap();
    let set = |index, size, value| code!(clSetKernelArg(kernel.raw(), index, size, value));
    let null = std::ptr::null();
    let buffer = [out.raw() as u64];
    assert_eq!(set(0, 8, null), CL_SUCCESS);
    assert_eq!(set(1, 8, source(&buffer)), CL_INVALID_ARG_VALUE);
    assert_eq!(set(2, 4, null), CL_INVALID_ARG_VALUE);
    assert_eq!(set(2, 8, source(&buffer)), CL_INVALID_ARG_SIZE);
    assert_eq!(set(3, 4, source(&buffer)), CL_INVALID_ARG_SIZE);
    assert_eq!(set(3, 8, source(&buffer)), CL_INVALID_SAMPLER);
    assert_eq!(set(4, 8, source(&buffer)), CL_INVALID_MEM_OBJECT);
    let is_3_1 = gpu.device().info::<u32>(CL_DEVICE_NUMERIC_VERSION).unwrap() >= 3 << 22 | 1 << 12;
    assert_eq!(
        set(1, 0, null),
        if is_3_1 {
            CL_SUCCESS
        } else {
            CL_INVALID_ARG_SIZE
        }
    );
}

/// Vulkan allows only 64 along z on many GPUs, and so do the profiles.
#[test]
fn a_work_group_may_be_long_along_any_axis() {
    let gpu = tuff();
    let source = "kernel void test(global uint *out) {
        local uint ids[128];
        uint own = get_local_id(0) + get_local_id(1) + get_local_id(2);
        ids[own] = get_global_id(0) + get_global_id(1) + get_global_id(2);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[ids[own]] = ids[127 - own];
    }";
    let expected: Vec<u32> = (0..256).map(|id| id ^ 127).collect();
    for axis in 0..3 {
        let along = |length| [0, 1, 2].map(|own| if own == axis { length } else { 1 });
        let out = gpu.buffer(&[0u32; 256]).unwrap();
        gpu.run(source, "", &[&out], &along(256), &along(128));
        assert_eq!(gpu.read(&out).unwrap(), expected, "axis {axis}");
    }
}

#[test]
fn bad_launches_are_refused() {
    let gpu = tuff();
    let text = "kernel void test(global int *out) {} __attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed() {}";
    let program = gpu.program(text, "");
    let out = gpu.buffer(&[0i32]).unwrap();
    let kernel = program.kernel("test").unwrap();
    let fixed = program.kernel("fixed").unwrap();
    let launch = |kernel: &tuff_tests::Kernel, global: &[usize], local: &[usize]| match gpu
        .enqueue(kernel, global, local)
    {
        Err(tuff_tests::Error::Call { code, .. }) => code,
        _ => CL_SUCCESS,
    };
    assert_eq!(launch(&kernel, &[4], &[]), CL_INVALID_KERNEL_ARGS);
    kernel.set_args(&[&out]).unwrap();
    assert_eq!(launch(&kernel, &[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(launch(&kernel, &[5], &[2]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(
        launch(&kernel, &[1 << 20], &[1 << 20]),
        CL_INVALID_WORK_ITEM_SIZE
    );
    assert_eq!(
        launch(&kernel, &[128, 128], &[128, 128]),
        CL_INVALID_WORK_GROUP_SIZE
    );
    assert_eq!(launch(&fixed, &[8], &[2]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(&fixed, &[8], &[]), CL_SUCCESS);
    assert_eq!(
        code!(clSetKernelArg(kernel.raw(), 1, 4, source(&[0]))),
        CL_INVALID_ARG_INDEX
    );
    assert_eq!(
        code!(clSetKernelArg(kernel.raw(), 0, 1, source(&[0]))),
        CL_INVALID_ARG_SIZE
    );
    drop(out);
    assert_eq!(launch(&kernel, &[4], &[]), CL_INVALID_KERNEL_ARGS);
}

#[test]
fn bad_handles_are_refused_as_arguments() {
    let gpu = tuff();
    let stranger = tuff();
    let text = "kernel void test(global int *buffer, image2d_t image, sampler_t sampler) {}";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let set = |index, value| {
        code!(clSetKernelArg(
            kernel.raw(),
            index,
            size_of::<cl_mem>(),
            value
        ))
    };
    let own = gpu.allocate::<u8>(4).unwrap();
    let foreign = stranger.allocate::<u8>(4).unwrap();
    assert_eq!(
        [0, 1, 2].map(|index| set(index, null())),
        [0, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER]
    );
    assert_eq!(
        [1, 2].map(|index| set(index, source(&[own.raw()]))),
        [CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER]
    );
    assert_eq!(set(0, source(&[foreign.raw()])), CL_INVALID_CONTEXT);
}

#[test]
fn a_kernel_may_have_as_many_arguments_as_the_device_reports() {
    let gpu = tuff();
    let count = gpu
        .device()
        .info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)
        .unwrap() as i64
        / 8
        - 1;
    let each = |form: fn(i64) -> String| (0..count).map(form).collect::<String>();
    let list = each(|index| format!(", long a{index}"));
    let sum = each(|index| format!(" + a{index}"));
    let (out, values): (_, Vec<_>) = (gpu.buffer(&[0i64]).unwrap(), (0..count).collect());
    let args: Vec<_> = [&out as &dyn tuff_tests::Arg]
        .into_iter()
        .chain(values.iter().map(|value| value as _))
        .collect();
    gpu.run(
        &format!("kernel void test(global long *out{list}) {{ *out = 0{sum}; }}"),
        "",
        &args,
        &[1],
        &[],
    );
    assert_eq!(gpu.read(&out).unwrap(), [values.iter().sum::<i64>()]);
}

#[test]
fn a_read_sees_a_write_through_another_argument_once_they_overlap() {
    let gpu = tuff();
    let text = "kernel void test(global int *to, global const int *from, int n) {
        for (int i = 0; i < n; i++) to[0] = from[0] + 1;
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let a = gpu.buffer(&[0i32]).unwrap();
    let b = gpu.buffer(&[10i32]).unwrap();
    for (from, expected) in [(&b, 11), (&a, 16), (&b, 11)] {
        gpu.launch(&kernel, &[&a, from, &5i32], &[1], &[]).unwrap();
        assert_eq!(gpu.read(&a).unwrap(), [expected]);
    }
}

/// More buffers than some devices can bind, and more bytes than their push constants hold.
#[test]
fn pointers_into_many_buffers_are_chosen_stored_and_compared() {
    const COUNT: usize = 30;
    let gpu = tuff();
    let each = |form: fn(usize) -> String| (0..COUNT).map(form).collect::<String>();
    let list = each(|at| format!("global uchar *p{at}, "));
    let names = each(|at| format!("p{at}, "));
    let text = format!(
        "constant uchar steps[] = {{1, 2}};
        constant uchar *constant step_at[] = {{steps, steps + 1}};
        kernel void test({list} global uchar *again, global int *null) {{
            global uchar *all[] = {{{names}}}, *mine = all[get_global_id(1)];
            mine[get_global_id(0)] += *step_at[get_global_id(0) & 1] + 10 * (mine == again) + (null ? *null : 0);
        }}"
    );
    let buffers: Vec<_> = (0..COUNT as u8)
        .map(|at| gpu.buffer(&[at; 7]).unwrap())
        .collect();
    let mut args: Vec<_> = buffers
        .iter()
        .chain([&buffers[3]])
        .map(|buffer| buffer as &dyn tuff_tests::Arg)
        .collect();
    args.push(&0u64);
    gpu.run(&text, "", &args, &[7, COUNT], &[]);
    for (at, buffer) in (0..).zip(&buffers) {
        let expected = [1, 2, 1, 2, 1, 2, 1].map(|step| at + step + 10 * u8::from(at == 3));
        assert_eq!(gpu.read(buffer).unwrap(), expected);
    }
}

/// On a discrete GPU, and so on the staged path, an invocation of such a launch runs several work-items.
#[test]
fn a_short_kernel_on_a_large_range_runs_each_work_item_once() {
    let gpu = tuff();
    let text = "kernel void test(global uint *out) {
        size_t x = get_global_id(0), y = get_global_id(1), at = y * get_global_size(0) + x;
        if (x % 3) out[at] += at + get_num_groups(0) * get_local_size(0);
    }";
    for (width, local) in [(2048, &[][..]), (2048, &[16, 4]), (2050, &[2, 8])] {
        let out = gpu.buffer(&vec![1u32; width * 2048]).unwrap();
        gpu.run(text, "", &[&out], &[width, 2048], local);
        let expected = |at: usize| {
            1 + if (at % width).is_multiple_of(3) {
                0
            } else {
                (at + width) as u32
            }
        };
        assert!(
            gpu.read(&out)
                .unwrap()
                .into_iter()
                .eq((0..width * 2048).map(expected))
        );
    }
}

#[test]
fn every_work_item_has_its_own_large_private_arrays() {
    let gpu = tuff();
    let text = "kernel void test(global uint *out, uint step) {
        uint words[20000], id = get_global_id(1) * get_global_size(0) + get_global_id(0);
        uchar bytes[3000];
        for (uint i = 0; i < 20000; i += step) words[i] = id + i, bytes[i / 7] = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = words[id % 20 * step] + bytes[19 * step / 7];
    }";
    let out = gpu.allocate::<u32>(1200 * 4).unwrap();
    gpu.run(text, "", &[&out, &1000u32], &[1200, 4], &[6, 2]);
    assert!(
        gpu.read(&out)
            .unwrap()
            .into_iter()
            .eq((0..4800).map(|id| id + id % 20 * 1000 + id % 256))
    );
}

/// Each is a kernel of its own, because a driver treats a short branch differently from a long one.
#[test]
fn nothing_is_read_in_a_branch_that_is_not_taken() {
    let gpu = tuff();
    for statement in [
        "if (null) sum += *null;",
        "sum += !null ? 0 : null[1];",
        "sum += null && *null;",
        "out[id] = sum; if (!null) return; sum += *null;",
        "switch (far) { case 1: sum += *null; break; case 2: sum += null[2]; }",
        "if (far < 4) sum += out[far];",
        "if (id > far) sum += out[far];",
        "if (far < 4) sum += table[far];",
        "if (id > far) sum += shared[far];",
        "for (uint i = 0; i < far >> 28; i++) sum += null && null[i];",
        "if (null) for (int i = 0; i < get_local_size(1); i++) sum += null[i];",
    ] {
        let text = format!(
            "constant uint table[] = {{1, 5, 7, 9}};
            kernel void test(global uint *out, global uint *null, uint far) {{
                local uint shared[8];
                uint id = get_global_id(0), sum = id;
                shared[id] = id;
                barrier(CLK_LOCAL_MEM_FENCE);
                {statement}
                out[id] = sum;
            }}"
        );
        let out = gpu.buffer(&[9u32; 8]).unwrap();
        gpu.run(&text, "", &[&out, &0u64, &0x3fff_fff0u32], &[8], &[8]);
        assert!(gpu.read(&out).unwrap().into_iter().eq(0..8), "{statement}");
    }
}
