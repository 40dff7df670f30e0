//! Kernels run in a child process, so that a driver's crash or hang costs only that kernel.
//!
//! Requests are lines of JSON on the child's standard input. Replies are marked lines of its standard output, since
//! drivers print there too. All else that it prints goes to a file.

use crate::{Result, library};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use tuff_client::sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU, CL_DEVICE_VERSION};
use tuff_client::{Context, Platform};
use tuff_generate::{Case, features_of, run_on_device};

/// How many of the last lines that a failing process printed are kept.
const OUTPUT_LINES: usize = 20;
const REPLY_MARK: &str = "tuff-reply ";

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

fn reply(message: &impl Serialize) -> Result<()> {
    let line = format!("\n{REPLY_MARK}{}\n", serde_json::to_string(message)?);
    Ok(io::stdout().write_all(line.as_bytes())?)
}

/// The child's side. It ends with its input.
pub fn serve() -> Result<()> {
    let opened = open().map_err(|error| error.to_string());
    reply(&opened.as_ref().map(|(description, _)| description))?;
    let (_, context) = opened?;
    for line in io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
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
        reply(&result.map_err(|error| error.to_string()))?;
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
    requests: Sender<String>,
    replies: Receiver<String>,
}

/// Passes each reply on, and then the next request, until either side has gone. Pipes have no time limit, so this has
/// a thread of its own.
fn relay(
    pipes: (ChildStdin, ChildStdout),
    mut other_output: File,
    requests: Receiver<String>,
    replies: Sender<String>,
) -> Option<()> {
    let (mut input, output) = pipes;
    for line in BufReader::new(output).split(b'\n') {
        let line = String::from_utf8_lossy(&line.ok()?).into_owned();
        if let Some(reply) = line.strip_prefix(REPLY_MARK) {
            replies.send(reply.into()).ok()?;
            writeln!(input, "{}", requests.recv().ok()?).ok()?;
        } else if !line.is_empty() {
            writeln!(other_output, "{line}").ok()?;
        }
    }
    None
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
        self.output = tempfile::tempfile()?;
        let mut child = Command::new(std::env::current_exe()?)
            .args(["doctor", "--worker"])
            .env("TUFF_CACHE_DIR", self.cache)
            .env("TUFF_CACHE_SIZE", "16")
            // Thousands of kernels would push the user's own out of the drivers' caches too.
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .env("__GL_SHADER_DISK_CACHE", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(self.output.try_clone()?)
            .spawn()?;
        let pipes = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .expect("both are piped");
        let other_output = self.output.try_clone()?;
        let (requests, to_send) = mpsc::channel();
        let (received, replies) = mpsc::channel();
        std::thread::spawn(|| relay(pipes, other_output, to_send, received));
        Ok(Process {
            child,
            requests,
            replies,
        })
    }

    /// Starts a process, which opens the first device.
    pub fn start(&mut self) -> std::result::Result<Description, Mishap> {
        let process = (self.spawn())
            .map_err(|error| Mishap::Error(format!("no process can be started: {error}")))?;
        self.await_reply(process)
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
        // If the process has gone, no reply comes either.
        let _ = (process.requests).send(serde_json::to_string(&request).expect("it is plain data"));
        self.await_reply(process)
    }

    /// Keeps the process if all goes well.
    fn await_reply<T: DeserializeOwned>(
        &mut self,
        mut process: Process,
    ) -> std::result::Result<T, Mishap> {
        let reply = process.replies.recv_timeout(self.timeout).map(|line| {
            let damaged = |error| Err(format!("the reply is damaged: {error}"));
            serde_json::from_str::<std::result::Result<T, String>>(&line).unwrap_or_else(damaged)
        });
        match reply {
            Ok(Ok(value)) => {
                self.process = Some(process);
                Ok(value)
            }
            Ok(Err(error)) => Err(Mishap::Error(error)),
            Err(RecvTimeoutError::Timeout) => Err(Mishap::Hang),
            Err(RecvTimeoutError::Disconnected) => {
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
