//! The thread that the compiler runs on.
//!
//! Callers may have as little as 128 KiB of stack, and a panic must not reach them.

use crate::Error;

/// Room for the deepest nesting that the parsers allow, in an unoptimised build. Pages that are
/// never touched cost nothing.
const STACK_BYTES: usize = 64 << 20;

pub fn run<T: Send>(job: impl FnOnce() -> T + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name("tuff-compiler".into())
            .stack_size(STACK_BYTES);
        let handle = thread
            .spawn_scoped(scope, job)
            .map_err(|error| Error::Resources(error.to_string()))?;
        handle.join().map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            Error::Internal(
                message
                    .or(panic.downcast_ref::<&str>().copied())
                    .unwrap_or("panic")
                    .into(),
            )
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error() {
        let error = super::run(|| panic!("lost {}", 1 + 1)).unwrap_err();
        assert_eq!(error.to_string(), "internal compiler error: lost 2");
    }
}
