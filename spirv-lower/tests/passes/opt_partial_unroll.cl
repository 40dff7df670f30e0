// Sixteen rounds of a short loop run after one test, then four, and the old loop does the rest.
// given: nvidia_tuning
// after: 21 load.constant
// after: 3 branch
kernel void k(global int *out, global const int *in, int n, int step) {
    int sum = 0;
    for (int i = get_global_id(0); i < n / step; i += step)
        sum += in[i];
    *out = sum;
}
