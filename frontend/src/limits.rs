//! Bounds on what one translation unit may ask of the compiler. `docs/language.md` lists them.

/// Bytes of source, counting a file each time that it is included.
pub const SOURCE_BYTES: usize = 256 << 20;
pub const INCLUDE_DEPTH: usize = 200;
/// Tokens after preprocessing, and in any one macro expansion.
pub const TOKENS: usize = 16 << 20;
/// Tokens copied while expanding macros, with the bytes that `#` and `##` make.
pub const EXPANSION_WORK: usize = 64 << 20;
/// Macro calls inside macro arguments.
pub const MACRO_NESTING: u32 = 1024;
/// Statements, brackets and declarators inside one another.
pub const NESTING: u32 = 4096;
/// Operators above one another in an expression, as in a long sum.
pub const EXPRESSION_DEPTH: u32 = 20_000;
/// Pointers, arrays and structures inside one another.
pub const TYPE_DEPTH: u16 = 256;
pub const TYPE_BYTES: u64 = 1 << 40;
/// Bytes in one variable.
pub const OBJECT_BYTES: u64 = 256 << 20;
pub const ALIGNMENT: u64 = 1 << 28;
/// SPIR-V's limit, less one for a structure result.
pub const PARAMETERS: usize = 254;
/// Bytes in the name of a function, parameter or variable with linkage.
pub const NAME_BYTES: usize = 4096;
/// The build stops after this many errors.
pub const ERRORS: u32 = 20;
/// Warnings past this many are left out of the log.
pub const WARNINGS: u32 = 200;
