//! A linked program, whose kernels become Vulkan shaders as they are needed.

use crate::{Binary, Cache, Error, Key, Outcome, worker};
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};
use tuff_abi::{Constants, Kernel, Shader, Target, Variant};
use tuff_spirv_lower::{Module, Program, Trace};

type Slot = Arc<OnceLock<Result<Arc<Shader>, Error>>>;

pub struct Executable {
    binary: Binary,
    target: Target,
    program: Program,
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
        Outcome::of(|| Self::new(binary, target).into())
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
            target: target.clone(),
            program,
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

    /// The first contents of [`tuff_abi::Buffer::Variables`].
    pub fn variables(&self) -> Result<Constants, Error> {
        Ok(worker::run(|| self.program.variables(&self.target))??)
    }

    /// Whether the work-group size of a launch must divide its global size.
    pub fn requires_uniform_groups(&self) -> bool {
        self.binary.flags.uniform_groups
    }

    /// The shader of `kernels()[kernel]`, lowered on first use unless the cache has it.
    pub fn shader(
        &self,
        kernel: usize,
        variant: &Variant,
        cache: Option<&Cache>,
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
        slot.get_or_init(|| self.fetch_or_lower(kernel, variant, cache).map(Arc::new))
            .clone()
    }

    fn fetch_or_lower(
        &self,
        kernel: usize,
        variant: &Variant,
        cache: Option<&Cache>,
    ) -> Result<Shader, Error> {
        let lower = || worker::run(|| self.lower(kernel, variant, None))?;
        let Some(cache) = cache else { return lower() };
        let program = self
            .key
            .get_or_init(|| Key::of((&self.binary.units, self.binary.flags.math, &self.target)));
        let key = Key::of(("shader", program, kernel, variant));
        if let Some(shader) = cache
            .get(&key)
            .and_then(|bytes| postcard::from_bytes(&bytes).ok())
        {
            return Ok(shader);
        }
        let shader = lower()?;
        postcard::to_stdvec(&shader)
            .iter()
            .for_each(|bytes| cache.put(&key, bytes));
        Ok(shader)
    }

    /// Lowers a kernel afresh, and records the IR after each pass, also those before a failure.
    pub fn trace(&self, kernel: usize, variant: &Variant) -> (Trace, Result<Shader, Error>) {
        let mut trace = Trace::default();
        let shader = worker::run(|| self.lower(kernel, variant, Some(&mut trace)));
        (trace, shader.and_then(|shader| shader))
    }

    fn lower(
        &self,
        kernel: usize,
        variant: &Variant,
        trace: Option<&mut Trace>,
    ) -> Result<Shader, Error> {
        Ok(self
            .program
            .lower(kernel, &self.target, variant, self.binary.flags.math, trace)?)
    }
}

/// The built-in library, indexed once a process.
fn library() -> Result<Arc<Module>, Error> {
    static LIBRARY: OnceLock<Result<Arc<Module>, Error>> = OnceLock::new();
    LIBRARY
        .get_or_init(|| Ok(Arc::new(Module::parse(tuff_library::words(), &[])?)))
        .clone()
}
