//! The number of compute units. For chips whose drivers tell only a name it comes from a table, which has the highest
//! count that the name is sold with.

use crate::properties::Properties;
use tuff_abi::DeviceKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Units {
    pub count: u32,
    /// Each runs a few sub-groups, not whole work-groups.
    pub are_narrow: bool,
}

pub(crate) fn of_device(properties: &Properties, name: &str) -> Option<Units> {
    let told = match properties.kind() {
        DeviceKind::Cpu => Some(std::thread::available_parallelism().ok()?.get() as u32),
        _ => properties.compute_units(),
    };
    let told = told.map(|count| Units {
        count,
        are_narrow: false,
    });
    told.or_else(|| of_name(name))
}

/// Whole words of a name, and the count. The first row that fits holds.
type Table = &'static [(&'static str, u32)];

/// Shader processors.
#[rustfmt::skip]
const ADRENO: Table = &[
    ("618", 1), ("619", 1), ("620", 1), ("630", 2), ("640", 2), ("650", 3), ("660", 3), ("730", 4), ("740", 6),
    ("750", 6), ("X1-85", 6),
];

/// Cores.
#[rustfmt::skip]
const APPLE: Table = &[
    ("M1 Ultra", 64), ("M1 Max", 32), ("M1 Pro", 16), ("M1", 8),
    ("M2 Ultra", 76), ("M2 Max", 38), ("M2 Pro", 19), ("M2", 10),
];

/// Execution units, as Intel's own OpenCL counts.
#[rustfmt::skip]
const INTEL: Table = &[
    ("A770", 512), ("A750", 448), ("A580", 384), ("A380", 128), ("A310", 96), ("B580", 160), ("B570", 144),
    ("TGL GT2", 96), ("ADL GT2", 96), ("RPL-P", 96), ("ADL-S", 32), ("RPL-S", 32), ("ADL-N", 32), ("RKL GT1", 32),
    ("MTL", 128), ("LNL", 64), ("ICL GT2", 64),
    ("SKL GT2", 24), ("KBL GT2", 24), ("CFL GT2", 24), ("WHL GT2", 24), ("CML GT2", 24),
    ("SKL GT3", 48), ("KBL GT3", 48), ("CFL GT3", 48),
];

/// Quad processors.
const V3D: Table = &[("4 2", 8), ("7 1", 12)];

pub fn has_words(name: &str, words: &str) -> bool {
    format!(" {} ", name.replace(['(', ')', '.'], " ")).contains(&format!(" {words} "))
}

pub fn of_name(name: &str) -> Option<Units> {
    let has = |words: &str| has_words(name, words);
    let families = [
        ("Adreno", ADRENO, false),
        ("Apple", APPLE, false),
        ("Intel", INTEL, true),
        ("V3D", V3D, true),
    ];
    let (_, table, are_narrow) = families.into_iter().find(|&(family, ..)| has(family))?;
    let &(_, count) = table.iter().find(|&&(chip, _)| has(chip))?;
    Some(Units { count, are_narrow })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_chip_is_known_by_whole_words() {
        for (name, count) in [
            ("Turnip Adreno (TM) 740", Some(6)),
            ("Adreno (TM) 6180", None),
            ("Apple M1 (G13G B1)", Some(8)),
            ("Apple M1 Max (G13C C0)", Some(32)),
            ("Intel(R) UHD Graphics 620 (KBL GT2)", Some(24)),
            ("Intel(R) Arc(tm) A770 Graphics (DG2)", Some(512)),
            ("V3D 7.1.7.0", Some(12)),
            ("GeForce GT 740", None),
        ] {
            assert_eq!(
                super::of_name(name).map(|units| units.count),
                count,
                "{name}"
            );
        }
    }
}
