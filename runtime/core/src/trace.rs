//! `TUFF_TRACE` and `TUFF_STATS`: spans of time, written as Chrome trace events or summed by name.

use crate::settings::{STATS, TRACE};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};
use tuff_vk_backend::{now, os};

/// Events are written out when this much text has gathered.
const FLUSH_BYTES: usize = 1 << 20;
/// The file is a whole JSON array after every write, and ends in this.
const TAIL: &[u8] = b"\n]\n";
/// Tracks from here up are devices; those below are threads.
const FIRST_DEVICE_TRACK: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Category {
    Kernel,
    Transfer,
    Batch,
    Build,
    Call,
}

#[derive(Default)]
struct Total {
    count: u64,
    nanoseconds: u64,
    bytes: u64,
}

#[derive(Default)]
struct Recorder {
    /// Each event is preceded by a comma.
    events: String,
    totals: BTreeMap<(Category, String), Total>,
}

static RECORDER: LazyLock<Mutex<Recorder>> = LazyLock::new(Mutex::default);

pub fn is_on() -> bool {
    static ON: LazyLock<bool> = LazyLock::new(|| TRACE.value().is_some() || STATS.is_on());
    *ON
}

/// One command on a device's timeline.
pub(crate) struct Label {
    pub category: Category,
    pub name: String,
    pub bytes: u64,
}

/// A track for one device of one context.
pub(crate) fn device_track(name: &str) -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(FIRST_DEVICE_TRACK);
    let track = NEXT.fetch_add(1, Relaxed);
    if TRACE.value().is_some() {
        let process = std::process::id();
        let name = quoted(name);
        let event = format!(
            r#"{{"ph":"M","name":"thread_name","pid":{process},"tid":{track},"args":{{"name":{name}}}}}"#
        );
        RECORDER.lock().push(&event);
    }
    track
}

/// What records each submission to a device, on a track of its own.
pub(crate) fn submissions(device: &str) -> impl Fn(Range<u64>) + Send + 'static {
    let track = device_track(&format!("{device}: submissions"));
    let label = Label {
        category: Category::Batch,
        name: "submission".into(),
        bytes: 0,
    };
    move |times| work(&label, track, times)
}

fn thread_track() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    thread_local!(static TRACK: u32 = NEXT.fetch_add(1, Relaxed));
    TRACK.with(|track| *track)
}

/// Records an API call that began at `start` and has just returned `result`.
pub fn call(name: &str, start: u64, result: &str) {
    if TRACE.value().is_some() && !tuff_vk_backend::is_forked() {
        let args = format!(r#""result":{}"#, quoted(result));
        RECORDER
            .lock()
            .span(Category::Call, name, thread_track(), start..now(), &args);
    }
}

/// Runs one step of compilation, and records the time that it takes.
pub(crate) fn build<T>(step: &str, subject: &str, run: impl FnOnce() -> T) -> T {
    let start = now();
    let result = run();
    if is_on() {
        let label = Label {
            category: Category::Build,
            name: format!("{step} {subject}"),
            bytes: 0,
        };
        work(&label, thread_track(), start..now());
    }
    result
}

pub(crate) fn work(label: &Label, track: u32, times: Range<u64>) {
    let mut recorder = RECORDER.lock();
    let total = recorder
        .totals
        .entry((label.category, label.name.clone()))
        .or_default();
    total.count += 1;
    total.nanoseconds += times.end - times.start;
    total.bytes += label.bytes;
    if TRACE.value().is_some() {
        let args = if label.bytes == 0 {
            String::new()
        } else {
            format!(r#""bytes":{}"#, label.bytes)
        };
        recorder.span(label.category, &label.name, track, times, &args);
    }
}

/// Writes out what has been recorded. The process calls this as it ends.
pub fn finish() {
    // What a fork has inherited is for its parent to write.
    if tuff_vk_backend::is_forked() {
        return;
    }
    let mut recorder = RECORDER.lock();
    recorder.flush();
    if STATS.is_on() && !recorder.totals.is_empty() {
        os::write_diagnostics(table(std::mem::take(&mut recorder.totals)).as_bytes());
    }
}

impl Recorder {
    fn span(
        &mut self,
        category: Category,
        name: &str,
        track: u32,
        Range { start, end }: Range<u64>,
        args: &str,
    ) {
        // Processes share a file, so times follow the wall clock, kept short enough for a double.
        static SHIFT: LazyLock<u64> = LazyLock::new(|| {
            let wall = SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .unwrap_or_default()
                .as_nanos()
                % (1 << 50);
            (wall as u64).saturating_sub(now())
        });
        let micros = |nanoseconds: u64| format!("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
        let name = quoted(name);
        let process = std::process::id();
        let time = micros(start + *SHIFT);
        let length = micros(end - start);
        let category = category.name();
        self.push(&format!(
            r#"{{"ph":"X","cat":"{category}","name":{name},"pid":{process},"tid":{track},"ts":{time},"dur":{length},"args":{{{args}}}}}"#
        ));
    }

    fn push(&mut self, event: &str) {
        self.events.push_str(",\n");
        self.events.push_str(event);
        if self.events.len() >= FLUSH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let events = std::mem::take(&mut self.events);
        if let Some(path) = TRACE.value().filter(|_| !events.is_empty())
            && let Err(error) = append(path.as_ref(), &events)
        {
            log::warn!("cannot write the trace {}: {error}", path.display());
        }
    }
}

impl Category {
    fn name(self) -> &'static str {
        match self {
            Category::Kernel => "kernel",
            Category::Transfer => "transfer",
            Category::Batch => "batch",
            Category::Build => "build",
            Category::Call => "call",
        }
    }
}

/// Adds events to the array in a file, which other processes may be adding to as well. A file that
/// is not such an array is replaced.
fn append(path: &std::path::Path, events: &str) -> io::Result<()> {
    let mut file = std::fs::File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    // Where files cannot be locked, a process that has the file to itself still gets its trace.
    let _ = file.lock();
    let mut tail = Vec::new();
    let back = SeekFrom::End(-(TAIL.len() as i64));
    if file.seek(back).is_ok() {
        file.read_to_end(&mut tail)?;
    }
    if tail == TAIL {
        file.seek(back)?;
        file.write_all(&[events.as_bytes(), TAIL].concat())
    } else {
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&[b"[", &events.as_bytes()[1..], TAIL].concat())
    }
}

fn quoted(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn table(totals: BTreeMap<(Category, String), Total>) -> String {
    let mut rows: Vec<_> = totals.into_iter().collect();
    rows.sort_by_key(|((category, _), total)| (*category, std::cmp::Reverse(total.nanoseconds)));
    let mut text = format!(
        "{:<9}{:>9}{:>12}{:>12}{:>9}  name\n",
        "tuff", "count", "total ms", "mean µs", "GB/s"
    );
    for (
        (category, name),
        Total {
            count,
            nanoseconds,
            bytes,
        },
    ) in rows
    {
        let time = nanoseconds as f64;
        let rate = if bytes == 0 {
            String::new()
        } else {
            format!("{:.2}", bytes as f64 / time)
        };
        let kind = category.name();
        let total = time / 1e6;
        let mean = time / 1e3 / count as f64;
        writeln!(
            text,
            "{kind:<9}{count:>9}{total:>12.3}{mean:>12.1}{rate:>9}  {}",
            name.escape_debug()
        )
        .expect("a string grows");
    }
    text
}
