//! The pipelines of one shader.

use crate::error::Result;
use crate::trace;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use tuff_abi::{self as abi, ArgKind, Binding, ImageShape, Shader, Variant, constant_id};
use tuff_compiler::{Cache, Key, Pending};
use tuff_vk_backend::{self as vk, BackgroundWork, DescriptorKind, Module, Pipeline};

/// Past this many for one shader, the pipeline that has gone unused for longest is dropped.
const MAX_PIPELINES: usize = 32;

pub(crate) type PendingPipeline = Pending<vk::Result<Arc<Pipeline>>>;
/// The specialisation constants, by id.
pub(super) type Specialization = SmallVec<[u32; 8]>;

pub(super) fn group_size_of(constants: &[u32]) -> [u32; 3] {
    [0, 1, 2].map(|axis| constants[constant_id::GROUP_SIZE as usize + axis])
}

pub(super) fn set_group_size(constants: &mut [u32], size: [u32; 3]) {
    constants[constant_id::GROUP_SIZE as usize..][..3].copy_from_slice(&size);
    constants[constant_id::GROUP_ITEMS as usize] = size.iter().product();
}

/// One pipeline.
pub(super) struct Instance {
    pub constants: Specialization,
    pub pipeline: PendingPipeline,
    /// Some launch has chosen it.
    pub is_launched: AtomicBool,
    /// The cache had the driver's data for it.
    is_saved: bool,
    is_started: AtomicBool,
}

impl Instance {
    pub fn is_ready(&self) -> bool {
        matches!(self.pipeline.get(), Some(Ok(_)))
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.pipeline.get(), Some(Err(_)))
    }

    /// For a launch. One that the driver must compile is made in the background.
    pub fn start(&self) {
        if self.is_saved {
            // That takes less time than handing it to another thread.
            self.pipeline.wait();
        } else if self.pipeline.get().is_none() && !self.is_started.swap(true, Relaxed) {
            self.pipeline.start(BackgroundWork::begin());
        }
    }
}

pub(super) struct Pipelines {
    pub kernel: usize,
    pub variant: Variant,
    pub name: String,
    pub shader: Arc<Shader>,
    module: Arc<Module>,
    device: Arc<vk::Device>,
    /// Stands for the module and the driver.
    key: OnceLock<Key>,
    /// The last to be asked for is last.
    instances: Mutex<Vec<Arc<Instance>>>,
}

impl Pipelines {
    pub fn new(
        device: &Arc<vk::Device>,
        (kernel, variant): (usize, Variant),
        signature: &abi::Kernel,
        shader: Arc<Shader>,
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
        Ok(Pipelines {
            kernel,
            variant,
            name: signature.name.clone(),
            shader,
            module,
            device: device.clone(),
            key: OnceLock::new(),
            instances: Mutex::default(),
        })
    }

    /// Those that are made or pending.
    pub fn all(&self) -> Vec<Arc<Instance>> {
        let instances = self.instances.lock();
        let sound = instances.iter().filter(|instance| !instance.has_failed());
        sound.cloned().collect()
    }

    pub fn find(&self, constants: &[u32]) -> Option<Arc<Instance>> {
        renew(&mut self.instances.lock(), constants)
    }

    /// Nothing is compiled until it is started or waited for. One that has failed is tried again.
    pub fn instance(&self, constants: &[u32], cache: Option<Cow<'static, Cache>>) -> Arc<Instance> {
        if let Some(known) = self.find(constants) {
            return known;
        }
        let entry = cache.map(|cache| (cache, Key::of(("pipeline", self.key(), constants))));
        let request = Request {
            name: self.name.clone(),
            module: self.module.clone(),
            constants: constants.into(),
            saved: entry.as_ref().and_then(|(cache, key)| cache.get(key)),
            entry,
        };

        let mut instances = self.instances.lock();
        // Another thread may have asked meanwhile.
        if let Some(known) = renew(&mut instances, constants) {
            return known;
        }
        instances.retain(|instance| !instance.has_failed());
        // A plan holds those that it uses.
        let is_unused = |instance: &Arc<Instance>| Arc::strong_count(instance) == 1;
        if instances.len() >= MAX_PIPELINES
            && let Some(oldest) = instances.iter().position(is_unused)
        {
            instances.remove(oldest);
        }
        let instance = Arc::new(Instance {
            constants: constants.into(),
            is_launched: false.into(),
            is_saved: request.saved.is_some(),
            is_started: false.into(),
            pipeline: Pending::new(move || {
                trace::build("pipeline", &request.name, || request.make())
            }),
        });
        instances.push(instance.clone());
        instance
    }

    /// It goes once the launches that use it have ended.
    pub fn remove(&self, unwanted: &Arc<Instance>) {
        let mut instances = self.instances.lock();
        instances.retain(|instance| !Arc::ptr_eq(instance, unwanted));
    }

    fn key(&self) -> Key {
        let caps = &self.device.caps;
        let driver = (caps.uuid, caps.pipeline_cache_uuid, &caps.driver);
        *self
            .key
            .get_or_init(|| Key::of((&self.shader.spirv, driver)))
    }
}

/// Finds an instance that has not failed, and moves it to the end.
fn renew(instances: &mut [Arc<Instance>], constants: &[u32]) -> Option<Arc<Instance>> {
    let suits = |known: &Arc<Instance>| *known.constants == *constants && !known.has_failed();
    let place = instances.iter().rposition(suits)?;
    instances[place..].rotate_left(1);
    instances.last().cloned()
}

struct Request {
    name: String,
    module: Arc<Module>,
    constants: Specialization,
    /// Its entry in the cache, if there is a cache.
    entry: Option<(Cow<'static, Cache>, Key)>,
    /// What the entry holds.
    saved: Option<Vec<u8>>,
}

impl Request {
    fn make(&self) -> vk::Result<Arc<Pipeline>> {
        let Some((cache, key)) = &self.entry else {
            return Pipeline::new(&self.module, &self.constants);
        };
        #[expect(unsafe_code, reason = "the driver trusts its saved data")]
        // SAFETY: the cache has checked the entry's sum, and its key names this driver.
        let (pipeline, data) =
            unsafe { Pipeline::with_saved(&self.module, &self.constants, self.saved.as_deref()) }?;
        if let Some(data) = data {
            cache.put(key, &data);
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
