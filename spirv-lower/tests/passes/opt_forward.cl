// before: 3 load.global
// before: 3 store.global
// after: 1 load.global
// after: 2 store.global
kernel void k(global int *p, global int *q, int i) {
    p[i] += 1;
    q[0] = p[i];
    p[i] *= 3;
}
