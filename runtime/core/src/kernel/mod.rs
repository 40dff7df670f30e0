//! Kernels and their arguments.

mod bound;
mod code;
mod family;
mod launch;
mod plan;
mod range;
mod record;

pub(crate) use code::{Built, Code, check_image_counts};
pub(crate) use launch::Launch;
pub use range::Range;

use crate::{Device, ImageFormat, Mem, Program, Queue, Result, Role};
use parking_lot::Mutex;
use plan::Plan;
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use tuff_abi::{Access, ArgKind, Sampler, Shader, Variant};

#[derive(Clone, Copy)]
pub enum ArgValue<'a> {
    Bytes(&'a [u8]),
    /// A buffer or an image. `None` is a null pointer.
    Mem(Option<&'a Arc<Mem>>),
    /// This many bytes of local memory.
    Local(u64),
    Sampler(Sampler),
    /// A shared pointer, or a device address.
    Pointer(u64),
    Queue(&'a Queue),
}

/// An argument does not keep its memory object alive.
#[derive(Clone)]
enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    Null,
    /// With its format and its last mip level if it is an image.
    Mem(Weak<Mem>, Option<(ImageFormat, u8)>),
    Pointer(u64),
    Local(u64),
    Sampler(Sampler),
}

#[derive(Clone, Default)]
struct State {
    values: Vec<Value>,
    /// The shared pointers, and the device addresses, that the kernel follows without their being arguments.
    reached: [Vec<u64>; 2],
    /// That of the last launch. It depends on the `local` and sampler arguments, and on images' formats.
    plan: Option<Arc<Plan>>,
}

pub struct Kernel {
    program: Arc<Program>,
    signature: tuff_abi::Kernel,
    /// By lane: the executable, and the kernel's index in it.
    lanes: Vec<Option<(Arc<Built>, usize)>>,
    state: Mutex<State>,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Self> {
        let executables = program.executables()?;
        let find = |built: &Arc<Built>| {
            let index = built
                .executable
                .kernels()
                .iter()
                .position(|kernel| kernel.name == name)?;
            Some((built.clone(), index))
        };
        let lanes: Vec<_> = executables
            .iter()
            .map(|built| built.as_ref().and_then(find))
            .collect();
        let signatures: Vec<_> = lanes
            .iter()
            .flatten()
            .map(|(built, index)| &built.executable.kernels()[*index])
            .collect();
        let &first = signatures
            .first()
            .ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "the program has no kernel {name:?}"))?;
        let alike = |other: &&tuff_abi::Kernel| {
            other
                .args
                .iter()
                .map(|arg| arg.kind)
                .eq(first.args.iter().map(|arg| arg.kind))
        };
        ensure!(
            signatures.len() == executables.iter().flatten().count()
                && signatures.iter().all(alike),
            CL_INVALID_KERNEL_DEFINITION,
            "kernel {name} differs between the devices that the program was built for"
        );
        let state = State {
            values: vec![Value::Unset; first.args.len()],
            ..State::default()
        };
        let mut signature = first.clone();
        if !program.reports_attributes() {
            signature.attributes.clear();
        }
        program.kernels.fetch_add(1, Relaxed);
        Ok(Kernel {
            program: program.clone(),
            signature,
            lanes,
            state: Mutex::new(state),
        })
    }

    pub fn signature(&self) -> &tuff_abi::Kernel {
        &self.signature
    }

    pub fn arg(&self, index: u32) -> Result<&tuff_abi::Arg> {
        let tuff_abi::Kernel { name, args, .. } = &self.signature;
        (args.get(index as usize)).ok_or_else(|| {
            error!(
                CL_INVALID_ARG_INDEX,
                "arg_index is {index}, and {name} has {} arguments",
                args.len()
            )
        })
    }

    pub fn set_arg(&self, index: u32, value: ArgValue) -> Result<()> {
        let name = &self.signature.name;
        let value = match (self.arg(index)?.kind, value) {
            (ArgKind::Value(size), ArgValue::Bytes(bytes)) => {
                let given = bytes.len();
                ensure!(
                    given == size as usize,
                    CL_INVALID_ARG_SIZE,
                    "argument {index} of {name} has {size} bytes, not {given}"
                );
                Value::Bytes(bytes.into())
            }
            (ArgKind::Local, ArgValue::Local(size)) => {
                // The platform's version decides, which is that of its newest device.
                ensure!(
                    size != 0
                        || crate::devices()
                            .iter()
                            .any(|device| device.target().support.version()
                                >= tuff_abi::Version::new(3, 1)),
                    CL_INVALID_ARG_SIZE,
                    "the size of local argument {index} of {name} is 0"
                );
                Value::Local(size)
            }
            (ArgKind::Sampler, ArgValue::Sampler(sampler)) => Value::Sampler(sampler),
            (ArgKind::Global | ArgKind::Constant, ArgValue::Mem(None)) => Value::Null,
            (ArgKind::Global | ArgKind::Constant, ArgValue::Pointer(address)) => {
                Value::Pointer(address)
            }
            // All queues on a device lead to one place.
            (ArgKind::Queue, ArgValue::Queue(queue)) => {
                let fits = queue.properties().on_device
                    && Arc::ptr_eq(&queue.context, &self.program.context);
                ensure!(
                    fits,
                    CL_INVALID_DEVICE_QUEUE,
                    "argument {index} of {name} needs an on-device queue of its context"
                );
                Value::Null
            }
            (
                kind
                @ (ArgKind::Global | ArgKind::Constant | ArgKind::Image(..) | ArgKind::Pipe(_)),
                ArgValue::Mem(Some(mem)),
            ) => {
                self.check_mem(index, kind, mem)?;
                Value::Mem(
                    Arc::downgrade(mem),
                    mem.image_info()
                        .map(|info| (info.desc.format, info.desc.level_count() as u8 - 1)),
                )
            }
            (kind, _) => {
                return Err(error!(
                    CL_INVALID_ARG_VALUE,
                    "argument {index} of {name} needs a {kind:?} value"
                ));
            }
        };
        let mut state = self.state.lock();
        match (&state.values[index as usize], &value) {
            (Value::Local(old), Value::Local(new)) if old == new => {}
            (Value::Sampler(old), Value::Sampler(new)) if old == new => {}
            (Value::Mem(_, old), Value::Mem(_, new)) if old != new => state.plan = None,
            (_, Value::Local(_) | Value::Sampler(_)) => state.plan = None,
            _ => {}
        }
        state.values[index as usize] = value;
        Ok(())
    }

    /// Names the memory that the kernel reaches other than by its arguments, by device addresses or by shared pointers.
    pub fn set_reached(&self, device_addresses: bool, pointers: Vec<u64>) {
        self.state.lock().reached[usize::from(device_addresses)] = pointers;
    }

    pub(crate) fn has_all_args(&self) -> bool {
        !self
            .state
            .lock()
            .values
            .iter()
            .any(|value| matches!(value, Value::Unset))
    }

    /// The objects that its arguments name.
    pub(crate) fn mems(&self) -> Vec<Arc<Mem>> {
        let state = self.state.lock();
        state
            .values
            .iter()
            .filter_map(|value| {
                if let Value::Mem(mem, _) = value {
                    mem.upgrade()
                } else {
                    None
                }
            })
            .collect()
    }

    fn check_mem(&self, index: u32, kind: ArgKind, mem: &Mem) -> Result<()> {
        let name = &self.signature.name;
        let own = Arc::ptr_eq(&mem.context, &self.program.context);
        ensure!(
            own,
            CL_INVALID_CONTEXT,
            "the object for argument {index} of {name} is of another context"
        );
        let is_pipe = matches!(mem.role(), Role::Pipe { .. });
        ensure!(
            is_pipe == matches!(kind, ArgKind::Pipe(_)),
            CL_INVALID_MEM_OBJECT,
            "argument {index} of {name} needs a {kind:?} object"
        );
        let given = mem.image_info().map(|info| info.desc.shape);
        let ArgKind::Image(shape, access) = kind else {
            ensure!(
                given.is_none(),
                CL_INVALID_MEM_OBJECT,
                "argument {index} of {name} needs a buffer, not an image"
            );
            return Ok(());
        };

        ensure!(
            given == Some(shape),
            CL_INVALID_MEM_OBJECT,
            "argument {index} of {name} needs a {shape:?} image"
        );
        let allowed = if access == Access::Read {
            mem.flags().kernel_reads()
        } else {
            mem.flags().kernel_writes()
        };
        ensure!(
            allowed,
            CL_INVALID_ARG_VALUE,
            "the image's flags forbid the access of argument {index} of {name}"
        );
        Ok(())
    }

    fn built(&self, lane: usize) -> Result<(&Arc<Built>, usize)> {
        let (built, index) = self.lanes[lane].as_ref().ok_or_else(|| {
            error!(
                CL_INVALID_PROGRAM_EXECUTABLE,
                "the program of {} was not built for the device", self.signature.name
            )
        })?;
        Ok((built, *index))
    }

    /// The devices that the kernel was built for.
    pub fn devices(&self) -> Vec<&'static Device> {
        let devices = self.program.context.devices().iter().zip(&self.lanes);
        devices
            .filter_map(|(&device, built)| built.as_ref().map(|_| device))
            .collect()
    }

    fn shader(&self, device: &Device) -> Result<Arc<Shader>> {
        let (built, index) = self.built(self.program.context.lane(device)?)?;
        built.shader(index, &Variant::default())
    }

    /// The kernel's own local memory, and that of the arguments set so far.
    pub fn local_bytes(&self, device: &Device) -> Result<u64> {
        let shader = self.shader(device)?;
        Ok(plan::place_locals(&shader, &self.state.lock().values, &self.signature.args).0)
    }

    pub fn private_bytes(&self, device: &Device) -> Result<u64> {
        Ok(self.shader(device)?.private_bytes.into())
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        self.program.kernels.fetch_add(1, Relaxed);
        let (signature, state) = (
            self.signature.clone(),
            Mutex::new(self.state.lock().clone()),
        );
        Kernel {
            program: self.program.clone(),
            signature,
            lanes: self.lanes.clone(),
            state,
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernels.fetch_sub(1, Relaxed);
    }
}
