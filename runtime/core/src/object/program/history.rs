//! The cache's note of the pipelines that a program has used, and of how their forms did.

use crate::settings;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};
use tuff_abi::Variant;
use tuff_compiler::{Cache, Executable, Key, Pending};
use tuff_vk_backend::{BackgroundWork, Caps};

/// Changes with the layout of [`Entry`].
const FORMAT: u32 = 2;
/// For one kernel.
const MAX_ENTRIES: usize = 8;
/// For one entry.
const MAX_FORMS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Verdict {
    /// The process ended before the form's trial did.
    Open,
    Kept,
    Dropped,
}

/// One pipeline.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub kernel: usize,
    pub variant: Variant,
    pub constants: Vec<u32>,
    /// The newest is last.
    pub forms: Vec<(Variant, Verdict)>,
    /// This process has used it.
    #[serde(skip)]
    is_current: bool,
}

impl Entry {
    fn is(&self, kernel: usize, variant: &Variant, constants: &[u32]) -> bool {
        self.kernel == kernel && self.variant == *variant && self.constants == constants
    }
}

struct State {
    /// In the order of their first use.
    entries: Vec<Entry>,
    /// A job is to write them, and has not taken its copy yet.
    is_unsaved: bool,
    /// The last such job, which runs only if it is held.
    saving: Option<Pending<()>>,
}

pub(super) struct History {
    executable: Arc<Executable>,
    device: Key,
    early_cache: Option<Cache>,
    earlier: OnceLock<Vec<Entry>>,
    state: OnceLock<Mutex<State>>,
    /// Held while the file is written, so that the newest state is written last.
    writing: Mutex<()>,
}

impl History {
    pub fn new(executable: &Arc<Executable>, caps: &Caps, early_cache: Option<Cache>) -> Arc<Self> {
        Arc::new(History {
            executable: executable.clone(),
            device: Key::of((caps.uuid, &caps.driver)),
            early_cache,
            earlier: OnceLock::new(),
            state: OnceLock::new(),
            writing: Mutex::default(),
        })
    }

    fn key(&self) -> Key {
        Key::of(("history", FORMAT, self.executable.key(), self.device))
    }

    /// What earlier builds of the program have left.
    pub fn earlier(&self) -> &[Entry] {
        let read = || {
            let bytes = settings::final_cache_or(&self.early_cache)?.get(&self.key())?;
            postcard::from_bytes(&bytes).ok()
        };
        self.earlier.get_or_init(|| read().unwrap_or_default())
    }

    /// Among [`Self::earlier`].
    pub fn find(&self, kernel: usize, variant: &Variant, constants: &[u32]) -> Option<&Entry> {
        let mut entries = self.earlier().iter();
        entries.find(|entry| entry.is(kernel, variant, constants))
    }

    /// Notes that a pipeline is in use, and perhaps how one of its forms stands.
    pub fn note(
        self: &Arc<Self>,
        kernel: usize,
        variant: &Variant,
        constants: &[u32],
        form: Option<(&Variant, Verdict)>,
    ) {
        let Some(cache) = settings::cache() else {
            return;
        };
        let mut state = self.state();
        let entry = Entry {
            kernel,
            variant: variant.clone(),
            constants: constants.into(),
            forms: Vec::new(),
            is_current: true,
        };
        if !add(&mut state.entries, entry, form) || state.is_unsaved {
            return;
        }
        state.is_unsaved = true;
        // The job holds the history and the history the job, until that runs. So it outlives the program.
        let history = self.clone();
        let saving = Pending::new(move || history.save(cache));
        state.saving.insert(saving).start(BackgroundWork::begin());
    }

    fn state(&self) -> MutexGuard<'_, State> {
        let first = || State {
            entries: self.earlier().to_vec(),
            is_unsaved: false,
            saving: None,
        };
        self.state.get_or_init(|| first().into()).lock()
    }

    fn save(&self, cache: &Cache) {
        let _writing = self.writing.lock();
        let mut state = self.state();
        state.is_unsaved = false;
        let bytes = postcard::to_stdvec(&state.entries);
        drop(state);
        if let Ok(bytes) = bytes {
            cache.put(&self.key(), &bytes);
        }
    }
}

/// Says whether that has changed what is to be saved.
fn add(entries: &mut Vec<Entry>, new: Entry, form: Option<(&Variant, Verdict)>) -> bool {
    let is_same = |entry: &Entry| entry.is(new.kernel, &new.variant, &new.constants);
    let known = entries.iter().position(is_same);
    if known.is_none() {
        let is_own = |entry: &Entry| entry.kernel == new.kernel;
        if entries.iter().filter(|entry| is_own(entry)).count() >= MAX_ENTRIES {
            // Only a hot pipeline displaces one that is in use, so ever new sizes do not cause ever more writing.
            let may_go = |entry: &Entry| {
                is_own(entry) && (!entry.is_current || (form.is_some() && entry.forms.is_empty()))
            };
            let Some(oldest) = entries.iter().position(may_go) else {
                return false;
            };
            entries.remove(oldest);
        }
        entries.push(new);
    }
    let place = known.unwrap_or(entries.len() - 1);
    let entry = &mut entries[place];
    entry.is_current = true;
    if let Some((variant, verdict)) = form {
        entry.forms.retain(|(other, _)| other != variant);
        if entry.forms.len() >= MAX_FORMS {
            entry.forms.remove(0);
        }
        entry.forms.push((variant.clone(), verdict));
    }
    known.is_none() || form.is_some()
}
