//! Kernels, and the rules for their arguments.

use super::arguments::{ImageTraits, Specifics, Value};
use super::build::Program;
use super::built::Built;
use super::draft::LocalMemory;
use super::plan::Plan;
use crate::error::Result;
use crate::object::context::{Context, DeviceIndex};
use crate::object::device::{Device, devices};
use crate::object::memory::mem::{Mem, Role};
use crate::object::queue::Queue;
use crate::object::sampler::Sampler;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tuff_abi::{self as abi, Access, ArgKind, Shader, Variant, Version};

/// What a driver needs for each work-item, beyond the kernel's own values.
const DRIVER_REGISTERS: u32 = 8;
/// Many programs take groups of this size for granted, so no kernel reports less on account of its registers.
const USUAL_GROUP_ITEMS: u32 = 256;

/// Where a pointer that the application gives comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerKind {
    /// Shared virtual memory.
    Shared,
    /// Unified shared memory.
    Unified,
    /// A buffer's device address.
    Device,
}

/// The flags that each let a kernel follow pointers into all the shared allocations of some kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndirectAccess {
    Host,
    Device,
    Migratable,
    All,
}

#[derive(Clone, Copy)]
pub enum ArgValue<'a> {
    Bytes(&'a [u8]),
    /// A buffer or an image. `None` is a null pointer.
    Mem(Option<&'a Arc<Mem>>),
    /// This many bytes of local memory.
    Local(u64),
    Sampler(&'a Sampler),
    Pointer(PointerKind, u64),
    Queue(&'a Queue),
}

/// What the application has set. Nothing is compiled under its lock.
#[derive(Clone, Default)]
pub(crate) struct KernelState {
    pub values: Vec<Value>,
    /// The pointers of each kind that the kernel follows without their being arguments.
    pub indirect_shared: Vec<u64>,
    pub indirect_unified: Vec<u64>,
    pub indirect_device: Vec<u64>,
    /// By [`IndirectAccess`].
    pub indirect_access: [bool; 4],
    /// That of the last launch. It is dropped when the arguments' [`Specifics`] change.
    pub plan: Option<Arc<Plan>>,
}

/// A kernel in the executable for one device.
#[derive(Clone)]
pub(crate) struct Entry {
    pub built: Arc<Built>,
    pub index: usize,
}

impl Entry {
    fn signature(&self) -> &abi::Kernel {
        self.built.executable.signature(self.index)
    }
}

pub struct Kernel {
    program: Arc<Program>,
    signature: abi::Kernel,
    /// By device.
    entries: Vec<Option<Entry>>,
    pub(crate) state: Mutex<KernelState>,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Self> {
        let executables = program.executables()?;
        let find = |built: &Option<Arc<Built>>| {
            let built = built.clone()?;
            let index = built
                .executable
                .kernels()
                .iter()
                .position(|kernel| kernel.name == name)?;
            Some(Entry { built, index })
        };
        let entries: Vec<_> = executables.iter().map(find).collect();
        let Some(first) = entries.iter().flatten().next() else {
            return Err(error!(
                CL_INVALID_KERNEL_NAME,
                "the program has no kernel {name:?}"
            ));
        };
        let mut signature = first.signature().clone();
        let kinds =
            |kernel: &abi::Kernel| kernel.args.iter().map(|arg| arg.kind).collect::<Vec<_>>();
        let is_everywhere =
            entries.iter().flatten().count() == executables.iter().flatten().count();
        let is_alike = entries
            .iter()
            .flatten()
            .skip(1)
            .all(|other| kinds(other.signature()) == kinds(&signature));
        ensure!(
            is_everywhere && is_alike,
            CL_INVALID_KERNEL_DEFINITION,
            "kernel {name} differs between the devices that the program was built for"
        );
        if !program.reports_attributes() {
            signature.attributes.clear();
        }
        let state = KernelState {
            values: vec![Value::Unset; signature.args.len()],
            ..KernelState::default()
        };
        program.kernels.fetch_add(1, Relaxed);
        Ok(Kernel {
            program: program.clone(),
            signature,
            entries,
            state: Mutex::new(state),
        })
    }

    /// Starts to compile what unchecked launches of it are likely to need.
    pub fn expect_launches(&self) {
        for entry in self.entries.iter().flatten() {
            entry.built.expect_launches_of(entry.index);
        }
    }

    /// Has launches whose best group size is this one use it, now that the application has been told so.
    pub(crate) fn promise_group_size(&self, device: DeviceIndex, size: [u32; 3]) -> Result<()> {
        let Entry { built, index } = self.entry(device)?;
        built.compiled.usage[*index].lock().group_sizes.insert(size);
        self.state.lock().plan = None;
        Ok(())
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.program.context
    }

    pub fn signature(&self) -> &abi::Kernel {
        &self.signature
    }

    pub fn arg(&self, index: u32) -> Result<&abi::Arg> {
        let abi::Kernel { name, args, .. } = &self.signature;
        args.get(index as usize).ok_or_else(|| {
            error!(
                CL_INVALID_ARG_INDEX,
                "arg_index is {index}, and {name} has {} arguments",
                args.len()
            )
        })
    }

    pub fn set_arg(&self, index: u32, value: ArgValue) -> Result<()> {
        let value = self.check_arg(index, value)?;
        let mut state = self.state.lock();
        if state.values[index as usize].changes_specifics(&value) {
            state.plan = None;
        }
        state.values[index as usize] = value;
        Ok(())
    }

    fn check_arg(&self, index: u32, value: ArgValue) -> Result<Value> {
        let name = &self.signature.name;
        if let ArgValue::Pointer(kind, _) = value {
            self.check_pointers(kind)?;
        }
        Ok(match (self.arg(index)?.kind, value) {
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
                ensure!(
                    size != 0 || allows_empty_locals(),
                    CL_INVALID_ARG_SIZE,
                    "the size of local argument {index} of {name} is 0"
                );
                Value::Local(size)
            }
            (ArgKind::Sampler, ArgValue::Sampler(sampler)) => {
                ensure!(
                    Arc::ptr_eq(&sampler.context, self.context()),
                    CL_INVALID_CONTEXT,
                    "the sampler for argument {index} of {name} is of another context"
                );
                Value::Sampler(sampler.value)
            }
            (ArgKind::Global | ArgKind::Constant, ArgValue::Mem(None)) => Value::Null,
            (ArgKind::Global, ArgValue::Pointer(_, address))
            | (
                ArgKind::Constant,
                ArgValue::Pointer(PointerKind::Shared | PointerKind::Unified, address),
            ) => Value::Pointer(address),
            (_, ArgValue::Pointer(PointerKind::Device, _)) => {
                return Err(error!(
                    CL_INVALID_ARG_INDEX,
                    "argument {index} is not a global pointer"
                ));
            }
            (ArgKind::Queue, ArgValue::Queue(queue)) => {
                ensure!(
                    queue.properties().on_device && Arc::ptr_eq(&queue.context, self.context()),
                    CL_INVALID_DEVICE_QUEUE,
                    "argument {index} of {name} needs an on-device queue of its context"
                );
                // All queues on a device lead to one place.
                Value::Null
            }
            (
                kind
                @ (ArgKind::Global | ArgKind::Constant | ArgKind::Image(..) | ArgKind::Pipe(_)),
                ArgValue::Mem(Some(mem)),
            ) => {
                self.check_mem(index, kind, mem)?;
                let image = mem.image_info().map(|info| ImageTraits {
                    format: info.desc.format,
                    last_level: info.desc.level_count() as u8 - 1,
                });
                Value::Mem {
                    mem: Arc::downgrade(mem),
                    image,
                }
            }
            (kind, _) => {
                return Err(error!(
                    CL_INVALID_ARG_VALUE,
                    "argument {index} of {name} needs a {kind:?} value"
                ));
            }
        })
    }

    fn check_mem(&self, index: u32, kind: ArgKind, mem: &Mem) -> Result<()> {
        let name = &self.signature.name;
        ensure!(
            Arc::ptr_eq(&mem.context, self.context()),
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
            let may_write = self.arg(index)?.writable;
            ensure!(
                !(may_write && mem.flags().has(opencl_sys::CL_MEM_IMMUTABLE_EXT)),
                CL_INVALID_ARG_VALUE,
                "the buffer is immutable, so argument {index} of {name} must point to const or constant memory"
            );
            return Ok(());
        };
        ensure!(
            given == Some(shape),
            CL_INVALID_MEM_OBJECT,
            "argument {index} of {name} needs a {shape:?} image"
        );
        let allowed = match access {
            Access::Read => mem.flags().kernel_reads(),
            Access::Write | Access::ReadWrite => mem.flags().kernel_writes(),
        };
        ensure!(
            allowed,
            CL_INVALID_ARG_VALUE,
            "the image's flags forbid the access of argument {index} of {name}"
        );
        Ok(())
    }

    /// Fails unless the context has pointers of this kind.
    pub fn check_pointers(&self, kind: PointerKind) -> Result<()> {
        match kind {
            PointerKind::Shared => self.context().check_svm(),
            PointerKind::Unified => {
                let mut devices = self.context().devices().iter();
                ensure!(
                    devices.any(|device| device.has_unified_memory_calls()),
                    CL_INVALID_OPERATION,
                    "no device of the context has unified shared memory"
                );
                Ok(())
            }
            PointerKind::Device => self.context().check_device_addresses(),
        }
    }

    /// Names the memory that the kernel reaches other than by its arguments.
    pub fn set_indirect(&self, kind: PointerKind, pointers: Vec<u64>) -> Result<()> {
        self.check_pointers(kind)?;
        match kind {
            PointerKind::Shared => self.state.lock().indirect_shared = pointers,
            PointerKind::Unified => self.state.lock().indirect_unified = pointers,
            PointerKind::Device => self.state.lock().indirect_device = pointers,
        }
        Ok(())
    }

    pub fn set_indirect_access(&self, which: IndirectAccess, is_on: bool) {
        self.state.lock().indirect_access[which as usize] = is_on;
    }

    /// Says whether the kernel may follow any pointer of the host's.
    pub fn set_system_sharing(&self, wanted: bool) -> Result<()> {
        self.check_pointers(PointerKind::Shared)?;
        ensure!(
            !wanted,
            CL_INVALID_OPERATION,
            "no device shares all of the host's memory"
        );
        Ok(())
    }

    pub(crate) fn has_all_args(&self) -> bool {
        !self.state.lock().values.iter().any(Value::is_unset)
    }

    /// The objects that its arguments name.
    pub(crate) fn mems(&self) -> Vec<Arc<Mem>> {
        let object = |value: &Value| match value {
            Value::Mem { mem, .. } => mem.upgrade(),
            _ => None,
        };
        self.state.lock().values.iter().filter_map(object).collect()
    }

    pub(crate) fn entry(&self, device: DeviceIndex) -> Result<&Entry> {
        self.entries[device].as_ref().ok_or_else(|| {
            error!(
                CL_INVALID_PROGRAM_EXECUTABLE,
                "the program of {} was not built for the device", self.signature.name
            )
        })
    }

    /// The device that a query is about. `None` stands for the only one that the kernel was built for.
    pub fn device(&self, wanted: Option<&Device>) -> Result<&'static Device> {
        let mut all = self
            .entries
            .iter()
            .flatten()
            .map(|entry| entry.built.device());
        let found = match wanted {
            Some(wanted) => all.find(|&device| device == wanted),
            None => all.next().filter(|_| all.next().is_none()),
        };
        found.ok_or_else(|| error!(CL_INVALID_DEVICE, "the kernel was not built for device"))
    }

    /// The most work-items in one of its work-groups, if they are all to keep their values in registers. A launch may
    /// have more, up to the device's limit, and then runs more slowly.
    pub fn max_group_items(&self, device: &Device) -> u64 {
        let limit = u64::from(device.target().most_items(&self.signature));
        let Some(required) = self.signature.required_group_size else {
            return limit.min(self.items_in_registers(device).unwrap_or(limit));
        };
        required
            .into_iter()
            .map(u64::from)
            .fold(1, u64::saturating_mul)
            .min(limit)
    }

    /// `None` if the device has no such bound. A kernel that cannot be lowered has none, and fails as it is launched.
    fn items_in_registers(&self, device: &Device) -> Option<u64> {
        let registers = device.target().tuning.group_registers?;
        let each = self.shader(device).ok()?.live_words + DRIVER_REGISTERS;
        Some(1 << (registers / each).max(USUAL_GROUP_ITEMS).ilog2())
    }

    /// In work-groups of this size.
    pub fn sub_group_size(&self, device: &Device, group_size: [u32; 3]) -> Result<u64> {
        let row = device.target().row_sub_groups(&self.signature, group_size);
        let size = device.target().sub_group_size(&self.signature, row);
        size.map(u64::from)
            .ok_or_else(|| error!(CL_INVALID_OPERATION, "the device has no sub-groups"))
    }

    fn shader(&self, device: &Device) -> Result<Arc<Shader>> {
        let entry = self.entry(self.context().index_of(device)?)?;
        entry.built.shader(entry.index, &Variant::default())
    }

    /// The kernel's own local memory, and that of the arguments set so far.
    pub fn local_bytes(&self, device: &Device) -> Result<u64> {
        let shader = self.shader(device)?;
        let specifics = Specifics::of(&self.signature, &self.state.lock().values);
        Ok(LocalMemory::new(&shader, &specifics.locals).bytes)
    }

    pub fn private_bytes(&self, device: &Device) -> Result<u64> {
        Ok(self.shader(device)?.private_bytes.into())
    }
}

/// The platform's version decides, which is that of its newest device.
fn allows_empty_locals() -> bool {
    devices()
        .iter()
        .any(|device| device.target().support.version() >= Version::new(3, 1))
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        self.program.kernels.fetch_add(1, Relaxed);
        Kernel {
            program: self.program.clone(),
            signature: self.signature.clone(),
            entries: self.entries.clone(),
            state: Mutex::new(self.state.lock().clone()),
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernels.fetch_sub(1, Relaxed);
    }
}
