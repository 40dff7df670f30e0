//! The built-ins of GCC and clang that are written in OpenCL C. The parser reads the body in place of
//! the call, and sees none of the program's names while it does.
//!
//! | Name in a body | Meaning |
//! |---|---|
//! | `a`, `b`, `c`, ... | the arguments, each evaluated once |
//! | `T` | the type that the name's suffix gives; else what the first [`Operand::Object`] points to; else the first argument's |
//! | `U` | the unsigned integer like `T`'s element |
//! | `W` | `uint`, or `ulong` if `T` or an argument is an integer of 64 bits |
//! | `N`, `LANES` | the number of bits in `T`'s element, and of its lanes |
//! | `UNTYPED`, `TEXT` | a pointer to `void` and to `char`, in the address space that `a` points into |
//!
//! A body without statements gives a constant for constant arguments.

use crate::types::Scalar::{self, *};
use Operand::*;

/// What an argument must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    /// Converted to `T`.
    T,
    /// Converted to this type.
    Fixed(Scalar),
    Integer,
    /// A scalar or vector.
    Number,
    /// A pointer to a scalar or vector.
    Object,
    /// Any pointer, as a pointer to `uchar`.
    Bytes,
    IntegerOrPointer,
}

const INT: Operand = Fixed(Int);
const SIZE: Operand = Fixed(ULong);

pub struct Formula {
    /// `T`, where the name decides it.
    pub ty: Option<Scalar>,
    pub operands: &'static [Operand],
    /// Further arguments are hints, and are not evaluated.
    pub takes_hints: bool,
    pub body: String,
}

fn formula(operands: &'static [Operand], body: impl Into<String>) -> Formula {
    Formula {
        ty: None,
        operands,
        takes_hints: false,
        body: body.into(),
    }
}

fn hinted(operands: &'static [Operand], body: &str) -> Formula {
    Formula {
        takes_hints: true,
        ..formula(operands, body)
    }
}

/// The endings of a family's names, and the `T` of each.
type Suffixes = [(&'static str, Scalar)];

pub const FLOAT_SUFFIXES: &Suffixes = &[("", Double), ("f", Float), ("l", Double), ("f16", Half)];
const UNSIGNED_SUFFIXES: &Suffixes = &[
    ("", UInt),
    ("l", ULong),
    ("ll", ULong),
    ("s", UShort),
    ("b", UChar),
];
const SIGNED_SUFFIXES: &Suffixes = &[("", Int), ("l", Long), ("ll", Long)];
const BIT_SUFFIXES: &Suffixes = &[("8", UChar), ("16", UShort), ("32", UInt), ("64", ULong)];

/// Tries `family` on `name` without each suffix.
fn with_suffix(
    name: &str,
    suffixes: &Suffixes,
    family: fn(&str) -> Option<Formula>,
) -> Option<Formula> {
    suffixes.iter().find_map(|&(suffix, scalar)| {
        let found = family(name.strip_suffix(suffix)?)?;
        Some(Formula {
            ty: Some(scalar),
            ..found
        })
    })
}

impl Formula {
    pub fn named(name: &str) -> Option<Self> {
        if let Some(name) = name.strip_prefix("__sync_") {
            // The forms that end in a size in bytes are the same.
            return sync(name.trim_end_matches("_4").trim_end_matches("_8"));
        }
        if let Some(name) = name.strip_prefix("__atomic_") {
            return atomic(name);
        }
        let name = name.strip_prefix("__builtin_")?;
        with_suffix(name, UNSIGNED_SUFFIXES, unsigned_integer)
            .or_else(|| with_suffix(name, SIGNED_SUFFIXES, signed_integer))
            .or_else(|| with_suffix(name, BIT_SUFFIXES, bit_order))
            .or_else(|| with_suffix(name, FLOAT_SUFFIXES, floating))
            .or_else(|| overflow(name.strip_suffix("_overflow")?))
            .or_else(|| elementwise(name.strip_prefix("elementwise_")?))
            .or_else(|| reduction(name.strip_prefix("reduce_")?))
            .or_else(|| classification(name))
            .or_else(|| memory(name))
            .or_else(|| other(name))
    }
}

#[rustfmt::skip]
fn unsigned_integer(name: &str) -> Option<Formula> {
    Some(match name {
        "clz" | "ctz" | "popcount" => formula(&[T], format!("(int){name}(a)")),
        "parity" => formula(&[T], "(int)popcount(a) & 1"),
        "ffs" => formula(&[T], "a ? (int)ctz(a) + 1 : 0"),
        "addc" => formula(&[T, T, T, Object],
            "({ T part = a + b, sum = part + c; *d = (part < a) | (sum < part); sum; })"),
        "subc" => formula(&[T, T, T, Object],
            "({ T part = a - b, rest = part - c; *d = (a < b) | (part < c); rest; })"),
        _ => return None,
    })
}

fn signed_integer(name: &str) -> Option<Formula> {
    (name == "clrsb").then(|| formula(&[T], "(int)clz(a ^ a >> (N - 1)) - 1"))
}

fn bit_order(name: &str) -> Option<Formula> {
    Some(match name {
        "bitreverse" => formula(&[T], "bit_reverse(a)"),
        "rotateleft" => formula(&[T, T], "rotate(a, b)"),
        "rotateright" => formula(&[T, T], "rotate(a, (T)-b)"),
        "bswap" => {
            let byte = |at| format!("({at} < N ? (a >> {at} & 255) << (N - 8 - {at}) : 0)");
            let bytes: Vec<String> = (0..64).step_by(8).map(byte).collect();
            formula(&[T], format!("(T)({})", bytes.join(" | ")))
        }
        _ => return None,
    })
}

/// Those that OpenCL C lacks, has with other operands, or does not take in constant expressions.
#[rustfmt::skip]
fn floating(name: &str) -> Option<Formula> {
    Some(match name {
        "nearbyint" | "roundeven" => formula(&[T], "rint(a)"),
        "lrint" | "llrint" => formula(&[T], "(long)rint(a)"),
        "lround" | "llround" => formula(&[T], "(long)round(a)"),
        "fabs" => formula(&[T], "fabs(a)"),
        "copysign" => formula(&[T, T], "copysign(a, b)"),
        "ilogb" => formula(&[T], "ilogb(a)"),
        "canonicalize" => formula(&[T], "a"),
        "ldexp" | "scalbn" => formula(&[T, INT], "ldexp(a, b)"),
        "scalbln" => formula(&[T, Fixed(Long)], "ldexp(a, convert_int_sat(b))"),
        "powi" => formula(&[T, INT], "pown(a, b)"),
        "frexp" | "modf" => formula(&[T, Object], format!("{name}(a, b)")),
        "remquo" => formula(&[T, T, Object], "remquo(a, b, c)"),
        _ => return None,
    })
}

/// Whether the exact result differs from what `*c` keeps of it. A sum or difference is exact in two words, of
/// which the upper one is -1, 0 or 1. A product is compared by its sign and magnitude.
fn overflow(name: &str) -> Option<Formula> {
    fn operation(name: &str, operands: &'static [Operand]) -> Option<Formula> {
        let statements = match name {
            "add" => {
                "W low = (W)a + (W)b; T kept = low;
                bool differs = (W)kept != low || (low < (W)a) - (a < 0) - (b < 0) != -(kept < 0);"
            }
            "sub" => {
                "W low = (W)a - (W)b; T kept = low;
                bool differs = (W)kept != low || (b < 0) - (a < 0) - ((W)a < (W)b) != -(kept < 0);"
            }
            "mul" => {
                "W x = a < 0 ? -(W)a : (W)a, y = b < 0 ? -(W)b : (W)b; T kept = (W)a * (W)b;
                bool differs = mul_hi(x, y) != 0 || x * y != (kept < 0 ? -(W)kept : (W)kept)
                    || (kept != 0 && (kept < 0) != ((a < 0) != (b < 0)));"
            }
            _ => return None,
        };
        Some(formula(
            operands,
            format!("({{ {statements} *c = kept; differs; }})"),
        ))
    }
    let typed = |name: &str| operation(name, &[T, T, Object]);
    operation(name, &[Integer, Integer, Object])
        .or_else(|| with_suffix(name.strip_prefix('s')?, SIGNED_SUFFIXES, typed))
        .or_else(|| with_suffix(name.strip_prefix('u')?, UNSIGNED_SUFFIXES, typed))
}

#[rustfmt::skip]
fn elementwise(name: &str) -> Option<Formula> {
    Some(match name {
        "abs" => formula(&[Number], "__builtin_astype(__tuff_abs(a), T)"),
        "roundeven" | "nearbyint" => formula(&[Number], "rint(a)"),
        "bitreverse" => formula(&[Number], "bit_reverse(a)"),
        "acos" | "asin" | "atan" | "ceil" | "cos" | "cosh" | "exp" | "exp2" | "exp10" | "floor" | "log" | "log2"
        | "log10" | "popcount" | "rint" | "round" | "sin" | "sinh" | "sqrt" | "tan" | "tanh" | "trunc" => {
            formula(&[Number], format!("{name}(a)"))
        }
        "max" | "min" => formula(&[Number, Number], format!("__tuff_{name}((__typeof__(a + b))a, (__typeof__(a + b))b)")),
        "add_sat" | "sub_sat" | "atan2" | "copysign" | "fmod" | "pow" => {
            formula(&[Number, T], format!("{name}(a, b)"))
        }
        "fma" => formula(&[Number, T, T], "fma(a, b, c)"),
        _ => return None,
    })
}

fn reduction(name: &str) -> Option<Formula> {
    let step = match name {
        "add" => "(U)total + (U)a[i]",
        "mul" => "(W)total * (W)a[i]",
        "and" => "total & a[i]",
        "or" => "total | a[i]",
        "xor" => "total ^ a[i]",
        "max" => "__tuff_max(total, a[i])",
        "min" => "__tuff_min(total, a[i])",
        _ => return None,
    };
    let body = format!(
        "({{ __auto_type total = a.s0; for (int i = 1; i < LANES; i++) total = {step}; total; }})"
    );
    Some(formula(&[Number], body))
}

#[rustfmt::skip]
fn classification(name: &str) -> Option<Formula> {
    Some(match name {
        "isnan" | "isinf" | "isfinite" | "isnormal" | "signbit" => formula(&[Number], format!("{name}(a)")),
        "signbitf" | "signbitl" => formula(&[Number], "signbit(a)"),
        "isinf_sign" => formula(&[Number], "isinf(a) ? (signbit(a) ? -1 : 1) : 0"),
        "isgreater" => formula(&[Number, Number], "a > b"),
        "isgreaterequal" => formula(&[Number, Number], "a >= b"),
        "isless" => formula(&[Number, Number], "a < b"),
        "islessequal" => formula(&[Number, Number], "a <= b"),
        "islessgreater" => formula(&[Number, Number], "a < b || a > b"),
        "isunordered" => formula(&[Number, Number], "a != a || b != b"),
        "fpclassify" => formula(&[INT, INT, INT, INT, INT, Number],
            "isnan(f) ? a : isinf(f) ? b : isnormal(f) ? c : fabs(f) != 0 ? d : e"),
        _ => return None,
    })
}

#[rustfmt::skip]
fn memory(name: &str) -> Option<Formula> {
    Some(match name {
        "memmove" => formula(&[Bytes, Bytes, SIZE], "({
            bool rises = (size_t)a < (size_t)b;
            for (size_t i = 0; i < c; i++) { size_t at = rises ? i : c - 1 - i; a[at] = b[at]; }
            (UNTYPED)a; })"),
        "mempcpy" => formula(&[Bytes, Bytes, SIZE], "__builtin_memcpy(a, b, c) + c"),
        "bcopy" => formula(&[Bytes, Bytes, SIZE], "(void)__builtin_memmove(b, a, c)"),
        "bzero" => formula(&[Bytes, SIZE], "(void)__builtin_memset(a, 0, b)"),
        "memcmp" | "bcmp" => formula(&[Bytes, Bytes, SIZE],
            "({ int order = 0; for (size_t i = 0; i < c && !order; i++) order = a[i] - b[i]; order; })"),
        "strncmp" => formula(&[Bytes, Bytes, SIZE],
            "({ size_t i = 0; while (i < c && a[i] && a[i] == b[i]) i++; i < c ? a[i] - b[i] : 0; })"),
        "strcmp" => formula(&[Bytes, Bytes], "__builtin_strncmp(a, b, -1)"),
        "strlen" => formula(&[Bytes], "({ size_t i = 0; while (a[i]) i++; i; })"),
        "memchr" => formula(&[Bytes, Fixed(UChar), SIZE],
            "({ size_t i = 0; while (i < c && a[i] != b) i++; i < c ? (UNTYPED)(a + i) : 0; })"),
        "strchr" => formula(&[Bytes, Fixed(UChar)], "(TEXT)__builtin_memchr(a, b, __builtin_strlen(a) + 1)"),
        "strcpy" => formula(&[Bytes, Bytes], "(TEXT)__builtin_memcpy(a, b, __builtin_strlen(b) + 1)"),
        "strncpy" => formula(&[Bytes, Bytes, SIZE],
            "({ uchar last = 1; for (size_t i = 0; i < c; i++) a[i] = last = last ? b[i] : 0; (TEXT)a; })"),
        "nontemporal_load" => formula(&[Object], "*a"),
        "nontemporal_store" => formula(&[T, Object], "(void)(*b = a)"),
        "load_halff" => formula(&[Object], "vload_half(0, a)"),
        "store_half" | "store_halff" => formula(&[Number, Object], "vstore_half(a, 0, b)"),
        "is_aligned" => formula(&[IntegerOrPointer, SIZE], "(bool)(((size_t)a & (b - 1)) == 0)"),
        "align_down" => formula(&[IntegerOrPointer, SIZE], "(T)((size_t)a & -b)"),
        "align_up" => formula(&[IntegerOrPointer, SIZE], "(T)(((size_t)a + b - 1) & -b)"),
        _ => return None,
    })
}

#[rustfmt::skip]
fn other(name: &str) -> Option<Formula> {
    Some(match name {
        "abs" => formula(&[INT], "(int)abs(a)"),
        "labs" | "llabs" => formula(&[Fixed(Long)], "(long)abs(a)"),
        "popcountg" => formula(&[Integer], "(int)popcount(a)"),
        "expect" | "unpredictable" | "expect_with_probability" => hinted(&[Fixed(Long)], "a"),
        "annotation" => hinted(&[Integer], "a"),
        "assume_aligned" => hinted(&[Bytes], "(UNTYPED)a"),
        "prefetch" => hinted(&[Bytes], "(void)0"),
        "assume" | "unreachable" => hinted(&[], "(void)0"),
        // Vulkan has no way to stop a launch.
        "trap" | "debugtrap" | "abort" => formula(&[], format!(r#"(void)printf("__builtin_{name}() was called\n")"#)),
        // As on clang's targets that have no such counter.
        "readcyclecounter" => formula(&[], "0UL"),
        "flt_rounds" => formula(&[], "1"),
        _ => return None,
    })
}

/// Orders all global and local memory, across the device, as `memory_order_seq_cst` does.
pub const FENCE: &str = "__tuff_fence(3, 5, 2)";

/// An atomic update of `*a` with `b`. It gives the old value, or the new one if `gives_new`.
fn update(operation: &str, gives_new: bool) -> Option<String> {
    let new = match operation {
        "add" => "(U)old + (U)b",
        "sub" => "(U)old - (U)b",
        "and" => "old & b",
        "or" => "old | b",
        "xor" => "old ^ b",
        "nand" => "~(old & b)",
        "min" => "min(old, b)",
        "max" => "max(old, b)",
        _ => return None,
    };
    let exchange = match operation {
        "nand" => format!(
            "T old = 0, seen; while ((seen = __tuff_atomic_cmpxchg(a, old, (T)({new}))) != old) old = seen;"
        ),
        _ => format!("T old = __tuff_atomic_{operation}(a, b);"),
    };
    let result = if gives_new { new } else { "old" };
    Some(format!("({{ {exchange} (T)({result}); }})"))
}

/// `value` between two fences, which are left out unless `order` is true.
fn ordered(order: &str, value: &str) -> String {
    format!(
        "({{ if ({order}) {FENCE}; __auto_type result = {value}; if ({order}) {FENCE}; result; }})"
    )
}

#[rustfmt::skip]
fn sync(name: &str) -> Option<Formula> {
    let fenced = |operands, value: &str| formula(operands, ordered("1", value));
    Some(match name {
        "synchronize" => formula(&[], FENCE),
        "val_compare_and_swap" => fenced(&[Object, T, T], "__tuff_atomic_cmpxchg(a, b, c)"),
        "bool_compare_and_swap" => fenced(&[Object, T, T], "(bool)(__tuff_atomic_cmpxchg(a, b, c) == b)"),
        "lock_test_and_set" | "swap" => fenced(&[Object, T], "__tuff_atomic_xchg(a, b)"),
        "lock_release" => formula(&[Object], "(void)__sync_swap(a, 0)"),
        _ => match name.strip_prefix("fetch_and_") {
            Some(operation) => fenced(&[Object, T], &update(operation, false)?),
            None => fenced(&[Object, T], &update(name.strip_suffix("_and_fetch")?, true)?),
        },
    })
}

/// `__ATOMIC_RELAXED` is 0. Every other order is taken as the strongest.
#[rustfmt::skip]
fn atomic(name: &str) -> Option<Formula> {
    Some(match name {
        "thread_fence" | "signal_fence" => formula(&[INT], format!("a ? {FENCE} : (void)0")),
        "always_lock_free" | "is_lock_free" => hinted(&[SIZE], "(bool)(a == 4)"),
        "load_n" => formula(&[Object, INT], ordered("b", "__tuff_atomic_load(a)")),
        "load" => formula(&[Object, Object, INT], "(void)(*b = __atomic_load_n(a, c))"),
        "exchange_n" => formula(&[Object, T, INT], ordered("c", "__tuff_atomic_xchg(a, b)")),
        "exchange" => formula(&[Object, Object, Object, INT], "(void)(*c = __atomic_exchange_n(a, *b, d))"),
        "store_n" => formula(&[Object, T, INT], "(void)__atomic_exchange_n(a, b, c)"),
        "store" => formula(&[Object, Object, INT], "__atomic_store_n(a, *b, c)"),
        "compare_exchange_n" => formula(&[Object, Object, T, INT, INT, INT], ordered("e | f",
            "({ T wanted = *b, old = __tuff_atomic_cmpxchg(a, wanted, c); if (old != wanted) *b = old; (bool)(old == wanted); })")),
        "compare_exchange" => formula(&[Object, Object, Object, INT, INT, INT],
            "__atomic_compare_exchange_n(a, b, *c, d, e, f)"),
        _ => match name.strip_prefix("fetch_") {
            Some(operation) => formula(&[Object, T, INT], ordered("c", &update(operation, false)?)),
            None => formula(&[Object, T, INT], ordered("c", &update(name.strip_suffix("_fetch")?, true)?)),
        },
    })
}
