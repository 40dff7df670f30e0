// A loop that cannot run twice is left as it is.
// given: nvidia_tuning
// after: 1 load.constant
kernel void k(global int *out, global const int *in) {
    int sum = 0;
    for (int i = get_local_id(0); i < 256; i += 256)
        sum += in[i];
    *out = sum;
}
