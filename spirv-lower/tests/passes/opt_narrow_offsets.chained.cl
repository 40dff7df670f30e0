// Each access of a buffer is a chain, but not the one through a pointer from memory, whose offset has no bound.
// given: costly_addresses chained_offsets
// spirv: 2 OpPtrAccessChain
kernel void k(global uchar *out, global ulong *addresses, int before, uint far) {
    out[get_global_id(0)] = ((global uchar *)addresses[before])[far];
}
