//! The built-ins whose names are fixed. [`super::signature`] explains the notation.

use super::Builtin::{self, *};
use crate::language::{Language, OPENCL_C_1_0, OPENCL_C_2_0};
use crate::types::Scalar::{self, *};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, MemorySemantics, Op, OpenclStd100Op as CLOp, Scope};
use std::sync::LazyLock;
use tuff_abi::Extension;

pub struct Row {
    names: &'static [(&'static str, Builtin)],
    pub signatures: &'static [&'static str],
    pub elements: &'static [Scalar],
    pub widths: &'static [u8],
    /// The first language version that has these.
    since: u32,
    /// Extensions and features.
    needs: &'static [Extension],
    is_c11_atomic: bool,
}

pub fn rows(name: &str) -> &'static [(&'static Row, Builtin)] {
    static INDEX: LazyLock<FxHashMap<&str, Vec<(&Row, Builtin)>>> = LazyLock::new(|| {
        let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for row in [
            &[
                MATH,
                INTEGER,
                RELATIONAL,
                WORK_GROUP,
                SUB_GROUP,
                OTHERS,
                FOR_FORMULAS,
            ],
            OLD_ATOMIC,
            ATOMIC,
        ]
        .concat()
        .into_iter()
        .flatten()
        {
            for &(name, builtin) in row.names {
                index.entry(name).or_default().push((row, builtin));
            }
        }
        index
    });
    INDEX.get(name).map_or(&[], Vec::as_slice)
}

const fn row(
    elements: &'static [Scalar],
    widths: &'static [u8],
    signatures: &'static [&'static str],
    names: &'static [(&'static str, Builtin)],
) -> Row {
    Row {
        names,
        signatures,
        elements,
        widths,
        since: OPENCL_C_1_0,
        needs: &[],
        is_c11_atomic: false,
    }
}

/// A row whose signatures name no varying type.
const fn fixed(
    signatures: &'static [&'static str],
    names: &'static [(&'static str, Builtin)],
) -> Row {
    row(&[Int], SCALAR, signatures, names)
}

impl Row {
    pub fn is_in(&self, language: &Language) -> bool {
        self.since <= language.version
            && self.needs.iter().all(|&feature| language.has(feature))
            && (language.c11_atomics || !self.is_c11_atomic)
    }

    const fn c11_atomic(self) -> Row {
        Row {
            is_c11_atomic: true,
            ..self
        }
    }

    const fn since(self, since: u32) -> Row {
        Row { since, ..self }
    }

    const fn needs(self, needs: &'static [Extension]) -> Row {
        Row { needs, ..self }
    }
}

/// Functions that have the names of their OpenCL.std instructions.
macro_rules! named {
    ($($name:ident)*) => { &[$((stringify!($name), Std(CLOp::$name))),*] };
}

macro_rules! integer {
    ($($name:ident: $signed:ident $unsigned:ident),*) => {
        &[$((stringify!($name), Integer(CLOp::$signed, CLOp::$unsigned))),*]
    };
}

macro_rules! tests {
    ($($name:ident: $op:ident),*) => { &[$((stringify!($name), Test(Op::$op))),*] };
}

/// Atomic functions, each under the name `prefix`, stem, `suffix`.
macro_rules! atomics {
    ($prefix:literal $suffix:literal $($stem:ident: $signed:ident $unsigned:ident),*) => {
        &[$((concat!($prefix, stringify!($stem), $suffix), Atomic(Op::$signed, Op::$unsigned))),*]
    };
}

macro_rules! arithmetic_atomics {
    ($prefix:literal $suffix:literal) => {
        atomics!($prefix $suffix add: AtomicIAdd AtomicIAdd, sub: AtomicISub AtomicISub, and: AtomicAnd AtomicAnd,
            or: AtomicOr AtomicOr, xor: AtomicXor AtomicXor, min: AtomicSMin AtomicUMin, max: AtomicSMax AtomicUMax)
    };
}

const FLOATS: &[Scalar] = &[Half, Float, Double];
const INTEGERS: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
const ANY: &[Scalar] = &Scalar::ELEMENTS;
const WORDS: &[Scalar] = &[Int, UInt];
const LONGS: &[Scalar] = &[Long, ULong];

pub const ANY_WIDTH: &[u8] = &[1, 2, 3, 4, 8, 16];
const VECTOR: &[u8] = &crate::types::VECTOR_WIDTHS;
const SCALAR: &[u8] = &[1];
const GEOMETRIC: &[u8] = &[1, 2, 3, 4];

const MAX_MIN: &[(&str, Builtin)] = &[
    ("max", Std(CLOp::fmax_common)),
    ("min", Std(CLOp::fmin_common)),
];
const CLAMP: &[(&str, Builtin)] = &[("clamp", Std(CLOp::fclamp))];

#[rustfmt::skip]
const MATH: &[Row] = &[
    row(FLOATS, ANY_WIDTH, &["T T"], named!(acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh
        cospi erfc erf exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh
        sinpi sqrt tan tanh tanpi tgamma trunc degrees radians sign)),
    row(FLOATS, ANY_WIDTH, &["T T T"], named!(atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter
        pow powr remainder step)),
    row(FLOATS, ANY_WIDTH, &["T T T T"], named!(fma mad mix smoothstep)),
    row(FLOATS, ANY_WIDTH, &["T T out:T"], named!(fract modf sincos)),
    row(FLOATS, ANY_WIDTH, &["T T out:I"], named!(frexp lgamma_r)),
    row(FLOATS, ANY_WIDTH, &["T T T out:I"], named!(remquo)),
    row(FLOATS, ANY_WIDTH, &["T T I"], named!(ldexp pown rootn)),
    row(FLOATS, ANY_WIDTH, &["I T"], named!(ilogb)),
    row(&[UShort, UInt, ULong], ANY_WIDTH, &["F T"], named!(nan)),
    row(FLOATS, VECTOR, &["T T S"], named!(fmax fmin)),
    row(FLOATS, VECTOR, &["T T int"], named!(ldexp)),
    row(&[Float], ANY_WIDTH, &["T T"], named!(half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10
        half_recip half_rsqrt half_sin half_sqrt half_tan native_cos native_exp native_exp2 native_exp10 native_log
        native_log2 native_log10 native_recip native_rsqrt native_sin native_sqrt native_tan)),
    row(&[Float], ANY_WIDTH, &["T T T"], named!(half_divide half_powr native_divide native_powr)),

    row(FLOATS, ANY_WIDTH, &["T T T"], MAX_MIN),
    row(FLOATS, VECTOR, &["T T S"], MAX_MIN),
    row(FLOATS, ANY_WIDTH, &["T T T T"], CLAMP),
    row(FLOATS, VECTOR, &["T T S S"], CLAMP),
    row(FLOATS, VECTOR, &["T T T S"], named!(mix)),
    row(FLOATS, VECTOR, &["T S T"], named!(step)),
    row(FLOATS, VECTOR, &["T S S T"], named!(smoothstep)),

    row(FLOATS, &[3, 4], &["T T T"], named!(cross)),
    row(FLOATS, GEOMETRIC, &["S T T"], &[("dot", Dot), ("distance", Std(CLOp::distance))]),
    row(FLOATS, GEOMETRIC, &["S T"], named!(length)),
    row(FLOATS, GEOMETRIC, &["T T"], named!(normalize)),
    row(&[Float], GEOMETRIC, &["S T T"], named!(fast_distance)),
    row(&[Float], GEOMETRIC, &["S T"], named!(fast_length)),
    row(&[Float], GEOMETRIC, &["T T"], named!(fast_normalize)),
];

#[rustfmt::skip]
const INTEGER: &[Row] = &[
    row(INTEGERS, ANY_WIDTH, &["U T"], integer!(abs: s_abs u_abs)),
    row(INTEGERS, ANY_WIDTH, &["U T T"], integer!(abs_diff: s_abs_diff u_abs_diff)),
    row(INTEGERS, ANY_WIDTH, &["T T"], named!(clz ctz popcount)),
    row(INTEGERS, ANY_WIDTH, &["T T T"], integer!(add_sat: s_add_sat u_add_sat, sub_sat: s_sub_sat u_sub_sat,
        hadd: s_hadd u_hadd, rhadd: s_rhadd u_rhadd, max: s_max u_max, min: s_min u_min, mul_hi: s_mul_hi u_mul_hi,
        rotate: rotate rotate)),
    row(INTEGERS, ANY_WIDTH, &["T T T T"], integer!(clamp: s_clamp u_clamp, mad_hi: s_mad_hi u_mad_hi,
        mad_sat: s_mad_sat u_mad_sat)),
    row(INTEGERS, VECTOR, &["T T S"], integer!(max: s_max u_max, min: s_min u_min)),
    row(INTEGERS, VECTOR, &["T T S S"], integer!(clamp: s_clamp u_clamp)),
    row(&[Char, UChar, Short, UShort, Int, UInt], ANY_WIDTH, &["W T U"], integer!(upsample: s_upsample u_upsample)),
    row(INTEGERS, ANY_WIDTH, &["T T"], &[("bit_reverse", Core(Op::BitReverse))]),
    row(INTEGERS, ANY_WIDTH, &["T T T uint uint"], &[("bitfield_insert", Core(Op::BitFieldInsert))]),
    row(INTEGERS, ANY_WIDTH, &["G T uint uint"], &[("bitfield_extract_signed", Core(Op::BitFieldSExtract))]),
    row(INTEGERS, ANY_WIDTH, &["U T uint uint"], &[("bitfield_extract_unsigned", Core(Op::BitFieldUExtract))]),
    fixed(&["uint uchar4 uchar4"], &[("dot", IntegerDot(Op::UDot, false))]),
    fixed(&["int char4 char4"], &[("dot", IntegerDot(Op::SDot, false))]),
    fixed(&["int char4 uchar4"], &[("dot", IntegerDot(Op::SUDot, false))]),
    fixed(&["int uchar4 char4"], &[("dot", IntegerDot(Op::SUDot, true))]),
    fixed(&["uint uchar4 uchar4 uint"], &[("dot_acc_sat", IntegerDot(Op::UDotAccSat, false))]),
    fixed(&["int char4 char4 int"], &[("dot_acc_sat", IntegerDot(Op::SDotAccSat, false))]),
    fixed(&["int char4 uchar4 int"], &[("dot_acc_sat", IntegerDot(Op::SUDotAccSat, false))]),
    fixed(&["int uchar4 char4 int"], &[("dot_acc_sat", IntegerDot(Op::SUDotAccSat, true))]),
    fixed(&["uint uint uint"], &[("dot_4x8packed_uu_uint", IntegerDot(Op::UDot, false))]),
    fixed(&["int uint uint"], &[
        ("dot_4x8packed_ss_int", IntegerDot(Op::SDot, false)),
        ("dot_4x8packed_su_int", IntegerDot(Op::SUDot, false)),
        ("dot_4x8packed_us_int", IntegerDot(Op::SUDot, true)),
    ]),
    fixed(&["uint uint uint uint"], &[("dot_acc_sat_4x8packed_uu_uint", IntegerDot(Op::UDotAccSat, false))]),
    fixed(&["int uint uint int"], &[
        ("dot_acc_sat_4x8packed_ss_int", IntegerDot(Op::SDotAccSat, false)),
        ("dot_acc_sat_4x8packed_su_int", IntegerDot(Op::SUDotAccSat, false)),
        ("dot_acc_sat_4x8packed_us_int", IntegerDot(Op::SUDotAccSat, true)),
    ]),
    fixed(&["uint uchar4 uchar4"], &[("arm_dot", IntegerDot(Op::UDot, false))]),
    fixed(&["int char4 char4"], &[("arm_dot", IntegerDot(Op::SDot, false))]),
    fixed(&["uint uchar4 uchar4 uint"], &[("arm_dot_acc_sat", IntegerDot(Op::UDotAccSat, false))]),
    fixed(&["int char4 char4 int"], &[("arm_dot_acc_sat", IntegerDot(Op::SDotAccSat, false))]),
    fixed(&["uint uchar4 uchar4 uint", "int char4 char4 int", "uint ushort2 ushort2 uint", "int short2 short2 int"],
        &[("arm_dot_acc", AccumulatedDot)]),
    row(WORDS, ANY_WIDTH, &["T T T"], integer!(mul24: s_mul24 u_mul24)),
    row(WORDS, ANY_WIDTH, &["T T T T"], integer!(mad24: s_mad24 u_mad24)),
];

#[rustfmt::skip]
const RELATIONAL: &[Row] = &[
    row(FLOATS, ANY_WIDTH, &["R T T"], tests!(isequal: FOrdEqual, isnotequal: FUnordNotEqual,
        isgreater: FOrdGreaterThan, isgreaterequal: FOrdGreaterThanEqual, isless: FOrdLessThan,
        islessequal: FOrdLessThanEqual, islessgreater: FOrdNotEqual, isordered: Ordered, isunordered: Unordered)),
    row(FLOATS, ANY_WIDTH, &["R T"], tests!(isfinite: IsFinite, isinf: IsInf, isnan: IsNan, isnormal: IsNormal,
        signbit: SignBitSet)),
    row(&[Char, Short, Int, Long], ANY_WIDTH, &["int T"], &[("any", Reduce(Op::Any)), ("all", Reduce(Op::All))]),
    row(ANY, ANY_WIDTH, &["T T T T"], named!(bitselect)),
    row(ANY, ANY_WIDTH, &["T T T G", "T T T U"], named!(select)),
    row(ANY, &[2, 4, 8, 16], &["T V U"], named!(shuffle)),
    row(ANY, &[2, 4, 8, 16], &["T V V U"], named!(shuffle2)),
];

#[rustfmt::skip]
const WORK_GROUP: &[Row] = &[
    fixed(&["uint"], &[("get_work_dim", WorkItem(BuiltIn::WorkDim))]),
    fixed(&["size uint"], &[
        ("get_global_id", Dimension(BuiltIn::GlobalInvocationId, 0)),
        ("get_global_size", Dimension(BuiltIn::GlobalSize, 1)),
        ("get_global_offset", Dimension(BuiltIn::GlobalOffset, 0)),
        ("get_local_id", Dimension(BuiltIn::LocalInvocationId, 0)),
        ("get_local_size", Dimension(BuiltIn::WorkgroupSize, 1)),
        ("get_group_id", Dimension(BuiltIn::WorkgroupId, 0)),
        ("get_num_groups", Dimension(BuiltIn::NumWorkgroups, 1)),
    ]),
    fixed(&["size uint"], &[("get_enqueued_local_size", Dimension(BuiltIn::EnqueuedWorkgroupSize, 1))]).since(OPENCL_C_2_0),
    fixed(&["size"], &[
        ("get_global_linear_id", WorkItem(BuiltIn::GlobalLinearId)),
        ("get_local_linear_id", WorkItem(BuiltIn::LocalInvocationIndex)),
    ]).since(OPENCL_C_2_0),

    fixed(&["void uint"], &[
        ("barrier", Barrier(Scope::Workgroup)),
        ("mem_fence", Fence(MemorySemantics::ACQUIRE_RELEASE)),
        ("read_mem_fence", Fence(MemorySemantics::ACQUIRE)),
        ("write_mem_fence", Fence(MemorySemantics::RELEASE)),
    ]),
    fixed(&["void uint", "void uint uint"], &[("work_group_barrier", Barrier(Scope::Workgroup))]).since(OPENCL_C_2_0),
    fixed(&["void uint uint uint"], &[("atomic_work_item_fence", AtomicFence)]).c11_atomic(),

    row(ANY, ANY_WIDTH, &["event to_local:T from_global:T size event", "event to_global:T from_local:T size event"],
        &[("async_work_group_copy", AsyncCopy)]),
    row(ANY, ANY_WIDTH,
        &["event to_local:T from_global:T size size event", "event to_global:T from_local:T size size event"],
        &[("async_work_group_strided_copy", AsyncCopy)]),
    // A work-item has done its share of a copy when the call returns, so a barrier orders two copies.
    fixed(&["void uint"], &[("async_work_group_copy_fence", Barrier(Scope::Workgroup))])
        .needs(&[Extension::KhrAsyncWorkGroupCopyFence]),
    fixed(&["void int own:event"], &[("wait_group_events", WaitEvents)]),
    row(ANY, ANY_WIDTH, &["void from_global:T size"], named!(prefetch)),
];

/// The extensions of sub-groups come all together. Unlike the feature, they hold in every version of the language.
pub const SUB_GROUPS: Extension = Extension::KhrSubgroupBallot;

#[rustfmt::skip]
const SUB_GROUP: &[Row] = &[
    fixed(&["uint"], &[
        ("get_sub_group_size", WorkItem(BuiltIn::SubgroupSize)),
        ("get_max_sub_group_size", WorkItem(BuiltIn::SubgroupMaxSize)),
        ("get_num_sub_groups", WorkItem(BuiltIn::NumSubgroups)),
        ("get_enqueued_num_sub_groups", WorkItem(BuiltIn::NumEnqueuedSubgroups)),
        ("get_sub_group_id", WorkItem(BuiltIn::SubgroupId)),
        ("get_sub_group_local_id", WorkItem(BuiltIn::SubgroupLocalInvocationId)),
    ]).needs(&[SUB_GROUPS]),
    fixed(&["uint4"], &[
        ("get_sub_group_eq_mask", WorkItem(BuiltIn::SubgroupEqMask)),
        ("get_sub_group_ge_mask", WorkItem(BuiltIn::SubgroupGeMask)),
        ("get_sub_group_gt_mask", WorkItem(BuiltIn::SubgroupGtMask)),
        ("get_sub_group_le_mask", WorkItem(BuiltIn::SubgroupLeMask)),
        ("get_sub_group_lt_mask", WorkItem(BuiltIn::SubgroupLtMask)),
    ]).needs(&[SUB_GROUPS]),
    fixed(&["void uint", "void uint uint"], &[("sub_group_barrier", Barrier(Scope::Subgroup))]).needs(&[SUB_GROUPS]),
];

const ENQUEUE: &[Extension] = &[Extension::DeviceEnqueue];

#[rustfmt::skip]
const OTHERS: &[Row] = &[
    fixed(&["ulong"], &[("clock_read_device", Clock(Scope::Device)), ("clock_read_work_group", Clock(Scope::Workgroup))])
        .needs(&[Extension::ClockScopeDevice]),
    fixed(&["uint2"], &[("clock_read_hilo_device", Clock(Scope::Device)), ("clock_read_hilo_work_group", Clock(Scope::Workgroup))])
        .needs(&[Extension::ClockScopeDevice]),
    fixed(&["ulong"], &[("clock_read_sub_group", Clock(Scope::Subgroup))]).needs(&[Extension::KhrKernelClock]),
    fixed(&["uint2"], &[("clock_read_hilo_sub_group", Clock(Scope::Subgroup))]).needs(&[Extension::KhrKernelClock]),
    fixed(&["bool reservation"], &[("is_valid_reserve_id", Core(Op::IsValidReserveId))]).since(OPENCL_C_2_0),
    fixed(&["queue"], &[("get_default_queue", Core(Op::GetDefaultQueue))]).needs(ENQUEUE),
    fixed(&["int queue uint generic_in:clk_event generic:clk_event"], &[("enqueue_marker", Core(Op::EnqueueMarker))]).needs(ENQUEUE),
    fixed(&["clk_event"], &[("create_user_event", Core(Op::CreateUserEvent))]).needs(ENQUEUE),
    fixed(&["void clk_event"], &[("retain_event", Core(Op::RetainEvent)), ("release_event", Core(Op::ReleaseEvent))]).needs(ENQUEUE),
    fixed(&["bool clk_event"], &[("is_valid_event", Core(Op::IsValidEvent))]).needs(ENQUEUE),
    fixed(&["void clk_event int"], &[("set_user_event_status", Core(Op::SetUserEventStatus))]).needs(ENQUEUE),
    fixed(&["void clk_event int to_global:void"], &[("capture_event_profiling_info", Core(Op::CaptureEventProfilingInfo))]).needs(ENQUEUE),
];

/// What the formulas need in every version of the language, and for every kind of number.
#[rustfmt::skip]
const FOR_FORMULAS: &[Row] = &[
    row(INTEGERS, ANY_WIDTH, &["T T"], &[("__tuff_abs", Integer(CLOp::s_abs, CLOp::u_abs))]),
    row(FLOATS, ANY_WIDTH, &["T T"], &[("__tuff_abs", Std(CLOp::fabs))]),
    row(INTEGERS, ANY_WIDTH, &["T T T"], integer!(__tuff_max: s_max u_max, __tuff_min: s_min u_min)),
    row(FLOATS, ANY_WIDTH, &["T T T"], &[("__tuff_max", Std(CLOp::fmax)), ("__tuff_min", Std(CLOp::fmin))]),
    fixed(&["void uint uint uint"], &[("__tuff_fence", AtomicFence)]),
    row(&[Float], SCALAR, &["T atomic:T T"], atomics!("__tuff_atomic_" ""
        xchg: AtomicExchange AtomicExchange, add: AtomicFAddEXT AtomicFAddEXT)),
    row(&[Int, UInt, Float], SCALAR, &["T atomic_in:T"], atomics!("__tuff_atomic_" "" load: AtomicLoad AtomicLoad)),
    row(LONGS, SCALAR, &["T atomic_in:T"], atomics!("__tuff_atomic_" "" load: AtomicLoad AtomicLoad))
        .needs(&[INT64_ATOMICS]),
];

/// The functions of OpenCL 1.x for these types, under this prefix, on this kind of pointer.
macro_rules! old_atomics {
    ($elements:expr, $prefix:literal, $pointer:literal, $needs:expr) => {[
        row($elements, SCALAR, &[concat!("T ", $pointer, ":T T")], arithmetic_atomics!($prefix "")).needs($needs),
        row($elements, SCALAR, &[concat!("T ", $pointer, ":T T")], atomics!($prefix "" xchg: AtomicExchange AtomicExchange))
            .needs($needs),
        row($elements, SCALAR, &[concat!("T ", $pointer, ":T")], atomics!($prefix ""
            inc: AtomicIIncrement AtomicIIncrement, dec: AtomicIDecrement AtomicIDecrement)).needs($needs),
        row($elements, SCALAR, &[concat!("T ", $pointer, ":T T T")], atomics!($prefix ""
            cmpxchg: AtomicCompareExchange AtomicCompareExchange)).needs($needs),
    ]};
}

const INT64_ATOMICS: Extension = Extension::KhrInt64BaseAtomics;

const OLD_ATOMIC: &[&[Row]] = &[
    &old_atomics!(WORDS, "atomic_", "shared", &[]),
    &old_atomics!(WORDS, "atom_", "shared", &[]),
    &old_atomics!(LONGS, "atom_", "shared", &[INT64_ATOMICS]),
    &old_atomics!(WORDS, "__tuff_atomic_", "atomic", &[]),
    &old_atomics!(LONGS, "__tuff_atomic_", "atomic", &[INT64_ATOMICS]),
    &[row(
        &[Float],
        SCALAR,
        &["T shared:T T"],
        atomics!("atomic_" "" xchg: AtomicExchange AtomicExchange),
    )],
];

/// One form of the C11 functions: its suffix, and its operands after the values. Every device has every order and scope.
/// The atomic types of 64 bits can be named only where the device has them.
macro_rules! c11_atomics {
    ($suffix:literal, $order:literal, $scope:literal) => {{
        const NUMBERS: &[Scalar] = &[Int, UInt, Long, ULong, Half, Float, Double];
        const fn c11(
            elements: &'static [Scalar],
            signatures: &'static [&'static str],
            names: &'static [(&'static str, Builtin)],
        ) -> Row {
            row(elements, SCALAR, signatures, names).c11_atomic()
        }
        [
            c11(&[Int, UInt, Long, ULong], &[concat!("T atomic:A T", $order, $scope)],
                arithmetic_atomics!("atomic_fetch_" $suffix)),
            c11(&[ULong], &[concat!("T atomic:A G", $order, $scope)],
                atomics!("atomic_fetch_" $suffix add: AtomicIAdd AtomicIAdd, sub: AtomicISub AtomicISub)),
            c11(&[Half, Float, Double], &[concat!("T atomic:A T", $order, $scope)], atomics!("atomic_fetch_" $suffix
                add: AtomicFAddEXT AtomicFAddEXT, min: AtomicFMinEXT AtomicFMinEXT, max: AtomicFMaxEXT AtomicFMaxEXT)),
            c11(&[Half, Float, Double], &[concat!("T atomic:A T", $order, $scope)],
                &[(concat!("atomic_fetch_sub", $suffix), AtomicSubtract)]),
            c11(NUMBERS, &[concat!("T atomic:A T", $order, $scope)],
                atomics!("atomic_" $suffix exchange: AtomicExchange AtomicExchange)),
            c11(NUMBERS, &[concat!("T atomic:A", $order, $scope)],
                atomics!("atomic_" $suffix load: AtomicLoad AtomicLoad)),
            c11(NUMBERS, &[concat!("void atomic:A T", $order, $scope)],
                atomics!("atomic_" $suffix store: AtomicStore AtomicStore)),
            c11(NUMBERS, &[concat!("bool atomic:A out:T T", $order, $order, $scope)], &[
                (concat!("atomic_compare_exchange_strong", $suffix), AtomicCompareExchange),
                (concat!("atomic_compare_exchange_weak", $suffix), AtomicCompareExchange),
            ]),
            c11(&[Int], &[concat!("bool atomic:A", $order, $scope)],
                &[(concat!("atomic_flag_test_and_set", $suffix), FlagTestAndSet)]),
            c11(&[Int], &[concat!("void atomic:A", $order, $scope)],
                &[(concat!("atomic_flag_clear", $suffix), FlagClear)]),
        ]
    }};
}

const ATOMIC: &[&[Row]] = &[
    &c11_atomics!("", "", ""),
    &c11_atomics!("_explicit", " uint", ""),
    &c11_atomics!("_explicit", " uint", " uint"),
    &[row(
        &[Int, UInt, Long, ULong, Half, Float, Double],
        SCALAR,
        &["void atomic:A T"],
        &[("atomic_init", AtomicInit)],
    )
    .c11_atomic()],
];
