// A generic pointer that can only be local.
// before: 1 store.generic
// after: 1 store.local
kernel void k(int i) {
    local int near[8];
    int *p = near;
    p[i] = 1;
}
