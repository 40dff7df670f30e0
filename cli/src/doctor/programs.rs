//! The settings that some programs need before they will use a device. `docs/stacks.md` gives the reasons.

use crate::Result;
use tuff_abi::Version;
use tuff_client::Device;
use tuff_client::sys::{CL_DEVICE_NUMERIC_VERSION, CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU};

/// `CL_DEVICE_SUB_GROUP_SIZES_INTEL`.
const SUB_GROUP_SIZES: u32 = 0x4108;

/// Each program that needs settings on `device`, with those.
pub fn settings_for(device: Device) -> Result<Vec<(&'static str, String)>> {
    let is_gpu = device.info::<u64>(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_GPU != 0;
    let is_past_3_0 = device.info::<u32>(CL_DEVICE_NUMERIC_VERSION)? > Version::new(3, 0).packed();
    let as_gpu = (!is_gpu).then_some("TUFF_DEVICE_TYPE=gpu");
    let as_3_0 = is_past_3_0.then_some("TUFF_OPENCL_VERSION=3.0");
    let name = device.name()?;
    let is_adreno = name.contains("Adreno");
    // Its path for Intel requires sub-groups of 32.
    let sizes = device
        .info::<[usize; 8]>(SUB_GROUP_SIZES)
        .unwrap_or_default();
    let as_intel = "TUFF_DEVICE_NAME=Intel TUFF_EXTENSIONS=+cl_intel_subgroups,+cl_intel_required_subgroup_size";
    let takes_intel_path = !is_adreno && sizes.contains(&32);
    let for_ggml = [
        (takes_intel_path && !name.contains("Intel")).then_some(as_intel),
        takes_intel_path.then_some("TUFF_ROW_SUB_GROUPS=1"),
        (takes_intel_path || is_adreno).then_some("TUFF_MISALIGNED=1"),
    ];
    let line = |settings: &[Option<&str>]| {
        let needed: Vec<&str> = settings.iter().flatten().copied().collect();
        needed.join(" ")
    };
    let mut lines = vec![
        ("chipStar, Coriander, MNN", line(&[as_gpu])),
        ("ggml", line(&for_ggml)),
        ("MACE", line(&[as_gpu, as_3_0])),
    ];
    lines.retain(|(_, line)| !line.is_empty());
    Ok(lines)
}
