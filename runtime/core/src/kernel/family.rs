//! Device-side enqueue. A kernel leaves [records](tuff_abi::enqueue) of the commands that it wants. The host waits for
//! it, launches those that are ready, and goes round again until none is left.

use super::launch::{INDIRECT, Launch};
use super::{Range, State, Value};
use crate::printf::words;
use crate::schedule::{Lane, Scratch};
use crate::{Result, cl, now};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use tuff_abi::enqueue::{BUFFER_BYTES, HEADER_WORDS, Kind, RANGE_WORDS, ROOM, SLOT_WORDS, SLOTS};
use tuff_abi::{ArgKind, Source};

/// The launches of one round share the room.
const ROUND: usize = 1024;

struct Member {
    kind: Kind,
    /// The command that ends only after this one.
    parent: Option<usize>,
    /// 0 if it has none.
    event: u64,
    waits: Vec<u64>,
    payload: Vec<u64>,
    /// How many of itself and its children have yet to end.
    open: u32,
    outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
struct Outcome {
    status: cl::cl_int,
    /// Its start, its end, and that of its last descendant.
    times: [u64; 3],
}

#[derive(Default)]
struct Family {
    members: Vec<Member>,
    ended: FxHashMap<u64, Outcome>,
    /// By the first event that each still waits for.
    waiting: FxHashMap<u64, Vec<usize>>,
    ready: VecDeque<usize>,
    slots: Vec<[u64; SLOT_WORDS]>,
    /// The slots that the device has yet to see.
    unseen: Option<std::ops::Range<usize>>,
}

impl Family {
    fn add(
        &mut self,
        kind: Kind,
        parent: Option<usize>,
        event: u64,
        waits: &[u64],
        payload: &[u64],
    ) {
        parent
            .into_iter()
            .for_each(|parent| self.members[parent].open += 1);
        self.members.push(Member {
            kind,
            parent,
            event,
            waits: waits.into(),
            payload: payload.into(),
            open: 1,
            outcome: Outcome::default(),
        });
        self.consider(self.members.len() - 1);
    }

    fn consider(&mut self, member: usize) {
        match self.members[member]
            .waits
            .iter()
            .find(|event| !self.ended.contains_key(event))
        {
            Some(&event) => self.waiting.entry(event).or_default().push(member),
            None => self.ready.push_back(member),
        }
    }

    fn end_event(&mut self, event: u64, outcome: Outcome) {
        if event == 0 {
            return;
        }
        let (slot, [start, end, last]) = ((event % SLOTS) as usize, outcome.times);
        let first = slot.min(self.slots.len());
        self.slots
            .resize(self.slots.len().max(slot + 1), [0; SLOT_WORDS]);
        self.slots[slot] = [event, end - start, last - start];
        let unseen = self.unseen.get_or_insert(first..slot);
        *unseen = unseen.start.min(first)..unseen.end.max(slot + 1);
        self.ended.insert(event, outcome);
        self.waiting
            .remove(&event)
            .into_iter()
            .flatten()
            .for_each(|member| self.consider(member));
    }

    /// A command's own work is over. Its failure becomes its ancestors'.
    fn finish(&mut self, member: usize, mut status: cl::cl_int) {
        let (mut next, time) = (Some(member), now());
        self.members[member].outcome.times[1] = time;
        while let Some(member) = next.map(|member| &mut self.members[member]) {
            status = status.min(member.outcome.status);
            (member.open, member.outcome.status, member.outcome.times[2]) =
                (member.open - 1, status, time);
            if member.open != 0 {
                return;
            }
            next = member.parent;
            let (event, outcome) = (member.event, member.outcome);
            self.end_event(event, outcome);
        }
    }

    /// `None` if the records make no sense.
    fn read(&mut self, mut records: &[u64]) -> Option<()> {
        while let Some((&[kind, length, maker, event, count], _)) = records.split_first_chunk() {
            let (waits, payload) = records
                .split_off(..length as usize)?
                .get(5..)?
                .split_at_checked(count as usize)?;
            self.members
                .get(maker as usize)
                .filter(|maker| maker.open != 0)?;
            match *Kind::ALL.get(kind as usize)? {
                Kind::Status => self.end_event(
                    event,
                    Outcome {
                        status: (*payload.first()? as i32).min(0),
                        times: [now(); 3],
                    },
                ),
                Kind::Capture => self.add(Kind::Capture, None, 0, waits, payload),
                kind => self.add(kind, Some(maker as usize), event, waits, payload),
            }
        }
        Some(())
    }
}

/// Returns when `root` and all that descends from it have ended.
pub(super) fn run(root: &Launch, lanes: &mut [Lane], index: usize) -> Result<()> {
    let damaged = || {
        error!(
            CL_OUT_OF_RESOURCES,
            "{} has overrun or damaged its queue on the device",
            root.name()
        )
    };
    let requests = lanes[index].reserve(Scratch::Requests, BUFFER_BYTES)?;
    let memory = requests.host().ok_or_else(damaged)?;
    lanes[index]
        .stream
        .write_bytes(&u128::from(ROOM << 32).to_le_bytes(), &requests, 0)?;
    let (mut family, mut blocks) = (Family::default(), FxHashMap::default());
    family.add(Kind::Kernel, None, 0, &[], &[]);
    while !family.ready.is_empty() {
        let mut launched = Vec::new();
        while let Some(number) = (launched.len() < ROUND)
            .then(|| family.ready.pop_front())
            .flatten()
        {
            let member = &mut family.members[number];
            let (waits, payload) = (
                std::mem::take(&mut member.waits),
                std::mem::take(&mut member.payload),
            );
            member.outcome.times[0] = now();
            let status = waits
                .iter()
                .map(|event| family.ended[event].status)
                .min()
                .unwrap_or(0);
            let launch = match member.kind {
                _ if status < 0 => None,
                Kind::Kernel if number == 0 => Some(root.clone()),
                Kind::Kernel => child(root, &payload, &mut blocks).ok_or_else(damaged)??,
                Kind::Capture => {
                    let (event, &address) =
                        waits.first().zip(payload.first()).ok_or_else(damaged)?;
                    capture(root, lanes, index, address, family.ended[event].times)
                        .map(|()| None)?
                }
                Kind::Marker | Kind::Status => None,
            };
            let Some(mut launch) = launch else {
                family.finish(number, status);
                continue;
            };
            for field in launch
                .plan
                .code
                .shader
                .fields
                .iter()
                .filter(|field| field.source == Source::Command)
            {
                launch.block[field.offset as usize..][..4]
                    .copy_from_slice(&(number as u32).to_le_bytes());
            }
            if let Some(unseen) = family.unseen.take() {
                let stream = &mut lanes[index].stream;
                let offset = 8 * (ROOM + (HEADER_WORDS + unseen.start * SLOT_WORDS) as u64);
                stream.write_bytes(
                    bytemuck::cast_slice(&family.slots[unseen]),
                    &requests,
                    offset,
                )?;
                stream.write_bytes(&(family.slots.len() as u32).to_le_bytes(), &requests, 12)?;
            }
            launch.record_into(lanes, index, None)?;
            launched.push(number);
        }
        let stream = &mut lanes[index].stream;
        stream.wait(stream.recorded())?;
        let claimed = words(memory.part(0, 8))[0] & u64::from(u32::MAX);
        (claimed <= ROOM)
            .then(|| family.read(&words(memory.part(8 * HEADER_WORDS as u64, 8 * claimed))))
            .flatten()
            .ok_or_else(damaged)?;
        stream.write_bytes(&(ROOM << 32).to_le_bytes(), &requests, 0)?;
        launched
            .into_iter()
            .for_each(|number| family.finish(number, 0));
    }
    let (
        Member {
            open,
            outcome: Outcome { status, .. },
            ..
        },
        name,
    ) = (&family.members[0], root.name());
    ensure!(
        *open == 0,
        CL_OUT_OF_RESOURCES,
        "a command that {name} enqueued waits for an event that nothing ends"
    );
    ensure!(
        *status == 0,
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "a command that {name} enqueued waited for an event that failed with {status}"
    );
    Ok(())
}

/// The launch that a record asks for. It reaches all the buffers that `root` does. `blocks` keeps each block's last plan.
fn child(
    root: &Launch,
    payload: &[u64],
    blocks: &mut FxHashMap<usize, (Vec<u64>, State)>,
) -> Option<Result<Option<Launch>>> {
    let (built, (&kernel, rest)) = (&root.plan.built, payload.split_first()?);
    let kernel = Some(kernel as usize).filter(|&kernel| kernel < built.executable.entry_count())?;
    let ((sizes, rest), args) = (
        rest.split_first_chunk::<RANGE_WORDS>()?,
        &built.executable.signature(kernel).args,
    );
    let (ArgKind::Value(bytes), dims) = (args.first()?.kind, sizes[0] as u32) else {
        return None;
    };
    let (locals, block) = rest.split_at_checked(args.len() - 1)?;
    let triple = |at: usize, rest: u64| {
        std::array::from_fn(|axis| {
            if axis < dims as usize {
                sizes[at + axis]
            } else {
                rest
            }
        })
    };
    let range = Range {
        dims: dims.clamp(1, 3),
        offset: triple(1, 0),
        global: triple(4, 1),
        local: Some(triple(7, 1)).filter(|local| !local.contains(&0)),
    };
    let (last_locals, state) = blocks.entry(kernel).or_default();
    if last_locals != locals {
        (*last_locals, state.plan) = (locals.into(), None);
    }
    let block = Value::Bytes(
        bytemuck::cast_slice::<_, u8>(block)
            .get(..bytes as usize)?
            .into(),
    );
    state.values = std::iter::once(block)
        .chain(locals.iter().map(|&bytes| Value::Local(bytes)))
        .collect();
    Some(
        Launch::new(built, kernel, state, range, root.plan.shape.bounds).map(|launch| {
            launch.map(|mut launch| {
                launch.mems.extend(
                    root.mems()
                        .filter(|(mem, _)| mem.image_info().is_none())
                        .map(|(mem, _)| (mem.clone(), INDIRECT, true)),
                );
                launch
            })
        }),
    )
}

/// Writes how long a command took, without and with its descendants.
fn capture(
    root: &Launch,
    lanes: &mut [Lane],
    index: usize,
    address: u64,
    [start, end, last]: [u64; 3],
) -> Result<()> {
    root.construct(lanes, index)?;
    let variables = root.plan.built.variables()?;
    let replicas = root
        .mems()
        .map(|(mem, _)| Ok(mem.storage.replica_on(&mut lanes[index], index)?.buffer()));
    let buffers: Vec<_> = replicas.collect::<Result<_>>()?;
    let mut buffers = buffers.into_iter().flatten().chain([&variables.buffer]);
    let holder = buffers.find(|buffer| {
        address >= buffer.address()
            && address.saturating_add(16) <= buffer.address() + buffer.size()
    });
    let holder = holder.ok_or_else(|| {
        error!(
            CL_OUT_OF_RESOURCES,
            "{} captures times outside its buffers",
            root.name()
        )
    })?;
    Ok(lanes[index].stream.write_bytes(
        bytemuck::cast_slice(&[end - start, last - start]),
        holder,
        address - holder.address(),
    )?)
}
