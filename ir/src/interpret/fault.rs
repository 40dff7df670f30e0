//! Why a run stopped.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("`{access}` of {bytes} bytes at {address:#x} leaves its object")]
    OutOfBounds {
        access: String,
        address: u64,
        bytes: u32,
    },
    #[error("`{access}` at {address:#x} is not aligned as it declares")]
    Misaligned { access: String, address: u64 },
    #[error("`{op}` gave {bits:#x}, though the bits {zeros:#x} are marked as zero")]
    KnownBits { op: String, bits: u64, zeros: u64 },
    #[error("buffer {0} is read as constant, and is written too")]
    ConstantChanges(usize),
    #[error("only some work-items reach a barrier")]
    DivergentBarrier,
    #[error("`unreachable` is reached")]
    Unreachable,
    #[error("a work-item does not end")]
    Endless,
    #[error("the interpreter has no `{0}`")]
    Unsupported(String),
}

pub type Result<T> = std::result::Result<T, Fault>;
