//! Programs, their saved forms, and the facts of kernels and devices.

use crate::{gpu, kind};
use tuff_runtime::api::{Arg, Device, Texel, args};
use tuff_runtime::{ErrorKind, Result};

const SOURCE: &str = "#warning mind this
kernel __attribute__((reqd_work_group_size(2, 1, 1))) void put(global int *x) { x[get_local_id(0)] = VALUE; }";

#[test]
fn a_binary_and_spirv_run_in_another_context_and_keep_their_types() -> Result<()> {
    let program = gpu().build(SOURCE, "-D VALUE=7")?;
    assert!(program.log().contains("mind this"));
    let gpu = gpu();
    for copy in [
        gpu.load(&program.binary())?,
        gpu.build_spirv(&program.spirv()?, "")?,
    ] {
        assert_eq!(copy.kernel_names(), ["put"]);
        let put = copy.kernel("put")?;
        assert_eq!(put.required_group_size(), Some([2, 1, 1]));
        assert_eq!(put.max_group_size()?, 2);
        let numbers = gpu.allocate::<i32>(2)?;
        gpu.enqueue(&put, args![numbers], [2])?;
        assert_eq!(gpu.read(&numbers)?, [7, 7]);
        let floats = numbers.cast::<f32>()?;
        let name = Some("x".into());
        assert_eq!(
            kind(gpu.enqueue(&put, args![floats], [2])),
            ErrorKind::Argument { index: 0, name }
        );
    }
    Ok(())
}

#[test]
fn each_failure_to_build_has_its_kind() -> Result<()> {
    let gpu = gpu();
    let failure = kind(gpu.build(SOURCE, ""));
    assert!(
        matches!(&failure, ErrorKind::Build { log } if log.contains("VALUE")),
        "{failure:?}"
    );
    assert_eq!(
        kind(gpu.build(SOURCE, "--nonsense")),
        ErrorKind::InvalidInput
    );
    assert_eq!(kind(gpu.load(b"nonsense")), ErrorKind::InvalidBinary);
    assert_eq!(
        kind(gpu.build_spirv(b"nonsense", "")),
        ErrorKind::InvalidBinary
    );
    assert_eq!(
        kind(gpu.build("", "")?.kernel("put")),
        ErrorKind::NoSuchKernel
    );
    Ok(())
}

#[test]
fn the_device_s_facts_are_those_that_kernels_and_calls_meet() -> Result<()> {
    let gpu = gpu();
    let device = gpu.device();
    assert_eq!(device, Device::all()[0]);
    let source = "kernel void test(global int *out, local char *room) {
        *out = get_local_size(0);
    #ifdef cl_khr_fp64
        out[1] = 1;
    #endif
    #ifdef __opencl_c_subgroups
        out[2] = 1;
    #endif
    }";
    let test = gpu.build(source, "-cl-std=CL3.0")?.kernel("test")?;
    let out = gpu.allocate::<u32>(3)?;
    let launch = |items, bytes| {
        let room = Arg::local(bytes);
        gpu.launch(&test, args![out, room], &[items], &[items])
    };
    let items = device.max_group_sides()[0];
    launch(items, 4)?;
    let has_doubles = device.has_extension("cl_khr_fp64");
    let has_sub_groups = device.has_feature("__opencl_c_subgroups");
    assert_eq!(
        gpu.read(&out)?,
        [items as u32, has_doubles.into(), has_sub_groups.into()]
    );
    assert_eq!(test.sub_group_size().is_some(), has_sub_groups);
    assert!(launch(device.max_group_size() + 1, 4).is_err());
    assert!(
        gpu.allocate::<u8>(device.max_buffer_bytes() as usize + 1)
            .is_err()
    );
    let texel = Texel::Unorm8;
    gpu.image(texel, device.max_image_side(), 1)?;
    assert!(gpu.image(texel, device.max_image_side() + 1, 1).is_err());
    Ok(())
}
