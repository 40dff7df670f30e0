//! A chip's generation and layout, in its vendor's own terms. Programs choose their tuning by them.

use super::{nvml, units};
use crate::properties::Properties;
use ash::vk::QueueFlags;
use tuff_abi::Vendor;

/// Versions are a major and a minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    Amd {
        simds_in_unit: u32,
        /// Only Mesa's driver names the chip.
        graphics_ip: Option<[u32; 2]>,
        compute_queues: u32,
    },
    Intel {
        ip: [u32; 2],
        slices: u32,
        sub_slices_in_slice: u32,
        units_in_sub_slice: u32,
        threads_in_unit: u32,
    },
    Nvidia {
        compute_capability: [u32; 2],
        /// The families of queues that only copy.
        copy_engines: u32,
    },
}

/// The first and last PCI device ID of each run of chips.
#[rustfmt::skip]
const NVIDIA: &[(u32, u32, [u32; 2])] = &[
    (0x0fc0, 0x0fff, [3, 0]), (0x1000, 0x101f, [3, 5]), (0x1180, 0x11ff, [3, 0]), (0x1280, 0x12bf, [3, 5]),
    (0x1340, 0x13bf, [5, 0]), (0x13c0, 0x143f, [5, 2]), (0x15f0, 0x15ff, [6, 0]), (0x17c0, 0x17ff, [5, 2]),
    (0x1b00, 0x1d7f, [6, 1]), (0x1d80, 0x1dff, [7, 0]), (0x1e00, 0x1fff, [7, 5]), (0x2080, 0x20ff, [8, 0]),
    (0x2180, 0x21ff, [7, 5]), (0x2200, 0x223f, [8, 6]), (0x2300, 0x237f, [9, 0]), (0x2400, 0x25ff, [8, 6]),
    (0x2680, 0x28ff, [8, 9]), (0x2b80, 0x2dff, [12, 0]),
];

/// By Mesa's names. Those of later chips are numbers, such as `GFX1201`.
#[rustfmt::skip]
const AMD: &[(&[&str], [u32; 2])] = &[
    (&["TONGA", "FIJI", "CARRIZO", "POLARIS10", "POLARIS11", "POLARIS12", "VEGAM"], [8, 0]),
    (&["VEGA10", "VEGA12", "VEGA20", "RAVEN", "RAVEN2", "RENOIR"], [9, 0]),
    (&["NAVI10", "NAVI12", "NAVI14"], [10, 1]),
    (&["NAVI21", "NAVI22", "NAVI23", "NAVI24", "VANGOGH", "REMBRANDT", "RAPHAEL_MENDOCINO"], [10, 3]),
    (&["NAVI31", "NAVI32", "NAVI33", "PHOENIX", "PHOENIX2"], [11, 0]),
];

/// Words of a name; the IP version; and the most sub-slices in a slice, execution units in one of those, and
/// threads in a unit.
#[rustfmt::skip]
const INTEL: &[(&[&str], [u32; 2], [u32; 3])] = &[
    (&["SKL", "KBL", "CFL", "WHL", "CML"], [9, 0], [3, 8, 7]),
    (&["ICL"], [11, 0], [8, 8, 7]),
    (&["TGL", "RKL", "ADL", "ADL-S", "ADL-N", "RPL-P", "RPL-S"], [12, 0], [6, 16, 7]),
    (&["A770", "A750", "A580"], [12, 55], [4, 16, 8]),
    (&["A380", "A310"], [12, 56], [4, 16, 8]),
    (&["MTL"], [12, 70], [4, 16, 8]),
    (&["B580", "B570"], [20, 1], [4, 8, 8]),
    (&["LNL"], [20, 4], [4, 8, 8]),
];

impl Chip {
    pub(crate) fn find(properties: &Properties, name: &str) -> Option<Self> {
        let families = |has: QueueFlags, lacks: QueueFlags| {
            let all = properties.queue_families.iter();
            all.filter(move |family| {
                family.queue_flags.contains(has) && !family.queue_flags.intersects(lacks)
            })
        };
        match Vendor::with_id(properties.core.vendor_id)? {
            Vendor::Amd => Some(Self::Amd {
                simds_in_unit: Some(properties.amd_cores.simd_per_compute_unit)
                    .filter(|&count| count != 0)?,
                graphics_ip: graphics_ip(name),
                compute_queues: families(QueueFlags::COMPUTE, QueueFlags::GRAPHICS)
                    .map(|family| family.queue_count)
                    .sum(),
            }),
            Vendor::Arm | Vendor::Qualcomm => None,
            Vendor::Intel => intel(name),
            Vendor::Nvidia => {
                let pci = &properties.pci;
                let address = [
                    pci.pci_domain,
                    pci.pci_bus,
                    pci.pci_device,
                    pci.pci_function,
                ];
                let other_work = QueueFlags::COMPUTE
                    | QueueFlags::VIDEO_DECODE_KHR
                    | QueueFlags::VIDEO_ENCODE_KHR
                    | QueueFlags::OPTICAL_FLOW_NV;
                Some(Self::Nvidia {
                    // NVML is slow to start, and Mesa's driver has none.
                    compute_capability: compute_capability(properties.core.device_id)
                        .or_else(|| nvml::compute_capability(address))?,
                    copy_engines: families(QueueFlags::TRANSFER, other_work).count() as u32,
                })
            }
        }
    }
}

fn compute_capability(id: u32) -> Option<[u32; 2]> {
    let row = NVIDIA
        .iter()
        .find(|&&(first, last, _)| (first..=last).contains(&id));
    row.map(|&(.., capability)| capability)
}

fn graphics_ip(name: &str) -> Option<[u32; 2]> {
    if let Some((_, digits)) = name.split_once("RADV GFX") {
        return Some([
            digits.get(..2)?.parse().ok()?,
            digits.get(2..3)?.parse().ok()?,
        ]);
    }
    let row = AMD.iter().find(|(chips, _)| is_among(name, chips));
    row.map(|&(_, version)| version)
}

fn intel(name: &str) -> Option<Chip> {
    let &(_, ip, layout) = INTEL.iter().find(|(chips, ..)| is_among(name, chips))?;
    let [most_sub_slices, units_in_sub_slice, threads_in_unit] = layout;
    let sub_slices = units::of_name(name)?.count.div_ceil(units_in_sub_slice);
    Some(Chip::Intel {
        ip,
        slices: sub_slices.div_ceil(most_sub_slices),
        sub_slices_in_slice: sub_slices.min(most_sub_slices),
        units_in_sub_slice,
        threads_in_unit,
    })
}

fn is_among(name: &str, chips: &[&str]) -> bool {
    chips.iter().any(|chip| units::has_words(name, chip))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generations_are_known() {
        // A GTX 1050 Ti, an A100, an RTX 3090, an H200 and an RTX 4090.
        let known = [0x1c82, 0x20b0, 0x2204, 0x2335, 0x2684].map(compute_capability);
        assert_eq!(known, [[6, 1], [8, 0], [8, 6], [9, 0], [8, 9]].map(Some));
        assert_eq!(compute_capability(0x7000), None);
        assert_eq!(
            graphics_ip("AMD Radeon RX 6800 (RADV NAVI21)"),
            Some([10, 3])
        );
        assert_eq!(
            graphics_ip("AMD Radeon Graphics (RADV GFX1151)"),
            Some([11, 5])
        );
        assert_eq!(graphics_ip("AMD Radeon RX 6800"), None);
    }

    #[test]
    fn an_intel_layout_multiplies_to_its_execution_units() {
        for (name, units) in [
            ("Intel(R) UHD Graphics 620 (KBL GT2)", 24),
            ("Intel(R) Iris(R) Plus Graphics 655 (CFL GT3)", 48),
            ("Intel(R) UHD Graphics 770 (ADL-S GT1)", 32),
            ("Intel(R) Arc(tm) A770 Graphics (DG2)", 512),
            ("Intel(R) Arc(tm) B580 Graphics (BMG G21)", 160),
        ] {
            let Some(Chip::Intel {
                slices,
                sub_slices_in_slice,
                units_in_sub_slice,
                ..
            }) = intel(name)
            else {
                panic!("{name} is unknown");
            };
            assert_eq!(
                slices * sub_slices_in_slice * units_in_sub_slice,
                units,
                "{name}"
            );
        }
    }
}
