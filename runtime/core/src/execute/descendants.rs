//! The commands that descend from one launch, and the events between them. It only keeps the books.

use opencl_sys as cl;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::Range;
use tuff_abi::enqueue::{Kind, SLOT_WORDS, SLOTS};
use tuff_vk_backend::now;

/// A command's place among the descendants. Kernels name the maker of a record by it.
pub(super) type Number = usize;
/// An event as kernels name it.
type EventId = u64;

/// The launch that the application enqueued.
pub(super) const ROOT: Number = 0;
const NO_EVENT: EventId = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub status: cl::cl_int,
    start: u64,
    end: u64,
    /// The end of its last descendant.
    complete: u64,
}

impl Outcome {
    /// How long it took, without and with its descendants.
    pub fn durations(self) -> [u64; 2] {
        [self.end - self.start, self.complete - self.start]
    }
}

struct Descendant {
    kind: Kind,
    /// The command that is complete only after this one.
    parent: Option<Number>,
    event: EventId,
    waits: Vec<EventId>,
    payload: Vec<u64>,
    /// How many of itself and its children have yet to end.
    unfinished: u32,
    outcome: Outcome,
}

/// A command whose events have all ended.
pub(super) struct Ready {
    pub number: Number,
    pub kind: Kind,
    pub payload: Vec<u64>,
    /// Those of its events.
    pub outcomes: Vec<Outcome>,
}

/// Slots that the device has yet to see.
pub(super) struct NewSlots<'a> {
    pub first: usize,
    pub slots: &'a [[u64; SLOT_WORDS]],
    /// How many slots are in use.
    pub total: usize,
}

pub(super) struct Descendants {
    all: Vec<Descendant>,
    ended: FxHashMap<EventId, Outcome>,
    /// By the first event that each still waits for.
    waiting: FxHashMap<EventId, Vec<Number>>,
    ready: VecDeque<Number>,
    /// The table of ended events, as the device should have it.
    slots: Vec<[u64; SLOT_WORDS]>,
    changed_slots: Option<Range<usize>>,
}

impl Descendants {
    /// The root is ready.
    pub fn new() -> Self {
        let mut new = Descendants {
            all: Vec::new(),
            ended: FxHashMap::default(),
            waiting: FxHashMap::default(),
            ready: VecDeque::new(),
            slots: Vec::new(),
            changed_slots: None,
        };
        new.add(Kind::Kernel, None, NO_EVENT, &[], &[]);
        new
    }

    fn add(
        &mut self,
        kind: Kind,
        parent: Option<Number>,
        event: EventId,
        waits: &[EventId],
        payload: &[u64],
    ) {
        if let Some(parent) = parent {
            self.all[parent].unfinished += 1;
        }
        self.all.push(Descendant {
            kind,
            parent,
            event,
            waits: waits.into(),
            payload: payload.into(),
            unfinished: 1,
            outcome: Outcome::default(),
        });
        self.consider(self.all.len() - 1);
    }

    fn consider(&mut self, number: Number) {
        match self.all[number]
            .waits
            .iter()
            .find(|event| !self.ended.contains_key(event))
        {
            Some(&event) => self.waiting.entry(event).or_default().push(number),
            None => self.ready.push_back(number),
        }
    }

    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// The command starts now, and must later be [finished](Self::finish).
    pub fn take_ready(&mut self) -> Option<Ready> {
        let number = self.ready.pop_front()?;
        let command = &mut self.all[number];
        command.outcome.start = now();
        let waits = std::mem::take(&mut command.waits);
        Some(Ready {
            number,
            kind: command.kind,
            payload: std::mem::take(&mut command.payload),
            outcomes: waits.iter().map(|event| self.ended[event]).collect(),
        })
    }

    fn end_event(&mut self, event: EventId, outcome: Outcome) {
        if event == NO_EVENT {
            return;
        }
        let slot = (event % SLOTS) as usize;
        // Slots that the table grows by change too, from whatever the buffer held to nothing.
        let first = slot.min(self.slots.len());
        if slot >= self.slots.len() {
            self.slots.resize(slot + 1, [0; SLOT_WORDS]);
        }
        let [own, with_descendants] = outcome.durations();
        self.slots[slot] = [event, own, with_descendants];
        let changed = self.changed_slots.get_or_insert(first..slot);
        *changed = changed.start.min(first)..changed.end.max(slot + 1);

        self.ended.insert(event, outcome);
        for number in self.waiting.remove(&event).unwrap_or_default() {
            self.consider(number);
        }
    }

    pub fn take_new_slots(&mut self) -> Option<NewSlots<'_>> {
        let changed = self.changed_slots.take()?;
        Some(NewSlots {
            first: changed.start,
            total: self.slots.len(),
            slots: &self.slots[changed],
        })
    }

    /// A command's own work is over. Its failure becomes its ancestors'.
    pub fn finish(&mut self, number: Number, mut status: cl::cl_int) {
        let time = now();
        self.all[number].outcome.end = time;
        let mut next = Some(number);
        while let Some(number) = next {
            let command = &mut self.all[number];
            status = status.min(command.outcome.status);
            command.outcome.status = status;
            command.outcome.complete = time;
            command.unfinished -= 1;
            if command.unfinished != 0 {
                return;
            }
            next = command.parent;
            let Descendant { event, outcome, .. } = *command;
            self.end_event(event, outcome);
        }
    }

    /// `None` while something of the root has yet to end.
    pub fn root_status(&self) -> Option<cl::cl_int> {
        let root = &self.all[ROOT];
        (root.unfinished == 0).then_some(root.outcome.status)
    }

    /// Takes in what running kernels have asked for. `None` if the records make no sense.
    pub fn read(&mut self, mut records: &[u64]) -> Option<()> {
        while let Some((header @ &[kind, length, maker, event, wait_count], _)) =
            records.split_first_chunk()
        {
            let record = records.split_off(..length as usize)?;
            let (waits, payload) = record
                .get(header.len()..)?
                .split_at_checked(wait_count as usize)?;
            let maker = maker as Number;
            if self.all.get(maker)?.unfinished == 0 {
                return None;
            }
            match *Kind::ALL.get(kind as usize)? {
                Kind::Status => {
                    let status = (*payload.first()? as cl::cl_int).min(cl::CL_COMPLETE);
                    let time = now();
                    self.end_event(
                        event,
                        Outcome {
                            status,
                            start: time,
                            end: time,
                            complete: time,
                        },
                    );
                }
                Kind::Capture => self.add(Kind::Capture, None, NO_EVENT, waits, payload),
                kind => self.add(kind, Some(maker), event, waits, payload),
            }
        }
        Some(())
    }
}
