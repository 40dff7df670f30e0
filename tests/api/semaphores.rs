//! Semaphores.

use crate::raw::*;

fn signal(
    gpu: &Gpu,
    queue: cl_command_queue,
    semaphore: *mut c_void,
    after: &[cl_event],
) -> cl_event {
    extended_after!(
        gpu,
        *after,
        clEnqueueSignalSemaphoresKHR(queue, 1, &raw const semaphore, 0)
    )
}

fn wait(
    gpu: &Gpu,
    queue: cl_command_queue,
    semaphore: *mut c_void,
    after: &[cl_event],
) -> cl_event {
    extended_after!(
        gpu,
        *after,
        clEnqueueWaitSemaphoresKHR(queue, 1, &raw const semaphore, 0)
    )
}

fn release(events: &[cl_event]) {
    events
        .iter()
        .for_each(|&event| call!(clReleaseEvent(event)));
}

#[test]
fn waits_take_signals_in_the_order_of_their_enqueueing() {
    let gpu = tuff();
    let queue = new_queue(&gpu, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let semaphore = semaphore(&gpu, &[]);
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let first = wait(&gpu, queue, semaphore, &[gate]);
    let events = [
        signal(&gpu, queue, semaphore, &[]),
        signal(&gpu, queue, semaphore, &[first]),
        wait(&gpu, queue, semaphore, &[]),
    ];
    release_semaphore(&gpu, semaphore);
    call!(clWaitForEvents(1, &events[0]));
    assert!(status(events[2]) > 0);
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    call!(clWaitForEvents(3, events.as_ptr()));
    release(&[&events[..], &[first, gate]].concat());
    call!(clReleaseCommandQueue(queue));
}

#[test]
fn a_failed_signal_fails_its_wait_and_no_later_one() {
    let gpu = tuff();
    let other = new_queue(&gpu, 0);
    let semaphore = semaphore(&gpu, &[]);
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let doomed = [
        signal(&gpu, other, semaphore, &[gate]),
        wait(&gpu, gpu.queue(), semaphore, &[]),
    ];
    call!(clSetUserEventStatus(gate, -1));
    assert_eq!(
        code!(clWaitForEvents(1, &doomed[1])),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    );
    let sound = [
        wait(&gpu, gpu.queue(), semaphore, &[]),
        signal(&gpu, other, semaphore, &[]),
    ];
    call!(clWaitForEvents(2, sound.as_ptr()));
    release(&[&doomed[..], &sound, &[gate]].concat());
    release_semaphore(&gpu, semaphore);
    call!(clReleaseCommandQueue(other));
}

#[test]
fn a_signal_reaches_another_context_through_a_file_descriptor() {
    let gpu = tuff();
    let other = tuff();
    let kinds = [
        (
            "cl_khr_external_semaphore_opaque_fd",
            CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
        ),
        (
            "cl_khr_external_semaphore_sync_fd",
            CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
        ),
    ];
    for (_, kind) in kinds
        .into_iter()
        .filter(|row| gpu.device().has_extension(row.0))
    {
        let exported = semaphore(
            &gpu,
            &[CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, kind.into(), 0],
        );
        let mut fd = -2;
        let signalled = signal(&gpu, gpu.queue(), exported, &[]);
        let code: i32 = extended!(
            gpu,
            clGetSemaphoreHandleForTypeKHR(exported, gpu.device().raw(), kind, 4, &raw mut fd, 0)
        );
        assert!(code == 0 && fd >= -1);
        let imported = semaphore(&other, &[kind.into(), fd as u64]);
        let waited = wait(&other, other.queue(), imported, &[]);
        call!(clWaitForEvents(1, &waited));
        release(&[signalled, waited]);
        [exported, imported]
            .into_iter()
            .for_each(|semaphore| release_semaphore(&gpu, semaphore));
    }
}

#[test]
fn a_shared_semaphore_can_be_signalled_behind_a_user_event() {
    let gpu = tuff();
    let kinds = [
        (
            "cl_khr_external_semaphore_opaque_fd",
            CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
        ),
        (
            "cl_khr_external_semaphore_sync_fd",
            CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
        ),
    ];
    for (extension, kind) in kinds {
        if !gpu.device().has_extension(extension) {
            continue;
        }
        let shared = semaphore(
            &gpu,
            &[CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, kind.into(), 0],
        );
        let other = new_queue(&gpu, 0);
        let gate = make!(clCreateUserEvent(gpu.raw()));
        let signalled = signal(&gpu, gpu.queue(), shared, &[gate]);
        let waited = wait(&gpu, other, shared, &[]);
        assert_eq!([status(signalled), status(waited)], [CL_QUEUED; 2]);
        call!(clSetUserEventStatus(gate, CL_COMPLETE));
        call!(clWaitForEvents(1, &waited));
        release(&[gate, signalled, waited]);
        release_semaphore(&gpu, shared);
        call!(clReleaseCommandQueue(other));
    }
}
