//! Programs: what they were made from, and what has been built of them for each device.

use super::built::{Built, check_image_counts};
use crate::error::{Error, Result};
use crate::object::context::{Context, DeviceIndex};
use crate::object::device::Device;
use crate::{settings, trace};
use opencl_sys as cl;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tuff_compiler::{
    self as compiler, Binary, BinaryKind, Executable, Il, Options, Outcome, Source, SpecError,
    Stage,
};

/// What the last build, compilation or link for one device came to.
#[derive(Clone, Debug)]
pub struct BuildInfo {
    pub status: cl::cl_build_status,
    pub options: String,
    pub log: String,
    pub binary_type: cl::cl_program_binary_type,
    pub variable_bytes: u64,
}

struct Build {
    device_index: DeviceIndex,
    status: cl::cl_build_status,
    options: String,
    log: String,
    binary: Option<Binary>,
    built: Option<Arc<Built>>,
}

#[derive(Clone)]
enum Origin {
    Source(Source),
    Binary,
    Link,
}

struct State {
    origin: Origin,
    builds: Vec<Build>,
}

pub struct Program {
    pub(crate) context: Arc<Context>,
    state: Mutex<State>,
    /// Kernels made from it and still alive.
    pub(crate) kernels: AtomicUsize,
}

/// What one step leaves for one device.
enum Product {
    Binary(Binary),
    Executable(Box<Executable>),
}

fn executable(executable: Executable) -> Product {
    Product::Executable(Box::new(executable))
}

fn product<T>(outcome: Outcome<T>, wrap: fn(T) -> Product) -> Outcome<Product> {
    Outcome {
        result: outcome.result.map(wrap),
        log: outcome.log,
    }
}

impl Program {
    pub fn from_source(context: &Arc<Context>, text: Vec<u8>) -> Arc<Self> {
        Self::on_all_devices(
            context,
            Source::OpenCl {
                name: "<source>".into(),
                text,
            },
        )
    }

    pub fn from_il(context: &Arc<Context>, bytes: &[u8]) -> Result<Arc<Self>> {
        let il = Il::new(bytes).map_err(|fault| {
            error!(
                CL_INVALID_VALUE,
                "il is not a kernel SPIR-V module: {fault}"
            )
        })?;
        Ok(Self::on_all_devices(context, Source::Spirv(il)))
    }

    /// Checks one binary for [`Self::from_binaries`].
    pub fn parse_binary(bytes: &[u8]) -> Result<Binary> {
        Binary::from_bytes(bytes).map_err(|fault| error!(CL_INVALID_BINARY, "{fault}"))
    }

    pub fn from_binaries(
        context: &Arc<Context>,
        binaries: Vec<(&Device, Binary)>,
    ) -> Result<Arc<Self>> {
        let builds = binaries
            .into_iter()
            .map(|(device, binary)| Ok((context.index_of(device)?, Some(binary))));
        Ok(Self::new(
            context,
            Origin::Binary,
            builds.collect::<Result<_>>()?,
        ))
    }

    fn on_all_devices(context: &Arc<Context>, source: Source) -> Arc<Self> {
        Self::new(
            context,
            Origin::Source(source),
            (0..context.devices().len())
                .map(|device_index| (device_index, None))
                .collect(),
        )
    }

    fn new(
        context: &Arc<Context>,
        origin: Origin,
        indices: Vec<(DeviceIndex, Option<Binary>)>,
    ) -> Arc<Self> {
        let builds = indices.into_iter().map(|(device_index, binary)| Build {
            device_index,
            status: cl::CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary,
            built: None,
        });
        let state = Mutex::new(State {
            origin,
            builds: builds.collect(),
        });
        Arc::new(Program {
            context: context.clone(),
            state,
            kernels: 0.into(),
        })
    }

    pub fn devices(&self) -> Vec<&'static Device> {
        self.state
            .lock()
            .builds
            .iter()
            .map(|build| self.context.devices()[build.device_index])
            .collect()
    }

    pub fn source(&self) -> Option<Vec<u8>> {
        match &self.state.lock().origin {
            Origin::Source(Source::OpenCl { text, .. }) => Some(text.clone()),
            _ => None,
        }
    }

    /// The specification gives kernels made from SPIR-V or a binary no attribute text.
    pub(crate) fn reports_attributes(&self) -> bool {
        matches!(
            self.state.lock().origin,
            Origin::Source(Source::OpenCl { .. }) | Origin::Link
        )
    }

    pub fn il(&self) -> Option<Vec<u8>> {
        match &self.state.lock().origin {
            Origin::Source(Source::Spirv(il)) => Some(il.bytes().to_vec()),
            _ => None,
        }
    }

    /// One for each of [`Self::devices`], empty where there is none.
    pub fn binaries(&self) -> Vec<Vec<u8>> {
        let state = self.state.lock();
        state
            .builds
            .iter()
            .map(|build| {
                build
                    .binary
                    .as_ref()
                    .map(Binary::to_bytes)
                    .unwrap_or_default()
            })
            .collect()
    }

    pub fn specialize(&self, id: u32, value: &[u8]) -> Result<()> {
        let Origin::Source(Source::Spirv(il)) = &mut self.state.lock().origin else {
            return Err(error!(
                CL_INVALID_PROGRAM,
                "program was not made from SPIR-V"
            ));
        };
        il.specialize(id, value).map_err(|fault| match fault {
            SpecError::UnknownId => {
                error!(
                    CL_INVALID_SPEC_ID,
                    "the module has no specialisation constant {id}"
                )
            }
            SpecError::WrongSize => error!(
                CL_INVALID_VALUE,
                "spec_size is not the size of constant {id}"
            ),
        })
    }

    /// The place of `device` among the builds.
    fn position(&self, state: &State, device: &Device) -> Result<usize> {
        let device_index = self.context.index_of(device)?;
        (state
            .builds
            .iter()
            .position(|build| build.device_index == device_index))
        .ok_or_else(|| {
            error!(
                CL_INVALID_DEVICE,
                "{} is not a device of the program",
                device.caps().name
            )
        })
    }

    pub fn build_info(&self, device: &Device) -> Result<BuildInfo> {
        let state = self.state.lock();
        let build = &state.builds[self.position(&state, device)?];
        let binary_type = match build.binary.as_ref().map(Binary::kind) {
            None => cl::CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryKind::Object) => cl::CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryKind::Library) => cl::CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryKind::Executable) => cl::CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        };
        Ok(BuildInfo {
            status: build.status,
            options: build.options.clone(),
            log: build.log.clone(),
            binary_type,
            variable_bytes: build
                .built
                .as_ref()
                .map_or(0, |built| built.executable.variable_bytes()),
        })
    }

    /// By device. Fails if there is no executable at all.
    pub(crate) fn executables(&self) -> Result<Vec<Option<Arc<Built>>>> {
        let mut executables = vec![None; self.context.devices().len()];
        for build in &self.state.lock().builds {
            executables[build.device_index] = build.built.clone();
        }
        ensure!(
            executables.iter().any(Option::is_some),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "program has not been built"
        );
        Ok(executables)
    }

    /// Starts to compile what unchecked launches of its kernels are likely to need.
    pub fn expect_launches(&self) {
        for built in self.executables().iter().flatten().flatten() {
            built.expect_launches();
        }
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let executables = self.executables()?;
        let first = executables.iter().flatten().take(1);
        Ok(first
            .flat_map(|built| built.executable.kernels())
            .map(|kernel| kernel.name.clone())
            .collect())
    }

    pub fn has_constructors(&self) -> Result<bool> {
        Ok(self
            .executables()?
            .iter()
            .flatten()
            .flat_map(|built| built.executable.kernels())
            .any(|kernel| kernel.initializer))
    }

    /// With no `devices`, for all of the program's.
    pub fn build(&self, devices: &[&Device], options: &str) -> Result<()> {
        let origin = self.state.lock().origin.clone();
        ensure!(
            !matches!(origin, Origin::Link),
            CL_INVALID_OPERATION,
            "program was made by linking"
        );
        self.run(devices, options, Stage::Build, |device, options, binary| {
            let target = device.target();
            match (&origin, binary) {
                (Origin::Source(source), _) => {
                    product(compiler::build(source, options, target), executable)
                }
                (_, Some(binary)) if binary.kind() == BinaryKind::Executable => {
                    product(Executable::load(binary, target), executable)
                }
                (_, binary) => link(binary.as_slice(), options, device),
            }
        })
    }

    /// Each header is its include name and its text.
    pub fn compile(
        &self,
        devices: &[&Device],
        options: &str,
        headers: &[(String, Vec<u8>)],
    ) -> Result<()> {
        let Origin::Source(source) = self.state.lock().origin.clone() else {
            return Err(error!(
                CL_INVALID_OPERATION,
                "program has neither source nor SPIR-V"
            ));
        };
        self.run(devices, options, Stage::Compile, |device, options, _| {
            product(
                compiler::compile(&source, headers, options, device.target()),
                Product::Binary,
            )
        })
    }

    /// A program exists, to hold the log, even when the link itself fails.
    pub fn link(
        context: &Arc<Context>,
        devices: &[&Device],
        options: &str,
        inputs: &[&Program],
    ) -> Result<(Arc<Self>, Result<()>)> {
        let devices = if devices.is_empty() {
            context.devices()
        } else {
            devices
        };
        let indices: Vec<_> = devices
            .iter()
            .map(|device| context.index_of(device))
            .collect::<Result<_>>()?;
        let own = inputs
            .iter()
            .all(|input| Arc::ptr_eq(&input.context, context));
        ensure!(
            own,
            CL_INVALID_CONTEXT,
            "one of input_programs is of another context"
        );
        parse(options, Stage::Link)?;
        let mut linked = Vec::new();
        for (&device, &device_index) in devices.iter().zip(&indices) {
            let binaries: Vec<_> = inputs
                .iter()
                .filter_map(|input| input.linkable(device_index))
                .collect();
            ensure!(
                binaries.is_empty() || binaries.len() == inputs.len(),
                CL_INVALID_OPERATION,
                "only some of input_programs hold an object or library for {}",
                device.caps().name
            );
            if !binaries.is_empty() {
                linked.push((device, binaries));
            }
        }
        ensure!(
            !linked.is_empty(),
            CL_INVALID_OPERATION,
            "input_programs hold no object or library for the devices"
        );
        let program = Self::new(
            context,
            Origin::Link,
            indices
                .into_iter()
                .map(|device_index| (device_index, None))
                .collect(),
        );
        let devices: Vec<_> = linked.iter().map(|&(device, _)| device).collect();
        let result = program.run(&devices, options, Stage::Link, |device, options, _| {
            let binaries = linked
                .iter()
                .filter(|(own, _)| *own == device)
                .take(1)
                .flat_map(|(_, binaries)| binaries);
            link(&binaries.collect::<Vec<_>>(), options, device)
        });
        Ok((program, result))
    }

    fn linkable(&self, device_index: DeviceIndex) -> Option<Binary> {
        let state = self.state.lock();
        let build = state
            .builds
            .iter()
            .find(|build| build.device_index == device_index)?;
        build
            .binary
            .clone()
            .filter(|binary| binary.kind() != BinaryKind::Executable)
    }

    /// Runs one step for each device, without holding the lock, and records what comes of it.
    fn run(
        &self,
        devices: &[&Device],
        text: &str,
        stage: Stage,
        step: impl Fn(&Device, &Options, Option<&Binary>) -> Outcome<Product>,
    ) -> Result<()> {
        let mut state = self.state.lock();
        let positions: Vec<_> = match devices {
            [] => (0..state.builds.len()).collect(),
            _ => devices
                .iter()
                .map(|device| self.position(&state, device))
                .collect::<Result<_>>()?,
        };
        ensure!(
            self.kernels.load(Relaxed) == 0,
            CL_INVALID_OPERATION,
            "program still has kernels"
        );
        let busy = positions
            .iter()
            .any(|&at| state.builds[at].status == cl::CL_BUILD_IN_PROGRESS);
        ensure!(
            !busy,
            CL_INVALID_OPERATION,
            "another build of program has not finished"
        );
        let keeps_binary = matches!(state.origin, Origin::Binary);
        for &at in &positions {
            state.builds[at].status = cl::CL_BUILD_IN_PROGRESS;
        }
        drop(state);

        let options = parse(text, stage);
        let verb = match stage {
            Stage::Build => "build",
            Stage::Compile => "compile",
            Stage::Link => "link",
        };
        let mut failure = None;
        for at in positions {
            let (device_index, given) = {
                let build = &self.state.lock().builds[at];
                (
                    build.device_index,
                    build.binary.clone().filter(|_| keeps_binary),
                )
            };
            let Outcome {
                mut result,
                mut log,
            } = match &options {
                Ok(options) => trace::build(verb, "program", || {
                    step(
                        self.context.devices()[device_index],
                        options,
                        given.as_ref(),
                    )
                }),
                Err(error) => Outcome {
                    result: None,
                    log: format!("error: {}\n", error.message),
                },
            };
            if let Some(Product::Executable(executable)) = &result
                && let Err(cause) =
                    check_image_counts(executable, self.context.devices()[device_index])
            {
                log += &format!("error: {cause}\n");
                result = None;
            }
            let status = if result.is_some() {
                cl::CL_BUILD_SUCCESS
            } else {
                cl::CL_BUILD_ERROR
            };
            let (binary, built) = match result {
                None => {
                    failure.get_or_insert_with(|| step_failure(stage, &log));
                    (given, None)
                }
                Some(Product::Binary(binary)) => (Some(binary), None),
                Some(Product::Executable(executable)) => (
                    Some(executable.binary().clone()),
                    Some(Built::new(*executable, &self.context, device_index)),
                ),
            };
            self.state.lock().builds[at] = Build {
                device_index,
                status,
                options: text.into(),
                log,
                binary,
                built,
            };
        }
        options?;
        failure.map_or(Ok(()), Err)
    }
}

fn parse(text: &str, stage: Stage) -> Result<Options> {
    parse_with_added(text, stage)
        .map(|options| {
            options
                .with_lines(settings::checks_bounds())
                .with_clang(settings::clang)
        })
        .map_err(|fault| match stage {
            Stage::Build => error!(CL_INVALID_BUILD_OPTIONS, "{fault}"),
            Stage::Compile => error!(CL_INVALID_COMPILER_OPTIONS, "{fault}"),
            Stage::Link => error!(CL_INVALID_LINKER_OPTIONS, "{fault}"),
        })
}

/// The program's own options, and then the user's.
fn parse_with_added(text: &str, stage: Stage) -> std::result::Result<Options, String> {
    let own = Options::parse(text, stage).map_err(|fault| fault.to_string())?;
    match settings::BUILD_OPTIONS.value() {
        // A backslash at the end of `text` would escape a space.
        Some(added) if stage != Stage::Link => {
            Options::parse(&format!("{text}\n{}", added.display()), stage)
                .map_err(|fault| format!("{fault} in TUFF_BUILD_OPTIONS"))
        }
        _ => Ok(own),
    }
}

fn step_failure(stage: Stage, log: &str) -> Error {
    let log = log.trim_end();
    match stage {
        Stage::Build => error!(CL_BUILD_PROGRAM_FAILURE, "the build log says:\n{log}"),
        Stage::Compile => error!(CL_COMPILE_PROGRAM_FAILURE, "the build log says:\n{log}"),
        Stage::Link => error!(CL_LINK_PROGRAM_FAILURE, "the build log says:\n{log}"),
    }
}

fn link(inputs: &[&Binary], options: &Options, device: &Device) -> Outcome<Product> {
    match compiler::link(inputs, options, device.target()) {
        Outcome {
            result: Some(binary),
            log,
        } if binary.kind() == BinaryKind::Executable => {
            let loaded = Executable::load(&binary, device.target());
            Outcome {
                result: loaded.result.map(executable),
                log: log + &loaded.log,
            }
        }
        other => product(other, Product::Binary),
    }
}
