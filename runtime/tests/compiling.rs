//! Holds the driver's compiler still, and sees what goes on meanwhile.

use std::sync::Arc;
use tuff_core::{self as rt, Checks, Event, HostMemory, Order, cl, settings};
use tuff_vk_backend::faults::{self, Step};

const SOURCE: &str = "kernel void add(global int *x) { x[get_local_id(0)] += 1; }
kernel void parent(global int *x) {
#ifdef __opencl_c_device_enqueue
    if (*x) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ *x += 100; });
#endif
}";

/// A queue with a buffer of its own.
struct User {
    queue: Arc<rt::Queue>,
    program: Arc<rt::Program>,
    numbers: Arc<rt::Mem>,
}

impl User {
    fn new(context: &Arc<rt::Context>, program: &Arc<rt::Program>) -> Self {
        let flags = rt::MemFlags::new(cl::CL_MEM_COPY_HOST_PTR).unwrap();
        User {
            queue: rt::Queue::new(context, context.devices()[0], Default::default()).unwrap(),
            program: program.clone(),
            numbers: rt::Mem::buffer(context, flags, 8, Some(HostMemory::from_vec(vec![0; 8])))
                .unwrap(),
        }
    }

    /// Each number of `items` needs a pipeline of its own.
    fn launch(&self, name: &str, items: u64) -> Event {
        let kernel = rt::Kernel::new(&self.program, name).unwrap();
        kernel
            .set_arg(0, rt::ArgValue::Mem(Some(&self.numbers)))
            .unwrap();
        let size = [items, 1, 1];
        let range = rt::Range {
            global: size,
            local: Some(size),
            ..rt::Range::ONE_ITEM
        };
        // SAFETY: the kernels stay inside the buffer.
        let checks = unsafe { Checks::none() };
        let command = self.queue.launch(&kernel, range, checks).unwrap();
        self.queue
            .enqueue(
                command,
                Order {
                    event: true,
                    ..Order::default()
                },
            )
            .unwrap()
            .unwrap()
    }

    fn first_number(&self) -> i32 {
        let host = HostMemory::from_vec(vec![0; 4]);
        let read = self
            .queue
            .read_buffer(&self.numbers, 0, host.clone())
            .unwrap();
        self.queue
            .enqueue(
                read,
                Order {
                    blocking: true,
                    ..Order::default()
                },
            )
            .unwrap();
        i32::from_le_bytes(host.to_vec().try_into().unwrap())
    }

    /// Runs a kernel that has its pipeline already.
    fn check_runs(&self) {
        let before = self.first_number();
        self.launch("add", 1);
        assert_eq!(self.first_number(), before + 1);
        self.queue.finish().unwrap();
    }
}

/// One test, because a stall is the whole process's.
#[test]
fn a_queue_runs_while_another_s_kernel_is_built() {
    settings::CACHE_SIZE.set("0");
    let device = &rt::devices()[0];
    let context = rt::Context::new(&[device]).unwrap();
    let program = rt::Program::from_source(&context, SOURCE.into());
    program.build(&[], "-cl-std=CL3.0").unwrap();
    let building = User::new(&context, &program);
    let other = User::new(&context, &program);
    other.check_runs();

    // The call returns, and the launch holds a pipeline that is pending.
    let stall = faults::stall(Step::Pipeline);
    let pending = building.launch("add", 2);
    stall.wait_for_victim();
    other.check_runs();
    assert_eq!(pending.status(), cl::CL_QUEUED);
    drop(stall);
    assert_eq!(building.first_number(), 1);

    if !device.target().supports(tuff_abi::Extension::DeviceEnqueue) {
        return;
    }
    // The parent has its pipeline, and its child has none yet.
    let properties = rt::QueueProperties {
        out_of_order: true,
        on_device: true,
        ..Default::default()
    };
    let on_device = rt::Queue::new(&context, device, properties).unwrap();
    on_device
        .make_default(&context, device, Arc::<rt::Queue>::downgrade(&on_device))
        .unwrap();
    let childless = User::new(&context, &program);
    Event::wait_all(&[childless.launch("parent", 1)]).unwrap();
    let stall = faults::stall(Step::Pipeline);
    let parent = building.launch("parent", 1);
    stall.wait_for_victim();
    other.check_runs();
    assert_eq!(parent.status(), cl::CL_QUEUED);
    drop(stall);
    assert_eq!(building.first_number(), 101);
}
