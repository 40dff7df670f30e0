//! The declarations that all of these kernels share.

use crate::generators::types::{Kind, Type};

/// The bytes that a generated pointer may reach, and their alignment.
pub const REGION: usize = 32;

/// Whether a region can be read as an array of `ty`. The padding of three lanes is undefined.
pub fn tiles_region(ty: Type) -> bool {
    ty.lanes != 3 && ty.bytes * ty.lanes <= REGION
}

/// The scalar members of `record`, with `#` for an index below 3.
pub const MEMBERS: &[&str] = &[
    "a",
    "b",
    "c.y",
    "d[#]",
    "tight.a",
    "tight.b",
    "tight.c",
    "both.whole",
    "both.halves[#]",
    "both.bytes.z",
];

/// PoCL 3.1 overflows its stack on a kernel whose own control flow is irreducible. With `REDUCIBLE`,
/// functions are kept apart from the kernel, and one that has barriers, and so cannot be, jumps by way
/// of a `switch`.
pub fn prelude() -> String {
    let mut text = String::from(
        "typedef struct {
    char a; uint b; short2 c; ushort d[3];
    struct __attribute__((packed)) { uchar a; int b; long c; } tight;
    union { ulong whole; short halves[4]; uchar4 bytes; } both;
} record;
#define MIX(hash, value) hash = (hash ^ (ulong)(value)) * 0x100000001B3ul + (hash >> 29)
#ifdef REDUCIBLE
#define APART __attribute__((noinline))
#define DISPATCH(phase, cases) volatile int phase##_to = 0; phase: switch (phase##_to) { cases }
#define JUMP(label, phase, number) phase##_to = number; goto phase
#else
#define APART
#define DISPATCH(phase, cases)
#define JUMP(label, phase, number) goto label
#endif
",
    );
    for kind in [Kind::Signed, Kind::Unsigned] {
        for bytes in [1, 2, 4, 8] {
            for lanes in [1, 2, 4, 8, 16] {
                let ty = Type { kind, bytes, lanes };
                text += &format!("typedef {ty} __attribute__((may_alias)) any_{ty};\n");
            }
        }
    }
    text
}
