//! Kernels' parameters, and which arguments each takes.

use super::arg::{Arg, Given};
use super::element::{Class, Element, Number};
use super::format::Channels;
use crate::error::{ErrorKind, Fault, Outcome};
use std::sync::Arc;
use tuff_abi::{self as abi, ArgKind};
use tuff_core::{self as rt, ArgValue};

pub(super) struct Parameter {
    index: usize,
    kind: ArgKind,
    info: Option<abi::ArgInfo>,
    /// What it holds or points to, if that is known to be a scalar or a vector.
    number: Option<Number>,
}

impl Parameter {
    pub fn new(index: usize, declared: &abi::Arg) -> Self {
        let number = declared.info.as_ref().and_then(|info| {
            let name = &info.type_name;
            Number::named(name.strip_suffix('*').unwrap_or(name))
        });
        Parameter {
            index,
            kind: declared.kind,
            info: declared.info.clone(),
            number,
        }
    }

    pub fn set(&self, kernel: &rt::Kernel, context: &Arc<rt::Context>, arg: Arg) -> Outcome<()> {
        let set = || {
            self.check(arg)?;
            let sampler;
            let value = match arg.0 {
                Given::Value(bytes, _) => ArgValue::Bytes(bytes),
                Given::Buffer(span, _) => ArgValue::Mem(span.as_whole()?),
                Given::Null => ArgValue::Mem(None),
                Given::Local(bytes, _) => ArgValue::Local(bytes),
                Given::Image(image) => ArgValue::Mem(Some(image.as_whole()?)),
                Given::Sampler(given) => {
                    sampler = given.in_context(context)?;
                    ArgValue::Sampler(&sampler)
                }
            };
            Ok(kernel.set_arg(self.index as u32, value)?)
        };
        set().map_err(|fault| self.blame(&kernel.signature().name, fault))
    }

    fn check(&self, arg: Arg) -> Outcome<()> {
        let suits = match (self.kind, arg.0) {
            (ArgKind::Value(_), Given::Value(_, element))
            | (ArgKind::Global | ArgKind::Constant, Given::Buffer(_, element))
            | (ArgKind::Local, Given::Local(_, Some(element))) => self.takes(element),
            (ArgKind::Global | ArgKind::Constant, Given::Null)
            | (ArgKind::Local, Given::Local(_, None))
            | (ArgKind::Sampler, Given::Sampler(_)) => true,
            (ArgKind::Image(..), Given::Image(image)) => self.info.as_ref().is_none_or(|info| {
                info.type_name.contains("depth") == (image.format().channels == Channels::Depth)
            }),
            _ => false,
        };
        ensure!(suits, CL_INVALID_ARG_VALUE, "it cannot be {arg:?}");
        if let (ArgKind::Value(size), Given::Value(bytes, element)) = (self.kind, arg.0) {
            ensure!(
                bytes.len() == size as usize,
                CL_INVALID_ARG_SIZE,
                "it has {size} bytes, and {} has {}",
                element.name,
                bytes.len()
            );
            ensure!(
                self.keeps_value(bytes, element),
                CL_INVALID_ARG_VALUE,
                "it cannot hold this value of {}",
                element.name
            );
        }
        Ok(())
    }

    fn takes(&self, element: Element) -> bool {
        let both = element.number.zip(self.number);
        both.is_none_or(|(given, wanted)| given.suits(wanted))
    }

    /// An integer of the other sign means the same unless its top bit is set.
    fn keeps_value(&self, bytes: &[u8], element: Element) -> bool {
        let Some((given, wanted)) = element.number.zip(self.number) else {
            return true;
        };
        let changes_sign = given.class != wanted.class && wanted.class != Class::Float;
        let has_top_bit = |lane: &[u8]| lane[lane.len() - 1] >= 0x80;
        !(changes_sign && bytes.chunks(given.bytes).any(has_top_bit))
    }

    #[cold]
    fn blame(&self, kernel: &str, fault: Fault) -> Fault {
        let space = match self.kind {
            ArgKind::Global => "global ",
            ArgKind::Constant => "constant ",
            ArgKind::Local => "local ",
            _ => "",
        };
        let declaration = match &self.info {
            Some(info) => format!("`{space}{} {}`", info.type_name, info.name),
            None => match self.kind {
                ArgKind::Value(_) => "a value".into(),
                ArgKind::Image(..) => "an image".into(),
                ArgKind::Sampler => "a sampler".into(),
                ArgKind::Pipe(_) => "a pipe".into(),
                ArgKind::Queue => "a queue".into(),
                ArgKind::Global | ArgKind::Constant | ArgKind::Local => format!("a {space}pointer"),
            },
        };
        let index = self.index;
        let name = self.info.as_ref().map(|info| info.name.clone());
        fault
            .about(&format!("argument {index} of {kernel}, {declaration}"))
            .of_kind(ErrorKind::Argument { index, name })
    }
}
