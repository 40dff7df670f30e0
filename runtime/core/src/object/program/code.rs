//! One variant of one kernel on one device, and its pipelines.

use crate::error::Result;
use crate::{settings, trace};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use tuff_abi::{self as abi, ArgKind, Binding, ImageShape, Shader, Source};
use tuff_compiler::{Key, Pending};
use tuff_vk_backend::{self as vk, BackgroundWork, Buffer, DescriptorKind, Module, Pipeline};

/// The specialisation constants, by id.
pub(crate) type Specialization = SmallVec<[u32; 8]>;
pub(crate) type PendingPipeline = Pending<vk::Result<Arc<Pipeline>>>;
/// The bad accesses that have been reported, each as its kernel's name and its site's text.
pub(crate) type ReportedSites = Arc<Mutex<FxHashSet<(String, Vec<u8>)>>>;

/// A buffer whose first contents come from the program.
pub(crate) struct Data {
    pub buffer: Arc<Buffer>,
    /// Those contents. `printf` finds its strings there.
    pub bytes: Vec<u8>,
}

/// A program's variables on one device.
pub(crate) struct Variables {
    pub data: Data,
    /// How many of the program's constructors have been issued. Whoever issues them holds this lock meanwhile.
    pub constructors_issued: Mutex<usize>,
    /// They all have, so launches may use the variables.
    pub are_constructed: AtomicBool,
}

pub(crate) struct Code {
    pub name: String,
    pub shader: Arc<Shader>,
    pub constants: Option<Data>,
    pub variables: Option<Arc<Variables>>,
    /// The kernel may enqueue others.
    pub enqueues: bool,
    /// It, or a kernel that it enqueues, may ask for the default queue.
    pub uses_queues: bool,
    pub has_alarm: bool,
    pub reported_sites: ReportedSites,
    module: Arc<Module>,
    /// Stands for the module and the driver, if there is a cache.
    key: Option<Key>,
    pipelines: Mutex<FxHashMap<Specialization, PendingPipeline>>,
}

pub(super) fn has_field(shader: &Shader, source: Source) -> bool {
    shader.fields.iter().any(|field| field.source == source)
}

impl Code {
    /// It has no constants or variables yet.
    pub(super) fn new(
        device: &Arc<vk::Device>,
        signature: &abi::Kernel,
        shader: Arc<Shader>,
        reported_sites: ReportedSites,
    ) -> Result<Self> {
        let bindings = descriptor_kinds(signature, &shader);
        #[expect(unsafe_code, reason = "the one place that gives the driver a kernel")]
        // SAFETY: the compiler made the shader for this device. What a launch of it may reach is settled by the
        // launch's `Checks`, and only an `unsafe` call leaves those out.
        let module = unsafe {
            Module::new(
                device,
                &shader.spirv,
                bindings,
                shader.push_bytes,
                shader.sub_group_size,
            )
        }?;
        let caps = &device.caps;
        let key = settings::cache().map(|_| {
            Key::of((
                &shader.spirv,
                caps.uuid,
                caps.pipeline_cache_uuid,
                &caps.driver,
            ))
        });
        let enqueues = has_field(&shader, Source::Address(abi::Buffer::Requests));
        Ok(Code {
            name: signature.name.clone(),
            constants: None,
            variables: None,
            enqueues,
            uses_queues: enqueues || has_field(&shader, Source::DefaultQueue),
            has_alarm: has_field(&shader, Source::Address(abi::Buffer::Alarm)),
            reported_sites,
            shader,
            module,
            key,
            pipelines: Mutex::default(),
        })
    }

    pub fn prints(&self) -> bool {
        !self.shader.printf.is_empty()
    }

    /// One that the driver must compile is made in the background. One that has failed is tried again.
    pub fn pipeline(&self, constants: Specialization) -> PendingPipeline {
        if let Some(known) = self.pipelines.lock().get(&constants)
            && !matches!(known.get(), Some(Err(_)))
        {
            return known.clone();
        }
        let key = self
            .key
            .map(|module| Key::of(("pipeline", module, &constants[..])));
        let request = PipelineRequest {
            name: self.name.clone(),
            module: self.module.clone(),
            constants: constants.clone(),
            key,
            saved: settings::cache()
                .zip(key)
                .and_then(|(cache, key)| cache.get(&key)),
        };
        let is_saved = request.saved.is_some();
        let pipeline =
            Pending::new(move || trace::build("pipeline", &request.name, || request.make()));
        self.pipelines.lock().insert(constants, pipeline.clone());
        if is_saved {
            // That takes less time than handing it to another thread.
            pipeline.wait();
        } else {
            pipeline.start(BackgroundWork::begin());
        }
        pipeline
    }
}

struct PipelineRequest {
    name: String,
    module: Arc<Module>,
    constants: Specialization,
    /// Its entry in the cache, if there is a cache.
    key: Option<Key>,
    /// What the entry holds.
    saved: Option<Vec<u8>>,
}

impl PipelineRequest {
    fn make(&self) -> vk::Result<Arc<Pipeline>> {
        let Some((cache, key)) = settings::cache().zip(self.key) else {
            return Pipeline::new(&self.module, &self.constants);
        };
        #[expect(unsafe_code, reason = "the driver trusts its saved data")]
        // SAFETY: the cache has checked the entry's sum, and its key names this driver.
        let (pipeline, data) =
            unsafe { Pipeline::with_saved(&self.module, &self.constants, self.saved.as_deref()) }?;
        if let Some(data) = data {
            cache.put(&key, &data);
        }
        Ok(pipeline)
    }
}

pub(super) fn descriptor_kinds(signature: &abi::Kernel, shader: &Shader) -> Vec<DescriptorKind> {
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
