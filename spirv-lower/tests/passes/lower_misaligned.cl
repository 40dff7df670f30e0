// A pointer that a loop advances is known to be aligned. One at a byte offset is tested.
// given: cpu
// before: 2 store.local.4
// after: 2 store.local.4
// after: 1 store.local.1
kernel void k(local int *near, int n) {
    for (local int *p = near; p != near + n; p++) *p = 0;
    *(local int *)((local char *)near + n) = 1;
}
