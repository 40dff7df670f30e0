// Casts from generic pointers, for modules that call them by name.

global void *__generic_to_global(void *pointer) { return to_global(pointer); }
local void *__generic_to_local(void *pointer) { return to_local(pointer); }
private void *__generic_to_private(void *pointer) { return to_private(pointer); }

// For `mem_fence` and its weaker forms, where clang leaves them as calls.
void __mem_fence(uint flags) { mem_fence(flags); }

// clang leaves these atomic functions as calls too, under their mangled names.
#define ATOMS_IN(space, number, T, code)                                                             \
    T _Z8atom_incPU3AS##number##V##code(volatile space T *p) { return atom_inc(p); }                 \
    T _Z8atom_decPU3AS##number##V##code(volatile space T *p) { return atom_dec(p); }                 \
    T _Z8atom_minPU3AS##number##V##code##code(volatile space T *p, T x) { return atom_min(p, x); }   \
    T _Z8atom_maxPU3AS##number##V##code##code(volatile space T *p, T x) { return atom_max(p, x); }   \
    T _Z9atom_xchgPU3AS##number##V##code##code(volatile space T *p, T x) { return atom_xchg(p, x); }
#define ATOMS(T, code) ATOMS_IN(global, 1, T, code) ATOMS_IN(local, 3, T, code)
ATOMS(int, i) ATOMS(uint, j) ATOMS(long, l) ATOMS(ulong, m)
#undef ATOMS
#undef ATOMS_IN
