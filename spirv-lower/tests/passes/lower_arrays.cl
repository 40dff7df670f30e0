// The index is the programmer's, and no address is left.
// before: 2 .private
// after: 0 .private
// after: 0 .local
// spirv: 0 OpShiftRight
kernel void k(global int *out, int i, int j) {
    int own[64];
    local int shared[64];
    own[i] = 1;
    shared[i] = 2;
    *out = own[j] + shared[j + 1];
}
