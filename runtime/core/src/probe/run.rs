//! Compiles and runs the probes. They go straight to the backend, so they leave no trace in any context.

use super::kernels::Kernel;
use super::memory::{ITEMS, LINES, Memory};
use crate::error::Result;
use std::sync::Arc;
use tuff_abi::{self as abi, Binding, ImageShape, Shader, Target, Variant};
use tuff_compiler::{Options, Pending, Source, Stage};
use tuff_vk_backend::{
    self as vk, Addressed, BackgroundWork, Bound, Buffer, Descriptor, DescriptorKind, Layout,
    Place, Placement, Pool, Stream,
};

/// Every device has groups of this size, and no sub-group is larger.
const GROUP_SIZE: u32 = 128;
/// A short fill would be an upload.
const FILL_BYTES: usize = 16 << 10;

/// A kernel that is ready to run.
pub struct Compiled {
    shader: Arc<Shader>,
    /// Absent if the driver refused it.
    pipeline: Option<Arc<vk::Pipeline>>,
}

pub struct Runner {
    pool: Arc<Pool>,
    stream: Stream,
    target: Target,
}

impl Runner {
    pub fn new(device: Arc<vk::Device>, target: &Target) -> Result<Self> {
        let pool = Pool::unowned(device, target.quirks)?;
        Ok(Self {
            stream: Stream::new(&pool),
            pool,
            target: target.clone(),
        })
    }

    /// Begins to compile `kernel` with this body, in the background.
    pub fn compile(&self, kernel: &'static Kernel, body: String) -> Pending<Result<Compiled>> {
        let device = self.pool.device.clone();
        let target = self.target.clone();
        let pending = Pending::new(move || {
            let shader = lower(kernel, &body, &target)?;
            let pipeline = match make_pipeline(&device, &shader) {
                Err(vk::Error::Driver(_)) => None,
                other => Some(other?),
            };
            Ok(Compiled { shader, pipeline })
        });
        pending.start(BackgroundWork::begin());
        pending
    }

    /// A buffer that the host can read, with these contents.
    fn buffer(&self, bytes: &[u8]) -> Result<(Arc<Buffer>, vk::HostMemory)> {
        let buffer = Buffer::new(&self.pool, bytes.len() as u64, Placement::Host)?;
        let host = buffer
            .host()
            .ok_or(vk::Error::Unsupported("mapping host memory"))?;
        host.write_at(0, bytes);
        Ok((buffer, host))
    }

    /// Waits for all that has been recorded.
    pub fn finish(&mut self) -> Result<()> {
        while let Some(ticket) = self.stream.ticket(self.stream.recorded()) {
            ticket.wait();
            self.stream.poll();
        }
        Ok(self.stream.check()?)
    }

    /// Some drivers, made for testing, take commands and run none.
    pub fn executes(&mut self) -> Result<bool> {
        let (buffer, host) = self.buffer(&[0; FILL_BYTES])?;
        self.fill(&buffer, 0, FILL_BYTES, 1)?;
        self.finish()?;
        Ok(host.to_vec().contains(&1))
    }

    /// Whether fills from each word of a vector set their own bytes and no others.
    pub fn fills_rightly(&mut self) -> Result<bool> {
        let mut expected = vec![0; 8 * FILL_BYTES];
        let (copy, host) = self.buffer(&expected)?;
        let buffer = Buffer::new(&self.pool, copy.size(), Placement::Device)?;
        self.fill(&buffer, 0, expected.len(), 0)?;
        for word in 1..4 {
            let start = word * (2 * FILL_BYTES + 4);
            self.fill(&buffer, start, FILL_BYTES, word as u8)?;
            expected[start..][..FILL_BYTES].fill(word as u8);
        }
        let extent = [copy.size(), 1, 1];
        let [from, to] = [&buffer, &copy].map(|end| Place::Buffer(end, Layout::packed(0, extent)));
        self.stream.copy(from, to, extent)?;
        self.finish()?;
        Ok(host.to_vec() == expected)
    }

    fn fill(&mut self, buffer: &Arc<Buffer>, start: usize, bytes: usize, value: u8) -> Result<()> {
        let extent = [bytes as u64, 1, 1];
        let place = Place::Buffer(buffer, Layout::packed(start as u64, extent));
        Ok(self.stream.fill(place, extent, &[value; 4])?)
    }

    /// Records a launch, and gives the memory that it leaves once finished. `None` if the driver refused the pipeline.
    pub fn launch(
        &mut self,
        compiled: &Compiled,
        memory: &Memory,
    ) -> Result<Option<vk::HostMemory>> {
        let Some(pipeline) = &compiled.pipeline else {
            return Ok(None);
        };
        let shader = &compiled.shader;
        let (buffer, host) = self.buffer(&memory.0)?;
        let mut addressed = Vec::new();
        let mut push = vec![0; shader.push_bytes as usize];
        for field in &shader.fields {
            let mut put =
                |bytes: &[u8]| push[field.offset as usize..][..bytes.len()].copy_from_slice(bytes);
            match field.source {
                abi::Source::Address(name) => {
                    let named = self.named(name, &buffer)?;
                    put(&named.address().to_le_bytes());
                    addressed.push(named);
                }
                abi::Source::WorkDim => put(&1u32.to_le_bytes()),
                other => return Err(lacks(other)),
            }
        }
        let mut bindings = Vec::new();
        for &binding in &shader.bindings {
            let (descriptor, write) = match binding {
                Binding::Buffer(name) => (Descriptor::whole(&self.named(name, &buffer)?), true),
                Binding::SampledImage(_) => (Descriptor::Image(self.narrow_image()?), false),
                other => return Err(lacks(other)),
            };
            bindings.push(Bound { descriptor, write });
        }
        let addressed: Vec<_> = (addressed.iter())
            .map(|buffer| Addressed {
                buffer,
                write: true,
            })
            .collect();
        self.stream.dispatch(&vk::Dispatch {
            pipeline,
            push: &push,
            bindings: &bindings,
            addressed: &addressed,
            groups: [ITEMS as u32 / GROUP_SIZE, 1, 1],
        })?;
        Ok(Some(host))
    }

    fn named(&mut self, name: abi::Buffer, argument: &Arc<Buffer>) -> Result<Arc<Buffer>> {
        match name {
            abi::Buffer::Arg(_) => Ok(argument.clone()),
            abi::Buffer::Alarm => Ok(self.stream.alarm()?),
            other => Err(lacks(other)),
        }
    }

    /// A row of texels of 5, 6 and 5 bits, each of which holds its own index. Every device can sample those.
    fn narrow_image(&mut self) -> Result<Arc<vk::ImageView>> {
        let desc = vk::ImageDesc {
            shape: ImageShape::D2,
            format: vk::Format::R5G6B5_UNORM_PACK16,
            texel_bytes: 2,
            size: [ITEMS as u32, 1, 1],
            levels: 1,
            storage: false,
            mutable: false,
        };
        let texels: Vec<u8> = (0..ITEMS as u16).flat_map(u16::to_le_bytes).collect();
        let (source, _) = self.buffer(&texels)?;
        let image = vk::Image::new(&self.pool, desc)?;
        let extent = desc.extent_at(0);
        self.stream.copy(
            Place::Buffer(&source, Layout::packed(0, extent)),
            Place::Image(&image, vk::Origin::default()),
            extent,
        )?;
        let swizzle = [vk::ComponentSwizzle::IDENTITY; 4];
        Ok(vk::ImageView::sampled(&image, desc.format, swizzle)?)
    }
}

fn lacks(input: impl std::fmt::Debug) -> crate::Error {
    error!(CL_OUT_OF_RESOURCES, "a probe cannot be given {input:?}")
}

fn lower(kernel: &Kernel, body: &str, target: &Target) -> Result<Arc<Shader>> {
    let failed = |log: String| error!(CL_OUT_OF_RESOURCES, "the probe does not build: {log}");
    let frame = include_str!("kernels/frame.cl");
    let source = Source::OpenCl {
        name: kernel.name.into(),
        text: (frame.replace("#include BODY", &format!("#line 1\n{body}"))).into_bytes(),
    };
    let options = format!(
        "-w -cl-std=CL3.0 -D LINES={LINES} -D ITEMS={ITEMS} {}",
        kernel.options
    );
    let options =
        Options::parse(&options, Stage::Build).map_err(|error| failed(error.to_string()))?;
    let built = tuff_compiler::build(&source, &options, target);
    let executable = built.result.ok_or_else(|| failed(built.log))?;
    let shader = executable.shader(0, &Variant::default(), None);
    shader.map_err(|error| failed(error.to_string()))
}

fn make_pipeline(device: &Arc<vk::Device>, shader: &Shader) -> vk::Result<Arc<vk::Pipeline>> {
    let kind = |binding: &Binding| match binding {
        Binding::SampledImage(_) => DescriptorKind::SampledImage,
        _ => DescriptorKind::StorageBuffer,
    };
    #[expect(unsafe_code, reason = "it gives the driver a kernel")]
    // SAFETY: the compiler made the shader for this device, and a probe stays inside its `Memory`.
    let module = unsafe {
        vk::Module::new(
            device,
            &shader.spirv,
            shader.bindings.iter().map(kind).collect(),
            shader.push_bytes,
            shader.sub_group_size,
        )
    }?;
    let mut constants = [1; abi::constant_id::LOCAL_OFFSETS as usize];
    constants[abi::constant_id::GROUP_SIZE as usize] = GROUP_SIZE;
    constants[abi::constant_id::GROUP_ITEMS as usize] = GROUP_SIZE;
    constants[abi::constant_id::ADDRESS_BIAS as usize] = 0;
    vk::Pipeline::new(&module, &constants)
}
