// A pointer that may be in two of the three spaces.
// before: 1 store.generic
// after: 1 store.local
// after: 1 store.global
// after: 0 store.private
kernel void k(global int *far, local int *near, int i) { *(i ? (int *)far : (int *)near) = 1; }
