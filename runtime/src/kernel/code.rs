//! From an executable to pipelines. Each step is taken on first use, then remembered.

use crate::{Context, Error, Result, settings, trace};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::{ArgKind, Binding, ImageShape, Shader, Variant};
use tuff_compiler::{Executable, Key};
use tuff_vk_backend::{Buffer, DescriptorKind, Module, Pipeline, Placement};

/// A program's executable on one device.
pub(crate) struct Built {
    pub executable: Executable,
    context: Arc<Context>,
    lane: usize,
    codes: Mutex<FxHashMap<(usize, Variant), Arc<Code>>>,
}

/// One variant of one kernel on one device.
pub(crate) struct Code {
    pub name: String,
    pub shader: Arc<Shader>,
    pub constants: Option<Arc<Buffer>>,
    module: Arc<Module>,
    /// Stands for the module and the driver, if there is a cache.
    key: Option<Key>,
    pipelines: Mutex<FxHashMap<Specialization, Arc<Pipeline>>>,
}

/// The specialisation constants, by id.
pub(crate) type Specialization = SmallVec<[u32; 8]>;

impl Built {
    pub fn new(executable: Executable, context: &Arc<Context>, lane: usize) -> Arc<Self> {
        Arc::new(Built { executable, context: context.clone(), lane, codes: Mutex::default() })
    }

    pub fn shader(&self, kernel: usize, variant: &Variant) -> Result<Arc<Shader>> {
        self.executable.shader(kernel, variant, settings::cache()).map_err(|fault| {
            let name = &self.executable.kernels()[kernel].name;
            error!(CL_OUT_OF_RESOURCES, "kernel {name} cannot be compiled for the device: {fault}")
        })
    }

    pub fn code(&self, kernel: usize, variant: Variant) -> Result<Arc<Code>> {
        let key = (kernel, variant);
        if let Some(code) = self.codes.lock().get(&key) {
            return Ok(code.clone());
        }
        let tuff_abi::Kernel { name, args, .. } = &self.executable.kernels()[kernel];
        let shader = trace::build("lower", name, || self.shader(kernel, &key.1))?;
        let is_texels = |arg: u32| matches!(args[arg as usize].kind, ArgKind::Image(ImageShape::D1Buffer, _));
        let bindings = shader.bindings.iter().map(|&binding| match binding {
            Binding::SampledImage(arg) if is_texels(arg) => DescriptorKind::UniformTexels,
            Binding::StorageImage(arg) if is_texels(arg) => DescriptorKind::StorageTexels,
            Binding::SampledImage(_) => DescriptorKind::SampledImage,
            Binding::StorageImage(_) => DescriptorKind::StorageImage,
            Binding::Sampler(_) => DescriptorKind::Sampler,
            Binding::Buffer(_) | Binding::Gathered => DescriptorKind::StorageBuffer,
        });
        let device = &self.context.pools[self.lane].device;
        let caps = &device.caps;
        let module = Module::new(device, &shader.spirv, bindings.collect(), shader.push_bytes)?;
        let code = Code {
            name: name.clone(),
            constants: self.upload_constants(&shader)?,
            key: settings::cache()
                .map(|_| Key::of((&shader.spirv, caps.uuid, caps.pipeline_cache_uuid, &caps.driver))),
            shader,
            module,
            pipelines: Mutex::default(),
        };
        Ok(self.codes.lock().entry(key).or_insert(Arc::new(code)).clone())
    }

    fn upload_constants(&self, shader: &Shader) -> Result<Option<Arc<Buffer>>> {
        let mut bytes = shader.constants.bytes.clone();
        if bytes.is_empty() {
            return Ok(None);
        }
        let pool = &self.context.pools[self.lane];
        let buffer = Buffer::new(pool, bytes.len() as u64, Placement::Device).map_err(Error::allocation)?;
        for &offset in &shader.constants.relocations {
            if let Some(slot) = bytes[offset as usize..].first_chunk_mut::<8>() {
                *slot = u64::from_le_bytes(*slot).wrapping_add(buffer.address()).to_le_bytes();
            }
        }
        self.context.scheduler.with_lanes(|lanes| lanes[self.lane].stream.write_bytes(&bytes, &buffer, 0))?;
        Ok(Some(buffer))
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
        let (pipeline, data) = Pipeline::with_saved(&self.module, constants, cache.get(&key).as_deref())?;
        data.iter().for_each(|data| cache.put(&key, data));
        Ok(pipeline)
    }
}
