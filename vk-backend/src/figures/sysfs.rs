//! What Linux tells of clocks and caches, in the files under `root`.

use crate::properties::DrmNodes;
use std::fs;
use std::path::{Path, PathBuf};
use tuff_abi::DeviceKind;

/// Each is 0 where nothing tells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// The highest.
    pub clock_mhz: u32,
    /// Of the largest cache.
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
}

/// The largest number in a file, whatever stands around it.
fn highest(path: PathBuf) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    let words = text.split(|letter: char| !letter.is_ascii_digit());
    words.filter_map(|digits| digits.parse().ok()).max()
}

/// The whole number after `key`, on the first line that starts with that.
fn entry(path: &Path, key: &str) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    let number = rest.trim_start_matches([' ', '\t', ':']);
    number.split('.').next()?.parse().ok()
}

fn children(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// Each cache is its size in KiB and that of its lines in bytes.
fn figures(clock_mhz: Option<u64>, caches: impl Iterator<Item = (u64, u64)>) -> Figures {
    let whole = caches.filter(|&(kib, line)| kib != 0 && line != 0);
    let (kib, line) = whole.max().unwrap_or_default();
    Figures {
        clock_mhz: clock_mhz.unwrap_or(0) as u32,
        cache_bytes: kib << 10,
        cache_line_bytes: line as u32,
    }
}

pub fn cpu(root: &Path) -> Figures {
    let core = root.join("sys/devices/system/cpu/cpu0");
    // A virtual machine has only the second.
    let clock = highest(core.join("cpufreq/cpuinfo_max_freq"))
        .map(|khz| khz / 1000)
        .or_else(|| entry(&root.join("proc/cpuinfo"), "cpu MHz"));
    let caches = children(core.join("cache")).filter_map(|cache| {
        highest(cache.join("size")).zip(highest(cache.join("coherency_line_size")))
    });
    figures(clock, caches)
}

pub fn gpu(root: &Path, nodes: Option<DrmNodes>, kind: DeviceKind) -> Figures {
    let mut clock = nodes.and_then(|nodes| drm_clock(root, nodes));
    if clock.is_none() && kind == DeviceKind::Integrated {
        // Adreno's DRM device is its display controller, and vendors' drivers have none.
        let is_gpu = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".gpu") || name.ends_with(".mali") || name.ends_with("kgsl-3d0")
        };
        clock = children(root.join("sys/class/devfreq"))
            .filter(is_gpu)
            .find_map(devfreq_clock);
    }
    // Only AMD's compute driver describes caches.
    let is_ours = |node: &PathBuf| {
        let minor = entry(&node.join("properties"), "drm_render_minor");
        nodes.is_some_and(|nodes| minor == Some(nodes.render[1] as u64))
    };
    let caches = children(root.join("sys/class/kfd/kfd/topology/nodes"))
        .filter(is_ours)
        .flat_map(|node| children(node.join("caches")))
        .map(|cache| cache.join("properties"))
        .filter_map(|file| entry(&file, "size").zip(entry(&file, "cache_line_size")));
    figures(clock, caches)
}

/// As amdgpu, i915, xe and the drivers of boards tell it, in that order.
fn drm_clock(root: &Path, nodes: DrmNodes) -> Option<u64> {
    let folder = |[major, minor]: [i64; 2]| root.join(format!("sys/dev/char/{major}:{minor}"));
    let device = folder(nodes.render).join("device");
    highest(device.join("pp_dpm_sclk"))
        .or_else(|| highest(folder(nodes.primary).join("gt_RP0_freq_mhz")))
        .or_else(|| highest(device.join("tile0/gt0/freq0/rp0_freq")))
        .or_else(|| children(device.join("devfreq")).find_map(devfreq_clock))
}

fn devfreq_clock(folder: PathBuf) -> Option<u64> {
    highest(folder.join("available_frequencies")).map(|hertz| hertz / 1_000_000)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    fn integrated(files: &[(&str, &str)]) -> Figures {
        let nodes = DrmNodes {
            primary: [226, 1],
            render: [226, 129],
        };
        gpu(tree(files).path(), Some(nodes), DeviceKind::Integrated)
    }

    #[test]
    fn each_driver_s_clock_is_read() {
        for (name, text, clock) in [
            (
                "sys/dev/char/226:129/device/pp_dpm_sclk",
                "S: 19Mhz\n0: 500Mhz *\n1: 2482Mhz\n",
                2482,
            ),
            ("sys/dev/char/226:128/device/pp_dpm_sclk", "0: 500Mhz\n", 0),
            ("sys/dev/char/226:1/gt_RP0_freq_mhz", "1300\n", 1300),
            (
                "sys/dev/char/226:129/device/tile0/gt0/freq0/rp0_freq",
                "2850\n",
                2850,
            ),
            (
                "sys/dev/char/226:129/device/devfreq/x/available_frequencies",
                "1000000000 300000000\n",
                1000,
            ),
            (
                "sys/class/devfreq/3d00000.gpu/available_frequencies",
                "220000000 680000000\n",
                680,
            ),
            (
                "sys/class/devfreq/dmc/available_frequencies",
                "528000000\n",
                0,
            ),
        ] {
            assert_eq!(integrated(&[(name, text)]).clock_mhz, clock, "{name}");
        }
    }

    #[test]
    fn the_largest_cache_of_the_right_gpu_is_read() {
        let found = integrated(&[
            (
                "sys/class/kfd/kfd/topology/nodes/1/properties",
                "drm_render_minor 128\n",
            ),
            (
                "sys/class/kfd/kfd/topology/nodes/1/caches/0/properties",
                "size 9999\ncache_line_size 64\n",
            ),
            (
                "sys/class/kfd/kfd/topology/nodes/2/properties",
                "drm_render_minor 129\n",
            ),
            (
                "sys/class/kfd/kfd/topology/nodes/2/caches/0/properties",
                "size 32\ncache_line_size 64\n",
            ),
            (
                "sys/class/kfd/kfd/topology/nodes/2/caches/1/properties",
                "size 2048\ncache_line_size 128\n",
            ),
        ]);
        assert_eq!((found.cache_bytes, found.cache_line_bytes), (2 << 20, 128));
    }

    #[test]
    fn a_cpu_s_figures_are_read() {
        let root = tree(&[
            ("proc/cpuinfo", "processor\t: 0\ncpu MHz\t\t: 2599.998\n"),
            ("sys/devices/system/cpu/cpu0/cache/index3/size", "32768K\n"),
            (
                "sys/devices/system/cpu/cpu0/cache/index3/coherency_line_size",
                "64\n",
            ),
        ]);
        let expected = Figures {
            clock_mhz: 2599,
            cache_bytes: 32 << 20,
            cache_line_bytes: 64,
        };
        assert_eq!(cpu(root.path()), expected);
    }
}
