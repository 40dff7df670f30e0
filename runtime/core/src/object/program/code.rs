//! One variant of one kernel on one device, with the data that its launches need.

use super::forms::FormTable;
use super::pipelines::Pipelines;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use tuff_abi::{self as abi, Shader, Source};
use tuff_vk_backend::Buffer;

/// The bad accesses that have been reported, each as its kernel's name and its site's text.
pub(crate) type ReportedSites = Arc<Mutex<FxHashSet<(String, Vec<u8>)>>>;

/// A buffer whose first contents come from the program.
pub(crate) struct Data {
    pub buffer: Arc<Buffer>,
    /// Those contents. `printf` finds its strings there.
    pub bytes: Vec<u8>,
}

/// A program's variables on one device.
pub(crate) struct Variables {
    pub data: Data,
    /// How many of the program's constructors have been issued. Whoever issues them holds this lock meanwhile.
    pub constructors_issued: Mutex<usize>,
    /// They all have, so launches may use the variables.
    pub are_constructed: AtomicBool,
}

pub(crate) struct Code {
    pub name: String,
    pub shader: Arc<Shader>,
    pub constants: Option<Data>,
    pub variables: Option<Arc<Variables>>,
    /// The kernel may enqueue others.
    pub enqueues: bool,
    /// It, or a kernel that it enqueues, may ask for the default queue.
    pub uses_queues: bool,
    pub has_alarm: bool,
    pub reported_sites: ReportedSites,
    pub(super) pipelines: Arc<Pipelines>,
    pub(super) forms: FormTable,
}

pub(super) fn has_field(shader: &Shader, source: Source) -> bool {
    shader.fields.iter().any(|field| field.source == source)
}

impl Code {
    /// It has no constants or variables yet.
    pub(super) fn new(pipelines: Arc<Pipelines>, reported_sites: ReportedSites) -> Self {
        let shader = pipelines.shader.clone();
        let enqueues = has_field(&shader, Source::Address(abi::Buffer::Requests));
        Code {
            name: pipelines.name.clone(),
            constants: None,
            variables: None,
            enqueues,
            uses_queues: enqueues || has_field(&shader, Source::DefaultQueue),
            has_alarm: has_field(&shader, Source::Address(abi::Buffer::Alarm)),
            reported_sites,
            shader,
            pipelines,
            forms: FormTable::default(),
        }
    }

    pub fn prints(&self) -> bool {
        !self.shader.printf.is_empty()
    }
}
