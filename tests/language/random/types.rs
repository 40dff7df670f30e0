//! The integer types of generated kernels, and the declarations that all of them share.

use std::fmt;
use tuff_tests::Random;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub bytes: usize,
    pub signed: bool,
    pub lanes: usize,
}

pub const UINT: Type = Type {
    bytes: 4,
    signed: false,
    lanes: 1,
};
pub const ULONG: Type = Type {
    bytes: 8,
    signed: false,
    lanes: 1,
};

/// The bytes that a generated pointer may reach, and their alignment.
pub const REGION: usize = 32;

impl Type {
    pub fn any_scalar(random: &mut Random) -> Type {
        Type {
            bytes: 1 << random.below(4),
            signed: random.below(2) == 0,
            lanes: 1,
        }
    }

    pub fn any(random: &mut Random) -> Type {
        Type {
            lanes: *random.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16]),
            ..Self::any_scalar(random)
        }
    }

    pub fn scalar(self) -> Type {
        Type { lanes: 1, ..self }
    }

    pub fn unsigned(self) -> Type {
        Type {
            signed: false,
            ..self
        }
    }

    /// Whether a region can be read as an array of these. The padding of three lanes is undefined.
    pub fn tiles_region(self) -> bool {
        self.lanes != 3 && self.bytes * self.lanes <= REGION
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bytes.ilog2() as usize];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })?;
        if self.lanes > 1 {
            write!(f, "{}", self.lanes)
        } else {
            Ok(())
        }
    }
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
    for (bytes, signed, lanes) in (0..40).map(|n| (1 << (n % 4), n / 4 % 2 == 0, 1 << (n / 8))) {
        let ty = Type {
            bytes,
            signed,
            lanes,
        };
        text += &format!("typedef {ty} __attribute__((may_alias)) any_{ty};\n");
    }
    text
}

/// Often small, or at the edge of some type's range.
pub fn interesting(random: &mut Random) -> u64 {
    match random.below(4) {
        0 => random.below(9) as u64,
        1 => (1u64 << random.pick(&[0, 7, 8, 15, 16, 31, 32, 63]))
            .wrapping_sub(random.below(3) as u64),
        _ => random.bits(),
    }
}
