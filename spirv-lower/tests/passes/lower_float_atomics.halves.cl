// An atomic on a half works on the word around it.
// after: 0 atomic.fadd
// after: 1 atomic.compare_exchange
kernel void k(global atomic_half *p) {
    atomic_fetch_add(p + get_global_id(0), 1.0h);
}
