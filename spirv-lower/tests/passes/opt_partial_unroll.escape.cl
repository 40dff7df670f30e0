// The counter is tested for four rounds at once, and the other half of the condition in each.
// given: nvidia_tuning
// after: 5 flt
// after: 2 slt
kernel void k(global int *out, float x, int n) {
    int steps = 0;
    while (steps < n && x < 4) {
        x *= x;
        steps++;
    }
    *out = steps;
}
