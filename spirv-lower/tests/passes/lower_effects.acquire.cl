// After an acquire, only a restricted argument is.
// after: 1 load.constant
// after: 1 .coherent
kernel void k(global atomic_int *flag, global int *in, global int *restrict fixed) {
    int seen = atomic_load(flag);
    atomic_store(flag, seen + *in + *fixed);
}
