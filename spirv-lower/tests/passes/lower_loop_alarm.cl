// A second loop, after the kernel's own.
// given: loop_limit
// before: 1 store.global
// after: 2 store.global
// spirv: 2 OpLoopMerge
kernel void k(global int *out, int n) { for (int i = 0; i < n; i++) out[i] = i; }
