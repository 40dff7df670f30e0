//! From an executable to pipelines. Each step is taken on first use, then remembered.

use super::range::GroupRules;
use crate::schedule::Lane;
use crate::{Context, Device, Error, Result, settings, trace};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tuff_abi::{self as abi, ArgKind, Binding, Constants, ImageShape, Shader, Source, Variant};
use tuff_compiler::{Executable, Key};
use tuff_vk_backend::{Buffer, DescriptorKind, Module, Pipeline, Placement};

/// A program's executable on one device.
pub(crate) struct Built {
    pub executable: Executable,
    pub context: Arc<Context>,
    pub lane: usize,
    variables: Mutex<Option<Arc<Data>>>,
    codes: Mutex<FxHashMap<(usize, Variant), Arc<Code>>>,
    reported_sites: ReportedSites,
}

/// The bad accesses that have been reported, each as its kernel's name and its site's text.
type ReportedSites = Arc<Mutex<FxHashSet<(String, Vec<u8>)>>>;

/// A buffer whose first contents come from the program.
pub(crate) struct Data {
    pub buffer: Arc<Buffer>,
    pub bytes: Vec<u8>,
    uploaded: AtomicBool,
}

/// One variant of one kernel on one device.
pub(crate) struct Code {
    pub name: String,
    pub shader: Arc<Shader>,
    pub constants: Option<Data>,
    pub variables: Option<Arc<Data>>,
    /// The kernel may enqueue others.
    pub enqueues: bool,
    pub has_alarm: bool,
    pub reported_sites: ReportedSites,
    module: Arc<Module>,
    /// Stands for the module and the driver, if there is a cache.
    key: Option<Key>,
    pipelines: Mutex<FxHashMap<Specialization, Arc<Pipeline>>>,
}

/// The specialisation constants, by id.
pub(crate) type Specialization = SmallVec<[u32; 8]>;

impl Built {
    pub fn new(executable: Executable, context: &Arc<Context>, lane: usize) -> Arc<Self> {
        Arc::new(Built {
            executable,
            context: context.clone(),
            lane,
            variables: Mutex::default(),
            codes: Mutex::default(),
            reported_sites: Arc::default(),
        })
    }

    pub fn device(&self) -> &'static Device {
        self.context.devices()[self.lane]
    }

    pub fn group_rules(&self, kernel: usize) -> GroupRules {
        let (device, signature) = (self.device(), self.executable.signature(kernel));
        GroupRules {
            required: signature.required_group_size,
            uniform: self.executable.requires_uniform_groups(),
            max_sizes: device.max_group_sizes(),
            max_total: device.target().most_items(signature),
            subgroup: device.caps().subgroup_size,
        }
    }

    pub fn shader(&self, kernel: usize, variant: &Variant) -> Result<Arc<Shader>> {
        self.executable
            .shader(kernel, variant, settings::cache())
            .map_err(|fault| {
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
        let signature = self.executable.signature(kernel);
        let name = &signature.name;
        let shader = trace::build("lower", name, || self.shader(kernel, &key.1))?;
        let device = &self.context.pools[self.lane].device;
        let caps = &device.caps;
        let module = Module::new(
            device,
            &shader.spirv,
            descriptor_kinds(signature, &shader),
            shader.push_bytes,
            shader.sub_group_size,
        )?;
        let reaches = |buffer| {
            shader
                .fields
                .iter()
                .any(|field| field.source == Source::Address(buffer))
        };
        let code = Code {
            name: name.clone(),
            reported_sites: self.reported_sites.clone(),
            constants: (!shader.constants.bytes.is_empty())
                .then(|| self.place(shader.constants.clone()))
                .transpose()?,
            variables: reaches(abi::Buffer::Variables)
                .then(|| self.variables())
                .transpose()?,
            enqueues: reaches(abi::Buffer::Requests),
            has_alarm: reaches(abi::Buffer::Alarm),
            key: settings::cache().map(|_| {
                Key::of((
                    &shader.spirv,
                    caps.uuid,
                    caps.pipeline_cache_uuid,
                    &caps.driver,
                ))
            }),
            shader,
            module,
            pipelines: Mutex::default(),
        };
        Ok(self
            .codes
            .lock()
            .entry(key)
            .or_insert(Arc::new(code))
            .clone())
    }

    pub fn variables(&self) -> Result<Arc<Data>> {
        let mut slot = self.variables.lock();
        if let Some(data) = &*slot {
            return Ok(data.clone());
        }
        let contents = self.executable.variables().map_err(|fault| {
            error!(
                CL_OUT_OF_RESOURCES,
                "the program's variables cannot be made: {fault}"
            )
        })?;
        Ok(slot.insert(Arc::new(self.place(contents)?)).clone())
    }

    fn place(
        &self,
        Constants {
            mut bytes,
            relocations,
        }: Constants,
    ) -> Result<Data> {
        let buffer = Buffer::new(
            &self.context.pools[self.lane],
            bytes.len() as u64,
            Placement::Device,
        )
        .map_err(Error::allocation)?;
        for offset in relocations {
            if let Some(slot) = bytes[offset as usize..].first_chunk_mut::<8>() {
                *slot = u64::from_le_bytes(*slot)
                    .wrapping_add(buffer.address())
                    .to_le_bytes();
            }
        }
        Ok(Data {
            buffer,
            bytes,
            uploaded: false.into(),
        })
    }
}

impl Data {
    pub fn is_ready(&self) -> bool {
        self.uploaded.load(Relaxed)
    }

    /// Its next use fills it again.
    pub fn forget(&self) {
        self.uploaded.store(false, Relaxed);
    }

    /// The buffer, filled if this is its first use.
    pub fn ready(&self, lane: &mut Lane) -> Result<&Arc<Buffer>> {
        if !self.is_ready() {
            lane.stream.write_bytes(&self.bytes, &self.buffer, 0)?;
            self.uploaded.store(true, Relaxed);
        }
        Ok(&self.buffer)
    }
}

impl Code {
    pub fn pipeline(&self, constants: Specialization) -> Result<Arc<Pipeline>> {
        let mut pipelines = self.pipelines.lock();
        if let Some(pipeline) = pipelines.get(&constants) {
            return Ok(pipeline.clone());
        }
        let pipeline = trace::build("pipeline", &self.name, || self.compile(&constants))?;
        pipelines.insert(constants, pipeline.clone());
        Ok(pipeline)
    }

    fn compile(&self, constants: &[u32]) -> tuff_vk_backend::Result<Arc<Pipeline>> {
        let Some((cache, module)) = settings::cache().zip(self.key) else {
            return Pipeline::new(&self.module, constants);
        };
        let key = Key::of(("pipeline", module, constants));
        let (pipeline, data) =
            Pipeline::with_saved(&self.module, constants, cache.get(&key).as_deref())?;
        data.iter().for_each(|data| cache.put(&key, data));
        Ok(pipeline)
    }
}

fn descriptor_kinds(signature: &abi::Kernel, shader: &Shader) -> Vec<DescriptorKind> {
    let is_texels = |arg: u32| {
        matches!(
            signature.args[arg as usize].kind,
            ArgKind::Image(ImageShape::D1Buffer, _)
        )
    };
    let kind = |binding: &Binding| match *binding {
        Binding::SampledImage(arg) if is_texels(arg) => DescriptorKind::UniformTexels,
        Binding::StorageImage(arg, _) if is_texels(arg) => DescriptorKind::StorageTexels,
        Binding::SampledImage(_) => DescriptorKind::SampledImage,
        Binding::StorageImage(..) => DescriptorKind::StorageImage,
        Binding::Sampler(_) => DescriptorKind::Sampler,
        Binding::Buffer(_) | Binding::Gathered => DescriptorKind::StorageBuffer,
    };
    shader.bindings.iter().map(kind).collect()
}

/// Says why, if a kernel uses more images than the device can bind. Only a kernel that has too many as
/// arguments is lowered, to see whether it uses them.
pub(crate) fn check_image_counts(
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
        let shader = executable
            .shader(kernel, &Variant::default(), settings::cache())
            .map_err(|fault| format!("in `{name}`, {fault}"))?;
        caps.check_bindings(&descriptor_kinds(signature, &shader))
            .map_err(|fault| format!("in `{name}`, {fault}"))?;
    }
    Ok(())
}
