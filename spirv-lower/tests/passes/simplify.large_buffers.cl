// An offset in a large buffer keeps its 64 bits.
// given: costly_addresses large_buffers
// spirv: 1 OpSConvert
kernel void k(global float *out, int i) { out[i] = 0; }
