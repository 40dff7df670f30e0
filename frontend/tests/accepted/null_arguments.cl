// version: 200
// A null constant suits a pointer into any address space, and still chooses one overload.
kernel void k(global float *out, local float *copy, int n) {
    wait_group_events(0, NULL);
    wait_group_events(0, 0);
    if (n) *out = fract(*out, NULL) + frexp(*out, 0);
    event_t copied = async_work_group_copy(copy, out, 1, 0);
    copied = async_work_group_copy(copy, out, 1, n ? copied : 0); // (only Tuff)
    copied = async_work_group_copy(copy, out, 1, NULL); // (only Tuff)
    wait_group_events(1, &copied);
}
