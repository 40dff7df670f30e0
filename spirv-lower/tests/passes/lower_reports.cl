// However many accesses can be reported, the report is made in one place.
// given: reported
// after: 1 call.
// after: 0 guard.question
kernel void k(global int *p, int i) { p[i] = p[i + 1] + p[2 * i] + p[3 * i]; }
