//! Kernels run in a child process, so that a driver's crash or hang costs only that kernel.
//!
//! The child's standard input is a socket, which carries requests and replies. Its output, to which drivers
//! print, goes to a file.

use crate::{Result, library};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;
use tuff_client::sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU, CL_DEVICE_VERSION};
use tuff_client::{Context, Platform};
use tuff_generate::{Case, features_of, run_on_device};

/// How many of the last lines that a failing process printed are kept.
const OUTPUT_LINES: usize = 20;

pub type Buffers = Vec<Vec<u8>>;

/// The child's first message.
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub version: String,
    /// What the probes and the table hold of its driver.
    pub facts: String,
    pub is_cpu: bool,
    pub half: bool,
    pub double: bool,
}

/// The parts of a [`Case`] that a device needs.
#[derive(Serialize, Deserialize)]
struct Request {
    source: String,
    kernel: String,
    buffers: Buffers,
    args: Vec<usize>,
    items: u32,
    group: u32,
}

/// Why there is no result.
pub enum Mishap {
    /// OpenCL's error.
    Error(String),
    /// How the process ended.
    Crash(String),
    Hang,
}

/// Sends a message, after its length.
fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    socket.write_all(&(bytes.len() as u32).to_le_bytes())?;
    socket.write_all(&bytes)
}

fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
    socket.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// The child's side. It ends when the socket closes.
pub fn serve() -> Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let opened = open().map_err(|error| error.to_string());
    send(
        &socket,
        &opened.as_ref().map(|(description, _)| description),
    )?;
    let (_, context) = opened?;
    while let Ok(request) = receive::<Request>(&socket) {
        let case = Case {
            kernel: request.kernel,
            args: request.args,
            ..Case::new(
                request.source,
                request.buffers,
                request.items as usize,
                request.group as usize,
            )
        };
        let result = run_on_device(&case, &context);
        send(&socket, &result.map_err(|error| error.to_string()))?;
    }
    Ok(())
}

fn open() -> Result<(Description, Context)> {
    let device = Platform::from_driver(library::find()?)?.first_device()?;
    let context = Context::new(device)?;
    let features = features_of(device);
    // No OpenCL query tells these. The library has just left them in the cache.
    let facts = tuff_core::devices().first().map(tuff_core::Device::facts);
    let description = Description {
        name: device.name()?,
        version: device.text(CL_DEVICE_VERSION)?,
        facts: facts.unwrap_or_default(),
        is_cpu: device.info::<u64>(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU != 0,
        half: features.half,
        double: features.double,
    };
    Ok((description, context))
}

struct Process {
    child: Child,
    socket: UnixStream,
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The parent's side. After any mishap the next kernel gets a new process.
pub struct Worker<'a> {
    process: Option<Process>,
    output: File,
    cache: &'a Path,
    timeout: Duration,
}

impl<'a> Worker<'a> {
    /// `cache` is a folder that takes the place of the user's compile cache.
    pub fn new(cache: &'a Path, timeout: Duration) -> io::Result<Self> {
        Ok(Self {
            process: None,
            output: tempfile::tempfile()?,
            cache,
            timeout,
        })
    }

    fn spawn(&mut self) -> io::Result<Process> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(self.timeout))?;
        socket.set_write_timeout(Some(self.timeout))?;
        self.output = tempfile::tempfile()?;
        let child = Command::new(std::env::current_exe()?)
            .args(["doctor", "--worker"])
            .env("TUFF_CACHE_DIR", self.cache)
            .env("TUFF_CACHE_SIZE", "16")
            // Thousands of kernels would push the user's own out of the drivers' caches too.
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .env("__GL_SHADER_DISK_CACHE", "0")
            .stdin(OwnedFd::from(theirs))
            .stdout(self.output.try_clone()?)
            .stderr(self.output.try_clone()?)
            .spawn()?;
        Ok(Process { child, socket })
    }

    /// Starts a process, which opens the first device.
    pub fn start(&mut self) -> std::result::Result<Description, Mishap> {
        let process = (self.spawn())
            .map_err(|error| Mishap::Error(format!("no process can be started: {error}")))?;
        let reply = receive(&process.socket);
        self.settle(process, reply)
    }

    pub fn run(&mut self, case: &Case) -> std::result::Result<Buffers, Mishap> {
        if self.process.is_none() {
            self.start()?;
        }
        let process = self.process.take().expect("it has been started");
        let request = Request {
            source: case.source.clone(),
            kernel: case.kernel.clone(),
            buffers: case.buffers.clone(),
            args: case.args.clone(),
            items: case.items,
            group: case.group,
        };
        let reply = send(&process.socket, &request).and_then(|()| receive(&process.socket));
        self.settle(process, reply)
    }

    /// Keeps the process if all went well.
    fn settle<T>(
        &mut self,
        mut process: Process,
        reply: io::Result<std::result::Result<T, String>>,
    ) -> std::result::Result<T, Mishap> {
        match reply {
            Ok(Ok(value)) => {
                self.process = Some(process);
                Ok(value)
            }
            Ok(Err(error)) => Err(Mishap::Error(error)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(Mishap::Hang),
            Err(_) => {
                // A process that has begun to die keeps its own status.
                let status = process.child.kill().and_then(|()| process.child.wait());
                Err(Mishap::Crash(match status {
                    Ok(status) => status.to_string(),
                    Err(error) => error.to_string(),
                }))
            }
        }
    }

    /// The end of what the last process has printed. Call it only once that has ended, since they share a position.
    pub fn output(&mut self) -> String {
        let mut bytes = Vec::new();
        // A report is of use without it.
        let _ = (self.output.rewind()).and_then(|()| self.output.read_to_end(&mut bytes));
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = text.lines().collect();
        lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n")
    }
}
