//! Kernels' arguments and attributes.

use super::{Id, Instruction, Kind, Module};
use crate::error::{Result, fail};
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute as Attribute, Op};
use tuff_abi::{Arg, ArgInfo, ArgKind, Kernel};
use tuff_ir::Space;

/// The most bytes that one argument may have.
const MAX_VALUE_BYTES: u64 = 1 << 20;

impl Module {
    /// Each parameter's type and id.
    pub(crate) fn params(&self, function: Id) -> Result<Vec<(Id, Id)>> {
        let Some(info) = self.functions.get(&function) else {
            fail!(Invalid, "%{function} is not a function")
        };
        let (mut at, mut params) = (info.words.start, Vec::new());
        loop {
            let inst = Instruction::at(&self.words, at)?;
            match inst.op {
                Op::FunctionParameter => params.push((inst.word(0)?, inst.word(1)?)),
                Op::Label | Op::FunctionEnd => return Ok(params),
                _ => {}
            }
            at += inst.word_count();
        }
    }

    /// Every entry point, with its function.
    pub(crate) fn kernels(&self) -> Result<Vec<(Id, Kernel)>> {
        // Producers keep what SPIR-V has no place for in strings of the form `what.kernel.a,b,`.
        let mut lists = FxHashMap::default();
        for &at in &self.strings {
            if let Some((key, list)) = Instruction::at(&self.words, at)?
                .string(1)?
                .0
                .rsplit_once('.')
            {
                lists.insert(
                    key.to_owned(),
                    list.split(',').map(str::to_owned).collect::<Vec<_>>(),
                );
            }
        }
        let describe = |(id, name): &(Id, String)| {
            let mut kernel = Kernel {
                name: name.clone(),
                ..Kernel::default()
            };
            for (index, (ty, param)) in self.params(*id)?.into_iter().enumerate() {
                let listed = |what: &str| lists.get(&format!("{what}.{name}"))?.get(index).cloned();
                let kind = self.arg_kind(ty, param)?;
                let info = self.arg_info(
                    param,
                    kind,
                    listed("kernel_arg_type"),
                    listed("kernel_arg_type_qual"),
                );
                kernel.args.push(Arg {
                    kind,
                    restrict: self.has_attribute(param, Attribute::NoAlias),
                    info,
                });
            }
            let hinted = lists
                .get(&format!("kernel_vec_type_hint.{name}"))
                .and_then(|list| list.first());
            self.read_modes(*id, &mut kernel, hinted)?;
            Ok((*id, kernel))
        };
        // llvm-spirv makes blocks entry points too.
        let is_block = |id: Id| self.blocks.iter().any(|block| block.0 == id);
        self.entry_points
            .iter()
            .filter(|entry| !is_block(entry.0))
            .map(describe)
            .collect()
    }

    /// The kernel that runs an entry of [`Self::blocks`]. It takes the block by value, then `local` pointers.
    pub(crate) fn block_kernel(&self, (function, size): (Id, Id)) -> Result<Kernel> {
        let Some(bytes @ ..=MAX_VALUE_BYTES) = self.scalar(size) else {
            fail!(Unsupported, "a block whose size is not a small constant")
        };
        let params = self.params(function)?;
        if params.is_empty() || params.iter().any(|param| self.pointer(param.0).is_err()) {
            fail!(
                Invalid,
                "{} cannot be enqueued: its parameters are not a block's",
                self.describe(function)
            );
        }
        let kind = |index| {
            if index == 0 {
                ArgKind::Value(bytes as u32)
            } else {
                ArgKind::Local
            }
        };
        let args = (0..params.len())
            .map(|index| Arg {
                kind: kind(index),
                restrict: false,
                info: None,
            })
            .collect();
        Ok(Kernel {
            name: format!("block {}", self.describe(function)),
            args,
            ..Kernel::default()
        })
    }

    fn arg_kind(&self, ty: Id, param: Id) -> Result<ArgKind> {
        let value = match self.ty(ty)?.kind {
            Kind::Pointer(Space::Global, _) => return Ok(ArgKind::Global),
            Kind::Pointer(Space::Constant, _) => return Ok(ArgKind::Constant),
            Kind::Pointer(Space::Local, _) => return Ok(ArgKind::Local),
            Kind::Image(shape, access) => return Ok(ArgKind::Image(shape, access)),
            Kind::Sampler => return Ok(ArgKind::Sampler),
            Kind::Pipe(access) => return Ok(ArgKind::Pipe(access)),
            Kind::Queue => return Ok(ArgKind::Queue),
            Kind::Pointer(Space::Private, pointee)
                if self.has_attribute(param, Attribute::ByVal) =>
            {
                pointee
            }
            Kind::Scalar(_) | Kind::Sequence(..) | Kind::Struct(_) => ty,
            _ => fail!(
                Invalid,
                "a kernel cannot take the type of its parameter {}",
                self.describe(param)
            ),
        };
        match self.ty(value)?.size {
            size @ ..=MAX_VALUE_BYTES => Ok(ArgKind::Value(size as u32)),
            size => fail!(
                Limit,
                "the argument {} has {size} bytes",
                self.describe(param)
            ),
        }
    }

    fn arg_info(
        &self,
        param: Id,
        kind: ArgKind,
        ty: Option<String>,
        qualifiers: Option<String>,
    ) -> Option<ArgInfo> {
        let pointer = matches!(kind, ArgKind::Global | ArgKind::Constant | ArgKind::Local);
        let has = |word: &str, decorated: bool| {
            qualifiers
                .as_ref()
                .map_or(pointer && decorated, |text| text.contains(word))
        };
        Some(ArgInfo {
            name: self.name(param)?,
            type_name: ty?,
            is_const: has("const", self.has_attribute(param, Attribute::NoWrite))
                || kind == ArgKind::Constant,
            is_restrict: has("restrict", self.has_attribute(param, Attribute::NoAlias)),
            is_volatile: has(
                "volatile",
                self.decoration(param, Decoration::Volatile).is_some(),
            ),
        })
    }

    /// `hinted` is the type of `vec_type_hint`, where the producer has spelt it out.
    fn read_modes(&self, function: Id, kernel: &mut Kernel, hinted: Option<&String>) -> Result<()> {
        let mut attributes = Vec::new();
        for &at in &self.modes {
            let inst = Instruction::at(&self.words, at)?;
            if inst.word(0)? != function {
                continue;
            }
            let number = |index: usize| match inst.op {
                Op::ExecutionModeId => Ok(self.scalar(inst.word(index)?).unwrap_or(0) as u32),
                _ => inst.word(index),
            };
            match ExecutionMode::from_u32(inst.word(1)?) {
                Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                    let [x, y, z] = [number(2)?, number(3)?, number(4)?];
                    kernel.required_group_size = Some([x, y, z]);
                    attributes.push(format!("reqd_work_group_size({x},{y},{z})"));
                }
                Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => {
                    attributes.push(format!(
                        "work_group_size_hint({},{},{})",
                        number(2)?,
                        number(3)?,
                        number(4)?
                    ));
                }
                Some(ExecutionMode::SubgroupSize) => {
                    kernel.required_sub_group_size = Some(number(2)?);
                    attributes.push(format!("intel_reqd_sub_group_size({})", number(2)?));
                }
                Some(ExecutionMode::Initializer) => kernel.initializer = true,
                Some(ExecutionMode::Finalizer) => fail!(Unsupported, "program-scope destructors"),
                Some(ExecutionMode::VecTypeHint) => {
                    let (element, lanes) = (number(2)? & 0xffff, number(2)? >> 16);
                    let names = ["char", "short", "int", "long", "half", "float", "double"];
                    let lanes = if lanes > 1 {
                        lanes.to_string()
                    } else {
                        String::new()
                    };
                    let derived = || {
                        names
                            .get(element as usize)
                            .map(|name| format!("{name}{lanes}"))
                    };
                    attributes.extend(
                        hinted
                            .cloned()
                            .or_else(derived)
                            .map(|ty| format!("vec_type_hint({ty})")),
                    );
                }
                _ => {}
            }
        }
        // clang marks its own only by their name.
        kernel.initializer |= kernel.name.starts_with("_GLOBAL__sub_I_");
        kernel.attributes = attributes.join(" ");
        Ok(())
    }
}
