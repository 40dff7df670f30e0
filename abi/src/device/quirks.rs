//! The faults of drivers that Tuff works around. `docs/extending.md` shows how to add one.
//!
//! The probes in `runtime/core/src/probe` add the faults that they find to those that a driver has here.
//! `docs/drivers.md` says which rows they can overrule.

use Driver::*;

/// A Vulkan driver, as far as its faults tell it from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// NVIDIA's own.
    Nvidia,
    /// With Mesa's major version, or 0 if that is not known.
    Lavapipe {
        mesa: u32,
    },
    SwiftShader,
    /// Mesa's, for AMD.
    Radv,
    /// Mesa's, for Intel.
    Anv,
    /// Mesa's, for Adreno.
    Turnip,
    /// Mesa's, for NVIDIA.
    Nvk,
    /// Mesa's, for Apple.
    Honeykrisp,
    /// Mesa's, for the Raspberry Pi.
    V3dv,
    /// Mesa's, for Mali.
    Panvk,
    /// Mesa's, not Imagination's own.
    PowerVr,
    /// One that Tuff has not been tested on.
    Unknown,
}

/// A pattern for Mesa's GPU drivers. They share lavapipe's optimiser.
macro_rules! mesa_gpus {
    () => {
        Radv | Anv | Turnip | Nvk | Honeykrisp | V3dv | Panvk | PowerVr
    };
}

/// Each row is a flag's symptom, its name, and the drivers that have it, if any is known to.
macro_rules! quirks {
    ($($(#[$symptom:meta])+ $name:ident $(: $drivers:pat)?,)*) => {
        /// The workarounds that are on. The default has none.
        ///
        /// The built-in library reads one as `__quirk_NAME()`.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct Quirks {
            $($(#[$symptom])+ pub $name: bool,)*
        }

        impl Quirks {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn of(driver: Driver) -> Self {
                Self { $($name: false $(|| matches!(driver, $drivers))?,)* }
            }

            pub fn get(mut self, name: &str) -> Option<bool> {
                self.get_mut(name).copied()
            }

            /// Does nothing if no flag has this name.
            pub fn set(&mut self, name: &str, is_on: bool) {
                if let Some(flag) = self.get_mut(name) {
                    *flag = is_on;
                }
            }

            pub fn get_mut(&mut self, name: &str) -> Option<&mut bool> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

quirks! {
    /// A shader's loops silently end after 65,535 iterations.
    loop_limit: Lavapipe { mesa: ..25 },

    /// `x + 0` is taken for `x` and `x * 0` for 0, whatever `x` is, and `fabs(-0)` may be -0. Seen in Mesa 22.
    folded_zeros: Lavapipe { mesa: ..26 },

    /// A short branch runs though no invocation has taken it, and so does the rest of a loop's body
    /// after all have left it. The loads there whose address is the same for all are made, and that
    /// address may be null or far outside its buffer. Seen in Mesa 26.
    idle_loads: Lavapipe { mesa: 23.. },

    /// An integer's conversions to float and on to half become one, which does not overflow to infinity, and
    /// is dropped if the half is widened again. Lavapipe has this on some processors only.
    merged_half_conversions: Lavapipe { .. } | mesa_gpus!() | Unknown,

    /// The bits of a float that was converted from an integer in a known range may be taken to be small, so
    /// that its exponent reads as 0. Seen in Mesa 26.
    misjudged_float_bits: Lavapipe { mesa: 23.. } | mesa_gpus!() | Unknown,

    /// A loop that does nothing but wait for a volatile or atomic load to change is deleted.
    deleted_wait_loops: Lavapipe { .. } | mesa_gpus!() | Unknown,

    /// A volatile load from local memory moves ahead of a volatile store to another address, which breaks kernels
    /// that count on a sub-group's running in lockstep. Seen in Mesa 22 and 25.
    reordered_volatile_locals: mesa_gpus!() | Unknown,

    /// The deeper branches nest, the fewer invocations fit on a core. If a work-group with a barrier then
    /// does not, the driver ends the process.
    small_branch_stack: Turnip,

    /// `NMin` and `NMax` compare denormals as zeros, then return one unflushed. Seen in Mesa 26.
    unflushed_min_max: Lavapipe { mesa: 23.. },

    /// A sub-group's barrier is taken for the work-group's, and a sub-group that reaches more barriers
    /// than another loses the rest of its work. Its invocations run in lockstep, so a fence is enough.
    broken_sub_group_barrier: Lavapipe { .. },

    /// Every fence is taken for the work-group's barrier, so work is lost where sub-groups reach
    /// different numbers of them. None is needed: the driver makes each access in its place, and its
    /// atomic operations are sequentially consistent. Seen in Mesa 22.
    fences_are_barriers: Lavapipe { mesa: ..23 },

    /// For doubles, `Trunc` is wrong just below 2^52, and `RoundEven` just above 1/2. Lavapipe has
    /// this on processors without AVX-512.
    loose_double_rounding: Lavapipe { .. } | mesa_gpus!() | Unknown,

    /// `Exp2` is off by 3 ulps, which leaves relaxed `exp` no room.
    loose_exp2: Lavapipe { .. } | SwiftShader,

    /// A loop's values go on being computed for the invocations that have left it. Only the phis of
    /// the merge block keep what they were then.
    leaky_loops: SwiftShader | Lavapipe { mesa: ..23 },

    /// Converting a `uint` of 2^31 or more to float rounds twice.
    loose_uint_to_float: SwiftShader,

    /// Buffer device addresses are reported, and a shader that uses them crashes.
    broken_addresses: SwiftShader,

    /// A long run of code without a loop crashes. A shader has 512 KiB of stack, and values share a place there
    /// only if they are in different basic blocks.
    small_stack: SwiftShader,

    /// Float denormals are flushed, except in the sums and products of a shader that keeps those of
    /// halves. Seen in 580, as are NVIDIA's other faults.
    unflushed_exact_floats: Nvidia,

    /// A swap of the bytes of 16 bits is recognised, and compiled to nothing.
    broken_swap16: Nvidia,

    /// An unsigned value of 8 or 16 bits may have its sign extended before its bits are counted.
    broken_narrow_bit_count: Nvidia,

    /// Where only the low bits are used of a `ulong` that was converted from a float, the conversion is
    /// made to a narrower type, and so saturates.
    saturating_truncation: Nvidia,

    /// 64-bit division and remainder give wrong results, spoil other values, or fail to compile, depending on the
    /// code around them.
    broken_long_division: Nvidia,

    /// A signed word that is widened to 64 bits and shifted left by 31 comes out negated.
    negated_shift31: Nvidia,

    /// In a product with one bit of an integer, as in `(x & 1) * y`, the integer's other bits may count too.
    /// The lowest bit of `x - (c ? 2 : 5)` may be wrong as well.
    broken_bit_product: Nvidia,

    /// A test of a narrow product for overflow, as in `MAX / x < y` or `min(x * y, MAX)`, fails to compile.
    broken_overflow_test: Nvidia,

    /// `max(abs(x), y)` may come out as `max(x, y)`, a negated `char` of -128 may not wrap, and
    /// `min(x, y) - x` may be wrong in 64 bits.
    lost_negation: Nvidia,

    /// A float that is converted to a half and back is not rounded.
    unrounded_halves: Nvidia,

    /// Floats round to even unasked. Asked, the driver also rounds division correctly, at five times
    /// the cost. Asked to keep the denormals of halves, it keeps float ones in places, and negation
    /// is no longer free.
    costly_float_modes: Nvidia,

    /// Each step of computing a 64-bit address takes several instructions, while an access adds a 32-bit
    /// offset to a buffer's address for little or nothing. Apple's accesses scale and add an index themselves.
    costly_addresses: Lavapipe { mesa: 23.. } | Radv | Anv | Turnip | Nvk | V3dv | Panvk | PowerVr | Unknown,

    /// An access takes an offset only from an access chain. A sum of integers stays 64 bits wide.
    chained_offsets: Turnip,

    /// Channels of five and six bits are widened to eight before they are converted to floats.
    widened_channels: Nvidia | mesa_gpus!() | Unknown,

    /// `vkCmdCopyImage` copies the wrong texels of several layers. With a region for each layer, and
    /// the regions on the heap, even some copies of one layer go astray or lose the device.
    broken_image_copies: Nvidia,

    /// A pipeline that is made while another thread submits may run with the first instructions of one that has been
    /// destroyed. So each is made twice: to compile it, and then from the driver's cache while nothing is submitted.
    stale_instructions: Nvidia,

    /// `vkCmdFillBuffer` fills the wrong range from an offset that is not a multiple of 16.
    misplaced_fills: Nvidia | mesa_gpus!() | Unknown,

    /// The driver's multiply-add is not to be used, so `mad` rounds twice. With a profile, this gives a GPU
    /// that fuses the results of one that cannot.
    unfused_mad,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_follows_the_version_of_its_driver() {
        let old = Quirks::of(Lavapipe { mesa: 22 });
        let new = Quirks::of(Lavapipe { mesa: 26 });
        assert!(old.loop_limit && !old.idle_loads);
        assert!(new.idle_loads && !new.loop_limit);
    }

    #[test]
    fn no_flag_is_on_for_every_driver() {
        let drivers = [
            Nvidia,
            Lavapipe { mesa: 22 },
            Lavapipe { mesa: 26 },
            SwiftShader,
            Turnip,
        ];
        for name in Quirks::NAMES {
            let flags = drivers.map(|driver| Quirks::of(driver).get(name).unwrap());
            assert!(flags.contains(&false), "{name}");
            // Only `TUFF_WORKAROUNDS` turns that one on.
            assert_eq!(flags.contains(&true), *name != "unfused_mad", "{name}");
        }
    }
}
