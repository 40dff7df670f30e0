//! Kernels' arguments and attributes.

use super::index::{EnqueuedBlock, EntryPoint, Module, Param};
use super::instruction::{Id, Instruction};
use super::types::Kind;
use crate::error::{Result, fail};
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute as Attribute, Op};
use tuff_abi::{Arg, ArgInfo, ArgKind, Kernel};
use tuff_ir::Space;

/// The most bytes that one argument may have.
const MAX_VALUE_BYTES: u64 = 1 << 20;

/// What SPIR-V has no place for. Producers keep it in strings of the form `subject.kernel.first,second,`.
struct Notes(FxHashMap<String, Vec<String>>);

impl Notes {
    fn of(module: &Module) -> Result<Self> {
        let mut lists = FxHashMap::default();
        for inst in module.instructions(&module.strings) {
            if let Some((key, list)) = inst.string(1)?.rsplit_once('.') {
                lists.insert(key.to_owned(), list.split(',').map(str::to_owned).collect());
            }
        }
        Ok(Self(lists))
    }

    fn get(&self, subject: &str, kernel: &str, index: usize) -> Option<&str> {
        let list = self.0.get(&format!("{subject}.{kernel}"))?;
        list.get(index).map(String::as_str)
    }
}

impl Module {
    /// Every entry point, with its function.
    pub(crate) fn kernels(&self) -> Result<Vec<(Id, Kernel)>> {
        let notes = Notes::of(self)?;
        let mut kernels = Vec::new();
        for entry in &self.entry_points {
            // llvm-spirv makes blocks entry points too.
            let is_block = self
                .blocks
                .iter()
                .any(|block| block.function == entry.function);
            if !is_block {
                kernels.push((entry.function, self.kernel(entry, &notes)?));
            }
        }
        Ok(kernels)
    }

    fn kernel(&self, entry: &EntryPoint, notes: &Notes) -> Result<Kernel> {
        let name = &entry.name;
        let mut kernel = Kernel {
            name: name.clone(),
            // clang marks its own only by their name.
            initializer: name.starts_with("_GLOBAL__sub_I_"),
            ..Kernel::default()
        };
        for (index, param) in self.params(entry.function)?.into_iter().enumerate() {
            let kind = self.arg_kind(param)?;
            let type_name = notes.get("kernel_arg_type", name, index);
            let qualifiers = notes.get("kernel_arg_type_qual", name, index);
            kernel.args.push(Arg {
                kind,
                restrict: self.has_attribute(param.id, Attribute::NoAlias),
                writable: kind == ArgKind::Global
                    && qualifiers.is_some_and(|text| !text.contains("const")),
                info: self.arg_info(param.id, kind, type_name, qualifiers),
            });
        }
        let hinted_type = notes.get("kernel_vec_type_hint", name, 0);
        let mut attributes = Vec::new();
        for mode in self.instructions(&self.execution_modes) {
            if mode.word(0)? == entry.function {
                attributes.extend(self.apply_mode(mode, &mut kernel, hinted_type)?);
            }
        }
        kernel.attributes = attributes.join(" ");
        Ok(kernel)
    }

    /// The kernel that runs a block. It takes what the block captures by value, then `local` pointers.
    pub(crate) fn block_kernel(&self, block: EnqueuedBlock) -> Result<Kernel> {
        let Some(bytes @ ..=MAX_VALUE_BYTES) = self.scalar(block.size) else {
            fail!(Unsupported, "a block whose size is not a small constant")
        };
        let name = self.describe(block.function);
        let params = self.params(block.function)?;
        if params.is_empty() || params.iter().any(|param| self.pointer(param.ty).is_err()) {
            fail!(
                Invalid,
                "{name} cannot be enqueued: its parameters are not a block's"
            );
        }
        let arg = |kind: ArgKind| Arg {
            kind,
            restrict: false,
            writable: false,
            info: None,
        };
        let mut args = vec![arg(ArgKind::Value(bytes as u32))];
        args.resize(params.len(), arg(ArgKind::Local));
        Ok(Kernel {
            name: format!("block {name}"),
            args,
            ..Kernel::default()
        })
    }

    fn arg_kind(&self, param: Param) -> Result<ArgKind> {
        let is_by_value = self.has_attribute(param.id, Attribute::ByVal);
        match self.ty(param.ty)?.kind {
            Kind::Pointer { space, pointee } => match space {
                Space::Global => return Ok(ArgKind::Global),
                Space::Constant => return Ok(ArgKind::Constant),
                Space::Local => return Ok(ArgKind::Local),
                Space::Private if is_by_value => return self.value_arg(param.id, pointee),
                _ => {}
            },
            Kind::Image(shape, access) => return Ok(ArgKind::Image(shape, access)),
            Kind::Sampler => return Ok(ArgKind::Sampler),
            Kind::Pipe(access) => return Ok(ArgKind::Pipe(access)),
            Kind::Queue => return Ok(ArgKind::Queue),
            Kind::Scalar(_) | Kind::Sequence { .. } | Kind::Struct(_) => {
                return self.value_arg(param.id, param.ty);
            }
            _ => {}
        }
        let name = self.describe(param.id);
        fail!(
            Invalid,
            "a kernel cannot take the type of its parameter {name}"
        )
    }

    fn value_arg(&self, param: Id, ty: Id) -> Result<ArgKind> {
        let size = self.ty(ty)?.size;
        if size > MAX_VALUE_BYTES {
            let name = self.describe(param);
            fail!(Limit, "the argument {name} has {size} bytes");
        }
        Ok(ArgKind::Value(size as u32))
    }

    fn arg_info(
        &self,
        param: Id,
        kind: ArgKind,
        type_name: Option<&str>,
        qualifiers: Option<&str>,
    ) -> Option<ArgInfo> {
        let is_pointer = matches!(kind, ArgKind::Global | ArgKind::Constant | ArgKind::Local);
        // The producer's own words count for more than its decorations.
        let has = |word: &str, is_decorated: bool| match qualifiers {
            Some(text) => text.contains(word),
            None => is_pointer && is_decorated,
        };
        let is_const = has("const", self.has_attribute(param, Attribute::NoWrite));
        Some(ArgInfo {
            name: self.name(param)?,
            type_name: type_name?.to_owned(),
            is_const: is_const || kind == ArgKind::Constant,
            is_restrict: has("restrict", self.has_attribute(param, Attribute::NoAlias)),
            is_volatile: has("volatile", self.is_decorated(param, Decoration::Volatile)),
        })
    }

    /// Gives the attribute of OpenCL C that the execution mode stands for, if there is one.
    /// `hinted_type` is that of `vec_type_hint`, where the producer has spelt it out.
    fn apply_mode(
        &self,
        mode: Instruction,
        kernel: &mut Kernel,
        hinted_type: Option<&str>,
    ) -> Result<Option<String>> {
        let number = |index: usize| match mode.op {
            Op::ExecutionModeId => Ok(self.scalar(mode.word(index)?).unwrap_or(0) as u32),
            _ => mode.word(index),
        };
        Ok(match ExecutionMode::from_u32(mode.word(1)?) {
            Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                let [x, y, z] = [number(2)?, number(3)?, number(4)?];
                kernel.required_group_size = Some([x, y, z]);
                Some(format!("reqd_work_group_size({x},{y},{z})"))
            }
            Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => {
                let [x, y, z] = [number(2)?, number(3)?, number(4)?];
                Some(format!("work_group_size_hint({x},{y},{z})"))
            }
            Some(ExecutionMode::SubgroupSize) => {
                let size = number(2)?;
                kernel.required_sub_group_size = Some(size);
                Some(format!("intel_reqd_sub_group_size({size})"))
            }
            Some(ExecutionMode::VecTypeHint) => {
                let decoded = decode_type_hint(number(2)?);
                let ty = hinted_type.or(decoded.as_deref());
                ty.map(|ty| format!("vec_type_hint({ty})"))
            }
            Some(ExecutionMode::Initializer) => {
                kernel.initializer = true;
                None
            }
            Some(ExecutionMode::Finalizer) => fail!(Unsupported, "program-scope destructors"),
            _ => None,
        })
    }
}

/// The low half of the operand numbers the element's type, and the high half counts the lanes.
fn decode_type_hint(operand: u32) -> Option<String> {
    const ELEMENTS: [&str; 7] = ["char", "short", "int", "long", "half", "float", "double"];
    let element = ELEMENTS.get(operand as usize & 0xffff)?;
    Some(match operand >> 16 {
        0 | 1 => element.to_string(),
        lanes => format!("{element}{lanes}"),
    })
}
