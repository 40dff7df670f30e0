//! One memory under several names: a buffer and its images, and host memory that is also a buffer.

use crate::raw::*;

const WIDTH: usize = 64;

/// An image of words over all of `buffer`.
fn view(gpu: &Gpu, buffer: cl_mem, kind: cl_mem_object_type, height: usize) -> cl_mem {
    let format = tuff_tests::cl_sys::cl_image_format {
        image_channel_order: CL_R,
        image_channel_data_type: CL_UNSIGNED_INT32,
    };
    let desc = tuff_tests::cl_sys::cl_image_desc {
        image_type: kind,
        image_width: WIDTH,
        image_height: height,
        image_depth: 0,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer,
    };
    make!(clCreateImage(gpu.raw(), 0, &format, &desc, null_mut()))
}

fn run(gpu: &Gpu, text: &str, objects: &[cl_mem]) {
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    for (index, &object) in (0..).zip(objects) {
        set_mem(&kernel, index, object);
    }
    gpu.enqueue(&kernel, &[1], &[]).unwrap();
}

#[test]
fn an_image_sees_what_a_kernel_that_took_both_wrote_to_its_buffer() {
    let gpu = tuff();
    let words = gpu.buffer(&[0u32; WIDTH * 2]).unwrap();
    let seen = gpu.buffer(&[0u32]).unwrap();
    let image = view(&gpu, words.raw(), CL_MEM_OBJECT_IMAGE2D, 2);
    let body = "{ if (p[9]) p[8] = read_imageui(image, (int2)(0)).x; p[3]++; }";
    let cases = [
        (
            "global uint *p, read_only image2d_t image",
            [words.raw(), image],
        ),
        (
            "read_only image2d_t image, global uint *p",
            [image, words.raw()],
        ),
    ];
    for (count, (parameters, objects)) in (1..).zip(cases) {
        run(
            &gpu,
            &format!("kernel void test({parameters}) {body}"),
            &objects,
        );
        let look = "kernel void test(read_only image2d_t image, global uint *p) { *p = read_imageui(image, (int2)(3, 0)).x; }";
        run(&gpu, look, &[image, seen.raw()]);
        assert_eq!(gpu.read(&seen).unwrap(), [count]);
    }
    call!(clReleaseMemObject(image));
}

#[test]
fn writes_through_a_buffer_and_two_of_its_images_all_arrive() {
    let gpu = tuff();
    let mut expected = [7u32; WIDTH * 2];
    let words = gpu.buffer(&expected).unwrap();
    let images = [(); 2].map(|()| view(&gpu, words.raw(), CL_MEM_OBJECT_IMAGE2D, 2));
    let text = "kernel void test(write_only image2d_t a, global uint *p, write_only image2d_t b) {
        write_imageui(a, (int2)(0, 0), (uint4)(0x80000007));
        p[1] = 20;
        write_imageui(b, (int2)(63, 1), (uint4)(0x100));
    }";
    run(&gpu, text, &[images[0], words.raw(), images[1]]);
    expected[0] = 0x8000_0007;
    expected[1] = 20;
    expected[2 * WIDTH - 1] = 0x100;
    assert_eq!(gpu.read(&words).unwrap(), expected);

    let seen = gpu.buffer(&[0u32]).unwrap();
    let look = "kernel void test(read_only image2d_t image, global uint *p) { *p = read_imageui(image, (int2)(1, 0)).x; }";
    run(&gpu, look, &[images[1], seen.raw()]);
    assert_eq!(gpu.read(&seen).unwrap(), [20]);
    release!(clReleaseMemObject, images);
}

/// With this many buffers, a small device works on copies of them.
#[test]
fn writes_through_a_gathered_buffer_and_its_row_of_texels_both_arrive() {
    let gpu = tuff();
    let buffers = [(); 6].map(|()| gpu.buffer(&[0u32; WIDTH]).unwrap());
    let row = view(&gpu, buffers[0].raw(), CL_MEM_OBJECT_IMAGE1D_BUFFER, 0);
    let text = "kernel void test(global uint *a, global uint *b, global uint *c, global uint *d, global uint *e,
                                 global uint *f, write_only image1d_buffer_t row) {
        *a = *b = *c = *d = *e = *f = 1;
        write_imageui(row, 1, (uint4)(2));
    }";
    let objects: Vec<_> = buffers
        .iter()
        .map(|buffer| buffer.raw())
        .chain([row])
        .collect();
    run(&gpu, text, &objects);
    assert_eq!(gpu.read(&buffers[0]).unwrap()[..3], [1, 2, 0]);
    call!(clReleaseMemObject(row));
}

#[repr(align(4096))]
struct Pages([u32; 3 * 1024]);

/// Takes long enough for the host to run ahead.
const SLOW_INCREMENT: &str = "kernel void test(global uint *p) {
    uint x = p[1];
    for (uint i = 0; i < 50000; i++) x = x * x + i;
    p[2] = x;
    p[0]++;
}";

#[test]
fn a_transfer_that_spans_a_mapped_buffer_keeps_its_place_in_the_queue() {
    let gpu = tuff();
    for page in 0..3 {
        let mut pages = Box::new(Pages([0; 3 * 1024]));
        let first = page * 1024;
        let whole = gpu.buffer(&[0u32; 3 * 1024]).unwrap();
        let part = make!(clCreateBuffer(
            gpu.raw(),
            CL_MEM_USE_HOST_PTR,
            4096,
            target(&mut pages.0[first..])
        ));
        let map = || {
            make!(clEnqueueMapBuffer(
                gpu.queue(),
                part,
                CL_FALSE,
                CL_MAP_READ | CL_MAP_WRITE,
                0,
                4096,
                0,
                null(),
                null_mut()
            ))
        };
        let unmap = |pointer| enqueue!(clEnqueueUnmapMemObject(gpu.queue(), part, pointer));

        run(&gpu, SLOW_INCREMENT, &[part]);
        let pointer = map();
        enqueue!(clEnqueueWriteBuffer(
            gpu.queue(),
            whole.raw(),
            CL_FALSE,
            0,
            3 * 4096,
            source(&pages.0)
        ));
        unmap(pointer);
        assert_eq!(gpu.read(&whole).unwrap()[first], 1);

        // The read lands after one kernel and before the next.
        gpu.write(&whole, &[50; 3 * 1024]).unwrap();
        run(&gpu, SLOW_INCREMENT, &[part]);
        let pointer = map();
        enqueue!(clEnqueueReadBuffer(
            gpu.queue(),
            whole.raw(),
            CL_FALSE,
            0,
            3 * 4096,
            target(&mut pages.0)
        ));
        unmap(pointer);
        run(&gpu, SLOW_INCREMENT, &[part]);
        assert_eq!(read(gpu.queue(), part, 4), 51u32.to_ne_bytes());
        call!(clReleaseMemObject(part));
    }
}

#[test]
fn host_memory_stays_in_order_after_another_buffer_over_it_is_gone() {
    let gpu = tuff();
    let mut pages = Box::new(Pages([0; 3 * 1024]));
    let [kept, gone] = [(); 2].map(|()| {
        make!(clCreateBuffer(
            gpu.raw(),
            CL_MEM_USE_HOST_PTR,
            4096,
            target(&mut pages.0)
        ))
    });
    call!(clReleaseMemObject(gone));
    let copy = gpu.buffer(&[0u32]).unwrap();
    run(&gpu, SLOW_INCREMENT, &[kept]);
    let pointer = make!(clEnqueueMapBuffer(
        gpu.queue(),
        kept,
        CL_FALSE,
        CL_MAP_READ,
        0,
        4,
        0,
        null(),
        null_mut()
    ));
    enqueue!(clEnqueueWriteBuffer(
        gpu.queue(),
        copy.raw(),
        CL_FALSE,
        0,
        4,
        pointer
    ));
    enqueue!(clEnqueueUnmapMemObject(gpu.queue(), kept, pointer));
    assert_eq!(gpu.read(&copy).unwrap(), [1]);
    call!(clReleaseMemObject(kept));
}
