//! Lays out the argument block, and reads it from push constants or, past their limit, from memory.

use crate::error::Result;
use crate::shader_ir::{Array, ShaderIr, Storage, number};
use crate::unit::{Unit, field_type};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use tuff_abi::{ArgKind, Binding, Buffer, Field, Shader, Source};
use tuff_ir::{Access, Builder, Input, Op, Space, Type, Value, replace_leaves};

fn size(unit: &Unit, source: Source) -> u32 {
    match source {
        Source::Value(arg) => match unit.setting.kernel.args[arg as usize].kind {
            ArgKind::Value(bytes) => bytes.next_multiple_of(4),
            _ => 4,
        },
        _ => field_type(source).bytes(),
    }
}

/// What the kernel reads of the block.
fn sources(unit: &Unit, ir: &ShaderIr) -> Vec<Source> {
    let mut sources = Vec::new();
    for (source, _) in ir.leaves().filter_map(|leaf| unit.field_of(leaf)) {
        number(&mut sources, source);
    }
    sources
}

/// Whether the kernel reads more of the block than push constants hold.
pub fn outgrows_push_constants(unit: &Unit, ir: &ShaderIr) -> bool {
    let sizes = sources(unit, ir)
        .into_iter()
        .map(|source| size(unit, source));
    sizes.sum::<u32>() > unit.setting.target.hardware.push_constant_bytes
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let offsets = lay_out(unit, ir);
    let mut block = Block {
        shader: &mut ir.shader,
        arrays: &mut ir.arrays,
        has_address: unit.setting.target.hardware.device_addresses,
        pushed: BTreeSet::new(),
    };
    for func in &mut ir.functions {
        replace_leaves(func, |b, leaf| {
            let (source, within) = unit.field_of(leaf)?;
            let ty = field_type(source);
            let value = block.read(b, offsets[&source] + within, ty);
            // A buffer's alignment stays known.
            let replaced = b.leaf(leaf, ty);
            b[value].zeros = b[replaced].zeros;
            Some(value)
        });
    }
    ir.push_constants = block.pushed.into_iter().collect();
    Ok(())
}

/// Describes the block in the shader, and gives each source's offset.
fn lay_out(unit: &Unit, ir: &mut ShaderIr) -> FxHashMap<Source, u32> {
    let hardware = &unit.setting.target.hardware;
    let mut sources = sources(unit, ir);
    // 64-bit fields first keeps them aligned, and small before large fits the most in push constants.
    sources.sort_by_key(|&source| (field_type(source) != Type::I64, size(unit, source)));
    if hardware.device_addresses && outgrows_push_constants(unit, ir) {
        sources.insert(0, Source::Address(Buffer::Block));
    }
    let shader = &mut ir.shader;
    let mut offsets = FxHashMap::default();
    for source in sources {
        let offset = shader.block_bytes;
        offsets.insert(source, offset);
        shader.fields.push(Field { offset, source });
        shader.block_bytes += size(unit, source);
        if shader.block_bytes <= hardware.push_constant_bytes {
            shader.push_bytes = shader.block_bytes;
        }
    }
    offsets
}

struct Block<'a> {
    shader: &'a mut Shader,
    arrays: &'a mut Vec<Array>,
    /// The first push constant is the address of its copy in memory. Otherwise that copy is bound.
    has_address: bool,
    /// The offset and type of each push constant that is read.
    pushed: BTreeSet<(u32, Type)>,
}

impl Block<'_> {
    fn read(&mut self, b: &mut Builder, offset: u32, ty: Type) -> Value {
        if offset < self.shader.push_bytes {
            self.pushed.insert((offset, ty));
            return b.leaf(Op::Input(Input::Push, offset), ty);
        }
        if self.has_address {
            let copy = self.read(b, 0, Type::I64);
            return b.load(ty, Access::new(Space::Constant, 16), copy, offset.into());
        }
        let storage = Storage::Bound {
            binding: number(&mut self.shader.bindings, Binding::Buffer(Buffer::Block)),
            constant: true,
            coherent: false,
        };
        let space = Space::Array(number(self.arrays, Array { storage, ty }));
        let index = b.constant(Type::I32, (offset / ty.bytes()).into());
        b.emit(Op::Load(Access::new(space, 1)), ty, &[index])
    }
}
