//! `printf`. Each test prints in a process of its own, whose output it then reads.

use crate::process::{is_rerun, rerun};
use crate::raw::*;
use std::sync::Mutex;

/// The numbers that the test `name` prints as `<N>`, and its standard error.
fn numbers_printed_by(name: &str) -> (Vec<u32>, String) {
    let [out, err] = rerun(&["--exact", name], &[]);
    let numbers = out
        .split('<')
        .filter_map(|rest| rest.split_once('>')?.0.parse().ok());
    (numbers.collect(), err)
}

#[test]
fn many_launches_in_flight_print_in_order() {
    if !is_rerun() {
        let (numbers, err) = numbers_printed_by("printing::many_launches_in_flight_print_in_order");
        assert_eq!(numbers, (0..300).step_by(3).collect::<Vec<_>>());
        return assert_eq!(err, "");
    }
    let gpu = tuff();
    let text = r#"kernel void test(int n) { if (n % 3 == 0) printf("<%d>", n); }"#;
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    for number in 0..300 {
        gpu.launch(&kernel, &[&number], &[1], &[]).unwrap();
    }
}

#[test]
fn lost_output_is_reported_and_the_next_launch_has_all_its_room() {
    if !is_rerun() {
        let (numbers, err) = numbers_printed_by(
            "printing::lost_output_is_reported_and_the_next_launch_has_all_its_room",
        );
        let count = |wanted| numbers.iter().filter(|&&number| number == wanted).count();
        assert!((150_000..1 << 18).contains(&count(1)));
        assert_eq!(count(2), 150_000);
        return assert_eq!(
            err,
            "tuff: kernel test: printf output is lost: the launch has filled its buffer\n"
        );
    }
    let gpu = tuff();
    let kernel = gpu
        .program(r#"kernel void test(int n) { printf("<%d>", n); }"#, "")
        .kernel("test")
        .unwrap();
    gpu.launch(&kernel, &[&1i32], &[1 << 18], &[]).unwrap();
    gpu.finish().unwrap();
    gpu.launch(&kernel, &[&2i32], &[150_000], &[]).unwrap();
}

#[test]
fn a_context_s_callback_takes_the_text_before_the_launch_ends() {
    if !is_rerun() {
        let (numbers, err) = numbers_printed_by(
            "printing::a_context_s_callback_takes_the_text_before_the_launch_ends",
        );
        return assert_eq!((numbers, err), (vec![7], String::new()));
    }
    struct Seen {
        text: Vec<u8>,
        queue: cl_command_queue,
    }
    extern "C" fn print(text: *const u8, length: usize, complete: usize, seen: &Mutex<Seen>) {
        let text = mapped(text.cast_mut().cast(), length + 1);
        assert!(complete != 0 && text[length] == 0);
        let mut seen = seen.lock().unwrap();
        seen.text.extend(&text[..length]);
        // This takes the context's lock.
        enqueue!(clEnqueueMarkerWithWaitList(seen.queue));
    }
    let gpu = tuff();
    let device = gpu.device().raw();
    let seen = Mutex::new(Seen {
        text: Vec::new(),
        queue: null_mut(),
    });
    let create = |callback: isize| {
        let properties = [
            CL_PRINTF_CALLBACK_ARM as isize,
            callback,
            CL_PRINTF_BUFFERSIZE_ARM as isize,
            256,
            0,
        ];
        let user_data = (&raw const seen).cast_mut().cast();
        try_make!(clCreateContext(
            properties.as_ptr(),
            1,
            &device,
            None,
            user_data
        ))
    };
    assert_eq!(create(0), Err(CL_INVALID_PROPERTY));
    let context = create(print as *const () as isize).unwrap();
    let queue = make!(clCreateCommandQueueWithProperties(context, device, null()));
    seen.lock().unwrap().queue = queue;

    let text = cr#"kernel void test(int n) { printf("<%d>", n); }"#;
    let program = make!(clCreateProgramWithSource(
        context,
        1,
        &text.as_ptr(),
        null()
    ));
    call!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
    let kernel = make!(clCreateKernel(program, c"test".as_ptr()));
    for number in 0..3i32 {
        call!(clSetKernelArg(kernel, 0, 4, source(&[number])));
        enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), &1, null()));
    }
    call!(clFinish(queue));
    assert_eq!(seen.lock().unwrap().text, b"<0><1><2>");
    // Other contexts keep standard output.
    gpu.run(text.to_str().unwrap(), "", &[&7i32], &[1], &[]);
    call!(clReleaseKernel(kernel));
    call!(clReleaseProgram(program));
    call!(clReleaseCommandQueue(queue));
    call!(clReleaseContext(context));
}
