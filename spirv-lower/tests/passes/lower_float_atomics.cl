// The device adds in global memory, and has no minimum.
// after: 1 atomic.fadd
// after: 0 atomic.fmin
// after: 1 atomic.compare_exchange
kernel void k(global atomic_float *p) {
    atomic_fetch_add(p, 1.0f);
    atomic_fetch_min(p + 1, 2.0f);
}
