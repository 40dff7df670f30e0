//! The harness: opens the built `libtuff.so` through the system's ICD loader, under the Vulkan
//! validation layer. The layer checks synchronisation and runs spirv-val on every shader, and anything
//! it reports fails a test.
//!
//! | Variable | Effect |
//! |---|---|
//! | `TUFF_TEST_LIBRARY` | the library to test, in place of the one built beside the tests |
//! | `TUFF_TEST_VALIDATION=0` | no validation layer, for long runs |
//! | `TUFF_TEST_ON_POCL=1` | [`tuff`] opens PoCL, to check a test itself |
//!
//! This crate is internal to Tuff: its interface may change in any release.

mod environment;
mod random;

pub use cl_sys;
pub use environment::{check_validation, library};
pub use random::Random;
pub use tuff_client::*;

use std::ops::Deref;

/// A context and queue of one test's own. Dropping it fails the test if the validation layer has spoken.
pub struct Gpu(Context);

/// Tuff's platform, or PoCL's where the environment says so. Call it before any raw OpenCL call.
pub fn platform() -> Platform {
    let on_pocl = std::env::var_os("TUFF_TEST_ON_POCL").is_some_and(|value| value == "1");
    environment::platform(if on_pocl {
        environment::POCL
    } else {
        environment::TUFF
    })
}

/// Tuff's first device.
pub fn tuff() -> Gpu {
    Gpu::on(platform())
}

/// PoCL's first device, for a second opinion.
pub fn pocl() -> Gpu {
    Gpu::on(environment::platform(environment::POCL))
}

impl From<Context> for Gpu {
    fn from(context: Context) -> Self {
        Self(context)
    }
}

impl Gpu {
    fn on(platform: Platform) -> Self {
        Self(
            platform
                .first_device()
                .and_then(Context::new)
                .unwrap_or_else(|error| panic!("{error}")),
        )
    }

    /// Builds a program, or fails the test with its log.
    #[track_caller]
    pub fn program(&self, source: &str, options: &str) -> Program {
        match self.build(source, options) {
            Ok(program) => program,
            Err(error) => panic!("{error}"),
        }
    }

    /// Builds `source`, and runs its kernel `test` to the end. An empty `local` is the driver's choice.
    #[track_caller]
    pub fn run(
        &self,
        source: &str,
        options: &str,
        args: &[&dyn Arg],
        global: &[usize],
        local: &[usize],
    ) {
        let kernel = self
            .program(source, options)
            .kernel("test")
            .expect("a kernel named test");
        self.launch(&kernel, args, global, local)
            .expect("the launch is accepted");
        self.finish().expect("the kernel completes");
    }
}

impl Deref for Gpu {
    type Target = Context;
    fn deref(&self) -> &Context {
        &self.0
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Some tests fail their queue on purpose.
        let _ = self.finish();
        check_validation();
    }
}
