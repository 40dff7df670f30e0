// Once the loops are unrolled, the array is in registers.
// spirv: 0 OpLoopMerge
// spirv: 0 OpTypeArray
kernel void k(global float *p) {
    float own[8];
    for (int i = 0; i < 8; i++) own[i] = p[i];
    for (int i = 0; i < 8; i++) p[i] = own[7 - i];
}
