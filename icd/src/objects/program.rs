//! Programs. A build runs in the calling thread, and its callback is called before it returns.

use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::device::Device;
use std::ffi::c_char;
use std::sync::Arc;

type Notify = Option<extern "C" fn(Handle<Program>, UserData)>;

pub(crate) struct Program {
    pub inner: Arc<rt::Program>,
    pub context: Shared<Context>,
}

impl Kind for Program {
    const TAG: [u8; 8] = *b"program.";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_PROGRAM, "a program handle is not a live program")
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.context.notifier)
    }
}

#[entry]
fn clCreateProgramWithSource(
    context: Handle<Context>,
    strings: List<In<c_char>>,
    lengths: In<usize>,
) -> Result<Handle<Program>> {
    let context = context.share()?;
    ensure!(
        strings.count() != 0 && !strings.is_null(),
        CL_INVALID_VALUE,
        "there are no strings"
    );
    let mut source = Vec::new();
    // SAFETY: there is a length for each string.
    let lengths = unsafe { lengths.with_count(strings.count()) }
        .iter()
        .chain(std::iter::repeat(0));
    for (string, length) in strings.iter().zip(lengths) {
        // SAFETY: `lengths` has the length of each string.
        let bytes = unsafe { string.string(length) }
            .ok_or_else(|| error!(CL_INVALID_VALUE, "one of strings is NULL"))?;
        // Lengths often count the string's own NUL.
        source.extend_from_slice(
            &bytes[..bytes
                .iter()
                .rposition(|&byte| byte != 0)
                .map_or(0, |last| last + 1)],
        );
    }
    Ok(Object::create(Program {
        inner: rt::Program::from_source(&context.inner, source),
        context,
    }))
}

#[entry]
fn clCreateProgramWithIL(
    context: Handle<Context>,
    il: Bytes,
    length: usize,
) -> Result<Handle<Program>> {
    let context = context.share()?;
    // SAFETY: `length` is that of `il`.
    let il = unsafe { il.slice(length) }.ok_or_else(|| error!(CL_INVALID_VALUE, "il is NULL"))?;
    Ok(Object::create(Program {
        inner: rt::Program::from_il(&context.inner, il)?,
        context,
    }))
}

#[entry]
fn clCreateProgramWithBinary(
    context: Handle<Context>,
    devices: List<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<Bytes>,
    statuses: Out<cl_int>,
) -> Result<Handle<Program>> {
    let context = context.share()?;
    let devices = Device::list(devices)?;
    ensure!(
        !devices.is_empty(),
        CL_INVALID_VALUE,
        "device_list is empty"
    );
    let count = devices.len() as u32;
    // SAFETY: there is a binary and a length for each device.
    let (binaries, lengths) = unsafe { (binaries.with_count(count), lengths.with_count(count)) };
    let given = binaries
        .checked("binaries")?
        .zip(lengths.checked("lengths")?);
    let parse = |(index, (binary, length)): (usize, (Bytes, usize))| {
        // SAFETY: `lengths` has the length of each binary.
        let bytes = unsafe { binary.slice(length) }.filter(|bytes| !bytes.is_empty());
        let parsed = bytes
            .ok_or_else(|| error!(CL_INVALID_VALUE, "binary {index} is empty"))
            .and_then(rt::Program::parse_binary);
        let status = parsed
            .as_ref()
            .map_or_else(|error| error.code, |_| CL_SUCCESS);
        // SAFETY: there is room for the status of each binary.
        unsafe { statuses.set_at(index, status) };
        parsed
    };
    // Every status is set before the first failure is returned.
    let parsed: Vec<_> = given.enumerate().map(parse).collect();
    let binaries = devices
        .into_iter()
        .zip(parsed)
        .map(|(device, binary)| Ok((device, binary?)))
        .collect::<Result<_>>()?;
    Ok(Object::create(Program {
        inner: rt::Program::from_binaries(&context.inner, binaries)?,
        context,
    }))
}

#[entry]
fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    devices: List<Handle<Device>>,
    _names: In<c_char>,
) -> Result<Handle<Program>> {
    let own = context.get()?.inner.devices();
    let devices = Device::list(devices)?;
    ensure!(
        devices.iter().all(|device| own.contains(device)),
        CL_INVALID_DEVICE,
        "a device is not of the context"
    );
    Err(error!(
        CL_INVALID_VALUE,
        "the devices have no built-in kernels"
    ))
}

#[entry]
fn clRetainProgram(program: Handle<Program>) -> Result<()> {
    program.retain()
}

#[entry]
fn clReleaseProgram(program: Handle<Program>) -> Result<()> {
    program.release()
}

/// Calls back if the step was run, whatever came of it.
fn finish(
    program: Handle<Program>,
    result: Result<()>,
    notify: Notify,
    user_data: UserData,
) -> Result<()> {
    let code = result
        .as_ref()
        .map_or_else(|error| error.code, |()| CL_SUCCESS);
    let ran = matches!(
        code,
        CL_SUCCESS
            | CL_BUILD_PROGRAM_FAILURE
            | CL_COMPILE_PROGRAM_FAILURE
            | CL_LINK_PROGRAM_FAILURE
    );
    if code == CL_SUCCESS {
        program.get()?.inner.expect_launches();
    }
    if let Some(notify) = notify.filter(|_| ran) {
        notify(program, user_data);
    }
    result
}

#[entry]
fn clBuildProgram(
    program: Handle<Program>,
    devices: List<Handle<Device>>,
    options: In<c_char>,
    notify: Notify,
    user_data: UserData,
) -> Result<()> {
    let inner = &program.get()?.inner;
    let devices = Device::list(devices)?;
    user_data.check_callback(&notify)?;
    finish(
        program,
        inner.build(&devices, &options.text().unwrap_or_default()),
        notify,
        user_data,
    )
}

#[entry]
fn clCompileProgram(
    program: Handle<Program>,
    devices: List<Handle<Device>>,
    options: In<c_char>,
    headers: List<Handle<Program>>,
    names: In<In<c_char>>,
    notify: Notify,
    user_data: UserData,
) -> Result<()> {
    let inner = &program.get()?.inner;
    let devices = Device::list(devices)?;
    user_data.check_callback(&notify)?;
    let header = |(header, name): (Handle<Program>, In<c_char>)| {
        let name = name
            .text()
            .ok_or_else(|| error!(CL_INVALID_VALUE, "one of header_include_names is NULL"))?;
        let own = Arc::ptr_eq(&header.get()?.context, &program.get()?.context);
        ensure!(
            own,
            CL_INVALID_CONTEXT,
            "the header {name} is of another context"
        );
        let source = header.get()?.inner.source();
        let source = source
            .ok_or_else(|| error!(CL_INVALID_OPERATION, "the header {name} has no source"))?;
        Ok((name, source))
    };
    // SAFETY: there is a name for each header.
    let names = unsafe { names.with_count(headers.count()) };
    let given = headers
        .checked("input_headers")?
        .zip(names.checked("header_include_names")?);
    let headers: Vec<_> = given.map(header).collect::<Result<_>>()?;
    finish(
        program,
        inner.compile(&devices, &options.text().unwrap_or_default(), &headers),
        notify,
        user_data,
    )
}

#[entry]
fn clLinkProgram(
    context: Handle<Context>,
    devices: List<Handle<Device>>,
    options: In<c_char>,
    inputs: List<Handle<Program>>,
    notify: Notify,
    user_data: UserData,
) -> Result<(Handle<Program>, Result<()>)> {
    let context = context.share()?;
    let devices = Device::list(devices)?;
    user_data.check_callback(&notify)?;
    ensure!(
        inputs.count() != 0,
        CL_INVALID_VALUE,
        "there are no input_programs"
    );
    let inputs = inputs
        .checked("input_programs")?
        .map(|input| Ok(&*input.get()?.inner));
    let inputs: Vec<_> = inputs.collect::<Result<_>>()?;
    let (inner, result) = rt::Program::link(
        &context.inner,
        &devices,
        &options.text().unwrap_or_default(),
        &inputs,
    )?;
    let program = Object::create(Program { inner, context });
    Ok((program, finish(program, result, notify, user_data)))
}

#[entry]
fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: cl_uint,
    bytes: usize,
    value: Bytes,
) -> Result<()> {
    let program = program.get()?;
    // SAFETY: `spec_size` is the size of `spec_value`.
    let value = unsafe { value.slice(bytes) };
    program.inner.specialize(
        id,
        value.ok_or_else(|| error!(CL_INVALID_VALUE, "spec_value is NULL"))?,
    )
}

#[entry]
fn clGetProgramInfo(
    program: Handle<Program>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let program = program.get()?;
    let inner = &program.inner;
    let answer = match name {
        CL_PROGRAM_REFERENCE_COUNT => uint(program.references()),
        CL_PROGRAM_CONTEXT => handle(Handle::of(&program.context)),
        CL_PROGRAM_NUM_DEVICES => uint(inner.devices().len() as u32),
        CL_PROGRAM_DEVICES => Device::handles(&inner.devices()),
        CL_PROGRAM_SOURCE => text(inner.source().unwrap_or_default()),
        CL_PROGRAM_IL => Answer::bytes(&inner.il().unwrap_or_default()),
        CL_PROGRAM_BINARY_SIZES => list(
            inner
                .binaries()
                .iter()
                .map(|binary| size(binary.len() as u64)),
        ),
        CL_PROGRAM_BINARIES => {
            // The value is the caller's own array of pointers, through which the binaries are written.
            let binaries = inner.binaries();
            let needed = binaries.len() * size_of::<Bytes>();
            ensure!(
                value.is_null() || room >= needed,
                CL_INVALID_VALUE,
                "param_value_size is less than {needed}"
            );
            // SAFETY: its size has been checked.
            let targets = unsafe { value.as_in::<Bytes>().take(binaries.len()) };
            for (target, binary) in targets.zip(&binaries) {
                // SAFETY: each pointer has room for the size that `CL_PROGRAM_BINARY_SIZES` gives.
                unsafe { target.write(binary) };
            }
            size_ret.set(needed);
            return Ok(());
        }
        CL_PROGRAM_NUM_KERNELS => size(inner.kernel_names()?.len() as u64),
        CL_PROGRAM_KERNEL_NAMES => text(inner.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT => flag(inner.has_constructors()?),
        CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => inner.kernel_names().map(|_| flag(false))?,
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clGetProgramBuildInfo(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let build = program.get()?.inner.build_info(device.get()?.0)?;
    let answer = match name {
        CL_PROGRAM_BUILD_STATUS => uint(build.status as cl_uint),
        CL_PROGRAM_BUILD_OPTIONS => text(build.options),
        CL_PROGRAM_BUILD_LOG => text(build.log),
        CL_PROGRAM_BINARY_TYPE => uint(build.binary_type),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => size(build.variable_bytes),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
