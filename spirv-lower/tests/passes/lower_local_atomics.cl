// given: buffer_atomics64
// after: 0 atomic.add.local
// after: 1 atomic.add.global
// after: 1 atomic.exchange.local
// after: 1 barrier
kernel void k(global long *far, local long *near) { atom_add(far, atom_add(near, 1)); }
