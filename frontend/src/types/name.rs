//! Types as C would write them, for diagnostics and for a kernel's argument information.

use super::{Kind, Signature, Space, Type, Types};
use crate::symbol::{Symbols, sym};
use tuff_abi::Access;

impl Types {
    pub fn name(&self, ty: Type, symbols: &Symbols) -> String {
        self.declare(ty, String::new(), symbols)
    }

    fn declare(&self, ty: Type, declarator: String, symbols: &Symbols) -> String {
        let mut text = String::new();
        for (qualifier, name) in [
            (Type::CONST, "const "),
            (Type::VOLATILE, "volatile "),
            (Type::RESTRICT, "restrict "),
        ] {
            text += if ty.has(qualifier) { name } else { "" };
        }
        if let Some(space) = ty.space.filter(|&space| space != Space::Private) {
            text = format!("{text}{} ", space.name());
        }
        if let Some(pointee) = self.pointee(ty) {
            return self.declare(
                pointee,
                format!("*{text}{declarator}").trim_end().into(),
                symbols,
            );
        }
        if let Some((element, length)) = self.element(ty) {
            let inner = if declarator.starts_with('*') {
                format!("({declarator})")
            } else {
                declarator
            };
            let length = length.map(|length| length.to_string()).unwrap_or_default();
            return self.declare(element, format!("{inner}[{length}]"), symbols);
        }
        let space = if declarator.starts_with(['*', '(']) {
            " "
        } else {
            ""
        };
        format!(
            "{text}{}{space}{declarator}",
            self.simple_name(ty.kind, symbols)
        )
    }

    fn simple_name(&self, kind: Kind, symbols: &Symbols) -> String {
        match kind {
            Kind::Number(scalar, 1) => scalar.name().into(),
            Kind::Number(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            Kind::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Kind::Image(image) => {
                format!(
                    "{} {}",
                    ["read_only", "write_only", "read_write"][image.access as usize],
                    image.name()
                )
            }
            Kind::Matrix(matrix) => {
                let role = ["A", "B", "accumulator"][matrix.role as usize];
                format!(
                    "{} coop_mat({}x{} {role})",
                    matrix.element.name(),
                    matrix.rows,
                    matrix.columns
                )
            }
            Kind::SomeMatrix => "coop_mat".into(),
            Kind::Sampler => "sampler_t".into(),
            Kind::Handle(handle) => handle.name().into(),
            Kind::Pipe(inner, access) => {
                let packet = self.name(self.inner[inner.0 as usize].from, symbols);
                format!(
                    "{} pipe {packet}",
                    if access == Access::Read {
                        "read_only"
                    } else {
                        "write_only"
                    }
                )
            }
            Kind::Closure(number) => {
                let Signature { result, parameters } = &self.signatures[number as usize];
                let parameters: Vec<String> = parameters
                    .iter()
                    .map(|&ty| self.name(ty, symbols))
                    .collect();
                format!(
                    "{} (^)({})",
                    self.name(*result, symbols),
                    parameters.join(", ")
                )
            }
            Kind::Record(id) => {
                let record = self.record(id);
                let keyword = if record.is_union { "union" } else { "struct" };
                match record.name {
                    sym::EMPTY => format!("{keyword} (anonymous)"),
                    name if record.tagged => format!("{keyword} {}", symbols.text(name)),
                    name => symbols.text(name).into(),
                }
            }
            Kind::Void | Kind::Pointer(_) | Kind::Array(_) => "void".into(),
        }
    }
}
