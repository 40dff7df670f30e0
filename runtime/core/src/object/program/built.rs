//! A program's executable on one device.
//!
//! Its methods may compile and upload, so none may be called under the context's lock.

use super::code::{Code, Data, ReportedSites, Variables, descriptor_kinds, has_field};
use super::range::GroupRules;
use crate::error::{Error, Result};
use crate::object::context::{Context, DeviceIndex};
use crate::object::device::Device;
use crate::{settings, trace};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};
use tuff_abi::{self as abi, ArgKind, Constants, Shader, Source, Variant};
use tuff_compiler::Executable;
use tuff_vk_backend::{
    Buffer, DescriptorKind, Direction, HostMemory, Layout, Place, Placement, Transfer,
};

pub(crate) struct Built {
    pub executable: Executable,
    pub context: Arc<Context>,
    pub device_index: DeviceIndex,
    variables: OnceLock<Arc<Variables>>,
    /// By the kernel's index and its variant.
    codes: Mutex<FxHashMap<(usize, Variant), Arc<Code>>>,
    reported_sites: ReportedSites,
}

impl Built {
    pub fn new(
        executable: Executable,
        context: &Arc<Context>,
        device_index: DeviceIndex,
    ) -> Arc<Self> {
        Arc::new(Built {
            executable,
            context: context.clone(),
            device_index,
            variables: OnceLock::new(),
            codes: Mutex::default(),
            reported_sites: Arc::default(),
        })
    }

    pub fn device(&self) -> &'static Device {
        self.context.devices()[self.device_index]
    }

    pub fn group_rules(&self, kernel: usize) -> GroupRules {
        let device = self.device();
        let signature = self.executable.signature(kernel);
        GroupRules {
            required: signature.required_group_size,
            uniform: self.executable.requires_uniform_groups(),
            max_sizes: device.max_group_sizes(),
            max_total: device.target().most_items(signature),
            subgroup: device.caps().subgroup_size,
            good_size: device.target().tuning.group_size,
            good_row: device.target().tuning.group_row,
        }
    }

    /// The indices of the kernels that construct its variables, in order.
    pub fn constructors(&self) -> impl Iterator<Item = usize> {
        let kernels = self.executable.kernels();
        (0..kernels.len()).filter(|&kernel| kernels[kernel].initializer)
    }

    pub fn shader(&self, kernel: usize, variant: &Variant) -> Result<Arc<Shader>> {
        lower(&self.executable, kernel, variant).map_err(|fault| {
            let name = &self.executable.signature(kernel).name;
            error!(
                CL_OUT_OF_RESOURCES,
                "kernel {name} cannot be compiled for the device: {fault}"
            )
        })
    }

    pub fn code(&self, kernel: usize, variant: Variant) -> Result<Arc<Code>> {
        let key = (kernel, variant);
        if let Some(code) = self.codes.lock().get(&key) {
            return Ok(code.clone());
        }
        let shader = self.shader(kernel, &key.1)?;
        let device = &self.context.pools[self.device_index].device;
        let signature = self.executable.signature(kernel);
        let mut code = Code::new(
            device,
            signature,
            shader.clone(),
            self.reported_sites.clone(),
        )?;
        if !shader.constants.bytes.is_empty() {
            code.constants = Some(self.upload(shader.constants.clone())?);
        }
        if has_field(&shader, Source::Address(abi::Buffer::Variables)) {
            code.variables = Some(self.variables()?.clone());
        }
        // If another thread has made it meanwhile, that one stays.
        Ok(self
            .codes
            .lock()
            .entry(key)
            .or_insert(Arc::new(code))
            .clone())
    }

    pub fn variables(&self) -> Result<&Arc<Variables>> {
        if let Some(variables) = self.variables.get() {
            return Ok(variables);
        }
        let contents = self.executable.variables().map_err(|fault| {
            error!(
                CL_OUT_OF_RESOURCES,
                "the program's variables cannot be made: {fault}"
            )
        })?;
        let variables = Variables {
            data: self.upload(contents)?,
            constructors_issued: Mutex::new(0),
            are_constructed: self.constructors().next().is_none().into(),
        };
        Ok(self.variables.get_or_init(|| Arc::new(variables)))
    }

    fn upload(
        &self,
        Constants {
            mut bytes,
            relocations,
        }: Constants,
    ) -> Result<Data> {
        let pool = &self.context.pools[self.device_index];
        let extent = [bytes.len() as u64, 1, 1];
        let buffer = Buffer::new(pool, extent[0], Placement::Device).map_err(Error::allocation)?;
        for offset in relocations {
            if let Some(pointer) = bytes[offset as usize..].first_chunk_mut() {
                *pointer = u64::from_le_bytes(*pointer)
                    .wrapping_add(buffer.pointer())
                    .to_le_bytes();
            }
        }
        if !bytes.is_empty() {
            let transfer = Transfer {
                direction: Direction::WriteNow,
                host: &HostMemory::from_vec(bytes.clone()),
                layout: Layout::default(),
                place: Place::Buffer(&buffer, Layout::default()),
                extent,
            };
            self.context.streams.upload(self.device_index, transfer)?;
        }
        Ok(Data { buffer, bytes })
    }
}

/// Books the time, unless the shader is there already.
fn lower(
    executable: &Executable,
    kernel: usize,
    variant: &Variant,
) -> std::result::Result<Arc<Shader>, tuff_compiler::Error> {
    if let Some(shader) = executable.known_shader(kernel, variant) {
        return Ok(shader);
    }
    let name = &executable.signature(kernel).name;
    trace::build("lower", name, || {
        executable.shader(kernel, variant, settings::cache())
    })
}

/// Says why, if a kernel uses more images than the device can bind. Only a kernel that has too many as
/// arguments is lowered, to see whether it uses them.
pub(super) fn check_image_counts(
    executable: &Executable,
    device: &Device,
) -> std::result::Result<(), String> {
    let caps = device.caps();
    for (kernel, signature) in executable.kernels().iter().enumerate() {
        let images = signature.args.iter().filter_map(|arg| match arg.kind {
            ArgKind::Image(_, abi::Access::Read) => Some(DescriptorKind::SampledImage),
            ArgKind::Image(..) => Some(DescriptorKind::StorageImage),
            _ => None,
        });
        if caps.check_bindings(&images.collect::<Vec<_>>()).is_ok() {
            continue;
        }
        let name = &signature.name;
        let shader = lower(executable, kernel, &Variant::default())
            .map_err(|fault| format!("in `{name}`, {fault}"))?;
        caps.check_bindings(&descriptor_kinds(signature, &shader))
            .map_err(|fault| format!("in `{name}`, {fault}"))?;
    }
    Ok(())
}
