// Eight rounds of a short loop run after one test, and the old loop does the rest.
// given: nvidia_tuning
// after: 9 load.constant
// after: 2 branch
kernel void k(global int *out, global const int *in, int n, int step) {
    int sum = 0;
    for (int i = get_global_id(0); i < n; i += step)
        sum += in[i];
    *out = sum;
}
