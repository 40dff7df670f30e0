//! Does for the interpreter what the runtime does for a device: gives a kernel's IR its arguments and buffers.

use crate::case::Case;
use crate::setting::Setting;
use tuff_abi::{Binding, Buffer, COARSENING, Shader, Source, constant_id};
use tuff_ir::interpret::{self, ArrayPlace, Buffers, Fault, Launch, buffer_address};
use tuff_ir::{Function, Input};
use tuff_spirv_lower::{Array, ShaderIr, Storage, Trace};

/// The buffers that Tuff adds, in the order in which they follow the case's own.
const ADDED: [Buffer; 5] = [
    Buffer::Constants,
    Buffer::Private,
    Buffer::Alarm,
    Buffer::Block,
    Buffer::Printf,
];

#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub case: &'a Case,
    pub setting: &'a Setting,
    pub trace: &'a Trace,
}

impl<'a> Environment<'a> {
    /// Runs the IR before inlining has ended.
    pub fn run_functions(
        self,
        entry: &'a Function,
        functions: Vec<&'a Function>,
    ) -> Result<Buffers, Fault> {
        self.run(self.launch(entry, functions), &Shader::default())
    }

    pub fn run_shader(self, ir: &'a ShaderIr) -> Result<Buffers, Fault> {
        let shader = &ir.shader;
        let mut launch = self.launch(&ir.functions[0], ir.functions.iter().collect());
        if shader.coarsenable && self.setting.variant.coarse {
            launch.groups[0] /= COARSENING;
        }
        let local_units = shader.local_bytes.div_ceil(16).max(1);
        let specialized = (Input::Specialized, constant_id::LOCAL_UNITS);
        launch.inputs.insert(specialized, local_units.into());
        launch
            .inputs
            .insert((Input::Specialized, constant_id::ADDRESS_BIAS), 0);
        for field in shader
            .fields
            .iter()
            .filter(|field| field.offset < shader.push_bytes)
        {
            launch
                .inputs
                .insert((Input::Push, field.offset), self.value(field.source));
        }
        let place = |array: &Array| match array.storage {
            Storage::Local | Storage::LocalView => ArrayPlace::Local(16 * local_units),
            Storage::Private(length) | Storage::Function(length) => {
                ArrayPlace::Private(length * array.ty.bytes())
            }
            Storage::Bound { binding, .. } => match shader.bindings[binding as usize] {
                Binding::Buffer(buffer) => ArrayPlace::Buffer(self.number(buffer)),
                other => panic!("no case has {other:?}"),
            },
        };
        launch.arrays = ir.arrays.iter().map(place).collect();
        self.run(launch, shader)
    }

    fn launch(self, entry: &'a Function, functions: Vec<&'a Function>) -> Launch<'a> {
        let case = self.case;
        let mut launch = Launch::new(entry, &self.trace.globals);
        launch.functions = functions;
        launch.groups[0] = case.items / case.group;
        launch.group_size[0] = case.group;
        let sub_groups = self.setting.target.hardware.sub_groups;
        launch.sub_group_size = sub_groups.map_or(1, |groups| groups.size);
        launch.checks_alignment = !case.is_misaligned && !case.strays;
        launch.peer = case.peer;
        for (number, &(source, _)) in (0..).zip(&self.trace.fields) {
            let input = match source {
                Source::Address(_) => Input::Buffer,
                _ => Input::Field,
            };
            launch.inputs.insert((input, number), self.value(source));
        }
        launch
    }

    fn run(self, launch: Launch, shader: &Shader) -> Result<Buffers, Fault> {
        let mut buffers = self.case.buffers.clone();
        buffers.extend(ADDED.map(|buffer| self.contents(buffer, shader)));
        let mut buffers = interpret::run(&launch, buffers)?;
        buffers.truncate(self.case.buffers.len());
        Ok(buffers)
    }

    fn number(self, buffer: Buffer) -> usize {
        if let Buffer::Arg(arg) = buffer {
            return self.case.args[arg as usize];
        }
        let added = ADDED.iter().position(|&added| added == buffer);
        self.case.buffers.len() + added.unwrap_or_else(|| panic!("no case has {buffer:?}"))
    }

    fn value(self, source: Source) -> u64 {
        let case = self.case;
        match source {
            Source::Address(buffer) => buffer_address(self.number(buffer)),
            Source::Size(arg) => case.buffers[case.args[arg as usize]].len() as u64,
            Source::GlobalSize(0) => case.items.into(),
            Source::GroupCount(0) | Source::DispatchGroups(0) => (case.items / case.group).into(),
            Source::EnqueuedGroupSize(0) => case.group.into(),
            Source::GlobalSize(_) | Source::GroupCount(_) | Source::EnqueuedGroupSize(_) => 1,
            Source::WorkDim | Source::DispatchGroups(_) => 1,
            Source::Offset(_) | Source::GlobalOffset(_) | Source::FirstGroup(_) => 0,
            other => panic!("no case has {other:?}"),
        }
    }

    fn contents(self, buffer: Buffer, shader: &Shader) -> Vec<u8> {
        let mut bytes = match buffer {
            Buffer::Constants => {
                assert!(
                    shader.constants.relocations.is_empty(),
                    "no case has relocations"
                );
                shader.constants.bytes.clone()
            }
            Buffer::Private => vec![0; (shader.spilled_bytes * self.case.items) as usize],
            Buffer::Alarm => [0u32, 2].map(u32::to_le_bytes).concat(),
            Buffer::Block => {
                let mut block = Vec::new();
                // The next field cuts off what is too much of one of 32 bits.
                for field in &shader.fields {
                    block.resize(field.offset as usize, 0);
                    block.extend(self.value(field.source).to_le_bytes());
                }
                block
            }
            // No case prints, so a report of a bad access is a fault.
            _ => Vec::new(),
        };
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        bytes
    }
}
