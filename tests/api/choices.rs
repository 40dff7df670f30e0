//! Kernels that choose an image or a sampler as they run. OpenCL C cannot say so, but clang makes it of an `if`.

use crate::raw::*;
use std::process::Command;

const SOURCE: &str = "
    kernel void test(global float *out, image2d_t dark, image2d_t light, sampler_t nearest, sampler_t linear) {
        int i = get_global_id(0);
        float2 at = (float2)(0.625f, 0.5f);
        if (i == 0) out[i] = read_imagef(dark, nearest, at).x;
        else if (i == 1) out[i] = read_imagef(light, nearest, at).x;
        else if (i == 2) out[i] = read_imagef(dark, linear, at).x;
        else out[i] = read_imagef(light, linear, at).x;
    }";

fn optimised_spirv() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), SOURCE).unwrap();
    for step in [
        "clang-15 -c -emit-llvm --target=spir64 -O2 k.cl",
        "llvm-spirv-15 k.bc",
    ] {
        let mut words = step.split(' ');
        let mut command = Command::new(words.next().unwrap());
        assert!(
            command
                .args(words)
                .current_dir(&folder)
                .status()
                .expect(step)
                .success()
        );
    }
    std::fs::read(folder.path().join("k.spv")).unwrap()
}

#[test]
fn each_work_item_reads_its_own_image_with_its_own_sampler() {
    let gpu = tuff();
    let program = gpu.build_il(&optimised_spirv(), "").unwrap();
    let kernel = program.kernel("test").unwrap();
    let out = gpu.buffer(&[0f32; 4]).unwrap();
    let dark = gpu.image([2, 1], &[[0; 4], [40; 4]]).unwrap();
    let light = gpu.image([2, 1], &[[120; 4], [200; 4]]).unwrap();
    kernel.set_args(&[&out, &dark, &light]).unwrap();
    let samplers = [CL_FILTER_NEAREST, CL_FILTER_LINEAR].map(|filter| {
        make!(clCreateSampler(
            gpu.raw(),
            CL_TRUE,
            CL_ADDRESS_CLAMP_TO_EDGE,
            filter
        ))
    });
    set_mem(&kernel, 3, samplers[0]);
    set_mem(&kernel, 4, samplers[1]);
    gpu.enqueue(&kernel, &[4], &[]).unwrap();
    let seen = gpu
        .read(&out)
        .unwrap()
        .into_iter()
        .map(|x| (x * 255.0).round());
    assert_eq!(seen.collect::<Vec<_>>(), [40.0, 200.0, 30.0, 180.0]);
    for sampler in samplers {
        call!(clReleaseSampler(sampler));
    }
}
