//! The build options that change a shader.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-cl-mad-enable`.
    pub mad: bool,
    /// `-cl-unsafe-math-optimizations`: reassociation, and the library's fast forms.
    pub unsafe_math: bool,
    /// `-cl-finite-math-only`.
    pub finite_math: bool,
    /// `-cl-denorms-are-zero`.
    pub denormals_are_zero: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub exact_divide_sqrt: bool,
    /// `-cl-opt-disable`: no `opt_*` pass runs, and only constants are folded.
    pub opt_disable: bool,
}

impl Options {
    /// Unsafe math includes `-cl-denorms-are-zero`.
    pub(crate) fn may_flush_denormals(self) -> bool {
        self.denormals_are_zero || self.unsafe_math
    }
}
