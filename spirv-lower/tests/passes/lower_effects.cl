// An argument that nothing writes is constant.
// after: 1 load.constant
// after: 1 load.global
// after: 0 .coherent
// spirv: 1 NonWritable
kernel void k(global int *out, global int *in) { *out += *in; }
