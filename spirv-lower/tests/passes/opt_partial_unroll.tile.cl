// A loop over local memory with a constant bound is left to the driver.
// given: nvidia_tuning
// after: 1 load.local
kernel void k(global int *out, local int *tile) {
    int sum = 0;
    for (int i = 0; i < 4096; i++)
        sum = sum * 3 + tile[i];
    *out = sum;
}
