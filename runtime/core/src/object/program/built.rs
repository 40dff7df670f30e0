//! A program's executable on one device.
//!
//! Its methods may compile and upload, so none may be called under the context's lock.

use super::code::{Code, Data, ReportedSites, Variables, has_field};
use super::compiled::{Compiled, lower};
use super::pipelines::descriptor_kinds;
use super::range::GroupRules;
use super::recall::recall;
use crate::error::{Error, Result};
use crate::object::context::{Context, DeviceIndex};
use crate::object::device::Device;
use crate::object::memory::mem::Mem;
use crate::settings;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use tuff_abi::{self as abi, ArgKind, Constants, Shader, Source, Variant};
use tuff_compiler::Executable;
use tuff_vk_backend::{
    self as vk, Buffer, DescriptorKind, Direction, HostMemory, Layout, Place, Placement, Transfer,
};

pub(crate) struct Built {
    pub executable: Arc<Executable>,
    pub(super) compiled: Arc<Compiled>,
    pub context: Arc<Context>,
    pub device_index: DeviceIndex,
    variables: OnceLock<Arc<Variables>>,
    /// The same as an object, for the host's commands.
    variables_mem: OnceLock<Arc<Mem>>,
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
        let executable = Arc::new(executable);
        let compiled = Compiled::new(&executable, &context.pools[device_index].device);
        recall(&compiled);
        Arc::new(Built {
            executable,
            compiled,
            context: context.clone(),
            device_index,
            variables: OnceLock::new(),
            variables_mem: OnceLock::new(),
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
            max_sizes: device.vulkan_group_sizes(),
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
        self.compiled.shader(kernel, variant)
    }

    pub fn code(&self, kernel: usize, variant: Variant) -> Result<Arc<Code>> {
        let key = (kernel, variant);
        if let Some(code) = self.codes.lock().get(&key) {
            return Ok(code.clone());
        }
        let pipelines = self.compiled.pipelines(kernel, &key.1)?;
        let shader = pipelines.shader.clone();
        let mut code = Code::new(pipelines, self.reported_sites.clone());
        if !shader.constants.bytes.is_empty() {
            let bytes = shader.constants.bytes.len() as u64;
            let buffer = Buffer::new(self.pool(), bytes, Placement::Device);
            code.constants = Some(self.upload(shader.constants.clone(), buffer)?);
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
        // The application may ask for a pointer to a variable, which must then mean nothing else.
        let bytes = contents.bytes.len() as u64;
        let buffer = match Buffer::reserved(self.pool(), bytes, 1) {
            Err(vk::Error::Unsupported(_)) => Buffer::new(self.pool(), bytes, Placement::Device),
            outcome => outcome,
        };
        let variables = Variables {
            data: self.upload(contents, buffer)?,
            constructors_issued: Mutex::new(0),
            are_constructed: self.constructors().next().is_none().into(),
        };
        Ok(self.variables.get_or_init(|| Arc::new(variables)))
    }

    /// The object that holds the variable of this name, and the variable's bytes in it.
    pub fn variable(&self, name: &str) -> Result<(&Arc<Mem>, Range<u64>)> {
        let Some(bytes) = self.executable.variable(name) else {
            return Err(error!(
                CL_INVALID_ARG_VALUE,
                "the program has no global variable {name:?}"
            ));
        };
        let buffers = vec![(self.device_index, self.variables()?.data.buffer.clone())];
        let make = || Mem::over_buffers(&self.context, buffers, None, Default::default());
        Ok((self.variables_mem.get_or_init(make), bytes))
    }

    fn pool(&self) -> &Arc<vk::Pool> {
        &self.context.pools[self.device_index]
    }

    fn upload(
        &self,
        Constants {
            mut bytes,
            relocations,
        }: Constants,
        buffer: vk::Result<Arc<Buffer>>,
    ) -> Result<Data> {
        let extent = [bytes.len() as u64, 1, 1];
        let buffer = buffer.map_err(Error::allocation)?;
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
        let shader = lower(
            executable,
            kernel,
            &Variant::default(),
            settings::cache_for_now().as_ref(),
        )
        .map_err(|fault| format!("in `{name}`, {fault}"))?;
        caps.check_bindings(&descriptor_kinds(signature, &shader))
            .map_err(|fault| format!("in `{name}`, {fault}"))?;
    }
    Ok(())
}
