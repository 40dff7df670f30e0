//! A linked program, whose kernels become Vulkan shaders as they are needed.

use crate::{Binary, Cache, Error, Key, Outcome, service};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::{Arc, Once, OnceLock};
use tuff_abi::{Constants, Kernel, Shader, Target, Variant};
use tuff_spirv_lower::{Module, Program, Trace};

type Slot = Arc<OnceLock<Result<Arc<Shader>, Error>>>;

pub struct Executable {
    binary: Binary,
    /// These two are shared with the jobs that lower kernels.
    target: Arc<Target>,
    program: Arc<Program>,
    /// Stands for the modules, the options and the target. Included files are in the modules by now.
    key: OnceLock<Key>,
    /// For each kernel, the variants asked for so far. The lock is never held while lowering.
    shaders: Vec<Mutex<Vec<(Variant, Slot)>>>,
}

impl Executable {
    /// Links the modules of `binary`, whatever its kind, into an executable.
    pub fn load(binary: &Binary, target: &Target) -> Outcome<Executable> {
        let binary = Binary::new(
            crate::BinaryKind::Executable,
            binary.flags,
            binary.units.clone(),
        );
        let target = target.clone();
        Outcome::of(move || Self::new(binary, &target).into())
    }

    pub(crate) fn new(binary: Binary, target: &Target) -> Result<Executable, Error> {
        let modules = (binary.units.iter())
            .map(|unit| Module::parse(unit.words.clone(), &unit.specialization).map(Arc::new))
            .collect::<Result<_, _>>()?;
        let program = Program::link(modules, library()?)?;
        let shaders = program
            .all_kernels()
            .iter()
            .map(|_| Mutex::default())
            .collect();
        let executable = Executable {
            binary,
            target: Arc::new(target.clone()),
            program: Arc::new(program),
            key: OnceLock::new(),
            shaders,
        };
        for kernel in executable.program.suspect_kernels(target) {
            let name = executable.signature(kernel).name.clone();
            log::debug!("kernel {name} is lowered at once, to see whether the device can run it");
            if let Err(cause) = executable.shader(kernel, &Variant::default(), None) {
                return Err(Error::Kernel {
                    name,
                    cause: Box::new(cause),
                });
            }
        }
        Ok(executable)
    }

    pub fn binary(&self) -> &Binary {
        &self.binary
    }

    pub fn kernels(&self) -> &[Kernel] {
        self.program.kernels()
    }

    /// That of one of [`Self::kernels`], or of a block that they enqueue. Those are numbered after them.
    pub fn signature(&self, kernel: usize) -> &Kernel {
        &self.program.all_kernels()[kernel]
    }

    /// How many kernels and blocks there are.
    pub fn entry_count(&self) -> usize {
        self.shaders.len()
    }

    /// The size of the program-scope variables.
    pub fn variable_bytes(&self) -> u64 {
        self.program.variable_bytes()
    }

    /// Where in [`Self::variables`] the one with this name lies.
    pub fn variable(&self, name: &str) -> Option<Range<u64>> {
        self.program.variable(name)
    }

    /// The first contents of [`tuff_abi::Buffer::Variables`].
    pub fn variables(&self) -> Result<Constants, Error> {
        let program = self.program.clone();
        let target = self.target.clone();
        service::run(move || Ok(program.variables(&target)?))?
    }

    /// Whether the work-group size of a launch must divide its global size.
    pub fn requires_uniform_groups(&self) -> bool {
        self.binary.flags.uniform_groups
    }

    /// Stands for all that its shaders depend on.
    pub fn key(&self) -> Key {
        let inputs = (&self.binary.units, self.binary.flags.math, &self.target);
        *self.key.get_or_init(|| Key::of(inputs))
    }

    fn shader_key(&self, kernel: usize, variant: &Variant) -> Key {
        Key::of(("shader", self.key(), kernel, variant))
    }

    /// What [`Self::shader`] gives, if that needs no work.
    fn known_shader(&self, kernel: usize, variant: &Variant) -> Option<Arc<Shader>> {
        let slots = self.shaders[kernel].lock();
        let (_, slot) = slots.iter().find(|(known, _)| known == variant)?;
        slot.get()?.as_ref().ok().cloned()
    }

    /// Whether [`Self::shader`] can do without lowering.
    pub fn has_shader(&self, kernel: usize, variant: &Variant, cache: Option<&Cache>) -> bool {
        self.known_shader(kernel, variant).is_some()
            || cache.is_some_and(|cache| cache.get(&self.shader_key(kernel, variant)).is_some())
    }

    /// The shader of `kernels()[kernel]`, lowered on first use unless the cache has it.
    pub fn shader(
        &self,
        kernel: usize,
        variant: &Variant,
        cache: Option<&Cache>,
    ) -> Result<Arc<Shader>, Error> {
        self.observed_shader(kernel, variant, cache, |make| make())
    }

    /// The same. Of all that ask for one shader, only the caller that makes it does so through `observe`.
    pub fn observed_shader(
        &self,
        kernel: usize,
        variant: &Variant,
        cache: Option<&Cache>,
        observe: impl FnOnce(&dyn Fn() -> Result<Shader, Error>) -> Result<Shader, Error>,
    ) -> Result<Arc<Shader>, Error> {
        let slot = {
            let mut slots = self.shaders[kernel].lock();
            let known = slots
                .iter()
                .find(|(known, _)| known == variant)
                .map(|(_, slot)| slot.clone());
            known.unwrap_or_else(|| {
                let slot = Slot::default();
                slots.push((variant.clone(), slot.clone()));
                slot
            })
        };
        let make = || self.fetch_or_lower(kernel, variant, cache);
        slot.get_or_init(|| observe(&make).map(Arc::new)).clone()
    }

    fn fetch_or_lower(
        &self,
        kernel: usize,
        variant: &Variant,
        cache: Option<&Cache>,
    ) -> Result<Shader, Error> {
        let lower = || self.lower(kernel, variant, None).1;
        let Some(cache) = cache else { return lower() };
        let key = self.shader_key(kernel, variant);
        if let Some(shader) = cache
            .get(&key)
            .and_then(|bytes| postcard::from_bytes(&bytes).ok())
        {
            return Ok(shader);
        }
        let shader = lower()?;
        if let Ok(bytes) = postcard::to_stdvec(&shader) {
            cache.put(&key, &bytes);
        }
        Ok(shader)
    }

    /// Lowers a kernel afresh, and records the IR after each pass, also those before a failure.
    pub fn trace(&self, kernel: usize, variant: &Variant) -> (Trace, Result<Shader, Error>) {
        let (trace, shader) = self.lower(kernel, variant, Some(Trace::default()));
        (trace.unwrap_or_default(), shader)
    }

    /// Gives `trace` back, filled in.
    fn lower(
        &self,
        kernel: usize,
        variant: &Variant,
        trace: Option<Trace>,
    ) -> (Option<Trace>, Result<Shader, Error>) {
        let program = self.program.clone();
        let target = self.target.clone();
        let variant = variant.clone();
        let math = self.binary.flags.math;
        // The job shares the trace, so that what it holds survives a panic.
        let trace = Arc::new(Mutex::new(trace));
        let shared = trace.clone();
        let job =
            move || Ok(program.lower(kernel, &target, &variant, math, shared.lock().as_mut())?);
        let shader = service::run(job).and_then(|shader| shader);
        let trace = trace.lock().take();
        (trace, shader)
    }
}

/// Does in the background what the first build of a process would otherwise wait for. `guard` is dropped afterwards.
pub fn prepare(guard: impl Send + 'static) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| service::run_ahead(move || drop((library(), guard))));
}

/// The built-in library, indexed once a process.
fn library() -> Result<Arc<Module>, Error> {
    static LIBRARY: OnceLock<Result<Arc<Module>, Error>> = OnceLock::new();
    LIBRARY
        .get_or_init(|| Ok(Arc::new(Module::parse(tuff_library::words(), &[])?)))
        .clone()
}
