// Only the pointer that may be in either buffer is tested.
// given: android-baseline
// after: 0 .global
// after: 0 load.constant
// after: 3 load.array
// spirv: 0 PhysicalStorageBuffer
kernel void k(global int *out, global int *a, global int *b, int i) { *out = out[i] + (i ? a : b)[1]; }
