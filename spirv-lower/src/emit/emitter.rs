//! One function while it is written: the ids of its values, and its instructions so far.

use super::inputs;
use super::shader::Shader;
use super::writer::{Id, write};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{GlslStd450Op as GLOp, Op as Spv};
use tuff_ir::{Function, Op, Value};

pub struct Emitter<'e, 'a> {
    pub shader: &'e mut Shader<'a>,
    pub func: &'a Function,
    /// 0 until the value is first named.
    ids: SecondaryMap<Value, Id>,
    /// The variables of the function's own arrays.
    pub arrays: FxHashMap<u32, Id>,
    /// Their declarations. This and the next two are written in this order.
    pub variables: Vec<u32>,
    /// The loads of inputs.
    pub prologue: Vec<u32>,
    pub code: Vec<u32>,
}

impl<'e, 'a> Emitter<'e, 'a> {
    pub fn new(shader: &'e mut Shader<'a>, func: &'a Function) -> Self {
        Self {
            shader,
            func,
            ids: SecondaryMap::new(),
            arrays: FxHashMap::default(),
            variables: Vec::new(),
            prologue: Vec::new(),
            code: Vec::new(),
        }
    }

    pub fn type_of(&mut self, value: Value) -> Id {
        self.shader.w.of(self.func[value].ty)
    }

    pub fn id(&mut self, value: Value) -> Id {
        if self.ids[value] == 0 {
            let ty = self.func[value].ty;
            self.ids[value] = match self.func[value].op {
                Op::Const(bits) => self.shader.w.constant(ty, bits),
                // `OpUndef` may differ at each use, so a bounds check would say nothing of its access.
                // It is no safer in a phi: NVIDIA 580 confuses the phis of a loop that start so.
                Op::Undef => self.shader.w.constant(ty, 0),
                Op::Input(input, index) => {
                    inputs::load(self.shader, &mut self.prologue, input, index, ty)
                }
                _ => self.shader.w.id(),
            };
        }
        self.ids[value]
    }

    pub fn ids(&mut self, values: &[Value]) -> SmallVec<[Id; 4]> {
        values.iter().map(|&value| self.id(value)).collect()
    }

    /// An instruction whose result is a step towards some value.
    pub fn step(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        self.shader.w.step(&mut self.code, op, ty, operands)
    }

    /// The instruction that defines `value`, with the type `ty`.
    pub fn define_as(&mut self, value: Value, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.id(value);
        write(&mut self.code, op, &[&[ty, id], operands]);
        id
    }

    pub fn define(&mut self, value: Value, op: Spv, operands: &[u32]) -> Id {
        let ty = self.type_of(value);
        self.define_as(value, op, ty, operands)
    }

    pub fn define_extended(&mut self, value: Value, op: GLOp, operands: &[u32]) -> Id {
        let operands = [&[self.shader.glsl, op as u32], operands].concat();
        self.define(value, Spv::ExtInst, &operands)
    }
}
